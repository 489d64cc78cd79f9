"""Runs the relevant tests after and before the fix, and finds those that tell the two apart."""

import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from legoflow_curator.environments.builder import Environment
from legoflow_curator.grader.report import Report, Result
from legoflow_curator.languages.recipe import Recipe
from legoflow_curator.outcome import Halt, Reason
from legoflow_curator.runs.clock import Clock
from legoflow_curator.sandbox.container import Container
from legoflow_curator.sandbox.engine import Engine
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.tests_folder import make_spec, write_tests
from legoflow_curator.triage.change import Change
from legoflow_curator.verification.bench import Bench, apply_patch
from legoflow_curator.verification.locator import Locator
from legoflow_curator.verification.scope import Scope, affordable

MORE_REPEATS = 3
RUN_SECONDS = 900
TEST_SECONDS = 45
FIRST_TRY_SECONDS = 400


@dataclass(frozen=True)
class Selection:
    """The tests that are graded, and why the others that ran are not."""

    fail_to_pass: frozenset[str]
    pass_to_pass: frozenset[str]
    dropped: dict[str, str]

    def without(self, reasons: dict[str, str]) -> "Selection":
        return Selection(self.fail_to_pass - reasons.keys(), self.pass_to_pass - reasons.keys(), self.dropped | reasons)


@dataclass(frozen=True)
class Probe:
    environment: Environment
    changed_targets: tuple[str, ...]
    targets: tuple[str, ...]
    after: list[Report]
    before: list[Report]
    selection: Selection
    slow: tuple[str, ...] = ()
    """As in `Scope`."""

    def failures(self, tests: frozenset[str]) -> list[Result]:
        """What each of these tests showed before the fix. One that never ran carries what kept it from running."""
        results = []
        for test in (result for result in self.after[0].results.values() if result.id in tests):
            breakage = self.before[0].breakage(test.target)
            stand_in = replace(test, status="failed", message=breakage.message if breakage else "")
            results.append(self.before[0].results.get(test.id, stand_in))
        return results


def select(after: list[Report], before: list[Report]) -> Selection:
    """A test is graded only if it passed in every run after the fix, and did one same thing in every run before it."""
    fail_to_pass, pass_to_pass, dropped = set(), set(), {}
    seen = {test: result for run in after for test, result in run.results.items() if result.status == "passed"}
    for test, result in seen.items():
        earlier = {_status_before(run, result) for run in before}
        if any(test not in run.results for run in after) or "missing" in earlier:
            dropped[test] = "unstable-id"
        elif not all(run.passed(test) for run in after) or len(earlier) > 1:
            dropped[test] = "unstable"
        elif earlier == {"failed"}:
            fail_to_pass.add(test)
        elif earlier == {"passed"}:
            pass_to_pass.add(test)
        else:
            dropped[test] = "skipped-before-fix"
    return Selection(frozenset(fail_to_pass), frozenset(pass_to_pass), dropped)


def _status_before(run: Report, result: Result) -> str:
    """A test that gave no result has failed only where something known kept it from running."""
    status = run.status(result.id)
    return "failed" if status == "missing" and run.breakage(result.target) else status


@dataclass(frozen=True)
class Prober:
    engine: Engine
    locator: Locator
    clock: Clock
    repeats: int
    nearby_seconds: float

    @property
    def change(self) -> Change:
        return self.locator.change

    def probe(self, environment: Environment, task: TaskDir) -> Probe:
        """Raises `Halt` where no test passes even with the fix, which is the recipe's failure."""
        chosen = self.locator.language.targets(self.change, environment.recipe)
        if not chosen.changed:
            raise Halt(Reason.NO_FAIL_TO_PASS, "None of the changed test files holds tests that the runner can run.")
        bench = Bench(self.engine, environment.image, task)
        nearby = chosen.nearby if self.nearby_seconds else ()
        scope, after, before = self._first_runs(bench, environment.recipe, chosen.changed, nearby)
        if "unstable" in select(after, before).dropped.values():
            # In a suite that is known to waver, some test may look like fail-to-pass by luck.
            self._prepare(task, environment.recipe, scope, _limit_after(after))
            more = partial(bench.probe, repeats=MORE_REPEATS)
            fixed, buggy = self._side_by_side(partial(more, self.change.fix.patch()), partial(more, None))
            after, before = after + fixed, before + buggy
        selection = select(after, before).without(dict.fromkeys(scope.slow, "slow"))
        return Probe(environment, chosen.changed, scope.targets, after, before, selection, scope.slow)

    def _first_runs(
        self, bench: Bench, recipe: Recipe, changed: tuple[str, ...], nearby: tuple[str, ...]
    ) -> tuple[Scope, list[Report], list[Report]]:
        """The runs after the fix, and those before it.

        The very first shows which tests can be afforded. It counts as a repeat if that is all of them.
        """
        everything = Scope((*changed, *nearby))
        with bench.container() as container, tempfile.TemporaryDirectory(prefix="curator-probe-") as folder:
            apply_patch(container, self.change.fix.patch())
            self._prepare(bench.task, recipe, everything, FIRST_TRY_SECONDS if nearby else RUN_SECONDS)
            first = self._count(_run(bench, container, "--probe", 1))
            if not nearby or all(breakage.target for breakage in first[0].broken):
                if not any(result.status == "passed" for result in first[0].results.values()):
                    raise _nothing_passed(first[0])
                scope = affordable(self.locator, first[0], changed, nearby, self.nearby_seconds)
                kept = first if scope == everything else []
                buggy = replace(bench, task=TaskDir(Path(folder)))
                self._prepare(bench.task, recipe, scope, RUN_SECONDS)
                self._prepare(buggy.task, recipe, scope, _limit_after(first))
                after, before = self._side_by_side(
                    partial(_run, bench, container, "--again", self.repeats - len(kept)),
                    partial(buggy.probe, None, self.repeats),
                )
                return scope, kept + after, before
        # The whole run broke, and a nearby test may be to blame.
        return self._first_runs(bench, recipe, changed, ())

    def _side_by_side(
        self, fixed: Callable[[], list[Report]], buggy: Callable[[], list[Report]]
    ) -> tuple[list[Report], list[Report]]:
        with ThreadPoolExecutor(1) as pool:
            other = pool.submit(buggy)
            sides = fixed(), other.result()
        self._count(max(sides, key=_seconds))
        return sides

    def _count(self, runs: list[Report]) -> list[Report]:
        self.clock.count("tests", _seconds(runs))
        # A run that the deadline cut short says nothing of the tests.
        self.clock.left()
        return runs

    def _prepare(self, task: TaskDir, recipe: Recipe, scope: Scope, limit: float) -> None:
        spec = make_spec(self.change, recipe, scope.targets, self.clock.left(limit), scope.slow)
        write_tests(task, self.change, replace(spec, test_timeout=min(max(limit / 6, 15), TEST_SECONDS)))


def _run(bench: Bench, container: Container, mode: str, repeats: int) -> list[Report]:
    return bench.run_grader(container, mode, str(repeats), repeats=repeats) if repeats else []


def _seconds(runs: list[Report]) -> float:
    return sum(run.seconds for run in runs)


def _limit_after(fixed: list[Report]) -> float:
    """The time for one run, given those with the fix. The bug may be a hang."""
    return 60 + 4 * max(run.seconds for run in fixed)


def _nothing_passed(run: Report) -> Halt:
    log = observations(run)
    kinds = {breakage.kind for breakage in run.broken}
    if "timeout" in kinds:
        return Halt(Reason.TIMEOUT, "The tests do not finish in time, even with the fix.", log)
    if "compile" in kinds:
        return Halt(Reason.BUILD_FAILED, "The tests do not compile, even with the fix.", log)
    return Halt(Reason.RUNNER_FAILED, "No test passes, even with the fix.", log)


def observations(run: Report) -> str:
    """All that went wrong in a run, for a person or a rule to learn from."""
    unpassed = (f"{r.status}: {r.id}: {r.message}" for r in run.results.values() if r.status != "passed")
    return "\n".join([run.log, *(breakage.message for breakage in run.broken), *unpassed])
