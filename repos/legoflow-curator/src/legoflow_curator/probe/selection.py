"""Which tests are graded. This is the whole policy, and it runs nothing."""

import re
from collections.abc import Mapping

from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.domain.selection import Selection
from legoflow_curator.grader.report import Report, Result
from legoflow_curator.tasks.results import TestResults, observations

SLOW = "slow"
UNSTABLE = "unstable"
UNSTABLE_ID = "unstable-id"
WAVERED_ELSEWHERE = "wavered-elsewhere"
SKIPPED_BEFORE = "skipped-before-fix"
_MEANT_TO_FAIL = re.compile(r"(?i)xfail|xpass|expected to fail|\btodo\b|Error\b")
_FAILS, _PASSES, _BLOCKED, _NEVER_RAN = "fail-to-pass", "pass-to-pass", "blocked", "never ran"


def select(results: TestResults, unfair: Mapping[str, str] | None = None) -> Selection:
    """A test is graded only if it passed in every run after the fix, and did one same thing in every run before it.

    There is no fail-to-pass test unless the pull request touched one of them. `unfair` names the tests that no solver
    could be expected to pass, each with the reason.
    """
    kinds = _kinds(results, unfair or {})
    fails, passes, blocked = (frozenset(t for t in kinds if kinds[t] == kind) for kind in (_FAILS, _PASSES, _BLOCKED))
    dropped = {test: kind for test, kind in kinds.items() if kind not in (_FAILS, _PASSES, _BLOCKED)}
    return Selection(frozenset() if fails.isdisjoint(results.touched) else fails, passes | blocked, dropped, blocked)


def without_fail_to_pass(results: TestResults, unfair: Mapping[str, str] | None = None) -> Halt:
    """The rejection of a pull request whose selection has no fail-to-pass test."""
    kinds, selection = _kinds(results, {}), select(results)
    if unfair and selection.fail_to_pass:
        causes = ", ".join(sorted({unfair[test] for test in selection.fail_to_pass if test in unfair}))
        return Halt(Reason.UNFAIR_TESTS, f"No fail-to-pass test is fair to a solver: {causes}.")
    for result in results.with_fix(frozenset(test for test in results.touched if kinds.get(test) == UNSTABLE)):
        if not all(run.passed(result.id) for run in results.runs_of(result)[1]):
            return Halt(Reason.FLAKY, f"The only tests that fail before the fix are unstable, such as {result.id}.")
    if unrun := _did_not_run(results):
        detail = f"A test that the pull request adds or changes {unrun}, so this environment cannot show the bug."
        return Halt(Reason.RUNNER_FAILED, detail, observations(results.after[0]))
    touched = sorted(selection.blocked & results.touched.keys())
    if results.stub and (passing := [test for test in touched if results.stub.passed(test)]):
        detail = f"The tests ask only that the new names exist: {passing[0]} passes when they have empty bodies."
        return Halt(Reason.STUB_SCORES, detail)
    if others := sorted(test for test in kinds if kinds[test] in (_FAILS, _BLOCKED)):
        detail = (
            f"No test that the pull request adds or changes fails for the bug. {len(others)} do not pass before the "
            f"fix, such as {others[0]}, but each is unchanged, only follows a new signature, or fails only after "
            "another test."
        )
        return Halt(Reason.NO_FAIL_TO_PASS, detail)
    detail = f"No test fails before the fix and passes after it; {len(selection.pass_to_pass)} pass on both sides."
    return Halt(Reason.NO_FAIL_TO_PASS, detail)


def _did_not_run(results: TestResults) -> str:
    """What became, with the fix, of a changed test that did not pass. One that is meant to fail has run."""
    run = results.after[0]
    for result in results.with_fix(frozenset(test for test, how in results.touched.items() if how == "code")):
        if result.status == "failed":
            return f"fails even with the fix ({result.id})"
        if result.status == "skipped" and result.message and not _MEANT_TO_FAIL.search(result.message):
            return f"is skipped here ({result.id})"
    if results.tests_added and "code" not in results.touched.values():
        return "never ran"
    failed = (r.id for r in run.results.values() if r.status == "failed" and r.target in results.changed_targets)
    if "code" not in results.touched.values() and (test := next(filter(results.touched.get, failed), "")):
        return f"fails even with the fix ({test})"
    return ""


def _kinds(results: TestResults, unfair: Mapping[str, str]) -> dict[str, str]:
    """For each test that ever passed with the fix: how it is graded, or why it is not."""
    passing = {t: r for run in results.runs_with_fix for t, r in run.results.items() if r.status == "passed"}
    kinds = {test: _kind(results, result) for test, result in passing.items() if results.scope.holds(result)}
    shaky = (test for test in results.wavered_elsewhere if results.touched.get(test) != "code")
    kinds |= {test: WAVERED_ELSEWHERE for test in shaky if kinds.get(test) == _PASSES}
    kinds |= {test: why for test, why in unfair.items() if kinds.get(test) in (_FAILS, _PASSES, _BLOCKED)}
    return kinds | dict.fromkeys(results.scope.slow, SLOW)


def _kind(results: TestResults, result: Result) -> str:
    test, (after, runs_before) = result.id, results.runs_of(result)
    before = {_status(run, result) for run in runs_before}
    if "missing" in before or any(test not in run.results for run in after):
        return UNSTABLE_ID
    if len(before - {_NEVER_RAN}) > 1 or not all(run.passed(test) for run in after):
        return UNSTABLE
    if "skipped" in before:
        return SKIPPED_BEFORE
    if results.is_unrun(result):
        # One failure, in a trial, does not show the bug.
        return _PASSES if before <= {"passed"} else UNSTABLE
    if "passed" in before:
        return _BLOCKED if _NEVER_RAN in before else _PASSES
    on_stub = results.stub.status(test) if results.stub else "missing"
    if on_stub == "passed" or results.alone.get(test):
        return _BLOCKED
    seen_to_fail = "failed" in (*before, on_stub) or test in results.alone
    # Of the tests that never got to run, only those that were written for the fix can be taken to show the bug.
    return _FAILS if seen_to_fail or results.touched.get(test) == "code" else _BLOCKED


def _status(run: Report, result: Result) -> str:
    status = run.status(result.id)
    return _NEVER_RAN if status == "missing" and run.breakage(result.target) else status
