"""One way of running a repository's tests, wherever it is written down."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import yaml

from legoflow_curator.domain.recipe import Service
from legoflow_curator.languages.bash import script_commands
from legoflow_curator.sources.git import Tree

MAX_FILE = 200_000


@dataclass(frozen=True)
class Step:
    """One simple command."""

    words: tuple[str, ...]
    folder: str = "."

    @property
    def program(self) -> str:
        return posixpath.basename(self.words[0])

    @property
    def text(self) -> str:
        return " ".join(self.words)


@dataclass
class Job:
    origin: str = ""
    """The file, and the job's name in it."""
    steps: list[Step] = field(default_factory=list)
    versions: dict[str, list[str]] = field(default_factory=dict)
    """Those that it tests with, as they are spelt, by tool: python, node, go, rust or java."""
    env: dict[str, str] = field(default_factory=dict)
    services: list[Service] = field(default_factory=list)
    packages: list[str] = field(default_factory=list)
    """What it installs with apt."""
    needs_more: bool = False
    """Whether it has a container that Curator cannot stand in for, or an account somewhere."""

    def run(self, script: str, folder: str = ".") -> None:
        self.steps += steps_of(script, folder)

    def numbers(self, tool: str) -> list[tuple[int, ...]]:
        """The versions that are numbers, the lowest first."""
        found = (re.match(r"[v^~>= ]*(\d+(?:\.\d+)*)(?:\.x|\.\*)*$", text) for text in self.versions.get(tool, []))
        return sorted({tuple(map(int, match[1].split("."))) for match in found if match})

    def arguments(self, program: str, pattern: str) -> list[str]:
        """What `pattern` finds among the arguments of each call of `program`."""
        calls = (step.text for step in self.steps if program in map(posixpath.basename, step.words))
        return list(dict.fromkeys(found for text in calls for found in re.findall(pattern, text)))


def steps_of(script: str, folder: str = ".") -> Iterator[Step]:
    for command in script_commands("", script):
        try:
            words = tuple(shlex.split(command.text))
        except ValueError:
            words = tuple(command.text.split())
        if words[:1] == ("cd",):
            folder = posixpath.normpath(posixpath.join(folder, *words[1:2]))
        elif words:
            yield Step(words, folder)


def read_yaml(tree: Tree, path: str) -> dict[str, Any]:
    """Every scalar stays text, so 3.10 is not 3.1. A file that cannot be read says nothing."""
    if path not in tree or tree.entries[path].size > MAX_FILE:
        return {}
    try:
        return table(yaml.load(tree.text(path), yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError):
        return {}


def table(value: object) -> dict[str, Any]:
    return dict(value) if isinstance(value, Mapping) else {}


def items(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def texts(value: object) -> list[str]:
    return [item for item in items(value) if isinstance(item, str)]


def variables(value: object) -> dict[str, str]:
    """From a mapping, or a list of `NAME=value`."""
    pairs = [*table(value).items(), *(text.partition("=")[::2] for text in texts(value))]
    return {
        name: text for name, text in pairs if isinstance(text, str) and re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII)
    }
