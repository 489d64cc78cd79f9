from legoflow_curator.grader.report import Breakage, Report, Result
from legoflow_curator.verification.probe import select


def run(*broken, **statuses):
    return Report.of([*broken, *(Result(test, status, target="file") for test, status in statuses.items())])


def test_tests_are_sorted_by_what_they_did_on_both_sides():
    after = [run(new="passed", old="passed", bad="failed", off="passed")]
    selection = select(after, [run(new="failed", old="passed", bad="failed", off="skipped")])
    assert (selection.fail_to_pass, selection.pass_to_pass) == ({"new"}, {"old"})
    assert selection.dropped == {"off": "skipped-before-fix"}


def test_a_test_that_wavers_on_either_side_is_dropped():
    after = [run(a="passed", b="passed", id1="passed"), run(a="failed", b="passed", id2="passed")]
    selection = select(after, [run(a="failed", b="failed"), run(a="failed", b="passed")])
    assert not selection.fail_to_pass | selection.pass_to_pass
    assert selection.dropped == {"a": "unstable", "b": "unstable", "id1": "unstable-id", "id2": "unstable-id"}


def test_a_missing_test_has_failed_only_where_something_kept_it_from_running():
    after = [run(a="passed")]
    assert select(after, [run(Breakage("load", "ImportError", "file"))]).fail_to_pass == {"a"}
    assert select(after, [run(Breakage("load", "ImportError", "other"))]).dropped == {"a": "unstable-id"}
