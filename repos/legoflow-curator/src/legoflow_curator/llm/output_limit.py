"""The field of a chat request that limits its answer.

Most servers take `max_tokens`, and some silently ignore its successor. Reasoning models on Azure take only the
successor, and neither a deployment's name nor a gateway's address tells them apart. Their refusal does.
"""

from collections.abc import Awaitable, Callable
from typing import Any, Protocol

from legoflow_curator.llm.provider import Provider

FIELD, SUCCESSOR = "max_tokens", "max_completion_tokens"


class _Reply(Protocol):
    status_code: int

    async def aread(self) -> bytes: ...


async def send_limited[R: _Reply](
    provider: Provider, body: dict[str, Any], send: Callable[[dict[str, Any]], Awaitable[R]]
) -> R:
    """Sends `body` with its `max_tokens` under the name that its model takes. A model is refused once in a run."""
    if provider.prefix != "openai" and body["model"] not in provider.refuse_max_tokens:
        reply = await send(body)
        if reply.status_code != 400 or SUCCESSOR.encode() not in await reply.aread():
            return reply
    reply = await send({SUCCESSOR if name == FIELD else name: value for name, value in body.items()})
    if reply.status_code == 200:
        provider.refuse_max_tokens.add(body["model"])
    return reply
