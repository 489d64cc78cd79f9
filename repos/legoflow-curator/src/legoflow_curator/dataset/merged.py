"""The merged folder: tasks enter and leave it whole, and a receipt says which of them `publish` put there."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import tomlkit
from filelock import FileLock

from legoflow_curator import ownership
from legoflow_curator.dataset.choices import Choices, read_choices, write_choices
from legoflow_curator.dataset.copies import Changes, edited_metadata
from legoflow_curator.dataset.receipts import (
    FORMAT_VERSION,
    Receipt,
    files_digest,
    read_receipt,
    toml_text,
    upgrade_receipt,
)
from legoflow_curator.domain.outcome import BrokenTask
from legoflow_curator.files import write_atomic
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.manifest import Manifest
from legoflow_curator.tasks.metadata import update_metadata
from legoflow_curator.tasks.network import SolverNetwork
from legoflow_curator.tasks.rewards import AS_BINARY, RewardKind


class MergedFolder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = Manifest(folder)
        self.private = folder / ".publish"
        self.receipts: dict[str, Receipt] = {}
        self.set_aside: list[Path] = []
        self._scratch = self.private / "scratch"
        self._aside = self.private / "set-aside"
        self._arrived: dict[str, Receipt] = {}

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Wait for other publishers, and clear what a killed one left."""
        (self.private / "receipts").mkdir(parents=True, exist_ok=True)
        with FileLock(self.private / "lock"):
            shutil.rmtree(self._scratch, ignore_errors=True)
            self._scratch.mkdir(exist_ok=True)
            with os.scandir(self.private / "receipts") as entries:
                self.receipts = {e.name[:-5]: read_receipt(e.path) for e in entries if e.name.endswith(".json")}
            try:
                yield
            finally:
                shutil.rmtree(self._scratch, ignore_errors=True)

    def network(self, chosen: SolverNetwork | None, configured: SolverNetwork) -> SolverNetwork:
        """`closed`, once chosen, holds for the folder. `open` holds for one pass, whichever release was told so."""
        path = self.private / "solver-network"
        if chosen:
            write_atomic(path, chosen)
            return chosen
        return "closed" if path.exists() and path.read_bytes().strip() != b"open" else configured

    def reward(self, chosen: RewardKind | None) -> RewardKind:
        """A choice holds for the folder, so that no later pass changes the reward under a trainer."""
        path = self.private / "reward"
        if chosen:
            write_atomic(path, chosen)
        return "fraction" if path.exists() and path.read_bytes().strip() == b"fraction" else "binary"

    def choices(self, chosen: Mapping[str, object]) -> Choices:
        """They hold for the folder too. Only an open folder stores `chosen`."""
        path = self.private / "choices.json"
        choices = read_choices(path).updated(chosen)
        if chosen and self._scratch.exists():
            write_choices(path, choices)
        return choices

    def task(self, task_id: str) -> TaskDir:
        return TaskDir(self.folder / task_id)

    def source_of(self, task_id: str) -> TaskDir:
        return TaskDir((self.folder / self.receipts[task_id].source).resolve() / task_id)

    def has_source(self, task_id: str) -> bool:
        source = self.receipts[task_id].source
        return bool(source) and os.path.exists(os.path.join(self.folder, source, task_id, "task.toml"))

    def holds(self, task_id: str) -> bool:
        return os.path.lexists(os.path.join(self.folder, task_id))

    def staging(self) -> tempfile.TemporaryDirectory[str]:
        """A folder that no reader sees."""
        return tempfile.TemporaryDirectory(dir=self._scratch)

    def put(self, copy: TaskDir, receipt: Receipt) -> None:
        """Move a staged copy in, with the metadata that was edited in the one before. `settle` lists it."""
        old, earlier = self.task(copy.id), self.receipts.get(copy.id, Receipt())
        digests, tomls = (files_digest(copy),), (toml_text(copy),)
        if edits := edited_metadata(old, earlier.tomls):
            update_metadata(copy, edits)
        if earlier.orphaned or earlier.source != receipt.source:
            # This is no later state of the old copy's source, so only what it holds itself is made again.
            claim = earlier.model_copy(update={"tomls": ()}).claim(old, copy, remakeable=_same_files(old, copy))
        else:
            claim = earlier.claim(old, copy, remakeable=True)
        if not claim.holds():
            self.manifest.remove(copy.id)
            self.set_aside.append(ownership.set_aside(old.root, self._aside))
        # Claimed before it appears, so that a copy is known to be ours wherever a kill lands.
        both = {"stamp": "", "digests": earlier.digests + digests, "tomls": earlier.tomls + tomls}
        self.record(copy.id, receipt.model_copy(update=both | {"changes": earlier.changes}))
        self._note(ownership.replace(claim, copy.root, aside=self._aside))
        self._arrived[copy.id] = self.receipts[copy.id] = receipt.model_copy(
            update={"digests": digests, "tomls": tomls}
        )

    def take_over(self, source: TaskDir, receipt: Receipt) -> None:
        """Count a copy that another tool merged as one of ours, as far as it is equal to `source`."""
        as_found = {"stamp": "", "changes": None, "digests": (files_digest(source),), "tomls": (toml_text(source),)}
        self.record(source.id, receipt.model_copy(update=as_found))

    def amend(self, task_id: str, changes: Changes) -> None:
        """Bring a copy to today's format and to `changes` where it lies, since it may have no source left."""
        copy, receipt = self.task(task_id), self.receipts[task_id]
        if copy.root.is_symlink() or copy.toml.is_symlink():
            raise BrokenTask(f"{task_id}: {copy.toml} is reached through a link. Put a copy in the link's place.")
        if receipt.format_version < FORMAT_VERSION:
            receipt = upgrade_receipt(receipt, copy, self.folder)
            self.record(task_id, receipt)
        copy.read_toml()
        documents = [tomlkit.parse(text) for text in receipt.tomls]
        for document in documents:
            changes.apply(document, foreign=receipt.foreign)
        # After a kill, the next pass must amend the copy even if it asks for what the copy had before.
        self.record(task_id, receipt.model_copy(update={"changes": None}))
        changes.make(copy, self._scratch, foreign=receipt.foreign)
        tomls = tuple(document.as_string() for document in documents)
        self.record(task_id, receipt.model_copy(update={"changes": changes, "tomls": tomls}))

    def withdraw(self, task_ids: list[str], *, keep: bool = False) -> None:
        """A copy is deleted only where its source holds the same files, and never with `keep`. Else it is set aside."""
        self.manifest.remove(*task_ids)
        for task_id in task_ids:
            copy, source = self.task(task_id), self.source_of(task_id)
            claim = self.receipts[task_id].claim(copy, source, remakeable=not keep and _same_files(copy, source))
            self._note(ownership.remove(claim, aside=self._aside, scratch=self._scratch))
            self._receipt_path(task_id).unlink()
            del self.receipts[task_id]

    def settle(self) -> set[str]:
        """List what has arrived, and give all that is listed. A copy that somebody unlisted stays so."""
        with self.manifest.locked():
            before, lost = set(self.manifest.ids()), not self.manifest.path.exists()
            after = (before - self.receipts.keys()) | {
                name
                for name, receipt in self.receipts.items()
                if (lost or name in before or name in self._arrived or not receipt.stamp) and self.holds(name)
            }
            if after != before or lost:
                self.manifest.replace(after)
        while self._arrived:
            self.record(*self._arrived.popitem())
        return after

    def record(self, task_id: str, receipt: Receipt) -> None:
        write_atomic(self._receipt_path(task_id), receipt.model_dump_json())
        self.receipts[task_id] = receipt

    def _receipt_path(self, task_id: str) -> Path:
        return self.private / "receipts" / f"{task_id}.json"

    def _note(self, kept: Path | None) -> None:
        self.set_aside += [kept] if kept else []


def _same_files(copy: TaskDir, source: TaskDir) -> bool:
    """But for those that the gates write."""
    without = [path.name for path in (copy.toml, copy.evidence, copy.record)]
    try:
        digests = {ownership.digest(task.root, without=without, read_as=AS_BINARY) for task in (copy, source)}
    except OSError:
        return False
    return source != copy and len(digests) == 1
