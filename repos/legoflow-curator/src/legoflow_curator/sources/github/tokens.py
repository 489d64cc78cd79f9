"""Hands out tokens in turn: one request at a time on each, and none while GitHub has asked for a pause."""

import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from legoflow_curator.sources.github.errors import GitHubError, NoToken, RateLimited
from legoflow_curator.sources.github.host import TOKEN_REMEDY


@dataclass(eq=False)
class Token:
    name: str
    """What messages call it."""
    secret: str = field(repr=False)
    ready_at: float = 0.0
    busy: bool = False
    refused: bool = False


class TokenPool:
    def __init__(self, secrets: Sequence[str], longest_wait: float, say: Callable[[str], None]) -> None:
        self._turns = [Token(f"token {position}", secret) for position, secret in enumerate(secrets, start=1)]
        self._longest_wait = longest_wait
        self._say = say
        self._changed = threading.Condition()
        self._announced = 0.0

    def usable(self, without: Collection[Token] = ()) -> list[Token]:
        with self._changed:
            return [token for token in self._turns if not token.refused and token not in without]

    @contextmanager
    def lease(self, without: Collection[Token] = ()) -> Iterator[Token]:
        with self._changed:
            token = self._next(without)
            token.busy = True
            self._turns.remove(token)
            self._turns.append(token)
        try:
            yield token
        finally:
            with self._changed:
                token.busy = False
                self._changed.notify_all()

    def rest(self, seconds: float, token: Token | None = None) -> None:
        """With no token, all of them: a secondary limit is on an account, and the tokens may share one."""
        with self._changed:
            for each in [token] if token else self._turns:
                each.ready_at = max(each.ready_at, time.monotonic() + seconds)

    def _next(self, without: Collection[Token]) -> Token:
        while usable := self.usable(without):
            now = time.monotonic()
            if ready := [token for token in usable if not token.busy and token.ready_at <= now]:
                return ready[0]
            self._announce(min(token.ready_at for token in usable))
            self._changed.wait(min((token.ready_at - now for token in usable if not token.busy), default=None))
        if self.usable():
            raise GitHubError("GitHub refuses the only token that could see this repository. Renew it.")
        cause = "GitHub refuses every token: revoked, expired or mistyped." if self._turns else "No GitHub token."
        raise NoToken(f"{cause} {TOKEN_REMEDY}")

    def _announce(self, ready_at: float) -> None:
        seconds = ready_at - time.monotonic()
        if seconds > self._longest_wait:
            raise RateLimited(f"GitHub's rate limit lifts in {seconds / 60:.0f} min. Run again then.")
        if seconds > 0 and ready_at != self._announced:
            self._announced = ready_at
            self._say(f"Waiting {seconds:.0f} s for GitHub's rate limit.")
