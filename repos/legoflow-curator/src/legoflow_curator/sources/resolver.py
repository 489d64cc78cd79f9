"""Turns what the user asked for into pull requests, each with a local repository that holds its commits."""

import contextlib
import posixpath
import re
import threading
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from legoflow_curator.domain.outcome import Halt, Reason, UsageError
from legoflow_curator.domain.pull import PullRef, PullRequest
from legoflow_curator.files import user_path
from legoflow_curator.sources import submodules
from legoflow_curator.sources.clone import Clone
from legoflow_curator.sources.collected import Collected, CollectedFolders
from legoflow_curator.sources.commits import root_commit
from legoflow_curator.sources.git import Repo, Tree
from legoflow_curator.sources.github.errors import NoToken, NotVisible
from legoflow_curator.sources.github.host import Host
from legoflow_curator.sources.licenses import detect_license
from legoflow_curator.sources.local_clones import local_clones
from legoflow_curator.sources.locate import Location, is_owner_name, is_repository, locate
from legoflow_curator.sources.remote import Remote
from legoflow_curator.workspace import Workspace

if TYPE_CHECKING:
    from legoflow_curator.sources.github.source import GitHubSource


class Sources:
    """Takes a pull request from what was collected, else from GitHub where there is a token, else from git history.

    History lacks issues and many rebased pull requests, so it never stands in for a GitHub that is in trouble.
    Thread-safe. Each repository is cloned and scanned once in a run.
    """

    def __init__(self, workspace: Workspace, clones: Path | None = None, ids_file: Path | None = None) -> None:
        """Collected context is looked for beside `ids_file`, and in the workspace's pools."""
        if clones and not user_path(clones).is_dir():
            raise UsageError(f"--clones {clones} is not a folder. Give the one that holds <owner>/<name> clones.")
        self._workspace = workspace
        self._given_clones = user_path(clones).resolve() if clones else None
        self._host = Host.of(workspace)
        self._github = _github_source(self._host) if self._host.tokens and not clones else None
        self._collected = CollectedFolders(workspace.collected, ids_file)
        beside = local_clones(ids_file.resolve().parent) if ids_file else {}
        self._local = local_clones(workspace.collected) | beside
        self._lock = threading.Lock()
        self._clones: dict[Path, Clone] = {}
        self._secret_urls: dict[str, str] = {}

    def ref(self, spec: str, number: int) -> PullRef:
        """`spec` is `owner/name`, a git URL or a local path."""
        if number < 1:
            raise UsageError(f"{number} is not a pull request's number. They start at 1.")
        location = self.locate(spec)
        return PullRef(location.repository, number, location.address)

    def merged(self, spec: str, until: datetime | None = None) -> list[PullRef]:
        """Newest first, and none that was merged after `until`."""
        location = self.locate(spec)
        dates: dict[int, datetime] = {}
        if self._github and self._host.serves(location.address):
            with contextlib.suppress(NotVisible, NoToken):
                dates = self._github.merge_dates(location.repository)
        # A fork or a mirror has no pull requests of its own on GitHub, but its history has upstream's.
        dates = dates or self._clone(location.repository, location.address).merge_dates()
        if until and dates and (oldest := min(dates.values())) > until:
            raise UsageError(
                f"The oldest pull request of {location.repository} was merged on {oldest:%Y-%m-%d}. `farm` works"
                " backwards in time, so give --resume-from a later date."
            )
        numbers = (number for number, merged_at in dates.items() if not until or merged_at <= until)
        return [PullRef(location.repository, number, location.address) for number in numbers]

    def get(self, ref: PullRef) -> tuple[PullRequest, Repo]:
        record = self._record(ref)
        local = self._local.get(ref.repository.lower())
        address = ref.location or self._address(local or (record.location if record else None))
        clone = self._clone(ref.repository, address)
        # The pools stand for the clone that they were read from, which needed no server.
        known = record.pull_request() if record else None if local and not ref.location else self._from_github(ref)
        asked = self._github.kilobytes.get(ref.repository.lower(), 0) if self._github else 0
        clone.require_room((record and record.repository_kilobytes) or asked)
        if known and clone.holds(known.base_commit, known.merge_commit):
            pr = known.model_copy(update={"license": known.license or detect_license(clone.open(), known.merge_commit)})
        else:
            pr = clone.pull(ref.number)
        more = {"public_url": clone.public_url(), "root_commit": root_commit(clone.open(), pr.base_commit)}
        return pr.model_copy(update=more), clone.open()

    def submodules(self, pr: PullRequest, clone: Repo) -> bytes:
        # Of a folder of the user's, nobody knows.
        is_private = not pr.public_url and clone.path.is_relative_to(self._workspace.clones)
        return submodules.freeze(Tree(clone, pr.merge_commit), partial(self._submodule, pr, is_private))

    def _submodule(self, pr: PullRequest, is_private: bool, url: str, commit: str) -> Repo | None:
        """The URL is a stranger's, so it only names a repository among the given clones, or on the host."""
        relative = url.startswith("../")
        path = (
            posixpath.normpath(f"{pr.repository}/{url}")
            if relative
            else "/".join(re.split("[/:]", url.rstrip("/"))[-2:])
        )
        name = path.removesuffix(".git")
        if not is_owner_name(name) or not (self._given_clones or relative or self._host.serves(url)):
            return None
        clone = self._clone(name, None)
        # A public repository's task must not carry what only the user's token can read.
        usable = clone.holds(commit) and (is_private or self._given_clones or clone.public_url())
        return clone.open() if usable else None

    def locate(self, spec: str) -> Location:
        if self._given_clones and is_owner_name(spec) and is_repository(_find_clone(self._given_clones, spec)):
            return Location(spec.removesuffix(".git"))
        location = locate(spec, Path.cwd(), self._workspace.root)
        if location.url and location.secret_url:
            self._secret_urls[location.url] = location.secret_url
        return location

    def updated(self, location: Location) -> Repo:
        """The repository's clone, with what has been merged since it was made."""
        if location.url and location.secret_url:
            self._secret_urls[location.url] = location.secret_url
        return self._clone(location.repository, location.address).updated()

    def _record(self, ref: PullRef) -> Collected | None:
        try:
            return self._collected.get(ref.task_id)
        except UsageError as error:
            raise Halt(Reason.SOURCE, str(error)) from error

    def _from_github(self, ref: PullRef) -> PullRequest | None:
        if self._github and self._host.serves(ref.location):
            with contextlib.suppress(NotVisible, NoToken):
                return self._github.pull(ref.repository, ref.number)
        return None

    def _address(self, stored: str | None) -> str | None:
        """With --clones, the clone there stands for the repository wherever it was collected from."""
        if stored is None or self._given_clones:
            return None
        path = self._workspace.resolve(stored)
        return str(path) if ":" not in stored or path.exists() else stored

    def _clone(self, repository: str, address: str | None) -> Clone:
        if not is_owner_name(repository):
            raise Halt(Reason.SOURCE, f"{repository!r} is not a repository's name. Write it as owner/name.")
        remote = None
        if address and Path(address).is_absolute():
            path = Path(address)
        elif self._given_clones:
            path = _find_clone(self._given_clones, repository)
        else:
            url = address or self._host.clone_url(repository)
            remote = Remote(url, self._secret_urls.get(url), self._host.tokens_for(url))
            path = remote.folder(self._workspace.clones, repository)
        with self._lock:
            return self._clones.setdefault(path, Clone(repository, path, remote))


def _github_source(host: Host) -> "GitHubSource":
    # Imported here, since the HTTP client takes a tenth of a second to load.
    from legoflow_curator.sources.github.source import GitHubSource

    return GitHubSource(host)


def _find_clone(clones: Path, repository: str) -> Path:
    """Hosts ignore the case of a name, and a bare clone's folder ends in `.git`."""
    exact = clones / repository
    if is_repository(exact):
        return exact
    matches = (
        path for pattern in (repository, f"{repository}.git") for path in clones.glob(pattern, case_sensitive=False)
    )
    return next(matches, exact)
