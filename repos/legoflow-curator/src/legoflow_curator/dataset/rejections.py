"""rejections.json: the tasks that the user keeps out of every dataset, each with a note."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel, Field, ValidationError

from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.files import read_user_text, write_atomic
from legoflow_curator.workspace import Workspace


class Rejection(BaseModel):
    note: str
    rejected_at: datetime
    only_copy: str | None = None
    """Where its published copy was set aside, if `publish` cannot make that again."""


class Rejections(BaseModel):
    format_version: Literal[1] = 1
    tasks: dict[str, Rejection] = Field(default_factory=dict)
    """By id, in lower case, so that a task that is made again stays out."""

    def of_task(self, identifier: str) -> str | None:
        """Why it is kept out, as a sentence, or None."""
        found = self.tasks.get(identifier.lower())
        return f"Rejected on {found.rejected_at:%Y-%m-%d}: {found.note}" if found else None

    def listing(self) -> list[dict[str, str]]:
        """Newest first, and with no path of this machine."""
        ordered = sorted(self.tasks.items(), key=lambda pair: (-pair[1].rejected_at.timestamp(), pair[0]))
        return [{"id": name, "note": each.note, "rejected_at": each.rejected_at.isoformat()} for name, each in ordered]


def load_rejections(workspace: Workspace) -> Rejections:
    path = _path(workspace)
    try:
        return Rejections.model_validate_json(read_user_text(path)) if path.exists() else Rejections()
    except ValidationError as error:
        fault = error.errors()[0]
        place = f" at {'.'.join(map(str, fault['loc']))}" if fault["loc"] else ""
        remedy = "Mend it, or upgrade Curator if a newer one wrote it. Deleting it takes back every rejection."
        raise UsageError(f"{path} cannot be read{place}: {fault['msg']}. {remedy}") from error


@contextmanager
def editing_rejections(workspace: Workspace) -> Iterator[dict[str, Rejection]]:
    """Nothing is saved where the block raises."""
    workspace.artifacts.mkdir(parents=True, exist_ok=True)
    with FileLock(workspace.artifacts / ".rejections.lock"):
        stored = load_rejections(workspace)
        yield stored.tasks
        write_atomic(_path(workspace), stored.model_dump_json(indent=2, exclude_none=True) + "\n")


def _path(workspace: Workspace) -> Path:
    return workspace.artifacts / "rejections.json"
