"""One language's pool: its id file and the context beside it. Both only grow, so a stop at any point loses nothing."""

import json
import os
import threading
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from legoflow_curator.files import read_user_text, user_lines, write_atomic
from legoflow_curator.sources.collected import LONGEST_LINE, SUFFIX, Collected, CollectedFile, is_torn
from legoflow_curator.sources.ids import parse_id, read_ids
from legoflow_curator.sources.pool_index import PoolIndex, stamp_of


class Pool:
    """Threads may share one. An id is listed once, with its context, so one that the user removes stays out."""

    def __init__(self, folder: Path, language: str) -> None:
        self.ids_path = folder / f"{language}_pr_ids.txt"
        self.context_path = folder / f"{language}{SUFFIX}"
        self._pending_path = folder / f".{language}_pr_ids.pending"
        self._listed = set(read_ids(self.ids_path)) if self.ids_path.exists() else set()
        self._lock = threading.Lock()
        self.added = 0
        # An index is stored only for a file that is fit to append to.
        stored = PoolIndex.stored(self.context_path)
        self._stored_stamp = stored.stamp if stored else None
        self._index = stored or _tidied(self.context_path)
        self.store_index()
        make_appendable(self.ids_path)
        if not self.ids_path.exists() and self._index.holdings:
            # To delete the list is to ask for it afresh.
            write_atomic(self._pending_path, "\n".join(CollectedFile(self.context_path).ids()))
        if self._pending_path.exists():
            self._list(read_user_text(self._pending_path).split())

    @property
    def size(self) -> int:
        return len(self._listed)

    def stars(self) -> dict[str, int | None]:
        """The repositories held, in lower case, each with its stars where they are known."""
        with self._lock:
            return {holding.name.lower(): holding.stars for holding in self._index.holdings.values()}

    def numbers(self, repository: str) -> set[int]:
        with self._lock:
            return set(self._numbers(repository))

    def name_of(self, record: Collected) -> str | None:
        """The name under which the record's repository is pooled, which it may since have changed."""
        with self._lock:
            by_id = (each.name for each in self._index.holdings.values() if record.github_id in each.github_ids)
            return self._merges.get((record.number, record.merge_commit)) or next(by_id, None)

    def add(self, records: Sequence[Collected]) -> None:
        """The context goes first, so that `create` never meets an id without it."""
        with self._lock:
            if not (new := [record for record in records if not self._holds(record)]):
                return
            ids = [f"{record.repository}:pr-{record.number}" for record in new]
            # Without this, ids that a kill kept from being listed would look like ids that the user removed.
            write_atomic(self._pending_path, "\n".join(ids))
            dumps = [record.model_dump(mode="json") for record in new]
            lines, before = list(map(json.dumps, dumps)), stamp_of(self.context_path)
            append(self.context_path, lines)
            offset = before[0] if before else 0
            for record, dump, line in zip(new, dumps, lines, strict=True):
                self._index.add(record.repository, record.number, offset, dump)
                self._merges[record.number, record.merge_commit] = record.repository
                offset += len(line) + 1
            # An index that has missed somebody else's edit keeps its old stamp, and so is never stored.
            if before == self._index.stamp:
                self._index.stamp = stamp_of(self.context_path)
            self._list(ids)

    def store_index(self) -> None:
        """Without it, whoever opens the pool next reads all of it."""
        with self._lock:
            if self._index.stamp != self._stored_stamp:
                self._index.store(self.context_path)
                self._stored_stamp = self._index.stamp

    @cached_property
    def _merges(self) -> dict[tuple[int, str], str]:
        """The repository's name as it is pooled, by a pull request's number and merge commit."""
        holdings = reversed(self._index.holdings.values())
        return {(number, merge): each.name for each in holdings for number, (_, merge) in each.pulls.items()}

    def _numbers(self, repository: str) -> Collection[int]:
        return holding.pulls if (holding := self._index.holding(repository)) else ()

    def _holds(self, record: Collected) -> bool:
        return record.number in self._numbers(record.repository) or (record.number, record.merge_commit) in self._merges

    def _list(self, ids: Sequence[str]) -> None:
        refs = {line: ref for line in ids if (ref := parse_id(line)) and ref.task_id not in self._listed}
        lines = [line for line, ref in refs.items() if ref.number in self._numbers(ref.repository)]
        append(self.ids_path, lines)
        self._listed.update(refs[line].task_id for line in lines)
        self.added += len(lines)
        self._pending_path.unlink()


def _tidied(path: Path) -> PoolIndex:
    """It is read first, so that a damaged file is refused and left as it is."""
    index = CollectedFile(path).index
    make_appendable(path)
    return index if index.stamp == stamp_of(path) else CollectedFile(path).index


def append(path: Path, lines: Sequence[str]) -> None:
    if lines:
        with path.open("ab") as stream:
            stream.write("".join(f"{line}\n" for line in lines).encode())
            stream.flush()
            os.fsync(stream.fileno())


def make_appendable(path: Path) -> None:
    """An editor may have changed the encoding or dropped the last newline, and a kill may have torn the last line."""
    if not path.exists():
        return
    with path.open("rb") as raw:
        if all(raw.read(len(line)) == line for line in _whole_lines(path)) and not raw.read(1):
            return
    write_atomic(path, _whole_lines(path))


def _whole_lines(path: Path) -> Iterator[bytes]:
    for line in user_lines(path, LONGEST_LINE):
        if not (path.suffix == ".jsonl" and is_torn(line)):
            yield line.removesuffix("\n").encode() + b"\n"
