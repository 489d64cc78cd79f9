"""The files and line counts of many changes, from few calls to git."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from legoflow_curator.sources.git import Repo

_FIRST_BATCH, _LARGEST_BATCH = 32, 512
_OPTIONS = ("--stdin", "--always", "-r", "-z", "--numstat", "--no-renames", "--no-ext-diff", "--no-textconv")


@dataclass(slots=True)
class DiffStat:
    paths: list[str] = field(default_factory=list)
    additions: int = 0
    deletions: int = 0


def diffstats(repo: Repo, spans: Iterable[tuple[str, str]]) -> Iterator[DiffStat]:
    """One for each (base, tip), in order. Batches start small, since a caller may soon have enough."""
    remaining, size = iter(spans), _FIRST_BATCH
    while batch := list(islice(remaining, size)):
        # A second commit on a line stands in for the first one's parents.
        table = repo.git("diff-tree", *_OPTIONS, stdin="".join(f"{tip} {base}\n" for base, tip in batch).encode())
        yield from _parsed(table)
        size = min(2 * size, _LARGEST_BATCH)


def _parsed(table: bytes) -> list[DiffStat]:
    """Each change starts with its commit's id. A binary file has dashes for its counts."""
    stats: list[DiffStat] = []
    for row in table.split(b"\0")[:-1]:
        match row.split(b"\t", 2):
            case [additions, deletions, path]:
                stats[-1].paths.append(os.fsdecode(path))
                stats[-1].additions += int(additions) if additions.isdigit() else 0
                stats[-1].deletions += int(deletions) if deletions.isdigit() else 0
            case _:
                stats.append(DiffStat())
    return stats
