"""Reads what GitHub's reply means. Many of its failures arrive inside a 200."""

import time
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from typing import Any

import httpx

_SECONDARY_PAUSE = 60
"""What GitHub asks for when it gives no Retry-After."""


class Verdict(Enum):
    ANSWERED = auto()
    REFUSED = auto()
    EXHAUSTED = auto()
    THROTTLED = auto()
    HIDDEN = auto()
    HEAVY = auto()
    TROUBLE = auto()
    INVALID = auto()


@dataclass(frozen=True)
class Reply:
    verdict: Verdict
    message: str = ""
    data: dict[str, Any] = field(default_factory=dict)
    pause: float = 0.0
    """Seconds before the next request: on this token where it is spent, on all where they are throttled."""


def read_reply(response: httpx.Response) -> Reply:
    body = _json_object(response)
    errors = [error for error in body.get("errors") or [] if isinstance(error, dict)]
    data = body.get("data") or {}
    said = "; ".join(dict.fromkeys(str(e.get("message")) for e in errors)) or body.get("message")
    message = f"HTTP {response.status_code}: {said or 'no GraphQL answer'}"[:300]
    kinds = {error.get("type") for error in errors}
    spent = response.headers.get("x-ratelimit-remaining") == "0"
    pause = _until_reset(response) if spent else 0.0

    if response.status_code == 401:
        return Reply(Verdict.REFUSED, message)
    answered = any(value is not None for name, value in data.items() if name != "rateLimit")
    if not answered and (limited := _limit(response, message, kinds, spent)):
        return limited
    if response.status_code != 200:
        return Reply(_by_status(response.status_code, message), message)
    if "RESOURCE_LIMITS_EXCEEDED" in kinds or (not answered and "timeout" in message.lower()):
        return Reply(Verdict.HEAVY, message, pause=pause)
    # An error at the top, or one step below it, is about the very thing asked for. Deeper ones leave a null behind.
    denied = [e for e in errors if e.get("type") in ("NOT_FOUND", "FORBIDDEN", "INSUFFICIENT_SCOPES")]
    if any(len(path := e.get("path") or ()) <= 2 and all(isinstance(step, str) for step in path) for e in denied):
        return Reply(Verdict.HIDDEN, message, pause=pause)
    if answered or (data and not errors):
        return Reply(Verdict.ANSWERED, data=data, pause=pause)
    wrong_query = any("extensions" in error or ("locations" in error and "path" not in error) for error in errors)
    return Reply(Verdict.INVALID if wrong_query else Verdict.TROUBLE, message, pause=pause)


def _limit(response: httpx.Response, message: str, kinds: set[Any], spent: bool) -> Reply | None:
    asked = response.headers.get("retry-after", "")
    limited = response.status_code == 429 or bool(kinds & {"RATE_LIMITED", "RATE_LIMIT"})
    if not (limited or asked or "rate limit" in message.lower() or (spent and response.status_code == 403)):
        return None
    if asked.isdigit():
        return Reply(Verdict.THROTTLED, message, pause=int(asked))
    if spent or (response.status_code == 200 and "secondary" not in message):
        return Reply(Verdict.EXHAUSTED, message, pause=_until_reset(response))
    return Reply(Verdict.THROTTLED, message, pause=_SECONDARY_PAUSE)


def _by_status(status: int, message: str) -> Verdict:
    if status in (502, 504):
        return Verdict.HEAVY
    if status in (403, 451):
        return Verdict.REFUSED if "suspended" in message else Verdict.HIDDEN
    return Verdict.TROUBLE if status >= 500 or status == 408 else Verdict.INVALID


def _until_reset(response: httpx.Response) -> float:
    """Measured on the server's clock, since this machine's may be wrong."""
    try:
        now = parsedate_to_datetime(response.headers["date"]).timestamp() if "date" in response.headers else time.time()
        return max(0.0, float(response.headers["x-ratelimit-reset"]) - now) + 1
    except (KeyError, ValueError):
        return _SECONDARY_PAUSE


def _json_object(response: httpx.Response) -> dict[str, Any]:
    try:
        body = response.json()
    except ValueError:
        return {}
    return body if isinstance(body, dict) else {}
