"""What the tests showed with the fix and without it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from legoflow_curator.grader.report import Report, Result

Touch = Literal["code", "data"]
"""The pull request added or changed the test, or it changed something among the tests that this one may read."""


@dataclass(frozen=True)
class Scope:
    """Which tests to run."""

    targets: tuple[str, ...]
    """Files, packages or build targets, in the runner's own terms."""
    slow: tuple[str, ...] = ()
    """Tests of those targets that are not wanted, and not run where the runner can leave them out."""
    tests: tuple[str, ...] = ()
    """Where any are named, only these."""

    def holds(self, result: Result) -> bool:
        targets, slow, named = self._sets
        return result.target in targets and result.id not in slow and (not named or result.id in named)

    def within(self, run: Report) -> Report:
        """What a run of more tests showed of these."""
        results = {test: result for test, result in run.results.items() if self.holds(result)}
        return replace(run, results=results, broken=[item for item in run.broken if item.target in self._sets[0]])

    @cached_property
    def _sets(self) -> tuple[set[str], set[str], set[str]]:
        return {"", *self.targets}, set(self.slow), set(self.tests)


@dataclass(frozen=True)
class Repeats:
    """More runs of some of the tests."""

    scope: Scope
    after: tuple[Report, ...]
    before: tuple[Report, ...]


@dataclass(frozen=True)
class TestResults:
    __test__ = False

    scope: Scope
    changed_targets: tuple[str, ...]
    """Those that hold, or read, the tests that the pull request changed."""
    after: tuple[Report, ...]
    before: tuple[Report, ...]
    """The runs of the whole scope with the fix, and those without it."""
    touched: dict[str, Touch] = field(default_factory=dict)
    repeats: tuple[Repeats, ...] = ()
    stub: Report | None = None
    """The run on the stub, where there is one."""
    alone: dict[str, bool] = field(default_factory=dict)
    """Whether a test that had failed before the fix passed there without the tests that ran ahead of it."""
    stand_alone: bool = False
    """Whether the fail-to-pass tests pass with the fix when no other test runs."""
    loose: dict[str, list[str]] = field(default_factory=dict)
    """As in `Spec`. The runs have these ids already."""
    suite_targets: int = 0
    """How many targets the whole suite has."""
    tests_added: bool = False
    """Whether the source shows a test that the pull request added or changed, be it run or not."""
    unrun: tuple[str, ...] = ()
    """Targets that the probe ran only with the fix. Harbor's NOP trial is their run without it."""
    idle: tuple[str, ...] = ()
    """Unchanged targets that did not load, or crashed, with the fix."""
    too_slow: tuple[str, ...] = ()
    """Tests of unchanged targets that were seen to take too long to be graded."""
    wavered_elsewhere: tuple[str, ...] = ()
    """Tests that gave varying results for another pull request of the repository."""

    def runs_of(self, result: Result) -> tuple[list[Report], list[Report]]:
        """The runs that were asked for this test, with the fix and without it."""
        after, before = list(self.after), list(self.before[self.is_unrun(result) :])
        for repeats in self.repeats:
            if repeats.scope.holds(result):
                after += repeats.after
                before += repeats.before
        return after, before

    def is_unrun(self, result: Result) -> bool:
        return result.target in self._unrun

    @cached_property
    def _unrun(self) -> frozenset[str]:
        return frozenset(self.unrun)

    @property
    def whole_runs(self) -> int:
        """How often the probe, and trials of an earlier selection, ran all the graded targets."""
        repeats = (each for each in self.repeats if each.scope.targets == self.scope.targets)
        again = sum(len(each.after) + len(each.before) for each in repeats)
        return len(self.after) + len(self.before) - bool(self.unrun) + again

    @property
    def runs_with_fix(self) -> list[Report]:
        return [*self.after, *(run for repeats in self.repeats for run in repeats.after)]

    @property
    def runs(self) -> list[Report]:
        return [*self.runs_with_fix, *self.before, *(run for repeats in self.repeats for run in repeats.before)]

    @property
    def stub_loads(self) -> bool:
        stub = self.stub
        return stub is not None and (bool(stub.results) or any(b.kind in ("crash", "timeout") for b in stub.broken))

    @property
    def excused(self) -> list[str]:
        """The guards against tampering that the project's own code trips. A run that was cut short misses planted
        tests for that reason alone."""
        return sorted({guard for run in self.runs if not broke_whole(run) for guard in run.tampering})

    def with_fix(self, tests: frozenset[str]) -> list[Result]:
        """What these tests showed with the fix, in the order in which they ran."""
        return [result for result in self.after[0].results.values() if result.id in tests]

    def scope_for(self, fail_to_pass: list[Result]) -> Scope:
        """The least to run for these to pass with the fix."""
        return scope_of(fail_to_pass, self.scope, named=self.stand_alone and not self.loose)

    def failures(self, tests: frozenset[str]) -> list[Result]:
        """What each of these tests showed before the fix. One that never ran carries what kept it from running."""
        results = []
        for test in self.with_fix(tests):
            breakage = self.before[0].breakage(test.target)
            stand_in = replace(test, status="failed", message=breakage.message if breakage else "")
            results.append(self.before[0].results.get(test.id, stand_in))
        return results


def scope_of(tests: list[Result], whole: Scope, *, named: bool = False) -> Scope:
    """The part of `whole` that holds these tests."""
    holding = {result.target for result in tests}
    targets = tuple(target for target in whole.targets if target in holding or "" in holding)
    return Scope(targets, whole.slow, tuple(result.id for result in tests) if named else ())


def broke_whole(run: Report) -> bool:
    """Whether something that belongs to no one target cut the run short."""
    return not all(breakage.target for breakage in run.broken)


def never_loaded(run: Report, result: Result) -> bool:
    breakage = run.breakage(result.target)
    return result.id not in run.results and breakage is not None and breakage.kind in ("compile", "load")


def observations(run: Report) -> str:
    """All that went wrong in a run, for a person or a rule to learn from."""
    unpassed = (f"{r.status}: {r.id}: {r.message}" for r in run.results.values() if r.status != "passed")
    return "\n".join([run.log, *(breakage.message for breakage in run.broken), *unpassed])
