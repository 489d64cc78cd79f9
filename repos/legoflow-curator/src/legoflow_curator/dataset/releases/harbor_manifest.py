"""dataset.toml, with the digests that Harbor itself takes."""

from collections.abc import Mapping
from pathlib import Path

import tomli_w

from legoflow_curator.domain.outcome import BrokenTask
from legoflow_curator.sandbox.environments import quiet_harbor
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.released import HARBOR_MANIFEST


def harbor_digest(task: TaskDir) -> str:
    """What a manifest pins and a trial's lock.json records. Unlike ours, it covers the metadata."""
    quiet_harbor()
    from harbor.publisher.packager import Packager

    try:
        return f"sha256:{Packager.compute_content_hash(task.root)[0]}"
    except (OSError, ValueError) as error:
        raise BrokenTask(f"{task.id}: Harbor cannot take its digest: {error}") from error


def write_manifest(folder: Path, name: str, version: str, description: str, digests: Mapping[TaskDir, str]) -> str:
    """Gives the dataset's digest."""
    quiet_harbor()
    from harbor.models.dataset.manifest import DatasetInfo, DatasetManifest, DatasetTaskRef

    tasks: dict[str, DatasetTaskRef] = {}
    for task, digest in digests.items():
        own = task.read_toml().get("task")
        called = str(isinstance(own, dict) and own.get("name")) if own else f"{name.partition('/')[0]}/{task.id}"
        if called in tasks or not DatasetInfo.is_valid_name_format(called):
            raise BrokenTask(
                f"{task.id}: Harbor's manifest cannot call it {called!r}, which is taken or is not org/name. "
                "Set `name` under [task] in its task.toml."
            )
        tasks[called] = DatasetTaskRef(name=called, digest=digest)
    about = DatasetInfo(name=name, version=version, description=description)
    manifest = DatasetManifest(dataset=about, tasks=list(tasks.values()))
    (folder / HARBOR_MANIFEST).write_bytes(tomli_w.dumps(manifest.model_dump(exclude_defaults=True)).encode())
    return f"sha256:{manifest.compute_content_hash()}"
