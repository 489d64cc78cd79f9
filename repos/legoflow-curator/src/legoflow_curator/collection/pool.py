"""One language's pool: its id file and the context beside it. Both only grow, so a stop at any point loses nothing."""

import json
import os
import threading
from collections.abc import Sequence
from pathlib import Path

from legoflow_curator.files import read_user_text, write_atomic
from legoflow_curator.sources.collected import SUFFIX, Collected, CollectedFile
from legoflow_curator.sources.ids import read_ids


class Pool:
    """Threads may share one."""

    def __init__(self, folder: Path, language: str) -> None:
        self.ids_path = folder / f"{language}_pr_ids.txt"
        self.context_path = folder / f"{language}{SUFFIX}"
        existing = CollectedFile(self.context_path)
        self._held, self._stars = existing.repositories, existing.stars
        self._listed = set(read_ids(self.ids_path)) if self.ids_path.exists() else set()
        self._lock = threading.Lock()
        self.added = 0
        for path in (self.context_path, self.ids_path):
            make_appendable(path)

    @property
    def size(self) -> int:
        return len(self._listed)

    def stars(self) -> dict[str, int | None]:
        """The repositories held, in lower case, each with its stars where they are known."""
        with self._lock:
            return dict(self._stars)

    def numbers(self, repository: str) -> set[int]:
        with self._lock:
            return set(self._held.get(repository.lower(), ()))

    def add(self, records: Sequence[Collected]) -> None:
        """The context goes first, so that `create` never meets an id without it."""
        with self._lock:
            new = [record for record in records if record.number not in self._held.get(record.repository.lower(), ())]
            append(self.context_path, [json.dumps(record.model_dump(mode="json")) for record in new])
            for record in new:
                self._held.setdefault(record.repository.lower(), set()).add(record.number)
                self._stars[record.repository.lower()] = record.stars
            unlisted = [record for record in records if record.task_id not in self._listed]
            append(self.ids_path, [f"{record.repository}:pr-{record.number}" for record in unlisted])
            self._listed.update(record.task_id for record in unlisted)
            self.added += len(unlisted)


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
    whole, newline, last = read_user_text(path).rpartition("\n")
    text = whole + newline + (f"{last}\n" if last and (path.suffix != ".jsonl" or _is_json(last)) else "")
    if text.encode() != path.read_bytes():
        write_atomic(path, text)


def _is_json(line: str) -> bool:
    try:
        json.loads(line)
    except ValueError:
        return False
    return True
