"""Harbor tasks alone, as a folder or as one archive."""

import io
import tarfile
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from legoflow_curator.dataset.admission import admit
from legoflow_curator.dataset.copies import copy_task
from legoflow_curator.dataset.pool import Item
from legoflow_curator.dataset.selection import WHOLE, Exported, nothing_left
from legoflow_curator.domain.outcome import BrokenTask
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.manifest import MANIFEST_NAME, Manifest
from legoflow_curator.tasks.network import SolverNetwork
from legoflow_curator.workspace import Workspace

ARCHIVE_SUFFIX = ".tar.gz"


def export_tasks(
    splits: Mapping[str, Sequence[Item]], path: Path, network: SolverNetwork, problems: list[str]
) -> list[Exported]:
    """Fill `path` if it is a folder, and else write an archive that unpacks into a folder of its own name."""
    exported = {name: admitted_tasks(items, problems) for name, items in splits.items()}
    top = Path() if path.is_dir() else Path(path.name[: -len(ARCHIVE_SUFFIX)].strip(".") or "tasks")
    tasks = {str(split_folder(top, name)): folders_of(each) for name, each in exported.items()}
    if path.is_dir():
        for name, some in tasks.items():
            write_folder(some, path / name, network)
    else:
        write_archive(tasks, path, network)
    return [each for split in exported.values() for each in split]


def admitted_tasks(items: Sequence[Item], problems: list[str]) -> list[Exported]:
    """Those that may be handed on. There is at least one."""
    admitted = []
    for item in items:
        try:
            if not isinstance(item.source, TaskDir):
                raise BrokenTask(f"{item.id}: is a record, which holds no environment. Give a folder of Harbor tasks.")
            admitted.append(Exported(item, admit(item)))
        except BrokenTask as error:
            problems.append(str(error))
    if not admitted:
        raise nothing_left(problems)
    return admitted


def folders_of(exported: Sequence[Exported]) -> list[TaskDir]:
    return [each.item.source for each in exported if isinstance(each.item.source, TaskDir)]


def split_folder(dataset: Path, split: str) -> Path:
    return dataset if split == WHOLE else dataset / split


def dataset_folders(workspace: Workspace) -> list[Path]:
    """The folders in artifacts/ that list copies of tasks: published ones, samples, exports and releases."""
    found, passed_over = [], (workspace.state, workspace.tasks_root, workspace.logs, workspace.dashboard)
    for folder, children, files in workspace.artifacts.walk():
        found += [folder] * (MANIFEST_NAME in files)
        # A trial's folder holds a solver's whole tree.
        is_end = MANIFEST_NAME in files or "result.json" in files
        children[:] = [name for name in children if not (is_end or name[0] == "." or folder / name in passed_over)]
    return sorted(found)


def write_folder(tasks: Sequence[TaskDir], folder: Path, network: SolverNetwork) -> list[TaskDir]:
    """Copy and list the tasks, and give the copies."""
    folder.mkdir(exist_ok=True)
    copies = [copy_task(task, folder, network) for task in tasks]
    Manifest(folder).replace(task.id for task in tasks)
    return copies


def write_archive(folders: Mapping[str, Sequence[TaskDir]], path: Path, network: SolverNetwork) -> None:
    """Unlike a bucket or the Hub, an archive keeps modes and links, and a task needs both."""
    path.parent.mkdir(exist_ok=True)
    with tarfile.open(path, "w:gz", compresslevel=6) as archive:
        for name, tasks in folders.items():
            for task in tasks:
                with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
                    copy = copy_task(task, Path(scratch), network)
                    archive.add(copy.root, f"{name}/{task.id}", filter=_without_owner)
            listing = "".join(f"{task.id}\n" for task in tasks).encode()
            entry = tarfile.TarInfo(f"{name}/{MANIFEST_NAME}")
            entry.size = len(listing)
            archive.addfile(entry, io.BytesIO(listing))


def _without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)
