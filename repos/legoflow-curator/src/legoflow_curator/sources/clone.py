"""One repository during a run: its clone, and the pull requests that its history holds."""

import logging
import shutil
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from legoflow_curator.domain.outcome import Halt, Reason, UsageError
from legoflow_curator.domain.pull import PullRequest
from legoflow_curator.sources.git import Repo
from legoflow_curator.sources.history import Landing, scan
from legoflow_curator.sources.locate import is_repository, require_full_history
from legoflow_curator.sources.pulls import pull_requests
from legoflow_curator.sources.remote import Remote

_log = logging.getLogger(__name__)


class Clone:
    """Thread-safe. With no `remote` the folder is the user's, and is only read."""

    def __init__(self, repository: str, path: Path, remote: Remote | None = None) -> None:
        self.repository = repository
        self._repo = Repo(path)
        self._remote = remote
        self._lock = threading.RLock()
        self._opened = False
        self._current = False
        self._public: bool | None = None
        self._scanned: dict[int, Landing] | None = None

    def open(self) -> Repo:
        with self._lock:
            if not self._opened:
                if self._remote:
                    self._current = self._remote.clone(self._repo.path)
                elif not is_repository(self._repo.path):
                    remedy = f"Clone {self.repository} there, or collect it again from where it is now."
                    raise Halt(Reason.SOURCE, f"No git repository is at {self._repo.path}. {remedy}")
                try:
                    require_full_history(self._repo)
                except UsageError as error:
                    raise Halt(Reason.SOURCE, str(error)) from error
                self._opened = True
            return self._repo

    def require_room(self, kilobytes: int) -> None:
        """For a repository of a known size. Images and tasks need the disk too, so a clone may take half of it."""
        if not self._remote or self._repo.path.exists():
            return
        size, free = kilobytes * 1024, shutil.disk_usage(next(filter(Path.exists, self._repo.path.parents))).free
        if size > free / 2:
            raise Halt(
                Reason.SOURCE,
                f"A clone of {self.repository} would take about {size / 1e9:,.1f} GB, over half of the"
                f" {free / 1e9:,.1f} GB that are free. Free some space, or give --clones on another disk.",
            )

    def updated(self) -> Repo:
        """As far up to date as the server allows."""
        with self._lock:
            self.open()
            try:
                self._update()
            except Halt as error:
                _log.warning("%s Going on with the clone from an earlier run.", error)
            return self._repo

    def merge_dates(self) -> dict[int, datetime]:
        """By pull request, newest first."""
        with self._lock:
            self.updated()
            found = self._landings().items()
            return {number: datetime.fromtimestamp(each.tip.time, UTC) for number, each in found if not each.doubtful}

    def pull(self, number: int) -> PullRequest:
        with self._lock:
            if number not in self._landings():
                self._update()
            if number not in self._landings():
                self._fetch(lambda remote: remote.fetch_pull_head(self._repo, number))
            landing = self._landings().get(number)
        if landing is None:
            raise Halt(Reason.PR_NOT_FOUND, self._not_found(number))
        (pull,) = pull_requests(self._repo, self.repository, [landing])
        return pull

    def holds(self, *commits: str) -> bool:
        """Whether the clone has these commits, after fetching them if it must. For a source that names them."""
        with self._lock:
            repo = self.open()
            if not all(map(repo.has_commit, commits)):
                self._update()
            if missing := [commit for commit in commits if not repo.has_commit(commit)]:
                self._fetch(lambda remote: remote.fetch(repo, *(f"{name}:refs/kept/{name}" for name in missing)))
            return all(map(repo.has_commit, commits))

    def public_url(self) -> str | None:
        with self._lock:
            if self._remote and self._public is None:
                self._public = self._remote.is_public()
            return self._remote.url if self._remote and self._public else None

    def _landings(self) -> dict[int, Landing]:
        if self._scanned is None:
            self._scanned = scan(self.open(), self.repository)
        return self._scanned

    def _update(self) -> None:
        if not self._current:
            self._fetch(lambda remote: remote.fetch(self._repo))
            self._current = True

    def _fetch(self, fetch: Callable[[Remote], bool]) -> None:
        if self._remote and fetch(self._remote):
            self._scanned = None

    def _not_found(self, number: int) -> str:
        newest = next(iter(self._landings()), None)
        hint = f"the newest there is #{newest}" if newest else "no commit message there names one"
        remedy = "" if self._remote else f", and that the clone at {self._repo.path} is up to date"
        return (
            f"The history of {self.repository} shows no merged pull request #{number}; {hint}. "
            f"Check the number, that it was merged{remedy}."
        )
