"""What a command that hands tasks on may take from a dataset: all but the rejected and the excluded."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from legoflow_curator.dataset.matches import pull_ids
from legoflow_curator.dataset.pool import Item, Pool, load_pool
from legoflow_curator.dataset.rejections import Rejections, load_rejections
from legoflow_curator.dataset.screening import screening_notices, without_excluded
from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.workspace import Workspace

TRAIN, TEST, WHOLE = "train", "test", "all"


@dataclass(frozen=True, slots=True)
class Exported:
    item: Item
    is_verified: bool
    """By Curator."""


@dataclass(frozen=True)
class Selection:
    pools: list[Pool]
    """All that was read."""
    splits: dict[str, list[Item]]
    """`all`, or `train` and `test`."""
    rejected: list[str]
    excluded: int
    problems: list[str]
    notices: list[str]

    @property
    def items(self) -> list[Item]:
        return [item for split in self.splits.values() for item in split]

    def report(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("excluded", "rejected", "problems", "notices")}


def select(workspace: Workspace, path: Path) -> Selection:
    pools = _read_splits(path)
    problems = [problem for pool in pools.values() for problem in pool.problems]
    read: dict[str, Item] = {}
    for name, pool in pools.items():
        for item in pool.items:
            if item.id in read:
                problems.append(f"{item.id}: is in two splits of {path}. It is left out of {name}.")
            else:
                read[item.id] = replace(item, split=name) if name != WHOLE else item
    rejections = load_rejections(workspace)
    rejected = {item.id for item in read.values() if rejection_of(item, rejections)}
    kept = without_excluded(workspace, [item for item in read.values() if item.id not in rejected])
    splits = {name: [item for item in kept if name in (WHOLE, item.split)] for name in pools}
    excluded = len(read) - len(rejected) - len(kept)
    return Selection(list(pools.values()), splits, sorted(rejected), excluded, problems, screening_notices(workspace))


def _read_splits(path: Path) -> dict[str, Pool]:
    """Another maker's dataset may have a third split beside `train` and `test`."""
    if not all((path / name).is_dir() for name in (TRAIN, TEST)):
        return {WHOLE: load_pool(path)}
    others = sorted(child.name for child in path.glob("[!.]*/") if child.name not in (TRAIN, TEST, WHOLE))
    pools = {name: load_pool(path / name, may_be_empty=name in others) for name in (TRAIN, TEST, *others)}
    return {name: pool for name, pool in pools.items() if pool.items}


def rejection_of(item: Item, rejections: Rejections) -> str | None:
    """A copy is known by its pull request too, whatever it is called."""
    return next(filter(None, map(rejections.of_task, (item.id, *pull_ids(item)))), None)


def nothing_left(problems: Sequence[str]) -> UsageError:
    cause = problems[-1] if problems else "`decontaminate` or `reject` keeps them all out."
    return UsageError(f"No task could be exported. {cause}")
