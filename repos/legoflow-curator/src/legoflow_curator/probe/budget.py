"""Adds as much of the rest of the suite as fits the time budget."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.grader.report import Report
from legoflow_curator.probe.selection import select
from legoflow_curator.probe.sides import Sides
from legoflow_curator.tasks.results import Repeats, Scope, TestResults, broke_whole

SLOW_SECONDS = 10
"""A test that takes longer is graded only if the pull request changed it, or it shows the bug."""
_ALWAYS_KEPT = 1
"""Seconds under which a test of a changed target is never left out."""
_MOST_BATCHES = 6
_SLACK = 1.25
"""The changed tests may take so much longer than in their first run, and leave the others their whole budget."""


@dataclass(frozen=True)
class Rest:
    """The unchanged targets, in the order in which they are wanted."""

    targets: tuple[str, ...]
    on_both_sides: frozenset[str]
    """Those that may give other results without the fix. The others are left to Harbor's NOP trial."""
    slow: frozenset[str] = frozenset()
    """Tests that are known to take too long."""


def widen(sides: Sides, results: TestResults, rest: Rest, budget: float) -> TestResults:
    """`results` has one run of the changed targets on each side. The first batch of others runs together with them,
    as in the task, and so is a repeat of them too. A suite that fits takes only that batch."""
    first, spare = results.after[0], _spare(results)
    narrow = Scope(results.scope.targets, (*results.scope.slow, *_over_budget(spare, budget)))
    left = budget - sum(seconds for test, seconds in spare.items() if test not in narrow.slow)
    own = sum(result.seconds for result in narrow.within(first).results.values())
    start_up = max(first.seconds - sum(result.seconds for result in first.results.values()), 0.1)
    count, waiting = max(int(left * len(narrow.targets) / start_up), 1), list(rest.targets)
    needed, batches, wavered = select(results).fail_to_pass, list[Repeats](), list[Repeats]()
    known_slow, idle, too_slow = tuple(sorted(rest.slow - first.results.keys())), list[str](), list[str]()
    both_sides = rest.on_both_sides.union(narrow.targets)
    for _ in range(_MOST_BATCHES):
        if not waiting or left < _ALWAYS_KEPT:
            break
        lead, asked = Scope(()) if batches else narrow, tuple(waiting[:count])
        scope = Scope((*lead.targets, *asked), (*lead.slow, *known_slow))
        run_batch = partial(_try, sides, scope, both_sides, left + (start_up if batches else _SLACK * first.seconds))
        batch = run_batch()
        if batch and not batches and _loses(batch, needed, results):
            # Either the other tests get in their way, which will happen again, or they waver.
            again = run_batch() if not broke_whole(batch.after[0]) else None
            again = None if again is None or _loses(again, needed, results) else again
            wavered, batch = [replace(batch, scope=narrow)] if again else [], again
        done = _finished(batch.after[0], asked) if batch else []
        if not (batch and done):
            # One that took all the time by itself would do so again.
            hogs = {r.target for r in batch.after[0].results.values()} if batch and _timed_out(batch) else set()
            waiting = [target for target in waiting[len(asked) == 1 :] if target not in hogs]
            count = max(len(asked) // 2, 1)
            late = not batch or _timed_out(batch)
            # Each try costs the changed tests' time again, and where those are slow that is more than the budget.
            left -= max(left / 2, first.seconds * (not batches)) if late else 0
            continue
        run = batch.after[0]
        idle += [item.target for item in run.broken if item.target in asked and not _timed_out(batch)]
        slow = {r.id: r.seconds for r in run.results.values() if r.target in done and r.seconds > SLOW_SECONDS}
        cost = max(run.seconds - sum(slow.values()) - (0 if batches else own), 0.1)
        passed_over = _passed_over(batch, asked).union(done)
        left, waiting = left - cost, [target for target in waiting if target not in passed_over]
        count = max(int(left * len(done) / cost), 1)
        batches.append(replace(batch, scope=Scope((*lead.targets, *done), (*scope.slow, *slow, *run.unreached))))
        too_slow += slow
    if not batches:
        return replace(results, scope=narrow, after=(narrow.within(first),), before=(narrow.within(results.before[0]),))
    parts = (tuple(dict.fromkeys(x for b in batches for x in getattr(b.scope, part))) for part in ("targets", "slow"))
    scope = Scope(*parts)
    after = joined([(batch.scope, batch.after[0]) for batch in batches], cut_short=False)
    before = joined([(_part(batch.scope, both_sides), batch.before[0]) for batch in batches], cut_short=True)
    return replace(
        results,
        scope=scope,
        after=(after,),
        before=(before,),
        repeats=(Repeats(narrow, results.after, results.before), *wavered),
        unrun=tuple(target for target in scope.targets if target not in both_sides),
        idle=tuple(idle),
        too_slow=(*known_slow, *too_slow),
    )


def costly(results: TestResults) -> tuple[str, ...]:
    """The unchanged tests that are not worth the time of a repeat."""
    return tuple(test for test, seconds in _spare(results).items() if seconds >= _ALWAYS_KEPT)


def _spare(results: TestResults) -> dict[str, float]:
    """The seconds of each test that the task could do without, the quickest first."""
    needed = select(results).fail_to_pass
    ran = sorted(results.after[0].results.values(), key=lambda result: result.seconds)
    return {r.id: r.seconds for r in ran if r.id not in needed and results.touched.get(r.id) != "code"}


def _over_budget(spare: dict[str, float], left: float) -> Iterator[str]:
    """A changed target may be a whole package."""
    for test, seconds in spare.items():
        left -= seconds
        if seconds > SLOW_SECONDS or (seconds >= _ALWAYS_KEPT and left < 0):
            yield test


def _try(sides: Sides, scope: Scope, both_sides: frozenset[str], seconds: float) -> Repeats | None:
    """Tests that the task can do without cost it nothing by using up the container."""
    try:
        return sides.both(scope, 1, seconds, _part(scope, both_sides))
    except Halt as failure:
        if failure.reason is not Reason.RESOURCE_LIMIT:
            raise
        sides.tester.close()
        return None


def _part(scope: Scope, targets: frozenset[str]) -> Scope:
    return replace(scope, targets=tuple(target for target in scope.targets if target in targets))


def _loses(batch: Repeats, needed: frozenset[str], results: TestResults) -> bool:
    """A test whose id varies is not missed."""
    run, varying = batch.after[0].renamed(results.loose), {test for ids in results.loose.values() for test in ids}
    if any(results.touched.get(test) == "code" for test in run.unreached):
        return True
    return not all(run.passed(test) or (test in varying and test not in run.results) for test in needed)


def _timed_out(batch: Repeats) -> bool:
    return any(breakage.kind == "timeout" for breakage in batch.after[0].broken)


def _passed_over(batch: Repeats, asked: tuple[str, ...]) -> set[str]:
    """The targets that get no further try. One that may have crashed the run is among them."""
    reached = [result.target for result in batch.after[0].results.values()]
    if not broke_whole(batch.after[0]):
        return set(asked)
    return set(reached) - set(reached[-1:] if _timed_out(batch) else ())


def _finished(run: Report, asked: tuple[str, ...]) -> list[str]:
    """The targets that hold a test that passes, and ran to their end or say which of their tests did not run."""
    results = list(run.results.values())
    last = results[-1:] if broke_whole(run) and not run.unreached else []
    unfinished = {item.target for item in run.broken} | {result.target for result in last}
    passing = {result.target for result in results if result.status == "passed"}
    return [target for target in asked if target in passing and target not in unfinished]


def joined(parts: list[tuple[Scope, Report]], *, cut_short: bool) -> Report:
    """As one run. With `cut_short`, what ended a batch is kept for the targets of that batch."""
    runs = [scope.within(run) for scope, run in parts]
    broken = [item for run in runs for item in run.broken if item.target]
    for (scope, _), run in zip(parts, runs, strict=True):
        whole = [item for item in run.broken if cut_short and not item.target][:1]
        broken += [replace(item, target=target) for item in whole for target in scope.targets]
    return Report(
        Report.of(result for run in runs for result in run.results.values()).results,
        broken,
        runs[0].log,
        sum(run.seconds for run in runs),
        sum(run.cpu_seconds for run in runs),
        max(run.peak_mb for run in runs),
        {guard: message for run in runs if not broke_whole(run) for guard, message in run.tampering.items()},
    )
