"""Writes what trials showed into the tasks, where `sample` and the dashboard read it."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from legoflow_curator.audit.analysis.report import VARIES
from legoflow_curator.audit.published import Originals
from legoflow_curator.domain.outcome import BrokenTask
from legoflow_curator.tasks.digests import digest
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.released import is_released
from legoflow_curator.workspace import Workspace


def own_copies(workspace: Workspace, name: str) -> list[TaskDir]:
    """The published one comes first."""
    tasks = (TaskDir((folder / name).resolve()) for folder in (workspace.merged, *workspace.tasks_folders()))
    return [task for task in tasks if task.toml.is_file()]


class Recorder:
    def __init__(self, workspace: Workspace, tasks: Iterable[TaskDir]) -> None:
        self._workspace = workspace
        self._originals = Originals(tasks)

    def record(self, tasks: Sequence[TaskDir], found: Mapping[str, Any], solver: str) -> tuple[bool, list[str]]:
        """Gives whether anything was written, and the problems. A reward that has varied is never taken back."""
        rate = {"solve_rate": found["solve_rate"], "solve_trials": found["graded"], "solver": solver}
        values = (rate if found["graded"] else {}) | ({"reward_varies": True} if VARIES in found["flags"] else {})
        targets = dict.fromkeys(target for task in tasks for target in self._writable(task)) if values else {}
        try:
            for target in targets:
                self._originals.record(target, values)
        except (BrokenTask, OSError) as error:
            return False, [f"The solve rate is not in task.toml: {error}"]
        return bool(targets), []

    def _writable(self, task: TaskDir) -> list[TaskDir]:
        """A release never changes, so what is learnt of its task goes to the workspace's copies of it."""
        if is_released(task):
            with suppress(BrokenTask):
                return [copy for copy in own_copies(self._workspace, task.id) if digest(copy) == digest(task)]
            return []
        return [task]
