"""How a task comes before the gates: assembled from a probe, or copied from a folder."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from legoflow_curator.attempt import Attempt
from legoflow_curator.clock import Clock
from legoflow_curator.domain.outcome import BrokenTask, Halt, Reason
from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.environments.builder import Environment
from legoflow_curator.gates.candidate import Candidate
from legoflow_curator.gates.registry import Gate
from legoflow_curator.gates.run import run_gates
from legoflow_curator.gates.standing import Standing, standing
from legoflow_curator.instructions.briefing import gather
from legoflow_curator.languages.locator import Locator
from legoflow_curator.probe.definitions import NewDefinition
from legoflow_curator.probe.fairness import Fairness
from legoflow_curator.probe.prober import Prober
from legoflow_curator.probe.selection import select
from legoflow_curator.sources.change import Change
from legoflow_curator.tasks.assemble import Allowance, assemble
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.record import Record
from legoflow_curator.tasks.results import TestResults

_MOST_ROUNDS = 3
_MAY_BE_ONE_TEST = (Reason.NOP_PASSED, Reason.ORACLE_FAILED, Reason.FLAKY)


@dataclass
class Draft:
    """A task whose graded tests may still change."""

    locator: Locator
    definitions: list[NewDefinition]
    recipe: Recipe
    results: TestResults
    render: Callable[[Record], Candidate]
    left_out: Mapping[str, str] = field(default_factory=dict)
    """Tests that are not to be graded whatever their results, each with the reason."""
    prober: Prober | None = None
    """For tests that the probe left to the NOP trial, and that fail there. With none, they are not graded."""

    def assemble(self) -> Candidate:
        fairness = Fairness(self.locator, self.results, self.definitions)
        selection = fairness.fair_selection(self.left_out)
        return self.render(Record(self.recipe, self.results, selection, gather(fairness, selection)))

    def pass_gates(self, candidate: Candidate, gates: Sequence[Gate], clock: Clock, log: list[str]) -> Candidate:
        """Harbor's trials are also the last run on each side. A test that wavers in them leaves the selection, and
        since that changes the task, the gates run again. Raises `Halt` for any other objection."""
        for _ in range(_MOST_ROUNDS):
            if self.prober and self.prober.lessons:
                self.prober.lessons.learn(self.results, self.recipe)
            objection = run_gates(candidate, gates, clock)
            trials = candidate.trial_outcomes.values()
            clock.count("tests", max((trial.report.seconds for trial in trials if trial.report), default=0))
            log += [f"--- Harbor's {t.agent} agent scored {t.reward}\n{t.log}" for t in trials]
            if objection is None:
                return candidate
            if objection.reason not in _MAY_BE_ONE_TEST or not self._learn_from_trials(candidate):
                raise objection
            clock.left()
            candidate = self.assemble()
        raise Halt(Reason.FLAKY, f"Tests still changed their results after {_MOST_ROUNDS} rounds of dropping some.")

    def _learn_from_trials(self, candidate: Candidate) -> bool:
        """Add their runs to the results. False where that changes nothing of what is expected."""
        before, after = (candidate.trial(agent).report for agent in ("nop", "oracle"))
        if not (before and after and after.results):
            return False
        known, graded = self.results, candidate.record.selection
        expected = (result for result in known.with_fix(graded.graded) if known.is_unrun(result))
        if self.prober and not all(before.passed(result.id) for result in expected):
            # The NOP trial is then the first run of those, and no further one of the others.
            results = self.prober.settle(candidate.tester, replace(known, after=(*known.after, after)), before)
        else:
            results = replace(known, after=(*known.after, after), before=(*known.before, before))
        selection = select(results)
        same = graded.graded <= selection.graded and selection.blocked & graded.graded <= graded.blocked
        if same and graded.fail_to_pass >= selection.fail_to_pass & graded.graded and results.excused == known.excused:
            return False
        if not graded.fail_to_pass & selection.fail_to_pass:
            raise Halt(Reason.FLAKY, "No fail-to-pass test gave the same result in Harbor's trials as in the probe.")
        self.results = results
        return True


def new_task(
    attempt: Attempt, labels: Mapping[str, str], change: Change, built: Environment, record: Record
) -> Candidate:
    installs = attempt.clock.timings().get("installs", 0)
    allowance = Allowance.measured(record.results.runs_with_fix, built.build_seconds, installs)
    task, workspace = TaskDir(built.folder.parent), attempt.workspace
    assemble(task, change, record, allowance, workspace.settings.validation.solver_network)
    task.evidence.unlink(missing_ok=True)
    where = (attempt.folder, labels, attempt.options.environment, workspace.state)
    return Candidate(task, *where, as_made=True, known_change=change)


def staged_copy(
    task: TaskDir, folder: Path, labels: Mapping[str, str], environment: str, state: Path | None
) -> Candidate:
    """The gates write evidence, and an error must change nothing, so they get a copy of a task that is in use."""
    copy = TaskDir(folder / "copy" / task.id)
    shutil.copytree(task.root, copy.root, symlinks=True)
    if link := next((path for path in (copy.instruction, copy.evidence, copy.record) if path.is_symlink()), None):
        raise BrokenTask(f"{task.id}: {link.name} is a symbolic link. Put a copy of its target in its place.")
    if copy.toml.is_symlink():
        # Writing to the copy must not reach the link's target.
        copy.toml.unlink()
        shutil.copy(task.toml, copy.toml)
    as_made = False
    with suppress(BrokenTask):
        known = standing(copy)
        # A task of format 1 that waits for an instruction has no record either.
        as_made = known is Standing.OUTDATED or (known is Standing.UNVERIFIED and not copy.record.exists())
    return Candidate(copy, folder, labels, environment, state, as_made)
