"""Takes one pull request from the queue to the ledger: claims it, retries trouble, and commits the result."""

import shutil
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from legoflow_curator.attempt import Attempt, Finished
from legoflow_curator.clock import Clock
from legoflow_curator.dataset.exclusions import Exclusions
from legoflow_curator.domain.ledger import Outcome
from legoflow_curator.domain.outcome import MAY_BE_MENDED, Halt, Reason, Status, Stopped
from legoflow_curator.domain.pull import PullRef
from legoflow_curator.gates.standing import Standing
from legoflow_curator.runs.claims import claimed
from legoflow_curator.runs.plan import conditions
from legoflow_curator.runs.store import TaskStore, contents
from legoflow_curator.tasks.layout import TaskDir

if TYPE_CHECKING:
    from legoflow_curator.llm.models import Models

BACK_OFF = (2, 10)
"""Seconds before each retry. GitHub and the models have retries of their own."""
_PASSING = (Reason.DOCKER, Reason.REGISTRY, Reason.HARBOR, Reason.DISK, Reason.NODE_LOST)


class Executor(Protocol):
    def process(
        self, ref: PullRef, folder: Path, on_stage: Callable[[str], None], kept: TaskDir | None = None
    ) -> Finished:
        """As `Pipeline.process`, here or elsewhere. Called from several threads."""


@dataclass(frozen=True)
class Worker:
    store: TaskStore
    executor: Executor
    models: "Models | None"
    exclusions: Exclusions
    stop: threading.Event
    on_stage: Callable[[str, str], None]
    started: float

    def work(self, ref: PullRef) -> Outcome | None:
        """None where another run on this workspace has it, or has just finished it."""
        with claimed(self.store.workspace, ref.task_id, wait=False) as ours:
            try:
                return self._claimed(ref) if ours else None
            finally:
                shutil.rmtree(self.store.staging / ref.task_id, ignore_errors=True)

    def _claimed(self, ref: PullRef) -> Outcome | None:
        store, earlier = self.store, self.store.ledger.get(ref.task_id)
        if (
            earlier
            and (earlier.finished_at or 0) > self.started
            and earlier.status not in (Status.ERROR, Status.PENDING)
        ):
            return None
        kept, known = (None if store.options.force else store.kept(ref, earlier)) or (None, None)
        if kept and known is Standing.VERIFIED:
            earlier = store.adopt(kept, ref, earlier)
            if not (store.options.rewrite_instructions and earlier.evidence["instruction_source"] == "extracted"):
                return earlier
        copied_from = contents(kept) if kept else None
        try:
            finished = self._finish(ref, kept)
        except BaseException:
            # What was interrupted stands as it did before.
            if earlier:
                store.ledger.record(
                    replace(earlier, status=Status.PENDING) if earlier.status is Status.RUNNING else earlier
                )
            raise
        if store.ledger.has_moved:
            store.ledger.release(store.run_id)
            raise Stopped
        if kept and earlier:
            finished = store.following(finished, earlier)
        outcome = finished.outcome
        if recorded := conditions(store, outcome.repository, outcome.reason):
            outcome = replace(outcome, evidence=outcome.evidence | {"conditions": recorded})
        if outcome.reason in MAY_BE_MENDED:
            # So that `recipe` finds the repository as this run did.
            clones = store.options.clones and store.workspace.portable(store.options.clones.absolute())
            origin = {"clones": clones, "location": ref.location}
            outcome = replace(outcome, evidence=outcome.evidence | {key: text for key, text in origin.items() if text})
        return store.commit(replace(finished, outcome=outcome), earlier, copied_from)

    def _finish(self, ref: PullRef, kept: TaskDir | None) -> Finished:
        def on_stage(stage: str) -> None:
            if self.stop.is_set():
                raise Stopped
            self.store.ledger.mark(ref.task_id, Status.RUNNING, self.store.run_id, stage)
            self.on_stage(ref.task_id, stage)

        folder = self.store.staging / ref.task_id
        if overlap := self.exclusions.of_pull(ref.repository, ref.number):
            attempt = Attempt(ref, folder, Clock(), self.store.workspace, self.store.options)
            return attempt.halted(Halt(Reason.BENCHMARK_OVERLAP, overlap))
        finished = self.executor.process(ref, folder, on_stage, kept)
        for pause in BACK_OFF:
            if finished.outcome.reason not in _PASSING or self.stop.wait(pause):
                break
            shutil.rmtree(folder, ignore_errors=True)
            spent = finished.outcome.usage
            finished = self.executor.process(ref, folder, on_stage, kept)
            finished = replace(finished, outcome=replace(finished.outcome, usage=spent + finished.outcome.usage))
        # Stopping removes the containers, and what their loss caused is no verdict.
        if self.stop.is_set() and (finished.task is None or finished.outcome.status is Status.REJECTED):
            raise Stopped
        return finished
