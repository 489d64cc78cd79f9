"""One pull request, from its id to a task that has passed every gate."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from legoflow_curator.attempt import Attempt, Finished
from legoflow_curator.clock import Clock
from legoflow_curator.domain.options import Options
from legoflow_curator.domain.outcome import WAITING, Halt, Status, Stopped, UsageError
from legoflow_curator.domain.pull import PullRef, PullRequest
from legoflow_curator.gates.candidate import Candidate
from legoflow_curator.gates.leaks.index import index_shared_layers
from legoflow_curator.gates.on_image import keep_gated
from legoflow_curator.gates.registry import GATES, INSTRUCTION, gates_in_containers, gates_without
from legoflow_curator.gates.regrade import needs_regrading, regrade
from legoflow_curator.gates.run import due_gates, run_gates
from legoflow_curator.gates.stage import Draft, new_task, staged_copy
from legoflow_curator.gates.strength.check import store_strength
from legoflow_curator.gates.upgrade import upgrade_task
from legoflow_curator.languages.locator import Locator
from legoflow_curator.probe.repair_site import RepairSite
from legoflow_curator.probe.stage import find_probe, make_prober, make_search
from legoflow_curator.sandbox.engine import Engine
from legoflow_curator.sources.change import Change
from legoflow_curator.sources.git import Repo
from legoflow_curator.sources.submodules import declared
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.metadata import read_metadata, write_score
from legoflow_curator.triage.stage import triage
from legoflow_curator.workspace import Workspace
from legoflow_curator.writing.exchange import Exchange
from legoflow_curator.writing.summary import summary
from legoflow_curator.writing.writers import HandedIn, Writers

if TYPE_CHECKING:
    from legoflow_curator.llm.models import Models


class Source(Protocol):
    def get(self, ref: PullRef) -> tuple[PullRequest, Repo]: ...

    def submodules(self, pr: PullRequest, clone: Repo) -> bytes:
        """A tar archive of those that can be had."""


@dataclass(frozen=True)
class Pipeline:
    workspace: Workspace
    options: Options
    labels: Mapping[str, str]
    """For its containers."""
    sources: Source
    models: "Models | None"
    slot: Callable[[], AbstractContextManager[None]]
    """Waits until the machine has room for one more pull request's containers."""
    handed_in: HandedIn | None = None
    """An answer for the task that is resumed."""

    def process(
        self, ref: PullRef, folder: Path, on_stage: Callable[[str], None], kept: TaskDir | None = None
    ) -> Finished:
        """Make the task in `folder`, or go on with a copy of the one that was `kept`. There is always an answer."""
        live_log = self.workspace.live_log(ref.task_id)
        live_log.unlink(missing_ok=True)
        attempt = Attempt(ref, folder, Clock(on_stage=on_stage, live_log=live_log), self.workspace, self.options)
        attempt.cleanup.callback(live_log.unlink, missing_ok=True)
        try:
            with attempt.cleanup:
                return self._resume(attempt, kept) if kept else self._make(attempt)
        except (UsageError, Stopped):
            raise
        except Exception as error:
            return attempt.halted(error)

    @contextmanager
    def repair_site(self, ref: PullRef, folder: Path) -> Iterator[RepairSite]:
        """For somebody who tries commands and recipes by hand."""
        attempt = Attempt(ref, folder, Clock(), self.workspace, self.options)
        with attempt.cleanup:
            prober = make_prober(attempt, Engine.connect(self.labels), Locator(self._change(attempt)))
            # The changed tests are all that a recipe is judged by.
            narrow = replace(prober, settings=prober.settings.model_copy(update={"suite_budget_sec": 0, "repeats": 1}))
            yield attempt.cleanup.enter_context(closing(RepairSite(make_search(attempt, narrow, lambda *_: None))))

    def _change(self, attempt: Attempt) -> Change:
        attempt.clock.enter("source")
        pr, clone = self.sources.get(attempt.ref)

        attempt.clock.enter("triage")
        change = attempt.cleanup.enter_context(triage(pr, clone, self.options.limits, attempt.folder))
        attempt.settle(change.language, self.models)
        if declared(change.merged):
            change = replace(change, submodules=self.sources.submodules(pr, clone))
        self._wait_for_room(attempt)
        return change

    def _make(self, attempt: Attempt) -> Finished:
        stage, keep = attempt.clock.enter, attempt.cleanup.enter_context
        change = self._change(attempt)

        # environment, probe. An install leaves a CPU idle, on which the later stages' reading is done.
        engine, locator, idle = Engine.connect(self.labels), Locator(change), keep(ThreadPoolExecutor(1))
        prober = make_prober(attempt, engine, locator)
        definitions = idle.submit(lambda: prober.definitions)
        idle.submit(locator.read_ahead)
        probe = find_probe(attempt, make_search(attempt, prober, partial(idle.submit, index_shared_layers, engine)))

        stage("assemble")
        render = partial(new_task, attempt, self.labels, change, probe.environment)
        draft = Draft(locator, definitions.result(), probe.environment.recipe, probe.results, render, prober=prober)
        candidate = draft.assemble()

        stage("gates")
        candidate = draft.pass_gates(candidate, gates_without(INSTRUCTION), attempt.clock, attempt.log)

        finished = self._write(attempt, Exchange(candidate, Writers(attempt.models), attempt, lambda: None))
        if finished.task and self.workspace.settings.machine.keep_images:
            keep_gated(candidate, finished.task)
        return finished

    def _resume(self, attempt: Attempt, kept: TaskDir) -> Finished:
        """For a task that waits, was edited, has an answer handed in, or predates some of today's gates."""
        attempt.settle(read_metadata(kept).language or "", self.models)
        candidate = staged_copy(kept, attempt.folder, self.labels, self.options.environment, self.workspace.state)
        upgrade_task(candidate.task, self.workspace.settings.validation.solver_network)
        wait_for_room = cache(partial(self._wait_for_room, attempt))
        if due_gates(candidate.task, gates_in_containers()):
            wait_for_room()

        attempt.clock.enter("gates")
        if needs_regrading(candidate):
            candidate = regrade(candidate, self.workspace.settings.validation, attempt.clock, attempt.log)
        objection = run_gates(candidate, GATES, attempt.clock)
        if objection and objection.reason.status not in WAITING:
            return self._ended(attempt, candidate, objection)

        writers, rewrite = Writers(attempt.models, self.handed_in), self.options.rewrite_instructions
        return self._write(attempt, Exchange(candidate, writers, attempt, wait_for_room, rewrite), kept)

    def _write(self, attempt: Attempt, exchange: Exchange, kept: TaskDir | None = None) -> Finished:
        try:
            attempt.clock.enter("describe")
            exchange.describe()

            attempt.clock.enter("mend")
            exchange.mend()
        except Halt as trouble:
            # A task that a cluster's node has just made is in the staging folder, and is as new as one made here.
            if (kept and not kept.root.is_relative_to(attempt.folder)) or not trouble.is_error:
                raise
            # It has passed the other gates, so the next run takes it up from here.
            finished = self._commit(attempt, exchange.candidate)
            return finished if finished.outcome.status is Status.VERIFIED else attempt.ended(trouble, finished.task)

        return self._commit(attempt, exchange.candidate, kept)

    def _commit(self, attempt: Attempt, candidate: Candidate, kept: TaskDir | None = None) -> Finished:
        """Whoever called then renames the task into place, and only then lists it."""
        attempt.clock.enter("commit")
        objection = run_gates(candidate, GATES, attempt.clock)
        write_score(candidate.task)
        store_strength(candidate.task, kept, candidate.task)
        return self._ended(attempt, candidate, objection)

    def _ended(self, attempt: Attempt, candidate: Candidate, objection: Halt | None) -> Finished:
        if objection and objection.is_error:
            raise objection
        attempt.evidence |= summary(candidate.task, self.workspace.settings.writing)
        return attempt.ended(objection, candidate.task)

    def _wait_for_room(self, attempt: Attempt) -> None:
        with attempt.clock.waiting():
            attempt.cleanup.enter_context(self.slot())
