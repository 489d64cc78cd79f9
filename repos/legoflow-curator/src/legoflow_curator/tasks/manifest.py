"""verifiable_tasks.txt: the list of a folder's verified tasks, one id a line."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from filelock import BaseFileLock, FileLock

from legoflow_curator.files import LARGEST_TEXT, LONGEST_ID_LINE, read_user_text, write_atomic
from legoflow_curator.tasks.layout import TaskDir

MANIFEST_NAME = "verifiable_tasks.txt"
LONG = 64_000
"""Bytes, or about 2,000 tasks. A shorter manifest costs too little to read or rewrite for either to be saved."""


@dataclass(frozen=True)
class _Listing:
    folder: Path
    ids: dict[str, None]

    @cached_property
    def foreign(self) -> list[str]:
        return [name for name in self.ids if _looks_foreign(TaskDir(self.folder / name))]


_long_listings: dict[Path, tuple[bytes, _Listing]] = {}
"""Each with the bytes that it was read from."""


class Manifest:
    """The file is only ever replaced whole, since half a line could name another task.

    An id may wait in a queue beside it for the next rewrite. It is listed from the moment that it is queued.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / MANIFEST_NAME
        self._queue = folder / f".{MANIFEST_NAME}.queue"
        self._lock = FileLock(folder / f".{MANIFEST_NAME}.lock")

    def locked(self) -> BaseFileLock:
        """Holds off other writers, in any process. The methods of this object may be called while it is held."""
        self.folder.mkdir(parents=True, exist_ok=True)
        return self._lock

    def __contains__(self, name: str) -> bool:
        queued, written = self._read()
        return name in queued or name in written.ids

    def ids(self) -> list[str]:
        queued, written = self._read()
        return [*written.ids, *queued]

    def own_ids(self) -> list[str]:
        """Without another maker's tasks, which are listed but not verified. Unlike `standing`, it opens no task."""
        queued, written = self._read()
        foreign = {name for name in written.foreign if _looks_foreign(TaskDir(self.folder / name))}
        return [*(name for name in written.ids if name not in foreign), *queued]

    def replace(self, ids: Iterable[str]) -> None:
        with self.locked():
            # A queue that outlived the write would list again what `ids` leaves out.
            self.settle()
            self._write(ids)

    def add(self, *ids: str) -> None:
        with self.locked():
            self._write([*self.ids(), *ids])
            self._queue.unlink(missing_ok=True)

    def add_soon(self, name: str) -> None:
        """For a caller that lists many, one by one, and will `settle`."""
        with self.locked():
            is_torn = self._queue_text()[-1:] not in ("", "\n")
            if is_torn or not self.path.exists() or self.path.stat().st_size < LONG:
                self.add(name)
                return
            with self._queue.open("ab") as queue:
                queue.write(f"{name}\n".encode())
                queue.flush()
                os.fsync(queue.fileno())

    def settle(self) -> None:
        """Move what is queued into the file."""
        if self._queue.exists():
            self.add()

    def remove(self, *ids: str) -> None:
        with self.locked():
            queued, written = self._read()
            if any(name in queued or name in written.ids for name in ids):
                self.replace({*written.ids, *queued}.difference(ids))

    def _write(self, ids: Iterable[str]) -> None:
        # Unlike a set, a dict keeps the order, and a list that is nearly in order sorts in one pass.
        write_atomic(self.path, "\n".join([*sorted(dict.fromkeys(ids)), ""]))

    def _read(self) -> tuple[dict[str, None], _Listing]:
        """The ids that are only queued, and the file's. The queue is read first, since ids move from it to the file."""
        *whole_lines, _ = self._queue_text().split("\n")
        if not self.path.exists():
            return {}, _Listing(self.folder, {})
        written = self._written()
        return dict.fromkeys(name for name in whole_lines if name not in written.ids), written

    def _queue_text(self) -> str:
        with suppress(FileNotFoundError, NotADirectoryError):
            return self._queue.read_text(errors="replace")
        return ""

    def _written(self) -> _Listing:
        content = self.path.read_bytes() if LONG <= self.path.stat().st_size <= LARGEST_TEXT else None
        if (known := _long_listings.get(self.path)) and known[0] == content:
            return known[1]
        lines = map(str.strip, read_user_text(self.path, longest=LONGEST_ID_LINE).splitlines())
        listing = _Listing(self.folder, dict.fromkeys(line for line in lines if line and line[0] != "#"))
        if content and content == self.path.read_bytes():
            _long_listings[self.path] = content, listing
        return listing


def is_task_id(name: str) -> bool:
    """Whether a manifest's line names a visible folder beside it, and nothing further away."""
    return "/" not in name and not name.startswith(".")


def _looks_foreign(task: TaskDir) -> bool:
    return not task.evidence.exists() and not task.expected.exists() and task.toml.exists()
