"""Which runs the probe asks for, and what it makes of them. The containers are scripted."""

import threading
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, replace
from types import SimpleNamespace

import pytest

from legoflow_curator.clock import Clock
from legoflow_curator.config.schema import Validation
from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.grader.report import Breakage, Report, Result
from legoflow_curator.languages.base import Targets
from legoflow_curator.languages.locator import Locator
from legoflow_curator.probe import causes, prober, sides
from legoflow_curator.probe.fairness import Fairness
from legoflow_curator.probe.lessons import Known
from legoflow_curator.probe.selection import select, without_fail_to_pass
from legoflow_curator.tester import grading, tester
from tests.support.shapes import TESTS, fixed_shapes
from tests.support.tasks import change_of

FIX, BUG, STUB, HANG = b"the fix", b"", b"the stub", object()


@dataclass
class Case:
    """`passes` is given the patch, the tests that failed earlier in the run, and how often it ran with this patch."""

    name: str
    target: str = TESTS
    passes: object = lambda patch, failed, turn: True
    seconds: float = 0.1

    @property
    def id(self):
        return f"{self.target}::{self.name}"


NEW = Case("test_area", passes=lambda patch, failed, turn: patch == FIX)
OLD = Case("test_perimeter")


def others(count, **fields):
    return [Case("test_other", f"tests/test_{number}.py", **fields) for number in range(count)]


def ids(*cases):
    return {case.id for case in cases}


class Box:
    def __init__(self, *_):
        self.patch, self.closed = BUG, threading.Event()

    def close(self):
        self.closed.set()


class Suite:
    """`breaks` is given the patch and a target, and may give what keeps that target from running."""

    def __init__(self, cases, breaks, first_without_fix):
        self.cases, self.breaks, self.first_without_fix = cases, breaks, first_without_fix
        self.interleaves = False
        self.turns, self.new_containers = Counter(), Counter()

    def run_grader(self, box, task, settings, mode, count):
        self.new_containers[box.patch] += mode == "--probe"
        if box.patch == BUG and (first := self.first_without_fix):
            self.first_without_fix = None
            assert first is not HANG or box.closed.wait(30)
            raise Halt(Reason.DOCKER, "The container ended.") if first is HANG else first
        return [self.run(box.patch, SimpleNamespace(**settings)) for _ in range(count)]

    def run(self, patch, spec):
        items, failed, seconds = [], [], 0.5
        asked = [case for target in spec.targets for case in self.cases if case.target == target]
        for case in sorted(asked, key=lambda case: case.seconds) if self.interleaves else asked:
            if case.id in spec.skip or (spec.tests and case.id not in spec.tests):
                continue
            breakage = self.breaks(patch, case.target)
            if seconds + case.seconds > spec.timeout:
                breakage, seconds = Breakage("timeout", "Time is up."), spec.timeout
            if breakage:
                items.append(breakage)
                if breakage.target:
                    continue
                break
            seconds += case.seconds
            self.turns[patch, case.id] += 1
            passes = case.passes(patch, failed, self.turns[patch, case.id])
            failed += [] if passes else [case.id]
            items.append(Result(case.id, "passed" if passes else "failed", case.target, case.seconds, file=case.target))
        report = Report.of(items)
        cut = self.interleaves and seconds == spec.timeout
        unreached = [case.id for case in asked if cut and case.id not in report.results]
        return Report(report.results, report.broken, seconds=seconds, unreached=unreached)


@pytest.fixture
def probe(tmp_path, monkeypatch):
    monkeypatch.setattr(sides, "HANG_SECONDS", 0.5)
    monkeypatch.setattr(tester, "Container", Box)
    monkeypatch.setattr(grading, "apply_patch", lambda box, patch: setattr(box, "patch", patch))
    monkeypatch.setattr(grading, "upload_tests", lambda *_: None)
    with change_of(fixed_shapes(tmp_path), 1) as change:

        def run(*cases, budget=60, stubs=(), breaks=lambda *_: None, first_without_fix=None, known=None, mixed=False):
            suite = Suite(cases, breaks, first_without_fix)
            suite.interleaves = mixed
            monkeypatch.setattr(grading, "run_grader", suite.run_grader)
            monkeypatch.setattr(causes, "_stub_patches", lambda change: iter(stubs))
            rest = tuple(dict.fromkeys(case.target for case in cases if case.target != TESTS))
            with closing(tester.Tester(None, "", None)) as scripted:
                lessons = known and SimpleNamespace(known=lambda: known)
                compare = prober.Prober(
                    None, Locator(change), Clock(), Validation(suite_budget_sec=budget), lessons
                ).compare
                results = compare(scripted, FIX, Targets((TESTS,), rest))
            return SimpleNamespace(results=results, suite=suite, **vars(select(results)))

        yield run


def unloadable(*patches):
    return lambda patch, target: (
        Breakage("load", "ImportError", target) if patch in patches and target == TESTS else None
    )


def test_a_suite_that_fits_is_graded_whole_and_only_the_changed_tests_are_repeated(probe):
    rest = others(30)
    done = probe(NEW, OLD, *rest)
    assert (done.fail_to_pass, done.pass_to_pass) == (ids(NEW), ids(OLD, *rest))
    assert [done.suite.turns[patch, case.id] for case in (OLD, rest[-1]) for patch in (FIX, BUG)] == [2, 2, 1, 1]
    assert (len(done.results.scope.targets), done.results.suite_targets) == (31, 31)
    assert done.suite.new_containers == {FIX: 1, BUG: 1}


def test_with_no_other_tests_the_changed_ones_are_still_repeated(probe):
    turns = probe(NEW, OLD).suite.turns
    assert (turns[FIX, OLD.id], turns[BUG, OLD.id]) == (2, 2)


def test_of_a_larger_suite_the_first_targets_are_graded_until_the_budget_is_spent(probe):
    rest = others(100, seconds=2)
    done = probe(NEW, *rest)
    kept = len(done.pass_to_pass)
    assert 27 <= kept <= 30 and done.pass_to_pass == ids(*rest[:kept])


def test_where_a_runner_goes_back_and_forth_between_targets_the_task_runs_only_what_fitted(probe):
    quick = others(20)
    long = [Case(f"test_long_{number}", case.target, seconds=3) for case in quick for number in range(5)]
    done = probe(NEW, *quick, *long, mixed=True)
    run_by_the_task = [case for case in long if case.id not in done.results.scope.slow]
    assert done.pass_to_pass == ids(*quick, *run_by_the_task) and 15 <= len(run_by_the_task) <= 20
    assert done.results.too_slow == ()


def test_a_target_that_takes_the_whole_budget_by_itself_is_tried_once(probe):
    huge, rest = [Case(f"test_{number}", "tests/test_huge.py", seconds=1) for number in range(100)], others(8)
    done = probe(NEW, *huge, *rest)
    assert (done.pass_to_pass, done.suite.turns[FIX, huge[0].id]) == (ids(*rest), 1)


def test_with_no_budget_only_the_changed_targets_run(probe):
    done = probe(NEW, OLD, *others(3), budget=0)
    assert (done.results.scope.targets, done.pass_to_pass) == ((TESTS,), ids(OLD))


def test_a_slow_test_is_left_out_and_its_time_goes_to_others(probe):
    slow, rest = Case("test_slow", "tests/test_0.py", seconds=40), others(25, seconds=2)
    done = probe(NEW, slow, *rest)
    assert (done.dropped, done.pass_to_pass) == ({slow.id: "slow"}, ids(*rest))


def test_a_slow_unchanged_test_is_not_run_on_the_stub(probe):
    slow = replace(OLD, seconds=30)
    done = probe(NEW, slow, stubs=[STUB], breaks=unloadable(BUG))
    assert (done.fail_to_pass, done.dropped, done.suite.turns[STUB, slow.id]) == (ids(NEW), {slow.id: "slow"}, 0)


def test_a_pull_request_with_no_failing_test_pays_for_no_other_run(probe):
    done = probe(Case("test_area"), *others(3))
    assert not done.fail_to_pass and set(done.suite.turns.values()) == {1} and len(done.suite.turns) == 2


def test_a_target_that_crashes_the_run_costs_few_others(probe):
    rest = others(8)
    crash = lambda patch, target: Breakage("crash", "Segmentation fault") if target == rest[3].target else None  # noqa: E731
    done = probe(NEW, *rest, breaks=crash)
    assert done.fail_to_pass == ids(NEW)
    assert ids(*rest[:2], *rest[4:]) <= done.pass_to_pass and rest[3].target not in done.results.scope.targets


@pytest.mark.parametrize("first", [HANG, Halt(Reason.RESOURCE_LIMIT, "Out of memory.")], ids=["hang", "halt"])
def test_a_buggy_run_that_does_not_end_is_made_again_in_a_new_container(probe, first):
    done = probe(NEW, first_without_fix=first)
    assert (done.fail_to_pass, done.suite.new_containers[BUG]) == (ids(NEW), 2)


def test_once_a_test_wavers_it_is_dropped_and_each_side_runs_three_more_times_in_a_new_container(probe):
    wavering = Case("test_perimeter", passes=lambda patch, failed, turn: turn != 2)
    done = probe(NEW, wavering, *others(1))
    assert (done.dropped, done.suite.turns[FIX, wavering.id]) == ({wavering.id: "unstable"}, 5)
    assert done.suite.new_containers == {FIX: 2, BUG: 2}


def test_a_new_test_that_wavers_in_the_wide_run_is_not_excused(probe):
    done = probe(Case("test_area", passes=lambda patch, failed, turn: patch == FIX and turn != 2), *others(2))
    assert not done.fail_to_pass and without_fail_to_pass(done.results).reason is Reason.FLAKY


def test_an_unchanged_test_that_fails_once_before_the_fix_is_not_the_bugs(probe):
    [unlucky] = others(1, passes=lambda patch, failed, turn: patch == FIX or turn > 1)
    done = probe(NEW, unlucky)
    assert (done.fail_to_pass, done.dropped) == (ids(NEW), {unlucky.id: "unstable"})


def test_tests_that_fail_only_after_another_has_failed_earn_no_credit(probe):
    bystander = lambda patch, failed, turn: not failed  # noqa: E731
    rest = [Case("test_perimeter", passes=bystander), *others(20, passes=bystander)]
    done = probe(NEW, *rest)
    assert (done.fail_to_pass, done.blocked, done.pass_to_pass) == (ids(NEW), ids(*rest), ids(*rest))


def test_tests_that_do_not_load_are_judged_on_the_first_stub_under_which_they_do(probe):
    done = probe(NEW, OLD, stubs=[b"no good", STUB, b"never tried"], breaks=unloadable(BUG, b"no good"))
    assert (done.fail_to_pass, done.blocked) == (ids(NEW), ids(OLD))
    assert b"never tried" not in done.suite.new_containers and done.results.stub_loads


def test_a_stub_that_passes_every_test_rejects_the_pull_request(probe):
    done = probe(Case("test_area"), OLD, *others(1), stubs=[STUB], breaks=unloadable(BUG))
    assert not done.fail_to_pass and without_fail_to_pass(done.results).reason is Reason.STUB_SCORES


@pytest.mark.parametrize("stubs", [[], [STUB]], ids=["none", "none-loads"])
def test_with_no_stub_only_the_changed_tests_that_do_not_load_are_the_bugs(probe, stubs):
    done = probe(NEW, OLD, stubs=stubs, breaks=unloadable(BUG, STUB))
    assert (done.fail_to_pass, done.blocked, done.results.stub_loads) == (ids(NEW), ids(OLD), False)
    assert (done.results.stub is not None) == bool(stubs)


def test_old_tests_that_only_fail_to_load_make_no_task(probe):
    done = probe(OLD, breaks=unloadable(BUG))
    assert not done.fail_to_pass
    assert without_fail_to_pass(replace(done.results, tests_added=False)).reason is Reason.NO_FAIL_TO_PASS


def test_the_pull_request_is_blamed_only_if_its_tests_ran_on_both_sides(probe):
    def verdict(*cases):
        return without_fail_to_pass(probe(OLD, *cases).results)

    assert verdict(replace(NEW, passes=lambda *_: True)).reason is Reason.NO_FAIL_TO_PASS
    absent, failing = verdict(), verdict(replace(NEW, passes=lambda *_: False))
    assert (absent.reason, failing.reason) == (Reason.RUNNER_FAILED, Reason.RUNNER_FAILED)
    assert "never ran" in absent.detail and "fails even with the fix" in failing.detail


def test_with_lessons_unchanged_targets_run_only_with_the_fix_unless_one_once_differed(probe):
    rest = others(3)
    done = probe(NEW, OLD, *rest, known=Known(differing={rest[0].target}))
    assert done.pass_to_pass == ids(OLD, *rest)
    assert [done.suite.turns[BUG, case.id] for case in (OLD, *rest)] == [2, 1, 0, 0]
    assert done.results.whole_runs == 1


def test_a_test_that_wavered_or_was_slow_elsewhere_is_left_out_and_a_fail_to_pass_one_is_repeated(probe):
    shaky, slow, sound = others(3)
    done = probe(NEW, OLD, shaky, slow, sound, known=Known(wavered={shaky.id, NEW.id}, slow={slow.id}))
    assert (done.fail_to_pass, done.pass_to_pass) == (ids(NEW), ids(OLD, sound))
    assert done.dropped == {shaky.id: "wavered-elsewhere", slow.id: "slow"}
    assert (done.suite.turns[FIX, slow.id], done.suite.turns[BUG, NEW.id]) == (0, 3 + prober.MORE_REPEATS)


def test_a_pull_request_that_fairness_will_reject_pays_for_no_other_tests(probe):
    def unrelated_error(patch, target):
        return Breakage("compile", "error: unknown type", target) if (patch, target) == (BUG, TESTS) else None

    rest = others(3)
    done = probe(NEW, OLD, *rest, breaks=unrelated_error)
    assert [done.suite.turns[FIX, case.id] for case in (NEW, *rest)] == [1, 0, 0, 0]


@pytest.mark.parametrize(("known", "runs"), [(Known(), 0), (Known(differing={"tests/test_0.py"}), 1), (None, 1)])
def test_unfair_tests_end_the_probe_unless_another_target_may_show_the_bug(probe, monkeypatch, known, runs):
    monkeypatch.setattr(Fairness, "_objection", lambda self, result, failed: "reads-source" * (result.id == NEW.id))
    [other] = others(1)
    assert probe(NEW, OLD, other, known=known).suite.turns[FIX, other.id] == runs
