"""The proxy's connection to the endpoint. It carries what LiteLLM's translation would lose."""

import json
from collections import OrderedDict
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

import httpx

from legoflow_curator.llm.output_limit import send_limited
from legoflow_curator.llm.provider import Provider

_EXTRA = "extra_content"
_MOST_CALLS = 20_000


class Signatures:
    """Gemini signs a tool call in its `extra_content`, and refuses the call's result unless that comes back.

    Anthropic's API has no place for it, so it waits here under the call's id.
    """

    def __init__(self) -> None:
        self._by_call: OrderedDict[str, object] = OrderedDict()

    def note(self, reply: bytes, ids: dict[int | None, str]) -> None:
        """`reply` is a completion or one chunk. `ids` are of the calls that earlier chunks began, by their index."""
        # Whatever is not a completion is LiteLLM's to report.
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            choice = json.loads(reply)["choices"][0]
            for call in (choice.get("delta") or choice["message"]).get("tool_calls") or ():
                if call.get("id"):
                    ids[call.get("index")] = call["id"]
                if call.get(_EXTRA):
                    self._by_call[ids[call.get("index")]] = call[_EXTRA]
        while len(self._by_call) > _MOST_CALLS:
            self._by_call.popitem(last=False)

    def restore(self, body: dict[str, Any]) -> None:
        for call in (call for message in body["messages"] for call in message.get("tool_calls") or ()):
            if call["id"] in self._by_call:
                self._by_call.move_to_end(call["id"])
                call[_EXTRA] = self._by_call[call["id"]]


class Upstream(httpx.AsyncClient):
    def __init__(self, provider: Provider) -> None:
        seconds, unlimited = provider.settings.request_timeout, httpx.Limits(max_connections=None)
        super().__init__(trust_env=not provider.is_local, timeout=seconds, limits=unlimited)
        self._provider = provider
        self._signatures = Signatures()

    async def send(self, request: httpx.Request, **options: Any) -> httpx.Response:
        body = json.loads(await request.aread())
        self._signatures.restore(body)
        del request.headers["content-length"]
        # A stream is read here as it passes, before httpx would unpack it.
        request.headers["accept-encoding"] = "identity"

        async def send(body: dict[str, Any]) -> httpx.Response:
            changed = self.build_request("POST", request.url, headers=request.headers, content=json.dumps(body))
            return await super(Upstream, self).send(changed, **options)

        response = await send_limited(self._provider, body, send)
        if response.is_closed:
            self._signatures.note(response.content, {})
        elif isinstance(response.stream, httpx.AsyncByteStream):
            response.stream = _Watched(response.stream, self._signatures)
        return response


class _Watched(httpx.AsyncByteStream):
    def __init__(self, events: httpx.AsyncByteStream, signatures: Signatures) -> None:
        self._events, self._signatures = events, signatures

    async def __aiter__(self) -> AsyncIterator[bytes]:
        unfinished, ids = b"", dict[int | None, str]()
        async for piece in self._events:
            *lines, unfinished = (unfinished + piece).split(b"\n")
            for line in lines:
                self._signatures.note(line.removeprefix(b"data:"), ids)
            yield piece

    async def aclose(self) -> None:
        await self._events.aclose()
