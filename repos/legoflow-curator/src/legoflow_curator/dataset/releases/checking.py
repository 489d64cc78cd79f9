"""Whether a release's folder is as it was made."""

from collections.abc import Iterator
from pathlib import Path

from legoflow_curator.dataset.harbor_tasks import split_folder
from legoflow_curator.dataset.releases.record import Release, differing, digest, part_digests
from legoflow_curator.ownership import is_litter
from legoflow_curator.tasks.released import RELEASE_NAME


def loose_files(folder: Path, release: Release) -> dict[str, str]:
    """A digest of all that lies beside the tasks. Hidden files are locks and the like, which Harbor does not run."""
    places = {folder, *(split_folder(folder, split) for split in release.splits)}
    known = {folder / RELEASE_NAME, *places, *_task_folders(folder, release).values()}
    found = (path for place in places if place.is_dir() for path in place.iterdir() if path not in known)
    shown = (path for path in found if not is_litter(path.name) and not (path.name[0] == "." and path.is_file()))
    return {path.relative_to(folder).as_posix(): digest(path) for path in sorted(shown) if path.name != ".git"}


def faults(folder: Path, release: Release) -> Iterator[str]:
    """A sentence for each difference."""
    for name, path in _task_folders(folder, release).items():
        if not path.is_dir():
            yield f"{name}: is missing."
        elif parts := differing(release.tasks[name].parts, part_digests(path)):
            yield f"{name}: differs in {', '.join(parts)}."
    files = loose_files(folder, release)
    for name in differing(release.files, files):
        yield f"{name}: {'is missing' if name not in files else 'differs' if name in release.files else 'was added'}."


def _task_folders(folder: Path, release: Release) -> dict[str, Path]:
    return {name: split_folder(folder, task.split) / name for name, task in release.tasks.items()}
