"""Which secrets reach an endpoint, as the endpoint sees it, and that none reaches a message."""

import json
import os

import dotenv
import httpx
import pytest

from legoflow_curator.domain.outcome import Halt, UsageError
from legoflow_curator.llm.check import Ready, check_models
from legoflow_curator.llm.claude.child import Child
from legoflow_curator.llm.models import open_models
from legoflow_curator.llm.provider import resolve_provider
from legoflow_curator.sandbox.environments import quiet_harbor
from tests.support.model_server import Answer, Fail, ModelServer, Raw, Say
from tests.support.models import KEY, MODES, model_workspace

READY = Answer({"ready": True})
VARIABLES = {
    "native": ("anthropic_base_url", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"),
    "openai_proxy": ("api_base_url", "OPENAI_API_BASE_URL", "OPENAI_API_KEY"),
}


@pytest.fixture
def secrets_everywhere(monkeypatch, tmp_path):
    """All that a client could find by itself. Each holds the word `private`."""
    keys = ["OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "HOSTED_VLLM_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"]
    for name in [*keys, "CLAUDE_CODE_OAUTH_TOKEN"]:
        monkeypatch.setenv(name, f"private-{name}")
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, f"x-gateway-key: private-{name}")
    home = tmp_path / "home"
    (home / ".claude").mkdir()
    login = {"accessToken": "private-login", "expiresAt": 4102444800000, "scopes": ["user:inference"]}
    (home / ".claude/.credentials.json").write_text(json.dumps({"claudeAiOauth": login}))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / ".claude"))


def ask(workspace):
    with open_models(workspace) as models:
        return models.for_pr(120).ask("Ready?", Ready).ready


def keyless(root, server, mode, named_in, dotenv_text=""):
    """A workspace with no `api_key`, whose endpoint is named in the config, in `.env` or in the shell."""
    setting, variable, _ = VARIABLES[mode]
    url = server.url if mode == "native" else server.openai_url
    if named_in == "shell":
        os.environ[variable] = url
    (root / ".env").write_text(dotenv_text + f"\n{variable}={url}\n" * (named_in == "dotenv"))
    try:
        return model_workspace(root, server, mode, api_key="", **{setting: url * (named_in == "config")})
    finally:
        os.environ.pop(variable, None)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("named_in", ["config", "dotenv"])
def test_an_endpoint_that_the_workspace_names_gets_nothing_of_the_shell(tmp_path, secrets_everywhere, mode, named_in):
    with ModelServer([READY]) as server:
        assert ask(keyless(tmp_path, server, mode, named_in))
    assert "private" not in repr(server.requests)


@pytest.mark.slow
@pytest.mark.parametrize("prefix", ["openai", "hosted_vllm"])
def test_the_proxy_finds_no_key_by_itself(tmp_path, secrets_everywhere, prefix):
    body = {"model": "mender", "max_tokens": 9, "messages": [{"role": "user", "content": "Hello"}]}
    with (
        ModelServer([Say("Hi")]) as server,
        open_models(model_workspace(tmp_path, server, api_key="", proxy_prefix=prefix)) as models,
    ):
        proxy = models.route().proxy
        httpx.post(f"{proxy.url}/v1/messages", json=body, headers={"x-api-key": proxy.key}, timeout=120)
    assert server.requests + server.unserved
    assert "private" not in repr(server.requests + server.unserved)


def test_no_prefix_can_be_chosen_that_finds_cloud_credentials(tmp_path):
    with ModelServer([READY]) as server, pytest.raises(UsageError, match=r"proxy_prefix.*hosted_vllm"):
        model_workspace(tmp_path, server, proxy_prefix="vertex_ai")


@pytest.mark.parametrize("mode", list(VARIABLES))
def test_a_key_is_sent_once_the_workspace_names_it_or_the_shell_names_the_endpoint(tmp_path, secrets_everywhere, mode):
    name = VARIABLES[mode][2]
    with ModelServer([READY]) as server:
        workspaces = [
            model_workspace(tmp_path, server, mode, api_key=f"${{{name}}}"),
            keyless(tmp_path, server, mode, "config", f"{name}=${{{name}}}"),
            keyless(tmp_path, server, mode, "shell"),
            keyless(tmp_path, server, mode, "dotenv", f"{name}=from-dotenv"),
        ]
    keys = [resolve_provider(workspace).credentials.key for workspace in workspaces]
    assert keys == [f"private-{name}"] * 3 + ["from-dotenv"]


@pytest.mark.slow
def test_a_gateway_gets_the_token_and_the_headers_of_the_workspace(tmp_path, secrets_everywhere):
    named = "ANTHROPIC_AUTH_TOKEN=its-own-token\nANTHROPIC_CUSTOM_HEADERS='x-team: blue'"
    with ModelServer([READY]) as server:
        assert ask(keyless(tmp_path, server, "native", "config", named))
    headers = server.requests[0].headers
    assert (headers["authorization"], headers["x-team"]) == ("Bearer its-own-token", "blue")
    assert "private" not in repr(server.requests)


@pytest.mark.slow
def test_the_login_does_not_go_even_to_the_shells_gateway(tmp_path, secrets_everywhere, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.delenv(name)
    with ModelServer([READY]) as server:
        assert ask(keyless(tmp_path, server, "native", "shell"))
    assert "private" not in repr(server.requests)


def test_a_proxy_named_in_dotenv_does_not_come_between_the_key_and_anthropic(tmp_path, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "localhost")
    with ModelServer([READY]) as server:
        (tmp_path / ".env").write_text(f"HTTPS_PROXY={server.url}\nNODE_EXTRA_CA_CERTS=ours.pem\n")
        with open_models(model_workspace(tmp_path, server, "native", anthropic_base_url="")) as models:
            variables = Child(models.route(), tmp_path).environment(60)
    assert not {"HTTPS_PROXY", "NODE_EXTRA_CA_CERTS"} & variables.keys()
    assert (variables["NO_PROXY"], variables["HOME"]) == ("localhost", str(tmp_path))


def test_no_library_loads_a_dotenv_into_the_environment_of_harbors_solvers(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", dict(os.environ))
    (tmp_path / ".env").write_text("OPENAI_BASE_URL=http://127.0.0.1:1/v1\n")
    quiet_harbor()
    dotenv.load_dotenv(tmp_path / ".env")
    assert "OPENAI_BASE_URL" not in os.environ


@pytest.mark.parametrize("mode", MODES)
def test_a_refusal_says_which_key_was_withheld_and_how_to_give_it(tmp_path, secrets_everywhere, mode):
    with ModelServer([Fail(401)]) as server, pytest.raises(Halt) as raised:
        ask(model_workspace(tmp_path, server, mode, api_key="", retries=0))
    name = VARIABLES[mode][2]
    assert f"{name} was not sent" in raised.value.detail
    assert f"`api_key: ${{{name}}}`" in raised.value.detail


@pytest.mark.slow
def test_check_withholds_the_shells_key_on_both_paths(tmp_path, secrets_everywhere):
    with ModelServer([Fail(401)]) as server:
        checks = check_models(model_workspace(tmp_path, server, api_key="", retries=0))
    assert ["OPENAI_API_KEY was not sent" in check.remedy for check in checks] == [True, True]
    assert "private" not in repr(server.requests)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("reply", [lambda text: Fail(400, text), Say, lambda text: Raw(text.encode())])
def test_no_part_of_an_echoed_key_survives_where_a_message_is_cut(tmp_path, mode, reply):
    with ModelServer([reply(KEY * 3000)]) as server, pytest.raises(Halt) as raised:
        ask(model_workspace(tmp_path, server, mode, retries=0))
    said = raised.value.detail + raised.value.log
    assert KEY[:4] not in said
    assert KEY[-6:] not in said
