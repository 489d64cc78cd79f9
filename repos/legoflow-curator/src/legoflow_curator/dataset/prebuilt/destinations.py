"""Where images go: a registry, or a folder that `docker load` reads, for a site that has none."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from filelock import FileLock

from legoflow_curator.domain.outcome import Halt, Reason, UsageError
from legoflow_curator.files import write_atomic
from legoflow_curator.ownership import is_vacant
from legoflow_curator.sandbox import registry
from legoflow_curator.sandbox.engine import Engine
from legoflow_curator.sandbox.layers import saved_image

FOLDER_FORMAT = 1
_MARK = "curator-images.json"
_NOWHERE = "curator.invalid/tasks"
"""No registry can have this host, so an image that was not loaded is never pulled from a stranger."""


class Destination(Protocol):
    def send(self, engine: Engine, image: str, task_id: str, on_sent: Callable[[int], None]) -> str:
        """Gives the name for `docker_image`. Only the layers that are not there yet are sent."""

    def holds(self, engine: Engine, name: str) -> bool:
        """Raises `Halt` where that cannot be told."""


def _tag(engine: Engine, image: str, task_id: str) -> str:
    """A task's next image gets another, so that no registry collects one which an earlier dataset names."""
    name = re.sub(r"[^\w.-]", "_", task_id, flags=re.ASCII).lstrip(".-")[:100]
    return f"{name}-{(engine.image_id(image) or '').removeprefix('sha256:')[:16]}"


@dataclass(frozen=True)
class Registry:
    repository: str

    def send(self, engine: Engine, image: str, task_id: str, on_sent: Callable[[int], None]) -> str:
        return registry.push(engine, image, self.repository, _tag(engine, image, task_id), on_sent)

    def holds(self, engine: Engine, name: str) -> bool:
        return registry.is_in_registry(engine, name)


@dataclass(frozen=True)
class ImageFolder:
    """An unpacked `docker save` of many images, in which each layer is one compressed file."""

    path: Path

    def claim(self) -> None:
        """Make it, unless something else is there."""
        mark = self.path / _MARK
        if is_vacant(self.path):
            write_atomic(mark, json.dumps({"format_version": FOLDER_FORMAT}))
        if not mark.is_file():
            raise UsageError(f"{self.path} holds files that `publish` did not write. Give --image-dir a new folder.")
        if json.loads(mark.read_bytes())["format_version"] > FOLDER_FORMAT:
            raise UsageError(f"{self.path} was written by a newer Curator. Upgrade Curator to add images to it.")

    def send(self, engine: Engine, image: str, task_id: str, on_sent: Callable[[int], None]) -> str:
        name, sent = f"{_NOWHERE}:{_tag(engine, image, task_id)}", 0
        self.claim()
        with saved_image(engine, image) as saved, FileLock(self.path / ".lock"):
            files = [f"{layer.diff_id.removeprefix('sha256:')}.tar.gz" for layer in saved.layers]
            for file, layer in zip(files, saved.layers, strict=True):
                if not (self.path / file).exists():
                    with (partial := self.path / ".partial").open("wb") as stream:
                        layer.compressed(stream)
                        on_sent(sent := sent + stream.tell())
                    partial.rename(self.path / file)
            entry = {"Config": f"{saved.digest}.json", "RepoTags": [name], "Layers": files}
            write_atomic(self.path / f"{saved.digest}.json", saved.settings)
            others = [each for each in self._entries() if name not in each["RepoTags"]]
            write_atomic(self.path / "manifest.json", json.dumps([*others, entry]))
        return name

    def holds(self, engine: Engine, name: str) -> bool:
        if not (self.path / _MARK).exists():
            raise Halt(Reason.REGISTRY, f"The images were written to {self.path}, which is gone. Put it back.")
        entry = next((each for each in self._entries() if name in each["RepoTags"]), None)
        return entry is not None and all((self.path / file).exists() for file in (entry["Config"], *entry["Layers"]))

    def _entries(self) -> list[dict[str, Any]]:
        manifest = self.path / "manifest.json"
        return list(json.loads(manifest.read_bytes())) if manifest.exists() else []


def is_carried(image: str) -> bool:
    """Whether it reaches an engine only by `docker load`."""
    return image.startswith(f"{_NOWHERE}:")
