"""Keeps Curator's own images within a budget, and waits rather than fill the disk."""

import math
import shutil
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.sandbox.base_image import ensure_base_image
from legoflow_curator.sandbox.container import Container
from legoflow_curator.sandbox.engine import IMAGE_LABEL, Engine, docker_errors
from legoflow_curator.sandbox.images import contents_index, usage_marker
from legoflow_curator.workspace import Workspace

GB = 10**9
IDLE_SECONDS = 3600
"""An image that was needed more recently than this may belong to a pull request in progress."""
_CHECK_SECONDS = 60
_POLL_SECONDS = 5


@dataclass(frozen=True)
class OwnImage:
    name: str
    last_used: float


@dataclass(frozen=True)
class Inventory:
    bytes: int
    """Each layer counts once, however many images share it."""
    images: list[OwnImage]
    """Those that nothing builds on, the least recently used first."""


def inventory(engine: Engine) -> Inventory:
    with docker_errors():
        everything = {image["Id"]: image for image in engine.client.api.images(all=True)}
    ours = [image for image in everything.values() if IMAGE_LABEL in (image.get("Labels") or {})]
    total = sum(image["Size"] - everything.get(image["ParentId"], {"Size": 0})["Size"] for image in ours)
    parents = {image["ParentId"] for image in everything.values()}
    images = []
    for image in (image for image in ours if image["Id"] not in parents):
        tags = [tag for tag in image.get("RepoTags") or [] if tag != "<none>:<none>"]
        # Stock Harbor's builds of our tasks carry the label too, under names of its own.
        for name in [tag for tag in tags if tag.startswith("curator-")] if tags else [image["Id"]]:
            marker = usage_marker(name)
            images.append(OwnImage(name, marker.stat().st_mtime if marker.exists() else image["Created"]))
    return Inventory(total, sorted(images, key=lambda image: image.last_used))


def evict(engine: Engine, enough: Callable[[Inventory], bool], idle_seconds: float = IDLE_SECONDS) -> list[str]:
    """Remove the least recently used of our images until `enough` holds. Returns their names."""
    tried: list[str] = []
    while not enough(stock := inventory(engine)):
        idle = (image for image in stock.images if time.time() - image.last_used >= idle_seconds)
        if (name := next((image.name for image in idle if image.name not in tried), None)) is None:
            break
        tried.append(name)
        engine.remove_image(name)
    gone = [name for name in tried if engine.image_id(name) is None]
    indexes = contents_index("").parent.iterdir() if gone else ()
    for path in [*map(usage_marker, gone), *(path for path in indexes if engine.image_id(path.stem) is None)]:
        path.unlink(missing_ok=True)
    return gone


def free_bytes(engine: Engine, image: str) -> int:
    """On the disk that holds the engine's layers. Where that is not in sight, a container of `image` is asked."""
    if engine.facts.layers:
        return shutil.disk_usage(engine.facts.layers).free
    try:
        with Container(engine, image) as container:
            done = container.run(["stat", "--file-system", "--format=%a %S", "/"])
    except Halt as trouble:
        if trouble.reason is Reason.DISK:
            return 0
        raise
    if done.code:
        raise Halt(Reason.DOCKER, f"A container of {image} cannot measure Docker's disk.", done.output)
    return math.prod(map(int, done.output.split()))


@dataclass
class DiskKeeper:
    engine: Engine
    base_image: str
    workspace: Path
    budget_gb: float
    min_free_gb: float
    say: Callable[[str], None]
    _checked: float = float("-inf")
    _turn: threading.Lock = field(default_factory=threading.Lock)

    def free_gb(self) -> float:
        """On the workspace's disk or Docker's, whichever has less."""
        own = [shutil.disk_usage(self.workspace).free] if self.workspace.exists() else []
        return min([*own, free_bytes(self.engine, self.base_image)]) / GB

    def make_room(self, stop: threading.Event) -> None:
        """Call before a pull request's first container. Returns when there is room, or when `stop` is set."""
        with self._turn:
            if time.monotonic() - self._checked <= _CHECK_SECONDS and not self._is_low():
                return
            evict(self.engine, lambda stock: stock.bytes <= self.budget_gb * GB and not self._is_low())
            self._checked = time.monotonic()
            if not self._is_low():
                return
            self.say(
                f"Paused: {self.free_gb():.1f} GB of disk is free, and machine.min_free_disk_gb is"
                f" {self.min_free_gb:g}. Free some space, for example with `clean`, and the run goes on by itself."
            )
            while self._is_low() and not stop.wait(_POLL_SECONDS):
                pass
            if not stop.is_set():
                self.say("There is room again, so the run goes on.")

    def _is_low(self) -> bool:
        return self.free_gb() < self.min_free_gb


def disk_keeper(workspace: Workspace, labels: Mapping[str, str], say: Callable[[str], None]) -> DiskKeeper:
    """For an engine that has the base image."""
    engine, machine = Engine.connect(labels), workspace.settings.machine
    ensure_base_image(engine.client, machine.base_image, say)
    return DiskKeeper(
        engine, machine.base_image, workspace.root, machine.image_budget_gb, machine.min_free_disk_gb, say
    )
