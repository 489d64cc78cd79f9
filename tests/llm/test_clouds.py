"""Bedrock and Vertex, as the real CLI calls them on loopback. No instance's metadata is looked up."""

import json

import pytest

from legoflow_curator.domain.outcome import Halt, UsageError
from legoflow_curator.llm.check import Ready
from legoflow_curator.llm.claude.child import Child
from legoflow_curator.llm.models import open_models
from legoflow_curator.llm.provider import resolve_provider
from tests.support.model_server import Answer, Fail, ModelServer
from tests.support.models import model_workspace


@pytest.fixture
def server():
    with ModelServer([Answer({"ready": True})]) as server:
        yield server


@pytest.fixture
def export(monkeypatch, server):
    def export(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)

    # A call to any other host would end at the scripted server, which is no proxy.
    export(HTTP_PROXY=server.url, HTTPS_PROXY=server.url, NO_PROXY="127.0.0.1")
    export(AWS_EC2_METADATA_DISABLED="true", METADATA_SERVER_DETECTION="none", ANTHROPIC_API_KEY="private-key")
    return export


@pytest.fixture
def bedrock(export, server):
    export(CLAUDE_CODE_USE_BEDROCK="1", AWS_REGION="eu-west-1")
    export(ANTHROPIC_BEDROCK_BASE_URL=server.url, AWS_ENDPOINT_URL=server.url)


def workspace(root, server, **llm_api):
    return model_workspace(root, server, "native", **{"api_key": "", "anthropic_base_url": "", "retries": 0} | llm_api)


def ask(root, server):
    with open_models(workspace(root, server)) as models:
        calls = models.for_pr(120)
        return calls.ask("Ready?", Ready).ready, calls.usage.tokens


@pytest.mark.slow
def test_bedrock_gets_the_users_profile_but_not_their_login_hooks_or_memory(tmp_path, server, bedrock, export):
    home, hook_ran = tmp_path / "home", tmp_path / "hook-ran"
    hook = [{"hooks": [{"type": "command", "command": f"touch {hook_ran}"}]}]
    files = {
        ".aws/credentials": "[team]\naws_access_key_id = DUMMYID\naws_secret_access_key = dummy-secret\n",
        ".claude/.credentials.json": json.dumps({"claudeAiOauth": {"accessToken": "private-login"}}),
        ".claude/settings.json": json.dumps({"hooks": {"SessionStart": hook, "UserPromptSubmit": hook}}),
        ".claude/CLAUDE.md": "A private-note.",
    }
    for name, text in files.items():
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_text(text)
    export(AWS_PROFILE="team")

    assert ask(tmp_path, server) == (True, 120)

    request = server.requests[-1]
    assert "anthropic.claude-sonnet" in request.path
    assert request.headers["authorization"].startswith("AWS4-HMAC-SHA256 Credential=DUMMYID/")
    assert "/eu-west-1/bedrock/" in request.headers["authorization"]
    assert "private-" not in repr(server.requests + server.unserved)
    assert not hook_ran.exists()
    assert {str(path.relative_to(home)) for path in home.rglob("*") if path.is_file()} == set(files)


@pytest.mark.slow
def test_a_refusal_by_bedrock_names_it_and_hides_an_echoed_token(tmp_path, server, bedrock, export):
    export(AWS_BEARER_TOKEN_BEDROCK="dummy-bedrock-token")
    server.script = [Fail(403, "dummy-bedrock-token is not valid")]

    with pytest.raises(Halt, match="credentials and region for Bedrock") as raised:
        ask(tmp_path, server)

    assert server.requests[0].headers["authorization"] == "Bearer dummy-bedrock-token"
    assert "dummy-bedrock-token" not in raised.value.detail + raised.value.log


@pytest.mark.slow
def test_vertex_is_called_in_the_shells_project_and_region(tmp_path, server, export):
    export(CLAUDE_CODE_USE_VERTEX="true", ANTHROPIC_VERTEX_PROJECT_ID="dummy", CLOUD_ML_REGION="europe-west1")
    export(ANTHROPIC_VERTEX_BASE_URL=f"{server.url}/v1", CLAUDE_CODE_SKIP_VERTEX_AUTH="1")

    assert ask(tmp_path, server) == (True, 120)

    assert server.requests[-1].path.startswith("/v1/projects/dummy/locations/europe-west1/publishers/anthropic/")
    assert "private-" not in repr(server.requests + server.unserved)


def test_the_cli_gets_only_the_chosen_clouds_variables_and_none_from_dotenv(tmp_path, server, export):
    export(CLAUDE_CODE_USE_VERTEX="1", GOOGLE_APPLICATION_CREDENTIALS="mine.json", CLAUDE_CODE_USE_BEDROCK="0")
    export(AWS_SECRET_ACCESS_KEY="private-aws", GOOGLE_API_KEY="private-gemini")
    (tmp_path / ".env").write_text(f"ANTHROPIC_VERTEX_BASE_URL={server.url}\nCLOUD_ML_REGION=elsewhere\n")

    with open_models(workspace(tmp_path, server)) as models:
        variables = Child(models.route(), tmp_path).environment(60)

    assert (variables["GOOGLE_APPLICATION_CREDENTIALS"], variables["METADATA_SERVER_DETECTION"]) == (
        "mine.json",
        "none",
    )
    assert not {"ANTHROPIC_VERTEX_BASE_URL", "CLOUD_ML_REGION"} & variables.keys()
    assert "private-" not in repr(variables)


def test_a_workspaces_own_key_or_endpoint_comes_before_the_shells_cloud(tmp_path, server, bedrock):
    assert resolve_provider(workspace(tmp_path, server)).cloud.name == "Bedrock"
    for own in ({"api_key": "dummy-key"}, {"anthropic_base_url": server.url}):
        provider = resolve_provider(workspace(tmp_path, server, **own))
        assert (provider.cloud, provider.credentials.of_cloud) == (None, {})


def test_a_cloud_that_only_dotenv_turns_on_is_refused_with_the_remedy(tmp_path, server, export):
    (tmp_path / ".env").write_text("CLAUDE_CODE_USE_BEDROCK=1\n")

    with pytest.raises(UsageError, match="read only from the shell"):
        resolve_provider(workspace(tmp_path, server))
