"""Digests of a task's parts, by which a gate's result is known to be of the files as they now are."""

import hashlib
import json
import os
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from legoflow_curator.domain.outcome import BrokenTask
from legoflow_curator.ownership import content_digest, is_litter
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.overrides import published_image, restore
from legoflow_curator.tasks.rewards import AS_BINARY

EVERYTHING = "*"


def part_digests(task: TaskDir) -> dict[str, str]:
    """One for each file and folder at the top of the task. Scores, tags and what `publish` sets count in none."""
    config, parts = task.read_toml(), dict[str, Any]()
    for name, fact in _facts(task):
        if not is_litter(name.rpartition("/")[2]):
            parts.setdefault(name.partition("/")[0], hashlib.sha256()).update(fact)
    digests = {name: total.hexdigest() for name, total in parts.items()}
    settings = _settings(config, digests.get(task.environment.name, ""))
    return {task.toml.name: hashlib.sha256(settings).hexdigest(), **digests}


def digest_of(parts: Mapping[str, str], names: Collection[str]) -> str:
    chosen = sorted(item for item in parts.items() if item[0] in names or EVERYTHING in names)
    return f"sha256:{hashlib.sha256(json.dumps(chosen).encode()).hexdigest()}"


def digest(task: TaskDir) -> str:
    """Equal for two copies of one task, whatever their scores, tags, network and kind of reward."""
    return digest_of(part_digests(task), [EVERYTHING])


def graded_digest(task: TaskDir) -> str:
    """Of all that a reward rests on. A task and its published copies have the same."""
    return digest_of(
        part_digests(task), [path.name for path in (task.toml, task.environment, task.tests, task.solution)]
    )


def first_format_digest(task: TaskDir, *, with_litter: bool = True) -> str:
    """The one digest that evidence.json and a receipt of format 1 hold."""
    config = task.read_toml()
    environment = part_digests(task).get(task.environment.name, "") if published_image(config) else ""
    total = hashlib.sha256(_settings(config, environment))
    for name, fact in _facts(task):
        if with_litter or not is_litter(name.rpartition("/")[2]):
            total.update(fact)
    return f"sha256:{total.hexdigest()}"


def has_first_format_digest(task: TaskDir, stored: Collection[str | None]) -> bool:
    """Format 1 counted a file manager's files too, but one that came later is no edit."""
    return first_format_digest(task) in stored or first_format_digest(task, with_litter=False) in stored


def _settings(whole: dict[str, Any], environment: str) -> bytes:
    restore(whole, environment)
    config = {key: value for key, value in whole.items() if key not in ("metadata", "scoring")}
    for table in (config.get("agent"), config.get("verifier", {}).get("environment")):
        for key in ("network_mode", "allowed_hosts"):
            (table or {}).pop(key, None)
    return json.dumps(config, sort_keys=True, default=str).encode()


def _facts(task: TaskDir) -> Iterator[tuple[str, bytes]]:
    """Modes are left out, since not every way of copying a task keeps them."""
    try:
        for name, entry in sorted(_files(str(task.root), "")):
            # A hidden file at the top is a write in progress, or a file manager's.
            if name in (task.toml.name, task.evidence.name) or name.startswith("."):
                continue
            if entry.is_symlink():
                content = b"link" + hashlib.sha256(os.fsencode(os.readlink(entry))).digest()
            elif entry.is_file():
                content = b"file" + content_digest(entry.path, AS_BINARY.get(name))
            else:
                content = b"special"
            yield name, os.fsencode(name) + b"\0" + content
    except OSError as error:
        raise BrokenTask(f"{task.id}: cannot read {error.filename}: {error.strerror}.") from error


def _files(folder: str, prefix: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
    for entry in list(os.scandir(folder)):
        if entry.is_dir(follow_symlinks=False):
            yield from _files(entry.path, f"{prefix}{entry.name}/")
        else:
            yield prefix + entry.name, entry
