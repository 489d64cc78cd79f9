"""The proxy's two routes. LiteLLM translates between the two APIs."""

import asyncio
import json
import os
import secrets
import warnings
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse, Response, StreamingResponse

from legoflow_curator.llm.provider import NO_KEY, Provider
from legoflow_curator.llm.proxy.control import fingerprint
from legoflow_curator.llm.proxy.upstream import Upstream

# Nothing else passes: the CLI sends fields that other servers refuse, and LiteLLM would obey an `api_base`.
_FORWARDED = ("messages", "system", "tools", "tool_choice", "temperature", "top_p", "stop_sequences", "stream")
_KINDS = {400: "invalid_request_error", 401: "authentication_error", 404: "not_found_error", 429: "rate_limit_error"}


def build_app(provider: Provider, key: str) -> FastAPI:
    create = _translator(provider)
    app = FastAPI(openapi_url=None)

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok", "fingerprint": fingerprint(provider, key)}

    @app.post("/v1/messages")
    async def messages(request: Request) -> Response:
        offered = request.headers.get("x-api-key") or request.headers.get("authorization", "").removeprefix("Bearer ")
        if not secrets.compare_digest(offered.encode(), key.encode()):
            return _refuse(401, "This is not the proxy's key.")
        try:
            arguments = _arguments(provider, await request.json())
        except (ValueError, TypeError, KeyError):
            return _refuse(400, "The body must be a JSON object with `model`, `max_tokens` and `messages`.")
        try:
            reply = await _while_connected(request, create(**arguments))
        except Exception as error:  # LiteLLM has a class for each provider's each failure.
            return _pass_on(provider, error)
        if arguments.get("stream"):
            return StreamingResponse(_events(provider, reply), media_type="text/event-stream")
        return JSONResponse(reply)

    return app


def _translator(provider: Provider) -> Callable[..., Awaitable[Any]]:
    # On import LiteLLM would fetch its price list, and load any .env that it finds into the environment.
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    os.environ.setdefault("LITELLM_LOG", "CRITICAL")
    warnings.filterwarnings("ignore", message=".*`ReadOnly` qualifier", module="pydantic")
    import litellm
    from litellm.anthropic_interface.messages import acreate
    from litellm.llms.custom_httpx.http_handler import AsyncHTTPHandler

    litellm.suppress_debug_info = True
    # For OpenAI's own dialect LiteLLM has another client, and loses nothing.
    if provider.prefix == "openai":
        return acreate
    return partial(acreate, client=AsyncHTTPHandler(client=Upstream(provider)))


def _arguments(provider: Provider, body: dict[str, Any]) -> dict[str, Any]:
    model = provider.pr_model if body["model"] == provider.pr_model else provider.task_model
    return {name: body[name] for name in _FORWARDED if name in body} | {
        "messages": list(body["messages"]),
        "model": f"{provider.prefix}/{model}",
        "max_tokens": min(body["max_tokens"], provider.settings.max_output_tokens),
        "api_base": provider.base_url,
        "api_key": provider.credentials.key or NO_KEY,
        "timeout": provider.settings.request_timeout,
        # The CLI retries, within its own bound.
        "num_retries": 0,
        "max_retries": 0,
        "drop_params": True,
    }


async def _while_connected(request: Request, call: Awaitable[Any]) -> Any:
    """A caller that has been killed must not leave a request running upstream."""
    answer, gone = asyncio.ensure_future(call), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([answer, gone], return_when=asyncio.FIRST_COMPLETED)
        if not answer.done():
            raise ConnectionError("The caller has gone.")
        return answer.result()
    finally:
        answer.cancel()
        gone.cancel()


async def _events(provider: Provider, stream: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    try:
        async for event in stream:
            yield event
    except Exception as error:
        yield f"event: error\ndata: {json.dumps(_error(502, provider.redact(str(error))))}\n\n".encode()


def _pass_on(provider: Provider, error: Exception) -> Response:
    status = getattr(error, "status_code", None)
    response = _refuse(status if isinstance(status, int) and status >= 400 else 502, provider.redact(str(error)))
    if wait := (getattr(error, "litellm_response_headers", None) or {}).get("retry-after"):
        response.headers["retry-after"] = wait
    return response


def _refuse(status: int, message: str) -> Response:
    return JSONResponse(_error(status, message), status)


def _error(status: int, message: str) -> dict[str, Any]:
    return {"type": "error", "error": {"type": _KINDS.get(status, "api_error"), "message": message[:4000]}}
