"""Takes a task through the gates whose results are missing or stale, and writes its evidence."""

import pkgutil
from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime

from legoflow_curator.clock import Clock
from legoflow_curator.domain.outcome import BrokenTask, Halt, Status, Stopped, UsageError, as_halt
from legoflow_curator.gates.candidate import Candidate
from legoflow_curator.gates.recovery import ensure_record
from legoflow_curator.gates.registry import RECORD, Answer, Gate
from legoflow_curator.gates.standing import is_current
from legoflow_curator.tasks.digests import digest_of, part_digests
from legoflow_curator.tasks.evidence import Evidence, GateResult, Verdict, usable_evidence, write_evidence
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.record import Record

_VERDICTS = {Status.ERROR: Verdict.UNKNOWN, Status.REJECTED: Verdict.FAIL, Status.SKIPPED: Verdict.FAIL}
_GRAVITY = (Verdict.UNKNOWN, Verdict.FAIL, Verdict.WAIT, Verdict.PASS)
"""Trouble comes first, so that nothing is rejected while the machine is in doubt."""


def run_gates(candidate: Candidate, gates: Sequence[Gate], clock: Clock, again: Collection[str] = ()) -> Halt | None:
    """The objection that stopped it, if one did. The gates named in `again` run even if their results are current.

    It writes into the task, so a task that is in use is copied first.
    """
    task, asked = candidate.task, set[str]()
    while due := {*due_gates(task, gates), *(gate for gate in gates if gate.name in set(again) - asked)}:
        first = min(gate.round for gate in due)
        batch = [gate for gate in gates if gate in due and gate.round == first]
        if any(RECORD in gate.reads for gate in batch):
            ensure_record(candidate)
        clock.note(f"Gates: {', '.join(gate.name for gate in batch)}")
        with ThreadPoolExecutor(len(batch)) as pool:
            answers = list(pool.map(lambda gate: ask(gate, candidate, clock), batch))
        _note(candidate, dict(zip(batch, answers, strict=True)))
        if objection := gravest(answers):
            return objection
        asked.update(gate.name for gate in batch)
    return None


def due_gates(task: TaskDir, gates: Sequence[Gate]) -> list[Gate]:
    results, parts = _evidence(task).gates, part_digests(task)
    passed = {name: result for name, result in results.items() if result.verdict is Verdict.PASS}
    return [gate for gate in gates if not is_current(gate, passed.get(gate.name), parts)]


def ask(gate: Gate, candidate: Candidate, clock: Clock) -> Answer:
    """One gate's answer. It writes nothing, and trouble is an answer too."""
    try:
        with clock.counting(gate.name):
            answer: Answer = pkgutil.resolve_name(gate.check)(candidate)
            return answer
    except (UsageError, Stopped):
        raise
    except Exception as error:
        return Answer(objection=as_halt(error))


def gravest(answers: Iterable[Answer]) -> Halt | None:
    return min(answers, key=lambda answer: _GRAVITY.index(verdict(answer))).objection


def verdict(answer: Answer) -> Verdict:
    return _VERDICTS.get(answer.objection.reason.status, Verdict.WAIT) if answer.objection else Verdict.PASS


def _evidence(task: TaskDir) -> Evidence:
    return usable_evidence(task) or Evidence(verified_at=datetime.now(UTC), checks={})


def _note(candidate: Candidate, answers: dict[Gate, Answer]) -> None:
    task = candidate.task
    earlier, parts = _evidence(task), part_digests(task)
    results = {
        name: result for name, result in earlier.gates.items() if result.digest == digest_of(parts, result.reads)
    }
    checks = {name: found for name, found in earlier.checks.items() if name in results}
    for gate, answer in answers.items():
        objection = answer.objection
        results[gate.name] = GateResult(
            verdict=verdict(answer),
            version=gate.version,
            reads=gate.reads,
            digest=digest_of(parts, gate.reads),
            reason=objection.reason.value if objection else None,
            detail=objection.detail.encode(errors="backslashreplace").decode() if objection else None,
        )
        checks[gate.name] = answer.found
    dropped = earlier.dropped_tests
    with suppress(BrokenTask):
        dropped = candidate.record.selection.dropped
        checks |= _of_the_probe(candidate.record)
    checks = {name: found for name, found in checks.items() if found is not None}
    if (results, checks) != (earlier.gates, earlier.checks):
        now = datetime.now(UTC).replace(microsecond=0)
        write_evidence(task, Evidence(verified_at=now, gates=results, checks=checks, dropped_tests=dropped))


def _of_the_probe(record: Record) -> dict[str, object]:
    results = record.results
    runs = (len(side) for test in results.with_fix(record.selection.fail_to_pass) for side in results.runs_of(test))
    suite = {"targets": len(results.scope.targets), "of": results.suite_targets, "tests": len(record.selection.graded)}
    # Harbor's trials are the last run on each side.
    return {"stability": {"runs_each_side": min(runs, default=0) + 1}, "suite": suite}
