"""What was chosen for a published folder's images and solver. It holds there until the user chooses otherwise."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, PositiveInt, ValidationError

from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.files import write_atomic

SolverUser = Literal["solver", "root"]


@dataclass(frozen=True)
class Agent:
    version: str
    """The one that Curator's tests run. A dataset grows for months, and all its tasks must hold the same."""
    installer: str
    """The Debian package that installs it."""


AGENTS = {"claude-code": Agent("2.1.358", "npm"), "mini-swe-agent": Agent("2.4.6", "python3-venv")}


class Choices(BaseModel):
    model_config = ConfigDict(frozen=True)

    format_version: Literal[1] = 1
    registry: str | None = None
    image_dir: str | None = None
    """Relative to the published folder, so that the two can move together."""
    agents: tuple[str, ...] = ()
    """Each as NAME==VERSION."""
    solver_timeout: PositiveInt | None = None
    solver_user: SolverUser = "solver"
    fail_fast: bool = False

    @property
    def destination(self) -> str:
        return self.registry or self.image_dir or ""

    def updated(self, chosen: Mapping[str, object]) -> "Choices":
        choices = self.model_copy(update=chosen)
        if choices.agents and not choices.destination:
            raise UsageError("An agent goes into a prebuilt image. Add --registry HOST/NAME or --image-dir DIR.")
        return choices


def parse_agents(words: Sequence[str]) -> tuple[str, ...]:
    """`none` stands for no agent."""
    versions = {}
    for word in (word for word in words if word != "none"):
        name, _, version = word.partition("==")
        if name not in AGENTS or not re.fullmatch(r"(?:\d[\w.+-]{0,40})?", version, re.ASCII):
            raise UsageError(f"Unknown agent {word!r}. Use none, or NAME or NAME==VERSION of: {', '.join(AGENTS)}.")
        versions[name] = version or AGENTS[name].version
    return tuple(f"{name}=={version}" for name, version in sorted(versions.items()))


def read_choices(path: Path) -> Choices:
    try:
        return Choices.model_validate_json(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return Choices()
    except ValidationError as error:
        remedy = "Upgrade Curator if a newer one wrote it. Else delete it, and give `publish` its options again."
        raise UsageError(f"{path} cannot be read. {remedy}") from error


def write_choices(path: Path, choices: Choices) -> None:
    write_atomic(path, choices.model_dump_json(indent=2) + "\n")
