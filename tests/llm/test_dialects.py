"""Endpoints that are strict where OpenAI's own is not: Gemini, and Azure's reasoning models."""

import json

import httpx
import pytest

from legoflow_curator.domain.outcome import Halt
from legoflow_curator.llm.check import Ready, check_models
from legoflow_curator.llm.models import open_models
from legoflow_curator.llm.proxy.upstream import Signatures
from tests.support.model_server import Answer, Call, Fail, ModelServer, Say
from tests.support.models import model_workspace

SIGNED = {"extra_content": {"google": {"thought_signature": "c2lnbmVk+/=="}}}
UNSUPPORTED = (
    "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
)


def calls_in(request):
    return [call for message in request.body["messages"] for call in message.get("tool_calls") or ()]


def gemini(request):
    """Of parallel calls, only the first is signed."""
    pings = [name for name in request.tools if name.endswith("ping")]
    if pings and not request.turn:
        return [Call(pings[0], {}, SIGNED), Call(pings[0], {})]
    if request.turn and calls_in(request)[0].get("extra_content") != SIGNED["extra_content"]:
        return Fail(400, "Function call is missing a thought_signature in functionCall parts.")
    return Answer({"ready": True})


def azure(request):
    return Fail(400, UNSUPPORTED) if "max_tokens" in request.body else gemini(request)


def limits(server):
    return [
        (r.body["model"], name, r.body[name]) for r in server.requests for name in r.body if name.startswith("max_")
    ]


@pytest.mark.slow
def test_a_thought_signature_comes_back_with_its_call_through_the_real_cli(tmp_path):
    with ModelServer(gemini) as server:
        checks = check_models(model_workspace(tmp_path, server, retries=0))
    assert [check.ok for check in checks] == [True, True], checks
    assert [call.get("extra_content") for call in calls_in(server.requests[-1])] == [SIGNED["extra_content"], None]


@pytest.mark.slow
def test_it_comes_back_from_an_answer_that_was_not_streamed(tmp_path):
    with (
        ModelServer([Call("look", {}, SIGNED), Say("Done.")]) as server,
        open_models(model_workspace(tmp_path, server)) as models,
    ):
        proxy, messages = models.route().proxy, [{"role": "user", "content": "Look."}]
        body = {"model": "mender", "max_tokens": 9, "messages": messages}
        with httpx.Client(base_url=proxy.url, headers={"x-api-key": proxy.key}, timeout=120) as client:
            (call,) = client.post("/v1/messages", json=body).json()["content"]
            result = {"type": "tool_result", "tool_use_id": call["id"], "content": "Seen."}
            messages += [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]
            client.post("/v1/messages", json=body)
    assert calls_in(server.requests[1])[0]["extra_content"] == SIGNED["extra_content"]


def test_a_signature_that_follows_its_call_in_the_stream_goes_to_that_call():
    signatures, ids = Signatures(), {}
    for call in ({"index": 0, "id": "a"}, {"index": 1, "id": "b"}, {"index": 0} | SIGNED):
        signatures.note(json.dumps({"choices": [{"delta": {"tool_calls": [call]}}]}).encode(), ids)
    signatures.note(b" [DONE]", ids)
    calls = [{"id": "a"}, {"id": "b"}]
    signatures.restore({"messages": [{"role": "user"}, {"tool_calls": calls}]})
    assert calls == [{"id": "a"} | SIGNED, {"id": "b"}]


@pytest.mark.slow
def test_each_model_that_refuses_max_tokens_does_so_once_and_keeps_its_limit_on_both_paths(tmp_path):
    with ModelServer(azure) as server:
        checks = check_models(model_workspace(tmp_path, server, retries=0, max_output_tokens=500))
    assert [check.ok for check in checks] == [True, True], checks
    assert limits(server) == [
        ("writer", "max_tokens", 500),
        ("writer", "max_completion_tokens", 500),
        ("mender", "max_tokens", 500),
        *[("mender", "max_completion_tokens", 500)] * 2,
    ]


def test_a_refusal_that_only_mentions_the_other_field_changes_no_later_call(tmp_path):
    too_long = Fail(400, "'max_tokens' or 'max_completion_tokens' is too large")
    with ModelServer([too_long]) as server, open_models(model_workspace(tmp_path, server, retries=0)) as models:
        with pytest.raises(Halt, match="too large"):
            models.for_pr(120).ask("Long?", Ready)
        server.script = [Answer({"ready": True})]
        assert models.for_pr(120).ask("Ready?", Ready).ready
    assert limits(server)[-1] == ("writer", "max_tokens", 8192)
