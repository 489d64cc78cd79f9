"""What a pool holds and where each record starts, stored beside it so that a large one opens without being read."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from legoflow_curator.domain.pull import task_id
from legoflow_curator.files import write_atomic

type Stamp = tuple[int, int]


def stamp_of(pool: Path) -> Stamp | None:
    """It changes whenever the file does."""
    with suppress(FileNotFoundError):
        status = pool.stat()
        return status.st_size, status.st_mtime_ns
    return None


class Holding(BaseModel):
    """One repository's part of a pool."""

    name: str
    stars: int | None = None
    github_ids: list[int] = []
    pulls: dict[int, tuple[int, str]] = {}
    """By number: the record's offset in the file, and its merge commit."""


class PoolIndex(BaseModel):
    format_version: Literal[1] = 1
    stamp: Stamp | None = None
    """Of the file that it describes."""
    holdings: dict[str, Holding] = {}
    """By what the repository's task ids start with."""

    @classmethod
    def stored(cls, pool: Path) -> "PoolIndex | None":
        """None unless there is one that describes `pool` as it is now. The pool alone is the truth."""
        with suppress(OSError, ValidationError):
            index = cls.model_validate_json(_path(pool).read_bytes())
            return index if index.stamp == stamp_of(pool) else None
        return None

    def store(self, pool: Path) -> None:
        if self.stamp and self.stamp == stamp_of(pool):
            holdings = {key: vars(holding) for key, holding in self.holdings.items()}
            write_atomic(_path(pool), json.dumps(vars(self) | {"holdings": holdings}, separators=(",", ":")))

    def holding(self, repository: str) -> Holding | None:
        return self.holdings.get(_key(repository))

    def offset(self, identifier: str) -> int | None:
        key, _, number = identifier.rpartition("-")
        holding = self.holdings.get(key)
        return holding.pulls[int(number)][0] if holding and int(number) in holding.pulls else None

    def add(self, repository: str, number: int, offset: int, record: dict[str, object]) -> None:
        """The rest of `record` is unchecked."""
        holding = self.holding(repository) or self.holdings.setdefault(_key(repository), Holding(name=repository))
        holding.pulls[number] = offset, str(record.get("merge_commit"))
        holding.stars = stars if isinstance(stars := record.get("stars"), int) else None
        if isinstance(github_id := record.get("github_id"), int) and github_id not in holding.github_ids:
            holding.github_ids.append(github_id)


def _key(repository: str) -> str:
    return task_id(repository, 0).removesuffix("-0")


def _path(pool: Path) -> Path:
    return pool.with_name(f".{pool.stem}.index")
