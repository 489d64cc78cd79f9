"""Runs a solver several times on each task, and records how it did."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from legoflow_curator.audit.analysis.recording import Recorder
from legoflow_curator.audit.analysis.report import label_of, sum_up, trial_record, write_report
from legoflow_curator.audit.analysis.solving import Solver, Trial
from legoflow_curator.domain.options import OWN_ENVIRONMENT
from legoflow_curator.sandbox.labelled import labelled_containers
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.workspace import Workspace

if TYPE_CHECKING:
    from legoflow_curator.llm.models import Models

type _Labelled = tuple[Trial, dict[str, Any]]


@dataclass(frozen=True)
class Analysis:
    workspace: Workspace
    solver: Solver
    trials: int
    folder: Path
    models: "Models | None"

    def run(self, tasks: Sequence[TaskDir], parallel: int, on_done: Callable[[dict[str, Any]], None]) -> dict[str, Any]:
        """Whatever ends the run, the record holds the tasks that were finished."""
        recorder, done, pool = Recorder(self.workspace, tasks), [], ThreadPoolExecutor(parallel)
        with labelled_containers(needs_engine=self.solver.environment in (OWN_ENVIRONMENT, "docker")) as labels:
            try:
                started = [self._start(pool, task, number, labels) for number, task in enumerate(tasks, 1)]
                for task, futures in zip(tasks, started, strict=True):
                    done.append(self._sum_up(task, [future.result() for future in futures], recorder))
                    on_done(done[-1])
            finally:
                pool.shutdown(wait=False, cancel_futures=True)
                report = write_report(self.folder, asdict(self.solver) | {"n_trials": self.trials}, done, self.models)
        return report

    def _start(
        self, pool: ThreadPoolExecutor, task: TaskDir, number: int, labels: Mapping[str, str]
    ) -> list[Future[_Labelled]]:
        folders = (self.folder / f"{number}-{task.id}" / str(turn) for turn in range(1, self.trials + 1))
        return [pool.submit(self._trial, task, folder, labels) for folder in folders]

    def _trial(self, task: TaskDir, folder: Path, labels: Mapping[str, str]) -> _Labelled:
        trial = self.solver.attempt(task, folder, labels)
        return trial, trial_record(trial, self.folder) | label_of(trial, task, self.models)

    def _sum_up(self, task: TaskDir, labelled: list[_Labelled], recorder: Recorder) -> dict[str, Any]:
        found = sum_up([record for _, record in labelled], [[trial for trial, _ in labelled]], self.folder)
        found["problems"] += recorder.record([task], found, self.solver.name)[1]
        return {"task_id": task.id, "path": str(task.root), **found}
