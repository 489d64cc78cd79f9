"""Tells whether a trial ran on the task that is here now.

A trial records Harbor's digest, which a new tag or solve rate changes. Ours stays the same. So the two are noted side
by side for each copy that can be found, before anything is written to it.
"""

from collections.abc import Iterable
from contextlib import suppress
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel, Field, ValidationError

from legoflow_curator.dataset.releases.harbor_manifest import harbor_digest
from legoflow_curator.domain.outcome import BrokenTask
from legoflow_curator.files import write_atomic
from legoflow_curator.tasks.digests import digest
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.workspace import Workspace


class _Noted(BaseModel):
    format_version: Literal[1] = 1
    ours_by_harbors: dict[str, str] = Field(default_factory=dict)


class Versions:
    def __init__(self, workspace: Workspace) -> None:
        self._path = workspace.state / "task_versions.json"
        self._known = self._read()

    def note(self, task: TaskDir) -> str | None:
        """Gives our digest, or None for a task that cannot be read."""
        with suppress(BrokenTask, OSError):
            ours = self._known[harbor_digest(task)] = digest(task)
            return ours
        return None

    def seek(self, versions: Iterable[str], copies: Iterable[TaskDir]) -> None:
        """Note copies until each of Harbor's digests is known."""
        wanted = set(versions)
        for copy in copies:
            if wanted <= self._known.keys():
                return
            self.note(copy)

    def ours(self, version: str) -> str | None:
        return self._known.get(version)

    def save(self) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self._path.with_suffix(".lock")):
            write_atomic(self._path, _Noted(ours_by_harbors=self._read() | self._known).model_dump_json())

    def _read(self) -> dict[str, str]:
        try:
            return _Noted.model_validate_json(self._path.read_bytes()).ours_by_harbors
        except (FileNotFoundError, ValidationError):
            return {}
