"""Turns what the user asked for into pull requests, each with a local repository that holds its commits."""

import threading
from pathlib import Path

from legoflow_curator.outcome import Halt, Reason, UsageError
from legoflow_curator.sources.clone import Clone
from legoflow_curator.sources.git import Repo
from legoflow_curator.sources.locate import GITHUB, Location, is_owner_name, is_repository, locate
from legoflow_curator.sources.model import PullRef, PullRequest
from legoflow_curator.sources.remote import Remote
from legoflow_curator.workspace import Workspace


class Sources:
    """Thread-safe. Each repository is cloned and scanned once in a run."""

    def __init__(self, workspace: Workspace, clones: Path | None = None) -> None:
        if clones and not clones.expanduser().is_dir():
            raise UsageError(f"--clones {clones} is not a folder. Give the one that holds <owner>/<name> clones.")
        self._workspace = workspace
        self._given_clones = clones.expanduser().resolve() if clones else None
        self._lock = threading.Lock()
        self._clones: dict[Path, Clone] = {}
        self._secret_urls: dict[str, str] = {}

    def ref(self, spec: str, number: int) -> PullRef:
        """`spec` is `owner/name`, a git URL or a local path."""
        if number < 1:
            raise UsageError(f"{number} is not a pull request's number. They start at 1.")
        location = self._locate(spec)
        return PullRef(location.repository, number, location.address)

    def merged(self, spec: str) -> list[PullRef]:
        """Newest first."""
        location = self._locate(spec)
        numbers = self._clone(location.repository, location.address).numbers()
        return [PullRef(location.repository, number, location.address) for number in numbers]

    def get(self, ref: PullRef) -> tuple[PullRequest, Repo]:
        clone = self._clone(ref.repository, ref.location)
        return clone.pull(ref.number), clone.open()

    def _locate(self, spec: str) -> Location:
        if self._given_clones and is_owner_name(spec) and is_repository(_find_clone(self._given_clones, spec)):
            return Location(spec.removesuffix(".git"))
        location = locate(spec, Path.cwd(), self._workspace.root)
        if location.url and location.secret_url:
            self._secret_urls[location.url] = location.secret_url
        return location

    def _clone(self, repository: str, address: str | None) -> Clone:
        if not is_owner_name(repository):
            raise Halt(Reason.SOURCE, f"{repository!r} is not a repository's name. Write it as owner/name.")
        remote = None
        if address and Path(address).is_absolute():
            path = Path(address)
        elif self._given_clones:
            path = _find_clone(self._given_clones, repository)
        else:
            server = self._workspace.variables.get("GITHUB_SERVER_URL") or GITHUB
            url = address or f"{server.rstrip('/')}/{repository}.git"
            remote = Remote(url, self._secret_urls.get(url))
            path = remote.folder(self._workspace.clones, repository)
        with self._lock:
            return self._clones.setdefault(path, Clone(repository, path, remote))


def _find_clone(clones: Path, repository: str) -> Path:
    """Hosts ignore the case of a name, and a bare clone's folder ends in `.git`."""
    exact = clones / repository
    if is_repository(exact):
        return exact
    matches = (
        path for pattern in (repository, f"{repository}.git") for path in clones.glob(pattern, case_sensitive=False)
    )
    return next(matches, exact)
