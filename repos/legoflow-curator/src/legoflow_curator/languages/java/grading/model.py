"""/opt/deps/project.json: what the build tool said about a project, once, when its dependencies were frozen."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path, PurePosixPath

ROOT = Path("/app/src")
OUTPUTS = Path("/app/build/java")
DESCRIPTION = Path("/opt/deps/project.json")
REPOSITORY = Path("/opt/java/repository")
FORMAT_VERSION = 1
LEFT_OUT = "These Gradle plugins could not be fetched: "
"""Starts a line of the log."""


@dataclass(frozen=True)
class Resources:
    folder: str
    target: str = ""
    includes: list[str] = field(default_factory=list)
    excludes: list[str] = field(default_factory=list)
    replacements: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Kotlin:
    compiler: list[str]
    """Its jars."""
    options: list[str] = field(default_factory=list)
    plugins: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Unit:
    """Sources that are compiled together. Relative paths start at the repository's root."""

    name: str
    folder: str
    """Its module, in which its tests run."""
    is_test: bool = False
    sources: list[str] = field(default_factory=list)
    """Folders, or patterns for folders."""
    excludes: list[str] = field(default_factory=list)
    resources: list[Resources] = field(default_factory=list)
    options: list[str] = field(default_factory=list)
    classpath: list[str] = field(default_factory=list)
    """Each entry is the name of a unit or the path of a jar."""
    processors: list[str] = field(default_factory=list)
    runtime: list[str] = field(default_factory=list)
    jvm_arguments: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    usual_output: str = ""
    """Where the build tool would put its classes. Tests sometimes look there."""
    prebuilt: list[str] = field(default_factory=list)
    """The folders that `Project.generate` fills in place of compiling this unit."""
    templates: list[Resources] = field(default_factory=list)
    """Sources with placeholders to fill in."""
    kotlin: Kotlin | None = None

    @property
    def suffixes(self) -> tuple[str, ...]:
        return (".java", ".kt") if self.kotlin else (".java",)


@dataclass(frozen=True)
class Project:
    units: list[Unit]
    generate: list[str] = field(default_factory=list)
    """The build tool's command, for a project that generates code."""
    workdir: str = "."
    generated: list[str] = field(default_factory=list)
    """Folders that are deleted before that command runs."""
    left_out: list[str] = field(default_factory=list)
    """The build's plugins that could not be fetched."""
    format_version: int = FORMAT_VERSION

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=1) + "\n"

    @classmethod
    def from_json(cls, text: str) -> "Project":
        data = json.loads(text)
        if data.get("format_version") != FORMAT_VERSION:
            raise ValueError(f"its format_version is not {FORMAT_VERSION}")
        for unit in data["units"]:
            for key in ("resources", "templates"):
                unit[key] = [Resources(**item) for item in unit.get(key, [])]
            unit["kotlin"] = unit.get("kotlin") and Kotlin(**unit["kotlin"])
        return cls(**{**data, "units": [Unit(**unit) for unit in data["units"]]})

    def unit(self, name: str) -> Unit | None:
        return next((unit for unit in self.units if unit.name == name), None)

    def owner(self, path: str) -> Unit | None:
        """The test unit that holds a file."""
        holders = (u for u in self.units if u.is_test and any(map(PurePosixPath(path).is_relative_to, u.sources)))
        return next(holders, None)
