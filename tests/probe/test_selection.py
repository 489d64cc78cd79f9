import pytest

from legoflow_curator.grader.report import Breakage, Report, Result, Tampering
from legoflow_curator.probe.selection import select, without_fail_to_pass
from legoflow_curator.tasks.results import Scope, TestResults


def run(*broken, **statuses):
    return Report.of([*broken, *(Result(test, status, target="file") for test, status in statuses.items())])


def results(after, before, slow=(), touched=("a", "new")):
    return TestResults(Scope(("file",), slow), ("file",), after, before, dict.fromkeys(touched, "code"))


def test_tests_are_sorted_by_what_they_did_on_both_sides():
    after = [run(new="passed", old="passed", bad="failed", off="passed")]
    selection = select(results(after, [run(new="failed", old="passed", bad="failed", off="skipped")]))
    assert (selection.fail_to_pass, selection.pass_to_pass) == ({"new"}, {"old"})
    assert selection.dropped == {"off": "skipped-before-fix"}


def test_a_test_that_wavers_on_either_side_is_dropped():
    after = [run(a="passed", b="passed", id1="passed"), run(a="failed", b="passed", id2="passed")]
    selection = select(results(after, [run(a="failed", b="failed"), run(a="failed", b="passed")]))
    assert not selection.graded
    assert selection.dropped == {"a": "unstable", "b": "unstable", "id1": "unstable-id", "id2": "unstable-id"}


def test_a_missing_test_has_failed_only_where_something_kept_it_from_running():
    after = [run(a="passed")]
    assert select(results(after, [run(Breakage("load", "ImportError", "file"))])).fail_to_pass == {"a"}
    assert select(results(after, [run(Breakage("load", "ImportError", "other"))])).dropped == {"a": "unstable-id"}


def test_slow_and_unfair_tests_are_left_out_with_their_reasons():
    both = results([run(a="passed", b="passed", c="passed")], [run(a="failed", b="failed", c="passed")], slow=("c",))
    selection = select(both, {"b": "reads-source"})
    assert (selection.graded, selection.dropped) == ({"a"}, {"b": "reads-source", "c": "slow"})


@pytest.mark.parametrize(
    ("before", "unfair", "reason"),
    [
        (["passed", "passed"], {}, "no-fail-to-pass"),
        (["failed", "passed"], {}, "flaky"),
        (["failed", "failed"], {"a": "reads-source"}, "unfair-tests"),
    ],
)
def test_the_rejection_names_what_took_the_last_fail_to_pass_test(before, unfair, reason):
    both = results([run(a="passed")], [run(a=status) for status in before])
    assert not select(both, unfair).fail_to_pass
    assert without_fail_to_pass(both, unfair).reason == reason


def test_a_test_that_the_pull_request_did_not_touch_makes_no_task_alone_but_counts_beside_one_that_it_did():
    after, before = [run(a="passed", old="passed")], [run(a="failed", old="failed")]
    assert select(results(after, before)).fail_to_pass == {"a", "old"}
    untouched = results(after, before, touched=())
    assert not select(untouched).fail_to_pass
    assert "adds or changes" in without_fail_to_pass(untouched).detail


def test_a_guard_is_excused_only_by_a_run_that_came_to_its_end():
    whole = run(Tampering("own", "It passed."), a="passed")
    cut_short = run(Breakage("timeout", "Time is up."), Tampering("missing", "It did not run."))
    assert results([whole], [cut_short]).excused == ["own"]


@pytest.mark.parametrize(("suite", "reason"), [("failed", "runner-failed"), ("passed", "stub-scores")])
def test_a_stub_is_blamed_only_where_the_changed_tests_ran(suite, reason):
    after, before = run(suite=suite, example="passed"), run(Breakage("compile", "undefined: Suffix", "file"))
    touched, stub = dict.fromkeys(after.results, "data"), run(suite=suite, example="passed")
    both = TestResults(Scope(("file",)), ("file",), [after], [before], touched, stub=stub)
    assert without_fail_to_pass(both).reason == reason
