"""A task inside a release never changes."""

from legoflow_curator.tasks.layout import TaskDir

RELEASE_NAME = "release.json"
HARBOR_MANIFEST = "dataset.toml"


def is_released(task: TaskDir) -> bool:
    """The tasks of a split release lie one folder further down."""
    folder = task.root.absolute().parent
    return (folder / HARBOR_MANIFEST).exists() and any((top / RELEASE_NAME).exists() for top in (folder, folder.parent))
