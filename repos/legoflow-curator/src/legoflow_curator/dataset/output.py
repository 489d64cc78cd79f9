"""A sample or an export appears whole, and replaces only what `ownership` allows, going by a receipt."""

import hashlib
import os
import shutil
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from legoflow_curator import ownership
from legoflow_curator.dataset.pool import Item, Pool
from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.files import machine_folder, write_atomic
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.workspace import Workspace

_FORMAT_1_MARK = ".curator-output.json"
"""Format 1 kept this list of names in a folder, which shows who made the folder and not that it is unchanged."""
_ELSEWHERE = "Give another --output."


class _Receipt(BaseModel):
    """Kept in the workspace, since it names paths of this machine and an output is given away."""

    format_version: Literal[2] = 2
    digests: list[str] = []
    tasks: list[str] = []
    files: dict[str, str] = {}
    """The files of records that the output was made from, each with its digest."""


@dataclass
class Output:
    workspace: Workspace
    path: Path
    is_folder: bool
    force: bool
    """Also moves aside an earlier output that may not be deleted."""
    renew: bool = False
    """Replaces an untouched earlier output with no need of `force`."""
    set_aside: Path | None = None

    def __post_init__(self) -> None:
        self.path = self.path.resolve()
        key = hashlib.sha256(os.fsencode(self.workspace.portable(self.path))).hexdigest()[:32]
        self._receipt = self.workspace.state / "outputs" / f"{key}.json"

    @contextmanager
    def writing(self, pools: Sequence[Pool], items: Sequence[Item]) -> Iterator[Path]:
        """Yields the file or the empty folder to fill with `items`, which then becomes the output."""
        files = [path for pool in pools for path in pool.files]
        self._check_place([*files, *(pool.path for pool in pools), *(r for pool in pools for r in _roots(pool.items))])
        with scratch_beside(self.path) as scratch:
            earlier = self._read_receipt()
            claim = ownership.Claim(self.path, earlier.digests, self._is_remakeable(earlier))
            # A folder of somebody else's, such as their home, is not even moved.
            is_movable = not self.is_folder or bool(earlier.digests) or (self.path / _FORMAT_1_MARK).exists()
            if not (may_move := self.force and is_movable):
                self._check_claim(
                    claim, "Give another --output, or --force to move it aside." if is_movable else _ELSEWHERE
                )
            staged = scratch / self.path.name
            if self.is_folder:
                staged.mkdir()
            yield staged
            made = _Receipt(
                digests=[ownership.digest(staged)],
                tasks=[self.workspace.portable(root) for root in _roots(items)],
                files={self.workspace.portable(path): ownership.digest(path.resolve()) for path in files},
            )
            # After a kill, the place holds either the earlier output or this one.
            both = _Receipt(
                digests=earlier.digests + made.digests,
                tasks=earlier.tasks + made.tasks,
                files=made.files | earlier.files,
            )
            write_atomic(self._receipt, both.model_dump_json())
            aside = self.path.parent / ".set-aside" if may_move else None
            self.set_aside = ownership.replace(claim, staged, aside=aside, remedy=_ELSEWHERE)
            write_atomic(self._receipt, made.model_dump_json())

    def _check_place(self, inputs: list[Path]) -> None:
        ownership.check_apart(self.path, inputs, _ELSEWHERE)
        if self.path.exists() and self.path.is_dir() != self.is_folder:
            wanted = "a folder" if self.is_folder else "a file"
            raise UsageError(f"{self.path} exists, and is not {wanted}. Give --output {wanted}.")
        if Path.cwd().is_relative_to(self.path):
            raise UsageError(f"{self.path} holds the current folder. Give --output a new folder.")

    def _check_claim(self, claim: ownership.Claim, remedy: str) -> None:
        ownership.check(claim, remedy)
        if not (self.renew or ownership.is_vacant(self.path)):
            raise UsageError(f"{self.path} holds an earlier result. Give another --output, or --force to replace it.")

    def _read_receipt(self) -> _Receipt:
        try:
            return _Receipt.model_validate_json(self._receipt.read_bytes())
        except (FileNotFoundError, ValidationError):
            return _Receipt()

    def _is_remakeable(self, receipt: _Receipt) -> bool:
        """A task that has left the folder it was read from may still be where the workspace keeps its tasks."""
        homes = [self.workspace.merged, *self.workspace.tasks_folders()]
        roots = map(self.workspace.resolve, receipt.tasks)
        files = {self.workspace.resolve(name).resolve(): digest for name, digest in receipt.files.items()}
        return all(path.is_file() and ownership.digest(path) == digest for path, digest in files.items()) and all(
            any(TaskDir(home / root.name).toml.exists() for home in (root.parent, *homes)) for root in roots
        )


def _roots(items: Sequence[Item]) -> list[Path]:
    return [item.source.root for item in items if isinstance(item.source, TaskDir)]


@contextmanager
def scratch_beside(output: Path) -> Iterator[Path]:
    """A folder beside `output`. It has one name, so that the next run clears what a SIGKILL left."""
    folder = output.with_name(f".curator-unfinished-{output.name}")
    with FileLock(machine_folder("outputs") / hashlib.sha256(bytes(output)).hexdigest()):
        usual = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        try:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            signal.signal(signal.SIGTERM, usual)
