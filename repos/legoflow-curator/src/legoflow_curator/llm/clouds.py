"""Claude on Amazon Bedrock or Google Vertex AI, chosen by the variables that choose it for Claude Code."""

import os
from collections.abc import Mapping
from dataclasses import dataclass

_ON = ("1", "true", "yes", "on")


@dataclass(frozen=True)
class Cloud:
    name: str
    switch: str
    prefixes: tuple[str, ...]
    """How the names of its other variables start."""

    def is_on(self, variables: Mapping[str, str]) -> bool:
        return variables.get(self.switch, "").strip().lower() in _ON

    def variables(self) -> dict[str, str]:
        """Never from `.env`: they can name an endpoint, a file to send there, and a program to run."""
        return {name: value for name, value in os.environ.items() if name.startswith((self.switch, *self.prefixes))}


CLOUDS = (
    Cloud("Bedrock", "CLAUDE_CODE_USE_BEDROCK", ("AWS_", "ANTHROPIC_BEDROCK_", "CLAUDE_CODE_SKIP_BEDROCK_AUTH")),
    Cloud(
        "Vertex",
        "CLAUDE_CODE_USE_VERTEX",
        (
            "ANTHROPIC_VERTEX_",
            "CLAUDE_CODE_SKIP_VERTEX_AUTH",
            "CLOUD_ML_REGION",
            "VERTEX_REGION_",
            "GOOGLE_APPLICATION_CREDENTIALS",
            "GOOGLE_EXTERNAL_ACCOUNT_",
            "GOOGLE_CLOUD_",
            "GCLOUD_PROJECT",
            "CLOUDSDK_",
            "GCE_METADATA_",
            "METADATA_SERVER_DETECTION",
        ),
    ),
)


def cloud_in(variables: Mapping[str, str]) -> Cloud | None:
    return next((cloud for cloud in CLOUDS if cloud.is_on(variables)), None)
