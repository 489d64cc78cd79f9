"""Sends GraphQL queries to GitHub, and waits, retries or changes token as its replies ask."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import httpx
from pydantic import ValidationError

from legoflow_curator.sources.github.errors import GitHubError, NotVisible, TooHeavy
from legoflow_curator.sources.github.host import Host
from legoflow_curator.sources.github.replies import Reply, Verdict, read_reply
from legoflow_curator.sources.github.tokens import Token, TokenPool
from legoflow_curator.sources.redaction import excerpt
from legoflow_curator.templating import render

# Loading the certificates costs more than a request.
_trust = cache(httpx.create_ssl_context)


@dataclass(frozen=True)
class Patience:
    longest_wait: float = 2 * 3600
    """For a rate limit to lift, in seconds."""
    attempts: int = 5
    """On a server or network failure."""
    first_backoff: float = 1.0


class Client:
    """Threads may share one."""

    def __init__(
        self, host: Host, patience: Patience | None = None, say: Callable[[str], None] = lambda line: None
    ) -> None:
        self.host = host
        self.requests = 0
        self.points = 0
        self._patience = patience or Patience()
        self._say = say
        self._pool = TokenPool(host.tokens, self._patience.longest_wait, say)
        self._blind: defaultdict[str, set[Token]] = defaultdict(set)
        self._counting = threading.Lock()
        self._http = httpx.Client(
            verify=_trust(), timeout=httpx.Timeout(60, connect=15), headers={"User-Agent": "legoflow-curator"}
        )

    def query[T](
        self, name: str, read: Callable[[Any], T], about: str = "", /, *, may_shrink: bool = False, **variables: object
    ) -> T:
        """Run queries/NAME.graphql. `about` is its repository, which only some of the tokens may be able to see.

        An answer that `read` does not accept is a failure like any other, and is asked for again.
        With `may_shrink`, a time-out goes straight back to the caller, since the same query would time out again.
        """
        request = {"query": render(f"sources/github/queries/{name}.graphql"), "variables": variables}
        blind = self._blind[about.lower()] if about else set()
        seen: Counter[Verdict] = Counter()
        failures = 0
        while True:
            with self._pool.lease(without=blind) as token:
                reply = self._send(token, request)
                seen[reply.verdict] += 1
                self._heed(reply, token, seen[reply.verdict])
            match reply.verdict:
                case Verdict.NO_DIFF if seen[Verdict.NO_DIFF] == 1:
                    time.sleep(self._patience.first_backoff)
                case Verdict.ANSWERED | Verdict.NO_DIFF:
                    try:
                        return read(reply.data)
                    except ValidationError as error:
                        failures += 1
                        self._back_off(reply.message or _misshapen(error), failures)
                case Verdict.HIDDEN if self._pool.usable(without={*blind, token}):
                    blind.add(token)
                case Verdict.HIDDEN:
                    blind.clear()
                    raise NotVisible(f"GitHub shows no token {about or 'what was asked for'} ({reply.message}).")
                case Verdict.HEAVY if may_shrink:
                    raise TooHeavy(reply.message)
                case Verdict.HEAVY | Verdict.TROUBLE:
                    failures += 1
                    self._back_off(reply.message, failures)
                case Verdict.THROTTLED if seen[Verdict.THROTTLED] > 2 * self._patience.attempts:
                    raise GitHubError(f"GitHub keeps asking for a pause ({reply.message}). Run again later.")
                case Verdict.INVALID:
                    raise GitHubError(f"{self.host.graphql_url} answered {reply.message}. Check GITHUB_API_URL.")

    def _send(self, token: Token, request: dict[str, Any]) -> Reply:
        headers = {"Authorization": f"Bearer {token.secret}"}
        try:
            reply = read_reply(self._http.post(self.host.graphql_url, json=request, headers=headers))
        except httpx.RequestError as error:
            verdict = Verdict.HEAVY if isinstance(error, httpx.ReadTimeout) else Verdict.TROUBLE
            reply = Reply(verdict, f"{type(error).__name__}: {error}")
        with self._counting:
            self.requests += 1
            self.points += reply.cost
        return replace(reply, message=excerpt(reply.message, {token.secret: token.name}))

    def _heed(self, reply: Reply, token: Token, times: int) -> None:
        """Done while the token is leased, so that no other thread slips in a request first."""
        if reply.verdict is Verdict.REFUSED:
            token.refused = True
            self._say(f"GitHub refuses {token.name} ({reply.message}). It will not be used again.")
        elif reply.verdict is Verdict.THROTTLED:
            self._pool.rest(reply.pause * 2 ** min(times - 1, 4))
        elif reply.pause:
            self._pool.rest(reply.pause, token)

    def _back_off(self, cause: str, failures: int) -> None:
        if failures >= self._patience.attempts:
            raise GitHubError(f"{self.host.graphql_url} failed ({cause}). Check the network and run again.")
        seconds = self._patience.first_backoff * 2 ** (failures - 1)
        self._say(f"GitHub failed ({cause}). Trying again in {seconds:g} s.")
        time.sleep(seconds)


def _misshapen(error: ValidationError) -> str:
    """Only the place is named, since what is there may be anything."""
    return f"its answer has the wrong shape at {'.'.join(map(str, error.errors()[0]['loc'])) or 'the top'}"
