"""A published copy: a task plus named changes, which its `[metadata]` records.

Each option of `publish` that alters a task is one field of `Changes`, and one step of `Changes.make`.
"""

import shutil
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import BaseModel, ConfigDict

from legoflow_curator.dataset.choices import SolverUser
from legoflow_curator.domain.outcome import BrokenTask
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.metadata import edit_toml, update_metadata, upgrade_metadata
from legoflow_curator.tasks.network import SolverNetwork, set_network
from legoflow_curator.tasks.overrides import CHANGES_KEY, ORIGINALS_KEY, override, restore
from legoflow_curator.tasks.rewards import RewardKind, reward_kind, set_reward

VERIFIED_KEY, WEAK_KEY = "verified_by_curator", "needs_tests"
# These say what a task's files are, so they come with the files.
_DERIVED = (
    "difficulty",
    "test_strength",
    "instruction_source",
    "format_version",
    "model_written_tests",
    CHANGES_KEY,
    ORIGINALS_KEY,
    VERIFIED_KEY,
    WEAK_KEY,
)

_OF_THE_IMAGE = {"destination", "agents", "image", "image_of"}


class Changes(BaseModel):
    model_config = ConfigDict(frozen=True)

    network: SolverNetwork = "closed"
    reward: RewardKind = "binary"
    solver_timeout: int | None = None
    solver_user: SolverUser = "solver"
    fail_fast: bool = False
    destination: str = ""
    """Where the image is. It may be a path of this machine, so the copy does not record it."""
    agents: tuple[str, ...] = ()
    image: str | None = None
    image_of: str | None = None

    def with_image_of(self, other: "Changes | None") -> "Changes":
        return self.model_copy(update=(other or Changes()).model_dump(include=_OF_THE_IMAGE))

    def fulfils(self, wanted: "Changes") -> bool:
        """`wanted` names no image, since each task has its own."""
        plain = self.model_copy(update={"image": None, "image_of": None}) if self.image else self
        return plain == wanted and bool(self.image) == bool(self.destination)

    def within_reach(self, task: TaskDir, *, foreign: bool) -> "Changes":
        """Those that `task` can take. A grader that cannot give a fraction scores as it did.

        Another maker's task keeps its own environment, since no leak scan can vouch for it.
        """
        is_kept = self.reward != "binary" and (foreign or reward_kind(task) is None)
        changes = self.with_image_of(None).model_copy(update={"fail_fast": False}) if foreign else self
        return changes.model_copy(update={"reward": "binary"}) if is_kept else changes

    def make(self, copy: TaskDir, scratch: Path, *, foreign: bool) -> None:
        if not foreign:
            set_reward(copy, self.reward, scratch)
        edit_toml(copy, lambda document: self.apply(document, foreign=foreign))

    def apply(self, document: tomlkit.TOMLDocument, *, foreign: bool) -> None:
        """To a task.toml that `TaskDir.read_toml` accepts. `foreign` marks another maker's task as such."""
        restore(document)
        set_network(document, self.network)
        values = {"network": self.network} | self.model_dump(
            mode="json", exclude_defaults=True, exclude={"destination"}
        )
        if self.agents and self.network == "closed":
            # Nothing is left to install, and some sandboxes can close a network only from the start.
            values["setup_network"] = "allowlist"
        originals = override(document, values)
        metadata = document.setdefault("metadata", tomlkit.table())
        for key, recorded in ((CHANGES_KEY, values), (ORIGINALS_KEY, originals)):
            if recorded:
                table = tomlkit.inline_table()
                table.update(recorded)
                metadata[key] = table
            else:
                metadata.pop(key, None)
        if foreign:
            metadata[VERIFIED_KEY] = False


def make_copy(task: TaskDir, folder: Path, changes: Changes, *, foreign: bool) -> TaskDir:
    copy = _copy(task, folder)
    changes.make(copy, folder, foreign=foreign)
    return copy


def mark_weak(copy: TaskDir) -> None:
    update_metadata(copy, {VERIFIED_KEY: False, WEAK_KEY: True})


def copy_task(task: TaskDir, folder: Path, network: SolverNetwork) -> TaskDir:
    """For a sample or an export. It is closed, unless `network` or the `publish` that wrote it says otherwise."""
    copy = _copy(task, folder)
    if network == "closed" and CHANGES_KEY not in copy.read_toml().get("metadata", {}):
        edit_toml(copy, lambda document: set_network(document, network))
    return copy


def _copy(task: TaskDir, folder: Path) -> TaskDir:
    """In today's format."""
    copy = TaskDir(folder / task.id)
    # `shutil.copytree` goes on after an error, and then reports each as text in a list.
    for parent, _, names in task.root.walk(on_error=_reraise):
        target = copy.root / parent.relative_to(task.root)
        target.mkdir()
        for name in (name for name in names if not fnmatch(name, ".task.toml.*.tmp")):
            # The copy's task.toml is changed, which through a link would change the source's.
            shutil.copy2(parent / name, target / name, follow_symlinks=parent / name == task.toml)
    upgrade_metadata(copy)
    return copy


def edited_metadata(copy: TaskDir, written: Sequence[str]) -> dict[str, Any]:
    """The values, such as tags, that somebody set in a copy whose task.toml was one of the texts `written`."""
    try:
        metadata = copy.read_toml().get("metadata", {})
    except BrokenTask:
        return {}
    earlier = [tomlkit.parse(text).unwrap().get("metadata", {}) for text in written]
    return {
        key: value
        for key, value in metadata.items()
        if earlier and not key.startswith(_DERIVED) and all(each.get(key) != value for each in earlier)
    }


def _reraise(error: OSError) -> None:
    raise error
