"""A typed call straight to an OpenAI-compatible endpoint. It needs no tool support, no proxy and no CLI."""

import asyncio
import ssl
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import httpx
import tenacity
from pydantic import BaseModel, Field, ValidationError

from legoflow_curator.llm.budget import Meter
from legoflow_curator.llm.prices import Tokens
from legoflow_curator.llm.provider import Provider
from legoflow_curator.llm.question import Question, unavailable
from legoflow_curator.llm.watch import Watch
from legoflow_curator.templating import render

_LONGEST_WAIT = 60


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message


class _Details(BaseModel):
    cached_tokens: int | None = None


class _Usage(BaseModel):
    prompt_tokens: int = 0
    completion_tokens: int = 0
    prompt_tokens_details: _Details | None = None


class _Completion(BaseModel):
    model: str = ""
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


class _Failure(Exception):
    def __init__(self, message: str, status: int | None = None, retry_after: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after


def ask_chat(provider: Provider, question: Question, meter: Meter, watch: Watch) -> str:
    """The text of the answer."""
    try:
        completion = watch.run(_complete(provider, question))
    except _Failure as failure:
        raise unavailable(provider, str(failure), failure.status) from None
    text = completion.choices[0].message.content or ""
    # A server that reports no usage must not slip past the caps, so its tokens are estimated.
    usage = completion.usage or _Usage(
        prompt_tokens=len(question.system + question.prompt) // 4, completion_tokens=len(text) // 4
    )
    cached = (usage.prompt_tokens_details and usage.prompt_tokens_details.cached_tokens) or 0
    tokens = Tokens(usage.prompt_tokens - cached, usage.completion_tokens, cached)
    meter.add(tokens.usage(1, meter.price(question.model, completion.model)))
    return text


async def _complete(provider: Provider, question: Question) -> _Completion:
    system = render("llm/prompts/json_only.md.j2", system=question.system, schema=question.schema)
    body = {
        "model": question.model,
        "messages": [{"role": "system", "content": system}, {"role": "user", "content": question.prompt}],
        "max_completion_tokens" if provider.prefix == "openai" else "max_tokens": provider.settings.max_output_tokens,
    }
    constrained = {"type": "json_schema", "json_schema": {"name": "answer", "schema": question.schema}}
    post = tenacity.retry(
        retry=tenacity.retry_if_exception(_is_passing),
        stop=tenacity.stop_after_attempt(provider.settings.retries + 1),
        wait=_pause,
        reraise=True,
    )(_post)
    try:
        return await post(provider, body | {"response_format": constrained})
    except _Failure as failure:
        if failure.status not in (400, 422):
            raise
    # Some servers know no JSON schemas. The system prompt holds the schema too.
    return await post(provider, body)


async def _post(provider: Provider, body: dict[str, Any]) -> _Completion:
    headers = {"authorization": f"Bearer {provider.key}"} if provider.key else {}
    local = urlsplit(provider.base_url).hostname in ("localhost", "127.0.0.1", "::1")
    seconds = provider.settings.request_timeout
    try:
        async with httpx.AsyncClient(verify=_trust(), trust_env=not local, timeout=None) as client:
            async with asyncio.timeout(seconds):
                response = await client.post(f"{provider.base_url}/chat/completions", json=body, headers=headers)
    except TimeoutError as error:
        raise _Failure(f"no answer within request_timeout ({seconds:g} s)") from error
    except httpx.HTTPError as error:
        raise _Failure(f"{type(error).__name__}: {error}") from error
    if not response.is_success:
        raise _Failure(response.text, response.status_code, response.headers.get("retry-after", ""))
    try:
        return _Completion.model_validate_json(response.content)
    except ValidationError as error:
        raise _Failure(f"the reply is not a chat completion: {response.text}") from error


def _is_passing(error: BaseException) -> bool:
    return isinstance(error, _Failure) and (error.status in (None, 408, 409, 429) or (error.status or 0) >= 500)


def _pause(state: tenacity.RetryCallState) -> float:
    failure = state.outcome.exception() if state.outcome else None
    if isinstance(failure, _Failure) and failure.retry_after.isdecimal():
        return min(int(failure.retry_after), _LONGEST_WAIT)
    return tenacity.wait_random_exponential(max=_LONGEST_WAIT)(state)


@cache
def _trust() -> ssl.SSLContext:
    """Loading the certificates costs more than the rest of a call."""
    return httpx.create_ssl_context()
