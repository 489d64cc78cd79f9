"""The stages of a Dockerfile."""

import io
from dataclasses import dataclass
from pathlib import Path

from dockerfile_parse import DockerfileParser


@dataclass(frozen=True)
class Stage:
    name: str
    """Empty where it has none."""
    parent: str
    """An image, or the name of an earlier stage."""
    platform: str | None


def read_stages(context: Path) -> list[Stage]:
    parser = DockerfileParser(fileobj=io.BytesIO((context / "Dockerfile").read_bytes()))
    lines = [step["value"].split() for step in parser.structure if step["instruction"] == "FROM"]
    stages = []
    for words, parent in zip(lines, parser.parent_images, strict=False):
        name = words[-1] if len(words) > 2 and words[-2].lower() == "as" else ""
        platform = words[0].removeprefix("--platform=") if words[0].startswith("--platform=linux/") else None
        stages.append(Stage(name, parent, platform))
    return stages


def platform_of(context: Path) -> str | None:
    """None where the Dockerfile leaves it to the engine."""
    return next((stage.platform for stage in read_stages(context)), None)
