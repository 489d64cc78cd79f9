"""`recheck`: runs a published dataset again, as its trainer would get it today, and takes out what has rotted."""

import tempfile
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from legoflow_curator.audit.published import Originals
from legoflow_curator.dataset.merged import MergedFolder
from legoflow_curator.dataset.prebuilt.destinations import is_carried
from legoflow_curator.dataset.prebuilt.shipping import shipments_of
from legoflow_curator.domain.options import OWN_ENVIRONMENT
from legoflow_curator.domain.outcome import Halt, Reason, as_halt
from legoflow_curator.files import write_atomic
from legoflow_curator.gates.candidate import Candidate
from legoflow_curator.gates.on_image import LEAK_SCAN, TRIALS, in_image, objection_of
from legoflow_curator.gates.rot import build_afresh
from legoflow_curator.gates.stage import staged_copy
from legoflow_curator.runs.claims import claimed
from legoflow_curator.runs.listing import unlist
from legoflow_curator.sandbox.dockerfile import platform_of
from legoflow_curator.sandbox.images import discard_image
from legoflow_curator.sandbox.registry import ensure_image, is_in_registry
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.overrides import published_image
from legoflow_curator.tasks.released import is_released
from legoflow_curator.workspace import Workspace

_RELEASED = "A release never changes: `reject` the task, and make the next release."


@dataclass(frozen=True)
class Recheck:
    task_id: str
    status: Literal["sound", "rotted", "error"]
    ran_in: Literal["image", "build"]
    detail: str = ""
    reason: str | None = None
    log: str | None = None
    unlisted: bool = False
    kept_in: str | None = None
    """Where its files went, if it left the dataset's folder."""


class _ImageGone(Halt):
    """It says nothing against the task's source, whose image `publish` can make again."""


@dataclass(frozen=True)
class Rechecker:
    workspace: Workspace
    labels: Mapping[str, str]
    originals: Originals
    make_room: Callable[[], None]
    build: bool
    """Whether a task that names an image is built all the same."""
    dry_run: bool
    _run: str = field(default_factory=lambda: uuid.uuid4().hex)

    def recheck(self, task: TaskDir) -> Recheck:
        """One task's trouble stops no other."""
        result = Recheck(task.id, "sound", "build")
        with claimed(self.workspace, task.id), tempfile.TemporaryDirectory(prefix="curator-recheck-") as folder:
            try:
                self.make_room()
                candidate = staged_copy(task, Path(folder), self.labels, OWN_ENVIRONMENT, state=None)
                image = task.read_toml().get("environment", {}).get("docker_image")
                if image and not (self.build and candidate.ours):
                    result = replace(result, ran_in="image")
                    objection = self._from_image(candidate, str(image))
                else:
                    objection = self._from_build(candidate)
            except Exception as error:
                objection = as_halt(error)
            if objection is None:
                return result
            log = self.workspace.logs / "recheck" / f"{task.id}.log"
            write_atomic(log, f"--- {objection.reason}: {objection}\n{objection.log}")
            result = replace(result, detail=objection.detail, reason=objection.reason.value, log=str(log))
            if objection.is_error:
                return replace(result, status="error")
            if is_released(task):
                return replace(result, status="rotted", detail=f"{objection} {_RELEASED}")
            kept = None if self.dry_run else self._take_out(task, objection)
        return replace(result, status="rotted", unlisted=not self.dry_run, kept_in=str(kept) if kept else None)

    def _from_image(self, candidate: Candidate, image: str) -> Halt | None:
        """An image that is named by its contents cannot have gained the fix, so there is no leak scan."""
        engine, task = candidate.engine, candidate.task
        is_new = engine.image_id(image) is None
        if is_carried(image) and is_new:
            raise Halt(Reason.REGISTRY, f"Docker does not have {image}. Load the folder that --image-dir wrote.")
        # The engine's own copy would hide that a trainer can no longer pull it.
        if published_image(task.read_toml()) and not is_carried(image) and not is_in_registry(engine, image):
            raise _ImageGone(Reason.INCOMPLETE, f"The registry no longer has {image}. `publish` sends it again.")
        ensure_image(engine, image, platform_of(task.environment) if candidate.ours else None)
        try:
            return objection_of(candidate, TRIALS)
        finally:
            if is_new:
                discard_image(engine, image)

    def _from_build(self, candidate: Candidate) -> Halt | None:
        if not candidate.ours:
            return objection_of(candidate, TRIALS)
        image = build_afresh(candidate, self._run)
        try:
            return objection_of(in_image(candidate, image), TRIALS + LEAK_SCAN)
        finally:
            discard_image(candidate.engine, image)

    def _take_out(self, task: TaskDir, objection: Halt) -> Path | None:
        """Harbor runs every task in a folder, listed or not, so a copy that `publish` wrote also leaves it."""
        source = None if isinstance(objection, _ImageGone) else self.originals.twin(task)
        unlist(self.workspace, dict.fromkeys(filter(None, (source, task)), objection), "gates")
        if not (merged := MergedFolder(task.root.parent)).private.is_dir():
            return None
        with merged.opened():
            shipments_of(self.workspace, merged.folder, merged.choices({})).forget(task.id)
            merged.withdraw([task.id] if task.id in merged.receipts else [], keep=True)
        return next(iter(merged.set_aside), None)
