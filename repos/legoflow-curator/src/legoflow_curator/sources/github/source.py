"""GitHub as `create` and `farm` use it: for the text that history lacks."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from itertools import dropwhile, islice

from legoflow_curator.domain.pull import PullRequest
from legoflow_curator.sources.github.api import CONTEXT_BATCH, GitHub
from legoflow_curator.sources.github.client import Client, Patience
from legoflow_curator.sources.github.errors import GitHubError, NoToken, NotVisible
from legoflow_curator.sources.github.host import Host

_log = logging.getLogger(__name__)
_PATIENCE = Patience(longest_wait=120, attempts=3)
_FAILURES_IN_A_ROW = 3
_REST_AFTER_FAILURES = 300


@dataclass
class _Farmed:
    license: str | None
    unfetched: dict[int, str]
    fetched: dict[int, PullRequest | None] = field(default_factory=dict)


class GitHubSource:
    """Thread-safe. When GitHub keeps failing it is left alone for a while, so that each PR does not wait in turn."""

    def __init__(self, host: Host) -> None:
        self._github = GitHub(Client(host, _PATIENCE, _log.warning))
        self._lock = threading.Lock()
        self._farmed: dict[str, _Farmed] = {}
        self._failure: tuple[float, str] = (0.0, "")
        self._failures = 0
        self.kilobytes: dict[str, int] = {}
        """The size of each repository that has been asked about, by its lower-cased name."""

    def merge_dates(self, repository: str) -> dict[int, datetime]:
        """By pull request, newest first."""
        with self._lock:
            found = self._guarded(lambda: self._github.repository(repository))
            self.kilobytes[repository.lower()] = found.disk_usage or 0
            merged = self._guarded(lambda: self._github.merged(repository))
            self._farmed[repository] = _Farmed(found.license, {pull.number: pull.id for pull in merged})
            return {pull.number: pull.merged_at for pull in merged}

    def pull(self, repository: str, number: int) -> PullRequest | None:
        """None where GitHub cannot name the commits."""
        with self._lock:
            return self._guarded(lambda: self._from_batch(repository, number) or self._alone(repository, number))

    def _alone(self, repository: str, number: int) -> PullRequest | None:
        pull, kilobytes = self._github.pull(repository, number)
        self.kilobytes[repository.lower()] = kilobytes or 0
        return pull

    def _from_batch(self, repository: str, number: int) -> PullRequest | None:
        """A farm works down its list, so the next ones are fetched along with this one."""
        if (farmed := self._farmed.get(repository)) is None:
            return None
        if batch := list(islice(dropwhile(lambda other: other != number, farmed.unfetched), CONTEXT_BATCH)):
            farmed.fetched |= self._github.pulls(repository, farmed.license, [farmed.unfetched.pop(n) for n in batch])
        return farmed.fetched.pop(number, None)

    def _guarded[T](self, ask: Callable[[], T]) -> T:
        until, detail = self._failure
        if time.monotonic() < until:
            raise GitHubError(detail)
        try:
            answer = ask()
        except (NotVisible, NoToken):
            raise
        except GitHubError as error:
            self._failures += 1
            if self._failures >= _FAILURES_IN_A_ROW:
                self._failure = (time.monotonic() + _REST_AFTER_FAILURES, str(error))
            raise
        self._failures = 0
        return answer
