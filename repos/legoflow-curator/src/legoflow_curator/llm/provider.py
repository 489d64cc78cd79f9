"""Which endpoint, credentials and models the settings name."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from legoflow_curator.config.llm import LlmApi
from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.llm.clouds import CLOUDS, Cloud, cloud_in
from legoflow_curator.llm.credentials import Credentials, find_credentials
from legoflow_curator.workspace import Workspace

SECTION = "runtime_info.input.llm_api"
NO_KEY = "none"
"""Given to a client in place of an empty key, which would make it look for one by itself."""

_ANTHROPIC = "https://api.anthropic.com"
_THIS_MACHINE = ("localhost", "127.0.0.1", "0.0.0.0", "::1")
_LOGIN_TOKEN = "sk-ant-oat"
_KEY, _TOKEN, _HEADERS = "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS"
_WITHOUT_LOGIN = (
    f"Put an API key in {SECTION}.api_key, or in .env as {_KEY}; or export {CLOUDS[0].switch}=1 or "
    f"{CLOUDS[1].switch}=1. To work on your Claude plan, set cc_provider_mode to none and run /curator:write in "
    "Claude Code: the plugin's subagents need no key."
)


@dataclass(frozen=True)
class Provider:
    settings: LlmApi
    base_url: str
    """Empty for Anthropic's own API, and for a cloud."""
    pr_model: str
    task_model: str
    credentials: Credentials
    cloud: Cloud | None = None
    refuse_max_tokens: set[str] = field(default_factory=set, compare=False)
    """The models that have been seen to."""

    @property
    def native(self) -> bool:
        return self.settings.cc_provider_mode == "native"

    @property
    def is_local(self) -> bool:
        """No network proxy lies on the way to such an endpoint."""
        return urlsplit(self.base_url).hostname in _THIS_MACHINE

    @property
    def prefix(self) -> str:
        if self.settings.proxy_prefix != "auto":
            return self.settings.proxy_prefix.rstrip("/")
        return "openai" if urlsplit(self.base_url).hostname == "api.openai.com" else "hosted_vllm"

    def redact(self, text: str) -> str:
        return self.credentials.redact(text)


def resolve_provider(workspace: Workspace) -> Provider:
    match workspace.settings.llm_api.cc_provider_mode:
        case "native":
            return _native(workspace)
        case "openai_proxy":
            return _openai_compatible(workspace)
    raise UsageError(f"No model is configured. Set {SECTION}.cc_provider_mode to native or openai_proxy.")


def _native(workspace: Workspace) -> Provider:
    settings = workspace.settings.llm_api
    url, named = _endpoint(workspace, "anthropic_base_url", "ANTHROPIC_BASE_URL")
    url = url.removesuffix("/messages").removesuffix("/v1")
    gateway = "" if url == _ANTHROPIC else url
    # The CLI resolves these aliases to the current models.
    models = settings.pr_model or "sonnet", settings.task_model or "opus"
    if cloud := _cloud(workspace, names_endpoint=named and bool(url)):
        return Provider(settings, "", *models, Credentials(of_cloud=cloud.variables()), cloud)
    found = find_credentials(workspace, _KEY, _TOKEN, _HEADERS, named_by_workspace=named and bool(gateway))
    if _LOGIN_TOKEN in found.key + found.bearer_token + found.headers:
        raise UsageError(f"The key is a Claude login's token, which the agent SDK's terms rule out. {_WITHOUT_LOGIN}")
    if not (gateway or found.key or found.bearer_token):
        raise UsageError(
            f"native mode has no key, and the agent SDK's terms rule out the Claude Code login. {_WITHOUT_LOGIN}"
        )
    return Provider(settings, gateway, *models, found)


def _cloud(workspace: Workspace, *, names_endpoint: bool) -> Cloud | None:
    """The shell's, unless the workspace has an endpoint or a key of its own."""
    if (asked := cloud_in(workspace.dotenv)) and not asked.is_on(os.environ):
        raise UsageError(
            f"{asked.switch} is set in .env, but {asked.name}'s variables are read only from the shell. "
            "Export them there, or remove the line."
        )
    keys = workspace.settings.llm_api.api_key.get_secret_value(), *map(workspace.dotenv.get, (_KEY, _TOKEN))
    return None if names_endpoint or any(keys) else cloud_in(os.environ)


def _openai_compatible(workspace: Workspace) -> Provider:
    settings = workspace.settings.llm_api
    url, named = _endpoint(workspace, "api_base_url", "OPENAI_API_BASE_URL")
    if not url:
        raise UsageError(
            f"openai_proxy mode needs an endpoint. Set {SECTION}.api_base_url; it usually ends in /v1. "
            "To work with no model, set cc_provider_mode to none."
        )
    if not (writer := settings.pr_model or settings.task_model):
        raise UsageError(f"openai_proxy mode needs a model. Set {SECTION}.pr_model to a name that the endpoint serves.")
    return Provider(
        settings,
        url.removesuffix("/chat/completions"),
        writer,
        writer if _task_model_is_alias(settings) else settings.task_model or writer,
        find_credentials(workspace, "OPENAI_API_KEY", named_by_workspace=named),
    )


def _task_model_is_alias(settings: LlmApi) -> bool:
    """With the agent's endpoint set to the local proxy, its model is a name for the proxy, not for the server."""
    url = settings.anthropic_base_url.strip()
    return is_url(url) and urlsplit(url).hostname in _THIS_MACHINE


def _endpoint(workspace: Workspace, setting: str, variable: str) -> tuple[str, bool]:
    """The URL, and whether the workspace's files name it rather than the shell alone."""
    configured: str = getattr(workspace.settings.llm_api, setting)
    given = configured or workspace.variables.get(variable, "")
    url = given.strip().rstrip("/")
    if url and not is_url(url):
        raise UsageError(f"{SECTION}.{setting}, or {variable}, is not a URL. Write it as http(s)://host[:port]/path.")
    return url, bool(configured) or given == workspace.dotenv.get(variable)


def is_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and text.isprintable()
    except ValueError:
        return False
