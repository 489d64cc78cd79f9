"""A typed call straight to an OpenAI-compatible endpoint. It needs no tool support, no proxy and no CLI.

OpenAI's client is called without LiteLLM around it, whose own retries repeat a refused key and ignore `Retry-After`.
"""

import asyncio
import json
from contextlib import suppress
from functools import cache
from typing import Any

import httpx2
import openai
from openai.types.chat import ChatCompletion

from legoflow_curator.llm.budget import Meter
from legoflow_curator.llm.output_limit import FIELD, send_limited
from legoflow_curator.llm.prices import Tokens
from legoflow_curator.llm.provider import NO_KEY, Provider
from legoflow_curator.llm.question import Question, unavailable
from legoflow_curator.llm.watch import Watch
from legoflow_curator.templating import render

_PATH = "/chat/completions"
_PLAIN_HEADERS = {"host", "accept", "content-type", "user-agent"}
# Loading the certificates costs more than the rest of a call.
_trust = cache(httpx2.create_ssl_context)


def ask_chat(provider: Provider, question: Question, meter: Meter, watch: Watch) -> str:
    """The text of the answer."""
    try:
        completion = watch.run(_complete(provider, question))
    except openai.APIStatusError as error:
        raise unavailable(provider, error.message, error.status_code) from None
    except openai.APITimeoutError:
        seconds = provider.settings.request_timeout
        raise unavailable(provider, f"no answer within request_timeout ({seconds:g} s)") from None
    except openai.APIError as error:
        raise unavailable(provider, str(error.__cause__ or "") or error.message) from None
    text = completion.choices[0].message.content or ""
    if usage := completion.usage:
        cached = (usage.prompt_tokens_details and usage.prompt_tokens_details.cached_tokens) or 0
        tokens = Tokens((usage.prompt_tokens or 0) - cached, usage.completion_tokens or 0, cached)
    else:
        # A server that reports no usage must not slip past the caps, so its tokens are estimated.
        tokens = Tokens(len(question.system + question.prompt) // 4, len(text) // 4)
    meter.add(tokens.usage(1, meter.price(question.model, completion.model)))
    return text


async def _complete(provider: Provider, question: Question) -> ChatCompletion:
    system = render("llm/prompts/json_only.md.j2", system=question.system, schema=question.schema)
    body: dict[str, Any] = {
        "model": question.model,
        "messages": [{"role": "system", "content": system}, {"role": "user", "content": question.prompt}],
        FIELD: provider.settings.max_output_tokens,
    }
    constrained = {"type": "json_schema", "json_schema": {"name": "answer", "schema": question.schema}}
    async with openai.AsyncOpenAI(
        base_url=provider.base_url,
        api_key=NO_KEY,
        timeout=None,
        max_retries=provider.settings.retries,
        http_client=_Connection(provider),
    ) as client:
        # Some servers know no JSON schemas. The system prompt holds the schema too.
        with suppress(openai.BadRequestError, openai.UnprocessableEntityError):
            return await client.post(_PATH, body=body | {"response_format": constrained}, cast_to=ChatCompletion)
        return await client.post(_PATH, body=body, cast_to=ChatCompletion)


class _Connection(httpx2.AsyncClient):
    """What is raised here, the client retries."""

    def __init__(self, provider: Provider) -> None:
        super().__init__(verify=_trust(), trust_env=not provider.is_local, timeout=None)
        self._provider = provider

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        # The client adds headers from the shell's OPENAI_* variables, which are not this endpoint's to see.
        for name in request.headers.keys() - _PLAIN_HEADERS:
            del request.headers[name]
        if key := self._provider.credentials.key:
            request.headers["authorization"] = f"Bearer {key}"

        async def send(body: dict[str, Any]) -> httpx2.Response:
            changed = self.build_request("POST", request.url, headers=request.headers, content=json.dumps(body))
            return await super(_Connection, self).send(changed, **options)

        try:
            # The client's own limit is on silence, which a server that drips spaces never reaches.
            async with asyncio.timeout(self._provider.settings.request_timeout):
                response = await send_limited(self._provider, json.loads(request.content), send)
        except TimeoutError:
            raise httpx2.ReadTimeout("request_timeout has passed") from None
        if response.is_success and not _is_completion(response):
            raise httpx2.DecodingError(f"the reply is not a chat completion: {response.text}")
        return response


def _is_completion(response: httpx2.Response) -> bool:
    """The client checks no reply, since servers leave out fields that OpenAI's has."""
    try:
        return isinstance(response.json()["choices"][0]["message"].get("content"), str | None)
    except (ValueError, LookupError, TypeError, AttributeError):
        return False
