"""release.json: what a release holds, to the byte, and how it differs from the one before."""

import hashlib
import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from legoflow_curator.dataset.sides import Sides, SplitRule
from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.files import read_user_text
from legoflow_curator.ownership import content_digest, is_litter
from legoflow_curator.tasks.released import RELEASE_NAME


class Split(BaseModel):
    digest: str
    """Harbor's, of the split's dataset.toml."""
    tasks: list[str]


class ReleasedTask(BaseModel):
    split: str
    digest: str
    """Harbor's, which leaves out the evidence."""
    parts: dict[str, str]
    """A digest of each file and folder at the top of the task."""


class Changes(BaseModel):
    since: str
    added: list[str]
    removed: list[str]
    changed: dict[str, list[str]]
    """Each with the parts that differ."""


class Release(BaseModel):
    format_version: Literal[1] = 1
    name: str
    version: str
    released_at: datetime
    description: str = ""
    request: SplitRule = Field(default_factory=SplitRule)
    splits: dict[str, Split]
    sides: Sides = Field(default_factory=dict)
    changes: Changes | None = None
    tasks: dict[str, ReleasedTask]
    files: dict[str, str] = Field(default_factory=dict)
    """A digest of each file that is in no task, but for this one."""

    @property
    def reference(self) -> str:
        return f"{self.name}@{self.version}"

    def since(self, earlier: "Release") -> Changes:
        now, before = self.tasks, earlier.tasks
        changed = {
            name: differing(before[name].parts, now[name].parts) + ["split"] * (before[name].split != now[name].split)
            for name in sorted(now.keys() & before.keys())
            if before[name] != now[name]
        }
        added, removed = sorted(now.keys() - before.keys()), sorted(before.keys() - now.keys())
        return Changes(since=earlier.reference, added=added, removed=removed, changed=changed)


def read_release(given: Path) -> Release:
    """Of a release's folder, or of its record."""
    path = given / RELEASE_NAME if given.is_dir() else given
    if not path.exists():
        raise UsageError(f"{given} is no release, since there is no {path}. `release` alone lists this workspace's.")
    try:
        return Release.model_validate_json(read_user_text(path))
    except ValidationError as error:
        remedy = "Copy it again from where the release came from, or upgrade Curator if a newer one made it."
        raise UsageError(f"{path} cannot be read as the record of a release. {remedy}") from error


def differing(first: dict[str, str], second: dict[str, str]) -> list[str]:
    return sorted(name for name in first.keys() | second.keys() if first.get(name) != second.get(name))


def part_digests(task: Path) -> dict[str, str]:
    return {child.name: digest(child) for child in sorted(task.iterdir()) if not is_litter(child.name)}


def digest(path: Path) -> str:
    """Of names, bytes and links. Modes and empty folders do not count, since a bucket keeps neither."""
    return f"sha256:{hashlib.sha256(b''.join(_facts(path, ''))).hexdigest()}"


def _facts(path: Path, name: str) -> Iterator[bytes]:
    if path.is_symlink():
        yield os.fsencode(f"{name}\0link {path.readlink()}\0")
    elif path.is_dir():
        for child in sorted(child.name for child in path.iterdir() if not is_litter(child.name)):
            yield from _facts(path / child, f"{name}/{child}")
    else:
        yield os.fsencode(f"{name}\0") + (b"file " + content_digest(str(path), None) if path.is_file() else b"special")
