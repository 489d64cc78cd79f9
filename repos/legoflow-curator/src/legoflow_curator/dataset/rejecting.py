"""Rejects tasks and takes rejections back. The workspace's published copy goes at once, since Harbor runs it."""

import difflib
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path

from legoflow_curator import ownership
from legoflow_curator.dataset.harbor_tasks import dataset_folders
from legoflow_curator.dataset.merged import MergedFolder
from legoflow_curator.dataset.receipts import read_receipt
from legoflow_curator.dataset.rejections import Rejection, editing_rejections
from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.files import write_atomic
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.manifest import Manifest
from legoflow_curator.workspace import Workspace

LONGEST_NOTE = 2000


def task_names(folders: Iterable[Path]) -> set[str]:
    return {toml.parent.name.lower() for folder in folders for toml in folder.glob(f"[!.]*/{TaskDir(Path()).toml}")}


def holders(workspace: Workspace, ids: Sequence[str]) -> list[Path]:
    """The samples, releases and other folders of copies in artifacts/ that list one of the tasks."""
    folders = dataset_folders(workspace)
    return [folder for folder in folders if any(name.lower() in ids for name in Manifest(folder).ids())]


def reject_tasks(workspace: Workspace, ids: Sequence[str], note: str, known: Collection[str]) -> dict[str, Path | None]:
    """Gives the tasks whose copy was withdrawn, each with where it was set aside. Rejecting again changes the note."""
    if not (note := note.strip()) or len(note) > LONGEST_NOTE:
        raise UsageError(f"Say why with --note, in at most {LONGEST_NOTE:,} characters.")
    with editing_rejections(workspace) as rejections:
        _require(
            ids, {*known, *rejections}, "is no task of this workspace. For one that lies elsewhere, give its folder"
        )
        for name in ids:
            earlier = rejections.get(name) or Rejection(note=note, rejected_at=datetime.now(UTC).replace(microsecond=0))
            rejections[name] = earlier.model_copy(update={"note": note})
    # The rejection is saved first, so that the next `publish` finishes what a kill leaves.
    if not workspace.merged.is_dir():
        return {}
    merged, withdrawn = MergedFolder(workspace.merged.resolve()), {}
    with merged.opened(), editing_rejections(workspace) as rejections:
        for name in sorted(path.name for path in merged.folder.iterdir() if path.name.lower() in ids):
            is_only_copy = not (name in merged.receipts and merged.has_source(name))
            withdrawn[name] = kept = _withdraw(merged, name)
            if kept and is_only_copy and name.lower() in rejections:
                rejections[name.lower()].only_copy = workspace.portable(kept)
    return withdrawn


def take_back(workspace: Workspace, ids: Sequence[str]) -> list[str]:
    """Gives the tasks whose only copy went back into the merged folder. `publish` copies the others again."""
    with editing_rejections(workspace) as rejections:
        _require(ids, rejections, "is not rejected. `reject` alone lists those that are")
        copies = [workspace.resolve(path) for name in ids if (path := rejections.pop(name).only_copy)]
    if not copies:
        return []
    merged = MergedFolder(workspace.merged.resolve())
    with merged.opened():
        copies = [copy for copy in copies if copy.is_dir() and not merged.holds(copy.name)]
        for copy in copies:
            merged.manifest.add(copy.name)
            if (receipt := _receipt_beside(copy)).exists():
                merged.record(copy.name, read_receipt(str(receipt)))
            copy.rename(merged.folder / copy.name)
    return [copy.name for copy in copies]


def _withdraw(merged: MergedFolder, name: str) -> Path | None:
    if not (receipt := merged.receipts.get(name)):
        merged.manifest.remove(name)
        return ownership.set_aside(merged.task(name).root, merged.private / "set-aside")
    merged.set_aside.clear()
    merged.withdraw([name])
    for kept in merged.set_aside:
        # With its receipt, a copy that comes back is still held to the folder's network and reward.
        write_atomic(_receipt_beside(kept), receipt.model_dump_json())
    return next(iter(merged.set_aside), None)


def _receipt_beside(copy: Path) -> Path:
    return copy.with_name(f"{copy.name}.json")


def _require(ids: Sequence[str], known: Collection[str], fault: str) -> None:
    """A misspelt id would leave the task in, and nobody would notice."""
    if (unknown := next((name for name in ids if name not in known), None)) is not None:
        near = difflib.get_close_matches(unknown[:200], known, n=1, cutoff=0.8)
        hint = f" Did you mean {near[0]}?" if near else ""
        raise UsageError(f"{unknown[:200]!r} {fault}. Nothing was changed.{hint}")
