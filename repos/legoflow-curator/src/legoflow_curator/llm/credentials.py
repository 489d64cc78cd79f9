"""Which secrets an endpoint may be sent.

A workspace's files may come from someone else, so an endpoint that they name gets only the secrets that they name.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.workspace import Workspace

_SHORTEST_SECRET = 8
"""Anything shorter is a stand-in for a server that wants no key, and may well be an ordinary word."""
_SECRET_NAME = re.compile("SECRET|TOKEN|PASSWORD|KEY_ID")


@dataclass(frozen=True)
class Credentials:
    key: str = field(default="", repr=False)
    bearer_token: str = field(default="", repr=False)
    """What some Anthropic-compatible gateways take in place of a key."""
    headers: str = field(default="", repr=False)
    """More for such a gateway, one `Name: value` a line."""
    withheld: tuple[str, ...] = ()
    """The shell's variables that this endpoint may not have."""
    of_cloud: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Bedrock's or Vertex's variables, in place of a key."""

    def redact(self, text: str) -> str:
        """Servers echo a refused key, and messages go to logs. Call this before the text is cut."""
        in_headers = [line.partition(":")[2].strip().removeprefix("Bearer ") for line in self.headers.splitlines()]
        of_cloud = [value for name, value in self.of_cloud.items() if _SECRET_NAME.search(name)]
        for secret in sorted([self.key, self.bearer_token, *in_headers, *of_cloud], key=len, reverse=True):
            text = text.replace(secret, "[key]") if len(secret) >= _SHORTEST_SECRET else text
        return text


def find_credentials(workspace: Workspace, *names: str, named_by_workspace: bool) -> Credentials:
    """`names` are the variables of the key and, where the API has them, of the bearer token and the headers."""
    allowed = workspace.dotenv if named_by_workspace else workspace.variables
    key, token, headers = [*(allowed.get(name, "") for name in names), "", ""][:3]
    if configured := workspace.settings.llm_api.api_key.get_secret_value():
        key, token = configured, ""
    withheld = tuple(name for name in names if workspace.variables.get(name) and not allowed.get(name))
    return Credentials(_checked(key), _checked(token), headers, withheld)


def _checked(key: str) -> str:
    if not (key.isascii() and key.strip().isprintable()):
        raise UsageError("The model's key holds characters that no key has. Paste it again in llm_api.api_key or .env.")
    return key.strip()
