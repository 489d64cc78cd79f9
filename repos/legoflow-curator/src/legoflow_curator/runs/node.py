"""The pipeline on one node of a cluster. The node gets no token and no key, and shares no disk."""

import io
import shutil
import threading
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, replace

from legoflow_curator.attempt import Finished
from legoflow_curator.config.schema import Config
from legoflow_curator.domain.options import Options
from legoflow_curator.domain.pull import PullRef
from legoflow_curator.environments.saved import recipe_file
from legoflow_curator.files import machine_folder, write_atomic
from legoflow_curator.probe.lessons import Known, add_known, read_known
from legoflow_curator.runs.local import make_pipeline
from legoflow_curator.runs.slots import concurrency
from legoflow_curator.sandbox.archive import pack_path
from legoflow_curator.sandbox.pruning import Pruner
from legoflow_curator.sources.parcel import Parcel
from legoflow_curator.workspace import Workspace


@dataclass(frozen=True)
class Assignment:
    ref: PullRef
    parcel: Parcel
    recipes: bytes
    """The workspace's recipe file for this repository, if it has one."""
    known: Known
    """What every node has learnt of the repository's tests."""


class Node:
    def __init__(self, name: str, config: Config, options: Options, labels: Mapping[str, str]) -> None:
        """What is learnt about repositories is kept under `name`, for this workspace's next run on this node."""
        self.workspace = Workspace(machine_folder("nodes") / name, config)
        self.options = options
        self.labels = labels
        self.pruner = Pruner(options.prune_batch, print)
        shutil.rmtree(self.workspace.root / "work", ignore_errors=True)
        self.workspace.root.mkdir(exist_ok=True)

    def capacity(self) -> int:
        return concurrency(self.workspace.settings.machine.max_concurrent)

    def process(self, assignment: Assignment) -> tuple[Finished, bytes, Known]:
        """The result, the task as a tar archive if there is one, and what is now known of the tests."""
        lessons = self.workspace.lessons(assignment.ref.repository)
        add_known(lessons, assignment.known)
        folder = self.workspace.root / "work" / uuid.uuid4().hex
        saved = recipe_file(self.workspace, assignment.ref.repository)
        if assignment.recipes:
            write_atomic(saved, assignment.recipes)
        else:
            saved.unlink(missing_ok=True)
        try:
            source = assignment.parcel.open(folder / "repository")
            pipeline = make_pipeline(
                self.workspace, self.options, source, None, self.labels, threading.Event(), print, pruner=self.pruner
            )
            finished = pipeline.process(assignment.ref, folder / "staging", lambda stage: None)
            archive = io.BytesIO()
            if finished.task:
                pack_path(archive, finished.task.root, finished.task.id)
            return replace(finished, task=None), archive.getvalue(), read_known(lessons)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
