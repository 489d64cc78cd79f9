"""The CLI's process: what it may see of the environment, and how it is ended."""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path

import psutil

from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.llm.provider import NO_KEY, Provider
from legoflow_curator.llm.proxy.control import ProxyAddress

_ALWAYS = ("PATH", "LANG", "LC_ALL", "TZ")
_NETWORK = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy")
_TRUST = ("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS")
_ALIASES = tuple(f"ANTHROPIC_DEFAULT_{name}_MODEL" for name in ("OPUS", "SONNET", "HAIKU"))
_READ_ONLY = ("PPID", "UID", "EUID", "SHELLOPTS", "BASHOPTS", "OPTIND")
"""A shell refuses to unset these."""
_SWITCHES = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_DISABLE_ENVIRONMENT_INFO": "1",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "ENABLE_CLAUDEAI_MCP_SERVERS": "false",
    "ENABLE_TOOL_SEARCH": "false",
    "CLAUDE_CODE_ENTRYPOINT": "sdk-py",
}


@dataclass(frozen=True)
class Route:
    """How the CLI reaches the model."""

    provider: Provider
    variables: Mapping[str, str] = field(repr=False)
    proxy: ProxyAddress | None = None


@dataclass(frozen=True)
class Child:
    route: Route
    folder: Path
    """Empty and private: the CLI's working folder, and where it looks for its settings and a login."""

    @property
    def _pid_file(self) -> Path:
        return self.folder / "pid"

    def environment(self, seconds: float) -> dict[str, str]:
        """The SDK lays these over the worker's own variables, so those are blanked here and unset by launch.sh."""
        private = dict.fromkeys(("HOME", "TMPDIR", "CLAUDE_CONFIG_DIR"), str(self.folder))
        wanted = _SWITCHES | private | self._limits(seconds)
        wanted |= self._inherited(*_ALWAYS) | self._access()
        hidden = [name for name in os.environ if name not in wanted]
        names = " ".join(name for name in hidden if name.isascii() and name.isidentifier() and name not in _READ_ONLY)
        launch = {"CURATOR_CLI": _cli(), "CURATOR_PID_FILE": str(self._pid_file), "CURATOR_UNSET": names}
        return dict.fromkeys(hidden, "") | wanted | launch

    def kill(self) -> None:
        with suppress(OSError, ValueError, psutil.Error):
            process = psutil.Process(int(self._pid_file.read_text()))
            if process.ppid() == os.getpid():
                process.kill()

    def _inherited(self, *names: str) -> dict[str, str]:
        return {name: value for name in names if (value := self.route.variables.get(name))}

    def _access(self) -> dict[str, str]:
        provider, proxy = self.route.provider, self.route.proxy
        if proxy:
            return {
                "ANTHROPIC_BASE_URL": proxy.url,
                "ANTHROPIC_API_KEY": proxy.key,
                "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS": "1",
                "CLAUDE_CODE_DISABLE_THINKING": "1",
            }
        credentials = provider.credentials
        given = {
            "ANTHROPIC_BASE_URL": provider.base_url,
            "ANTHROPIC_API_KEY": credentials.key,
            "ANTHROPIC_AUTH_TOKEN": credentials.bearer_token,
            "ANTHROPIC_CUSTOM_HEADERS": credentials.headers,
        }
        # Never from `.env`, where a proxy and its certificate would be one more way to name an endpoint.
        given |= {name: os.environ.get(name, "") for name in (*_NETWORK, *_TRUST)}
        if provider.cloud:
            # A cloud's profiles and cached tokens are in the user's home.
            given |= {"HOME": str(Path.home()), **credentials.of_cloud}
        elif not (credentials.key or credentials.bearer_token):
            given["ANTHROPIC_API_KEY"] = NO_KEY
        return {name: value for name, value in given.items() if value} | self._inherited(*_ALIASES)

    def _limits(self, seconds: float) -> dict[str, str]:
        settings = self.route.provider.settings
        limits = {
            "CLAUDE_CODE_MAX_RETRIES": settings.retries,
            "MAX_STRUCTURED_OUTPUT_RETRIES": settings.retries + 1,
            "API_TIMEOUT_MS": settings.request_timeout * 1000,
            "CLAUDE_STREAM_IDLE_TIMEOUT_MS": settings.request_timeout * 1000,
            # A build is silent for minutes, and only the session's own limit should end it.
            "MCP_TOOL_TIMEOUT": (seconds + 60) * 1000,
            "CLAUDE_CODE_SDK_MCP_TOOL_IDLE_TIMEOUT": (seconds + 60) * 1000,
        }
        # The CLI knows the sizes of Anthropic's models, and assumes huge ones for any other.
        if self.route.provider.base_url:
            limits["CLAUDE_CODE_MAX_CONTEXT_TOKENS"] = settings.context_tokens
            limits["CLAUDE_CODE_MAX_OUTPUT_TOKENS"] = settings.max_output_tokens
        return {name: str(int(value)) for name, value in limits.items()}


def _cli() -> str:
    bundled = Path(str(files("claude_agent_sdk").joinpath("_bundled/claude")))
    if found := str(bundled) if bundled.is_file() else shutil.which("claude"):
        return found
    raise Halt(Reason.MODEL, "claude-agent-sdk has no CLI for this platform. Install Claude Code and put it on PATH.")
