"""Which repositories a sample or a release put on which side, so that a later one keeps them there."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from legoflow_curator.dataset.balance import repository_of
from legoflow_curator.dataset.jsonl import parse_json
from legoflow_curator.dataset.pool import Item
from legoflow_curator.dataset.records import LARGEST_JSON, split_instance_id
from legoflow_curator.dataset.selection import TEST, TRAIN
from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.files import read_user_text
from legoflow_curator.tasks.released import RELEASE_NAME

SAMPLE_NAME = "sample.json"

type Roots = dict[str, list[str]]
"""The root commits that are known of each repository, by its name in lower case."""
type Sides = dict[str, Roots]
"""The repositories of `train` and of `test`."""


class SplitRule(BaseModel):
    """The part of a sample's request that decides the sides."""

    seed: int = 0
    test_fraction: float | None = None
    test_after: date | None = None

    @property
    def is_by_date_alone(self) -> bool:
        return bool(self.test_after and not self.test_fraction)


class _Split(BaseModel):
    tasks: list[str]


class _Stored(BaseModel):
    """What sample.json and release.json have in common."""

    format_version: Literal[1]
    request: SplitRule
    splits: dict[str, _Split]
    sides: Sides = Field(default_factory=dict)


@dataclass(frozen=True)
class Pin:
    path: Path
    rule: SplitRule
    sides: Sides


def read_pin(given: Path, known: Sequence[Item]) -> Pin:
    """Of a split sample or release, or of its folder. `known` has the repositories of tasks whose ids do not."""
    path = next((given / name for name in (RELEASE_NAME, SAMPLE_NAME) if (given / name).is_file()), given)
    remedy = f"Give the {SAMPLE_NAME} of a split sample, or a split release."
    if path.is_dir():
        raise UsageError(f"{path} holds no {SAMPLE_NAME}. {remedy}")
    try:
        stored = _Stored.model_validate(parse_json(read_user_text(path, LARGEST_JSON), remedy))
    except ValidationError as error:
        fault = error.errors()[0]
        cause = f"{'.'.join(map(str, fault['loc'])) or 'its top'}: {fault['msg']}"
        raise UsageError(f"{path} is no sample's record, or a newer Curator's ({cause}). {remedy}") from error
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from None
    if not stored.splits.keys() >= {TRAIN, TEST}:
        raise UsageError(f"{path} is not split into train and test, so it pins nothing. {remedy}")
    if stored.request.is_by_date_alone:
        return Pin(path, stored.request, {})
    sides = joined([stored.sides])
    return Pin(path, stored.request, sides if all(sides.values()) else joined([sides, _from_ids(path, stored, known)]))


def _from_ids(path: Path, stored: _Stored, known: Sequence[Item]) -> Sides:
    """For a sample.json that lists its tasks and not its sides."""
    repositories = {item.id: repository_of(item) for item in known if item.metadata.repository}

    def repository(task: str) -> str:
        if not (name := repositories.get(task) or (split_instance_id(task) or ("",))[0]):
            remedy = "Sample from a pool that holds it, or take its id out of the file."
            raise UsageError(f"{path} names the task {task}, whose repository is not known. {remedy}")
        return name

    return {side: {repository(task): [] for task in stored.splits[side].tasks} for side in (TRAIN, TEST)}


def sides_of(splits: Mapping[str, Sequence[Item]]) -> Sides:
    return joined(
        {side: {repository_of(item): [root] if (root := item.metadata.root_commit) else []}}
        for side in (TRAIN, TEST)
        for item in splits.get(side, ())
    )


def joined(several: Iterable[Sides]) -> Sides:
    found: dict[str, dict[str, set[str]]] = {TRAIN: {}, TEST: {}}
    for sides in several:
        for side, names in found.items():
            for name, roots in sides.get(side, {}).items():
                names.setdefault(name.strip().lower(), set()).update(root.strip().lower() for root in roots)
    return {side: {name: sorted(names[name]) for name in sorted(names)} for side, names in found.items()}
