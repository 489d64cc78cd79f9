"""Keeps apart local repositories that have only their folder's name in common, and so would share task ids."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel, TypeAdapter, ValidationError

from legoflow_curator.domain.outcome import BrokenTask, UsageError
from legoflow_curator.domain.pull import task_id
from legoflow_curator.files import read_user_text, write_atomic
from legoflow_curator.sources.collected import SUFFIX, CollectedFile, CommitId
from legoflow_curator.sources.git import Repo
from legoflow_curator.sources.locate import Location, is_repository
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.metadata import read_metadata
from legoflow_curator.workspace import Workspace

_COMMIT: TypeAdapter[str] = TypeAdapter(CommitId)


class _Names(BaseModel):
    format_version: Literal[1] = 1
    first_commits: dict[str, CommitId] = {}
    """By lower-cased `local/name`."""


def claim_names(
    workspace: Workspace, locations: Iterable[Location], *, force: bool = False, pools: Path | None = None
) -> None:
    """Give each its name, or refuse them all. A repository is known by its first commit, so it may move.

    With `force`, a name is taken from the repository that had it. `pools` stands in for the workspace's own.
    """
    local = [
        (location.repository.lower(), Repo(folder))
        for location in locations
        if location.repository.startswith("local/") and (folder := location.folder) and is_repository(folder)
    ]
    if not local:
        return
    path = workspace.state / "local-repositories.json"
    workspace.state.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        names, claimed = _read(path), dict[str, Repo]()
        for name, repo in local:
            first = names.first_commits.get(name)
            known = [first] if first else list(_commits_in_use(workspace, pools or workspace.collected, name))
            if known and not force and not any(map(repo.has_commit, known)):
                raise _refusal(name, repo, claimed.get(name))
            claimed[name] = repo
            if first and repo.has_commit(first):
                continue
            if roots := repo.text("rev-list", "--max-parents=0", "--branches", "--remotes").split():
                names.first_commits[name] = roots[-1]
        write_atomic(path, names.model_dump_json(indent=2))


def _read(path: Path) -> _Names:
    try:
        return _Names.model_validate_json(read_user_text(path)) if path.exists() else _Names()
    except ValidationError as error:
        raise UsageError(
            f"{path} is damaged, or from a later Curator. Upgrade, or delete it: pools and tasks tell the same."
        ) from error


def _commits_in_use(workspace: Workspace, pools: Path, name: str) -> Iterator[str]:
    """Commits of whichever repository has had this name without claiming it here."""
    ledger = workspace.state / "ledger.sqlite"
    # The first release kept claims in the ledger. One made since may have no such table.
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{ledger.as_uri()}?mode=ro", uri=True)) as database:
        if row := database.execute("SELECT value FROM meta WHERE key = ?", (f"first commit of {name}",)).fetchone():
            yield row[0]
            return
    for pool in map(CollectedFile, pools.glob(f"*{SUFFIX}")):
        holding = pool.index.holding(name)
        records = (pool.get(task_id(name, number)) for number in (holding.pulls if holding else ()))
        yield from (record.merge_commit for record in records if record)
    for folder in workspace.tasks_folders():
        for path in folder.glob(f"{name.replace('/', '__')}-*/task.toml"):
            # A task that cannot be read is no evidence either way, and `validate` names its fault.
            with suppress(BrokenTask, ValidationError):
                facts = read_metadata(TaskDir(path.parent))
                if (facts.repository or "").lower() == name:
                    yield _COMMIT.validate_python(facts.merge_commit)


def _refusal(name: str, repo: Repo, rival: Repo | None) -> UsageError:
    remedy = (
        "Rename the folder, give the clone an `origin` remote and name it by its path, link it at DIR/owner/name and"
        " give owner/name with --clones DIR, or use another --workspace."
    )
    if rival:
        return UsageError(f"{rival.path} and {repo.path} would both be {name}, and share task ids. {remedy}")
    return UsageError(
        f"This workspace knows another repository as {name}, so {repo.path} would get its task ids. {remedy}"
        " If it is the same project with a new history, `farm --force` redoes its pull requests."
    )
