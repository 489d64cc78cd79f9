"""Sums up the trials of a Harbor run that has been made, task by task, and records how the solver did."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from legoflow_curator.audit.analysis.jobs import Jobs, JobTrial, read_jobs
from legoflow_curator.audit.analysis.recording import Recorder, own_copies
from legoflow_curator.audit.analysis.report import label_of, sum_up, trial_record, write_report
from legoflow_curator.audit.analysis.versions import Versions
from legoflow_curator.dataset.harbor_tasks import dataset_folders
from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.gates.trials import EXPECTED_REWARDS
from legoflow_curator.tasks.layout import TaskDir, find_tasks
from legoflow_curator.workspace import Workspace

if TYPE_CHECKING:
    from legoflow_curator.llm.models import Models


@dataclass(frozen=True)
class Wanted:
    """Which trials count, and whose tasks they are."""

    agent: str | None = None
    model: str | None = None
    names: Sequence[str] = ()
    tasks: Path | None = None
    """In place of the workspace's."""
    any_version: bool = False

    def takes(self, each: JobTrial) -> bool:
        is_solver = self.agent in (None, each.solver.agent) and self.model in (None, each.solver.model)
        return is_solver and (not self.names or each.task_id in self.names)


@dataclass(frozen=True)
class _Case:
    """The trials of one task, and the copies here that they are known to be of."""

    task_id: str
    trials: list[JobTrial]
    copies: list[TaskDir]
    other_versions: int
    is_here: bool


class Review:
    def __init__(self, workspace: Workspace, path: Path, wanted: Wanted) -> None:
        self._workspace, self._path, self._wanted = workspace, path.resolve(), wanted
        self._jobs = read_jobs(self._path)
        by_task: dict[str, list[JobTrial]] = defaultdict(list)
        for each in filter(wanted.takes, self._jobs.trials):
            by_task[each.task_id].append(each)
        if missing := sorted(set(wanted.names) - {each.task_id for each in self._jobs.trials}):
            raise UsageError(f"No trial in {path} is of the task {missing[0]!r}. --task takes a task's folder's name.")
        if not by_task:
            raise UsageError(f"No trial in {path} can be counted. {_why_none(self._jobs)}")
        self._cases = self._match(dict(sorted(by_task.items())))

    def run(
        self, folder: Path, models: "Models | None", parallel: int, on_done: Callable[[dict[str, Any]], None]
    ) -> dict[str, Any]:
        """Whatever ends the run, the record holds the tasks that were finished."""
        recorder = Recorder(self._workspace, (copy for case in self._cases for copy in case.copies))
        done, pool = [], ThreadPoolExecutor(parallel)
        try:
            for case, found in zip(self._cases, pool.map(lambda c: self._sum_up(c, models), self._cases), strict=True):
                found["recorded"], problems = recorder.record(case.copies, found, " and ".join(found["by_solver"]))
                done.append(found | {"problems": found["problems"] + problems})
                on_done(done[-1])
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            about = {
                "jobs": str(self._path),
                "solvers": sorted({name for task in done for name in task["by_solver"]}),
                "unfinished": self._jobs.unfinished,
                "problems": self._jobs.problems,
            }
            report = write_report(folder, about, done, models)
        return report

    def _match(self, by_task: dict[str, list[JobTrial]]) -> list[_Case]:
        versions, folders, cases = Versions(self._workspace), dataset_folders(self._workspace), []
        given: dict[str, list[TaskDir]] = defaultdict(list)
        for task in find_tasks(self._wanted.tasks) if self._wanted.tasks else ():
            given[task.id].append(task)
        for name, trials in by_task.items():
            here = given[name] if self._wanted.tasks else own_copies(self._workspace, name)
            digests = {copy: versions.note(copy) for copy in here}
            places = {*(each.task_path for each in trials if each.task_path), *(folder / name for folder in folders)}
            others = (TaskDir(place) for place in sorted(places) if os.path.isfile(TaskDir(place).toml))
            versions.seek((each.version for each in trials), others if here else ())
            # Where the published copy and its source differ, the rate is of the first that a trial ran on.
            ran_on = {versions.ours(each.version) for each in trials}
            current = next((digest for digest in digests.values() if digest and digest in ran_on), None)
            if self._wanted.any_version or not current:
                cases.append(_Case(name, trials, here if self._wanted.any_version else [], 0, bool(here)))
            else:
                kept = [each for each in trials if versions.ours(each.version) == current]
                copies = [copy for copy in here if digests[copy] == current]
                cases.append(_Case(name, kept, copies, len(trials) - len(kept), True))
        versions.save()
        return cases

    def _sum_up(self, case: _Case, models: "Models | None") -> dict[str, Any]:
        task, records, alike = next(iter(case.copies), None), [], defaultdict(list)
        by_solver: dict[str, dict[str, int]] = {}
        for each in case.trials:
            alike[each.version].append(each.trial)
        for each in self._attempts(case.trials):
            record = trial_record(each.trial, self._path) | label_of(each.trial, task, models)
            records.append(record | {"solver": each.solver.name})
            if each.trial.reward is not None:
                counts = by_solver.setdefault(each.solver.name, {"solved": 0, "graded": 0})
                counts["solved"] += each.trial.solved
                counts["graded"] += 1
        return {
            "task_id": case.task_id,
            "path": str(task.root) if task else None,
            "match": "same" if task else "unproven" if case.is_here else "absent",
            "other_versions": case.other_versions,
            "by_solver": dict(sorted(by_solver.items())),
            **sum_up(records, list(alike.values()), self._path),
        }

    def _attempts(self, trials: Sequence[JobTrial]) -> list[JobTrial]:
        """Work that was graded twice counts once. NOP and Oracle say nothing of a solver, unless they are asked for."""
        first: dict[str, JobTrial] = {}
        for each in sorted(trials, key=lambda each: (each.trial.reward is None, bool(each.regraded))):
            if self._wanted.agent or each.solver.agent not in EXPECTED_REWARDS:
                first.setdefault(each.regraded or each.id, each)
        return sorted(first.values(), key=lambda each: each.trial.folder)


def _why_none(jobs: Jobs) -> str:
    if solvers := sorted({each.solver.name for each in jobs.trials}):
        return f"None is of that --agent and --model. It has: {'; '.join(solvers)}."
    return jobs.problems[0] if jobs.problems else f"None of its {jobs.unfinished:,} has finished. Wait for the run."
