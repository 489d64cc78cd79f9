"""Runs the same tests with the fix and without it, side by side and within the pull request's time."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from legoflow_curator.clock import Clock
from legoflow_curator.domain.outcome import Halt
from legoflow_curator.grader.report import Report, Result
from legoflow_curator.tasks.assemble import HANG_SECONDS
from legoflow_curator.tasks.results import Repeats, Scope, broke_whole
from legoflow_curator.tester.tester import Tester, TimeLimits

RUN_SECONDS = 900
TEST_SECONDS = 45
NO_PATCH = b""


@dataclass(frozen=True)
class Sides:
    tester: Tester
    fix: bytes
    clock: Clock

    def first_with_fix(self, scope: Scope) -> Report:
        """The tester remembers the run without it, if that ends in time to count."""
        self.clock.note(f"Running the changed tests, with the fix and without it: {', '.join(scope.targets)}")
        after, before = (self.tester.run(patch, scope, self.limits(RUN_SECONDS)) for patch in (self.fix, NO_PATCH))
        first = after.result()
        self.clock.note(f"With the fix: {tally(first)}")
        self.clock.left()
        try:
            before.result(HANG_SECONDS + first.seconds / 2 if first.results and not broke_whole(first) else 0)
        except (TimeoutError, Halt):
            # The bug may be a hang, which the next run cuts short, since its limit comes from this one.
            self.tester.restart(NO_PATCH)
        return first

    def run(self, patch: bytes, scope: Scope, seconds: float) -> Report:
        run = self.tester.run(patch, scope, self.limits(seconds)).result()
        # A run that the deadline cut short says nothing of the tests.
        self.clock.left()
        return run

    def both(self, scope: Scope, count: int, seconds: float, without_fix: Scope | None = None) -> Repeats:
        """`without_fix` is the part of `scope` that runs on the buggy tree too. By default, all of it does."""
        part, limits = without_fix or scope, self.limits(seconds)
        self.clock.note(f"Running {_size(scope)} with the fix and {_size(part)} without it, for up to {seconds:.0f} s.")
        after = self.tester.repeat(self.fix, scope, count, limits)
        before = self.tester.repeat(NO_PATCH, part, count, limits).result() if part.targets else [Report.of([])]
        repeats = Repeats(scope, tuple(after.result()), tuple(before))
        self.clock.note(f"With the fix: {tally(repeats.after[0])}")
        self.clock.left()
        return repeats

    def limits(self, seconds: float) -> TimeLimits:
        return TimeLimits(self.clock.left(seconds), min(max(seconds / 6, HANG_SECONDS), TEST_SECONDS))


def tally(run: Report) -> str:
    counts = Counter([*(result.status for result in run.results.values()), *(f"{b.kind} error" for b in run.broken)])
    return f"{', '.join(f'{count} {what}' for what, count in counts.items()) or 'no test'} in {run.seconds:.0f} s."


def _size(scope: Scope) -> str:
    return f"{len(scope.targets)} target{'s' * (len(scope.targets) != 1)}"


def ample(runs: Iterable[Report]) -> float:
    """Seconds in which the tests of these runs are built and end, unless they hang."""
    return 60 + 4 * max(run.seconds for run in runs)


def for_wrong_fixes(tests: list[Result], run_seconds: float) -> TimeLimits:
    """The bug may be a hang, and what does not fix it should not cost all the time that a solver's tests get."""
    return TimeLimits(run_seconds, min(5 + 10 * max((result.seconds for result in tests), default=0), run_seconds))
