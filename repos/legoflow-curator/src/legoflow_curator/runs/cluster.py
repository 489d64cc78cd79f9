"""Runs the pipeline on a Ray cluster.

The ledger, the tasks, GitHub and the model stay with the driver, so caps and budgets hold as they do on one machine.
"""

import io
import logging
import os
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from legoflow_curator.attempt import Attempt, Finished
from legoflow_curator.clock import Clock
from legoflow_curator.config.schema import Config, Input, RuntimeInfo
from legoflow_curator.domain.outcome import REPAIRABLE, Halt, Reason, UsageError
from legoflow_curator.domain.pull import PullRef
from legoflow_curator.environments.saved import recipe_file
from legoflow_curator.probe.lessons import Known, add_known, read_known
from legoflow_curator.runs.local import make_pipeline
from legoflow_curator.runs.node import Assignment, Node
from legoflow_curator.runs.placement import Placement
from legoflow_curator.runs.store import TaskStore
from legoflow_curator.sandbox.archive import unpack
from legoflow_curator.sources.parcel import Parcel
from legoflow_curator.sources.resolver import Sources
from legoflow_curator.tasks.layout import TaskDir

if TYPE_CHECKING:
    from legoflow_curator.llm.models import Models

_MOST_AT_ONCE = 256
_START_SECONDS = 300
_FOR_NODES = ("languages", "validation", "writing", "machine")
"""The other settings may hold a token or a key."""


@contextmanager
def connected(address: str) -> Iterator[Any]:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError as error:
        remedy = 'Install it with `pip install ".[ray]"` in Curator\'s folder, or set executor.kind to local.'
        raise UsageError(f"executor.kind is ray, but Ray is not installed. {remedy}") from error
    handlers = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGINT)}
    try:
        ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
    except (ConnectionError, ValueError) as error:
        remedy = "Check executor.address, that the cluster is up, and that this machine has its token if it has one."
        cause = " ".join(str(error).split())
        raise Halt(Reason.NODE_LOST, f"Cannot join the Ray cluster at {address}. {remedy} Ray says: {cause}") from error
    # Ray installs a handler that would end the process without closing the run.
    for number, handler in handlers.items():
        signal.signal(number, handler)
    try:
        yield ray
    finally:
        ray.shutdown()


class Cluster:
    def __init__(
        self,
        ray: Any,
        store: TaskStore,
        sources: Sources,
        models: "Models | None",
        labels: Mapping[str, str],
        stop: threading.Event,
        say: Callable[[str], None],
    ) -> None:
        self.ray, self.store, self.sources, self.models, self.labels, self.say = (
            ray,
            store,
            sources,
            models,
            labels,
            say,
        )
        self.placement = Placement()
        self._local = make_pipeline(store.workspace, store.options, sources, models, labels, stop, say, lazily=True)
        self._actors: dict[str, Any] = {}
        self._discovering = threading.Lock()
        self._discover()
        if not self.placement.capacity:
            raise Halt(Reason.NODE_LOST, "No node of the cluster can run Curator. Install it on each, with Docker.")

    @property
    def capacity(self) -> int:
        return sum(self.placement.capacity.values())

    def process(
        self, ref: PullRef, folder: Path, on_stage: Callable[[str], None], kept: TaskDir | None = None
    ) -> Finished:
        if kept:
            return self._local.process(ref, folder, on_stage, kept)
        attempt = Attempt(ref, folder, Clock(on_stage=on_stage), self.store.workspace, self.store.options)
        try:
            attempt.clock.enter("source")
            saved = recipe_file(self.store.workspace, ref.repository)
            pr, clone = self.sources.get(ref)
            parcel, lessons = (
                Parcel.of(pr, clone, self.sources.submodules(pr, clone)),
                attempt.workspace.lessons(ref.repository),
            )
            assignment = Assignment(ref, parcel, saved.read_bytes() if saved.exists() else b"", read_known(lessons))
            attempt.clock.enter("cluster")
            finished, archive, known = self._remote(assignment)
            add_known(lessons, known)
            if self.models and finished.outcome.reason in REPAIRABLE:
                # The agent needs the model, so it works here. Its recipe then goes out with the repository's others.
                return self._local.process(ref, folder, on_stage)
        except Halt as halt:
            return attempt.halted(halt)
        if not archive:
            return finished
        task = TaskDir(folder / ref.task_id)
        unpack(io.BytesIO(archive), task.root)
        if self.models:
            writing = replace(self._local, options=replace(self.store.options, rewrite_instructions=True))
            return writing.process(ref, folder, on_stage, task).following(finished.outcome, finished.log)
        on_stage("commit")
        return replace(finished, task=task)

    def _remote(self, assignment: Assignment) -> tuple[Finished, bytes, Known]:
        self._discover()
        with self.placement.node_for(assignment.ref.repository.lower()) as node:
            try:
                finished, archive, known = self.ray.get(self._actors[node].process.remote(assignment))
            except self.ray.exceptions.RayError as error:
                if isinstance(cause := getattr(error, "cause", None), UsageError):
                    raise cause from error
                # A node whose Docker is gone would fail everything that it is given.
                self._drop(node, str(cause or error))
                raise Halt(Reason.NODE_LOST, f"The node {node[:8]} was lost.", str(error)) from error
        evidence = finished.outcome.evidence | {"node": node}
        return replace(finished, outcome=replace(finished.outcome, evidence=evidence)), archive, known

    def _discover(self) -> None:
        """Take on the nodes that have joined. One with no CPUs, as a head often has, does no work."""
        with self._discovering:
            alive = (node["NodeID"] for node in self.ray.nodes() if node["Alive"] and node["Resources"].get("CPU"))
            new = {node: self._start(node) for node in alive if node not in self._actors}
            self._actors |= new
            for node, answer in {node: actor.capacity.remote() for node, actor in new.items()}.items():
                try:
                    self.placement.add(node, self.ray.get(answer, timeout=_START_SECONDS))
                except self.ray.exceptions.RayError as error:
                    self._drop(node, str(error))

    def _start(self, node: str) -> Any:
        settings = self.store.workspace.settings
        public = Input(**{name: getattr(settings, name) for name in _FOR_NODES})
        pinned = self.ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy(node, soft=False)
        actor = self.ray.remote(Node).options(num_cpus=0, max_concurrency=_MOST_AT_ONCE, scheduling_strategy=pinned)
        name = f"{self.store.ledger.id}-{self.store.options.language or 'all'}-{node[:8]}"
        return actor.remote(name, Config(runtime_info=RuntimeInfo(input=public)), self.store.options, self.labels)

    def _drop(self, node: str, why: str) -> None:
        if node in self.placement.capacity or not self.placement.capacity:
            self.say(f"Leaving out the node {node[:8]}: {why.strip().splitlines()[-1]}")
        self.placement.remove(node)
