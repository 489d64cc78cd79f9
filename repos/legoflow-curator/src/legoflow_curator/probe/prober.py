"""Runs a pull request's tests with its fix, without it and on a stub, adds the rest of the suite, and repeats them."""

from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property

from legoflow_curator.clock import Clock
from legoflow_curator.config.schema import Validation
from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.environments.builder import Environment
from legoflow_curator.grader.report import Report
from legoflow_curator.languages import suite_of
from legoflow_curator.languages.base import Targets
from legoflow_curator.languages.locator import Locator
from legoflow_curator.probe.budget import SLOW_SECONDS, Rest, costly, joined, widen
from legoflow_curator.probe.causes import run_alone, try_stubs
from legoflow_curator.probe.definitions import NewDefinition, new_definitions
from legoflow_curator.probe.fairness import Fairness
from legoflow_curator.probe.ids import with_loose_ids
from legoflow_curator.probe.lessons import Known, Lessons
from legoflow_curator.probe.selection import UNSTABLE, select
from legoflow_curator.probe.sides import NO_PATCH, RUN_SECONDS, Sides, ample, tally
from legoflow_curator.probe.touched import Touched
from legoflow_curator.sandbox.engine import Engine
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.results import Scope, TestResults, broke_whole, observations, scope_of
from legoflow_curator.tasks.tests_folder import make_spec, write_tests
from legoflow_curator.tester.tester import Tester

MORE_REPEATS = 3


@dataclass(frozen=True)
class Prober:
    engine: Engine
    locator: Locator
    clock: Clock
    settings: Validation
    lessons: Lessons | None = None
    """With none, nothing is taken from other pull requests, and the whole suite runs on both sides."""
    _targets: dict[str, Targets] = field(default_factory=dict)

    def targets(self, recipe: Recipe) -> Targets:
        """Raises `Halt` where the recipe has nothing to run, which needs no build to tell."""
        if recipe.key not in self._targets:
            self._targets[recipe.key] = suite_of(self.locator.change, recipe).targets(self.locator.change, recipe)
        if not self._targets[recipe.key].changed:
            detail = f"None of the changed test files holds tests that {recipe.runner} can run in {recipe.workdir!r}."
            raise Halt(Reason.RUNNER_FAILED, detail)
        return self._targets[recipe.key]

    def probe(self, environment: Environment, task: TaskDir) -> TestResults:
        """Raises `Halt` where no test passes even with the fix, which is the recipe's failure."""
        change, recipe = self.locator.change, environment.recipe
        targets = self.targets(recipe)
        others = self.lessons.sound(targets.others, recipe) if self.lessons else targets.others
        write_tests(task, change, make_spec(change, recipe, targets.changed, RUN_SECONDS))
        with closing(Tester(self.engine, environment.image, task)) as tester, self.clock.counting("tests"):
            results = self.compare(tester, change.fix.patch(), replace(targets, others=others))
        return replace(results, suite_targets=len(targets.changed) + len(targets.others))

    def compare(self, tester: Tester, fix: bytes, targets: Targets) -> TestResults:
        """The changed tests come first, so a pull request that will fail pays for no more."""
        sides, scope = Sides(tester, fix, self.clock), Scope(targets.changed)
        after = sides.first_with_fix(scope)
        if not any(result.status == "passed" for result in after.results.values()):
            raise _nothing_passed(after)
        before, whole = sides.run(NO_PATCH, scope, ample([after])), len(targets.changed) + len(targets.others)
        self.clock.note(f"Without it: {tally(before)}")
        scope = replace(scope, slow=tuple(after.unreached))
        results = self._read(TestResults(scope, targets.changed, (after,), (before,), suite_targets=whole))
        stub, results = self._with_stub(sides, results)
        if not select(results).fail_to_pass:
            return results
        known = self.lessons.known() if self.lessons else Known()
        rest = Rest(
            targets.others, known.differing if self._is_local(results) else frozenset(targets.others), known.slow
        )
        if self._is_lost(results, rest):
            # A blocked test that fails by itself may yet be a fair one.
            by_themselves = replace(results, alone=run_alone(sides, stub, results))
            if self._is_lost(by_themselves, rest):
                return by_themselves
        results = widen(sides, results, rest, self.settings.suite_budget_sec)
        shaky = tuple(sorted(known.wavered & results.after[0].results.keys()))
        return self._confirm(sides, stub, self._read(replace(results, wavered_elsewhere=shaky)))

    def settle(self, tester: Tester, results: TestResults, nop: Report) -> TestResults:
        """For when Harbor's NOP trial shows that the fix bears on targets that the probe ran only with it."""
        sides, unrun = Sides(tester, self.locator.change.fix.patch(), self.clock), Scope(results.unrun)
        probed = Scope(tuple(target for target in results.scope.targets if target not in results.unrun))
        before = joined([(probed, results.before[0]), (unrun, nop)], cut_short=True)
        with closing(tester), self.clock.counting("tests"):
            results = self._read(replace(results, before=(before, *results.before[1:]), unrun=()))
            return self._confirm(sides, *self._with_stub(sides, results))

    @cached_property
    def definitions(self) -> list[NewDefinition]:
        return new_definitions(self.locator.change)

    def _is_lost(self, results: TestResults, rest: Rest) -> bool:
        """Whether no fair task can be assembled, whatever the rest of the suite shows."""
        try:
            Fairness(self.locator, results, self.definitions).fair_selection()
        except Halt as verdict:
            return verdict.reason is Reason.BROKEN_BEFORE or rest.on_both_sides.isdisjoint(rest.targets)
        return False

    @cached_property
    def _touched(self) -> Touched:
        return Touched(self.locator)

    def _read(self, results: TestResults) -> TestResults:
        found = self._touched.among(list(results.after[0].results.values()), results.changed_targets, results.before[0])
        return with_loose_ids(replace(results, touched=found, tests_added=self._touched.any_added), self.locator)

    def _with_stub(self, sides: Sides, results: TestResults) -> tuple[bytes, TestResults]:
        selection = select(results)
        blocked = results.with_fix(selection.blocked.difference(results.touched))
        slow = [result.id for result in blocked if result.seconds > SLOW_SECONDS]
        if not (failing := results.with_fix((selection.fail_to_pass | selection.blocked).difference(slow))):
            return NO_PATCH, results
        scope = replace(results.scope, slow=(*results.scope.slow, *slow))
        stub, run = try_stubs(sides, self.locator.change, replace(results, scope=scope), failing)
        return stub, replace(results, stub=run)

    def _is_local(self, results: TestResults) -> bool:
        """Whether the unchanged targets can be expected to pass without the fix, as they did before it was merged."""
        before, locator = results.before[0], self.locator
        spreads = not locator.language.builds_targets_apart and any(item.kind == "compile" for item in before.broken)
        helpers = not all(map(locator.tests_in, locator.changed_files))
        homeless = not all(result.target for result in results.after[0].results.values())
        return bool(self.lessons) and not (spreads or helpers or homeless or broke_whole(before))

    def _confirm(self, sides: Sides, stub: bytes, results: TestResults) -> TestResults:
        results = self._read(self._repeat(sides, results))
        if (scope := _fail_to_pass(results)).tests:
            # The fix's container would be idle. The tester remembers this run, and mostly the tests stay the same.
            sides.tester.run(sides.fix, scope, sides.limits(ample(results.runs_with_fix)))
        results = replace(results, alone=run_alone(sides, stub, results))
        return replace(results, stand_alone=_stand_alone(sides, results))

    def _repeat(self, sides: Sides, results: TestResults) -> TestResults:
        """The changed targets, and any other in which a test fails before the fix. Harbor's trials are the last run."""
        selection = select(results)
        failed = frozenset(test for test in selection.graded if results.before[0].status(test) == "failed")
        scope, seconds = _repeated(results, failed), ample(results.runs_with_fix)
        have = 1 + (bool(results.repeats) and scope.targets == results.changed_targets)
        if (count := self.settings.repeats - 1 - have) > 0:
            results = replace(results, repeats=(*results.repeats, sides.both(scope, count, seconds)))
        dropped = select(with_loose_ids(results, self.locator)).dropped
        wavered = frozenset(test for test, why in dropped.items() if why == UNSTABLE)
        if not (wavered := wavered | failed.intersection(results.wavered_elsewhere)):
            return results
        # In a suite that is known to waver, some test may look like fail-to-pass by luck.
        sides.tester.close()
        more = sides.both(_repeated(results, failed | wavered), MORE_REPEATS, seconds)
        return replace(results, repeats=(*results.repeats, more))


def _repeated(results: TestResults, tests: frozenset[str]) -> Scope:
    holding = {*results.changed_targets, *(result.target for result in results.with_fix(tests))}
    targets = tuple(target for target in results.scope.targets if target in holding)
    return Scope(targets, (*results.scope.slow, *(test for test in costly(results) if test not in tests)))


def _fail_to_pass(results: TestResults) -> Scope:
    return scope_of(results.with_fix(select(results).fail_to_pass), results.scope, named=True)


def _stand_alone(sides: Sides, results: TestResults) -> bool:
    if not (scope := _fail_to_pass(results)).tests:
        return False
    return all(map(sides.run(sides.fix, scope, ample(results.runs_with_fix)).passed, scope.tests))


def _nothing_passed(run: Report) -> Halt:
    log = observations(run)
    kinds = {breakage.kind for breakage in run.broken}
    if "timeout" in kinds:
        return Halt(Reason.TIMEOUT, "The tests do not finish in time, even with the fix.", log)
    if "compile" in kinds:
        return Halt(Reason.BUILD_FAILED, "The tests do not compile, even with the fix.", log)
    return Halt(Reason.RUNNER_FAILED, "No test passes, even with the fix.", log)
