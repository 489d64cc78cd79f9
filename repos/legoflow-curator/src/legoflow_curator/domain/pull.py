"""A merged pull request, wherever it came from."""

from datetime import datetime
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict


def task_id(repository: str, number: int) -> str:
    """The lower-cased `owner__repo-123`."""
    return f"{repository.replace('/', '__')}-{number}".lower()


class PullRef(NamedTuple):
    """A pull request that somebody asked for."""

    repository: str
    """`owner/name`."""
    number: int
    location: str | None = None
    """The git URL or absolute local path, where the user gave one."""

    @property
    def task_id(self) -> str:
        return task_id(self.repository, self.number)


class Issue(BaseModel):
    model_config = ConfigDict(frozen=True)

    number: int
    title: str = ""
    body: str = ""


class PullRequest(BaseModel):
    model_config = ConfigDict(frozen=True)

    repository: str
    number: int
    base_commit: str
    merge_commit: str
    """`git diff base_commit merge_commit` is the pull request's change and nothing else."""
    merged_at: datetime
    title: str
    body: str = ""
    issues: tuple[Issue, ...] = ()
    license: str | None = None
    """An SPDX identifier."""
    public_url: str | None = None
    """A remote from which anybody can fetch the merge commit. With none, the task carries a snapshot."""
    root_commit: str | None = None
    """Where its history starts, which a fork shares."""

    @property
    def task_id(self) -> str:
        return task_id(self.repository, self.number)
