"""One `create` or `farm`, from its list of pull requests to its summary."""

import threading
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Protocol

from legoflow_curator.dataset.exclusions import load_exclusions
from legoflow_curator.domain.ledger import Outcome
from legoflow_curator.domain.options import Options
from legoflow_curator.domain.outcome import Halt, UsageError
from legoflow_curator.domain.pull import PullRef
from legoflow_curator.runs.asked import asking, read_asked
from legoflow_curator.runs.bounds import room_under_cap
from legoflow_curator.runs.index import write_index
from legoflow_curator.runs.jobs import BackgroundJobs
from legoflow_curator.runs.launch import remember_by_hand
from legoflow_curator.runs.ledger import Ledger
from legoflow_curator.runs.orders import write_order
from legoflow_curator.runs.places import Places
from legoflow_curator.runs.plan import make_plan, uses_model
from legoflow_curator.runs.store import TaskStore
from legoflow_curator.runs.writers import holding_places
from legoflow_curator.sources.resolver import Sources
from legoflow_curator.workspace import Workspace


class Observer(Protocol):
    def begin(self, todo: int, done: int) -> None: ...
    def say(self, message: str) -> None: ...
    def stage(self, task_id: str, stage: str) -> None: ...
    def finish(self, outcome: Outcome) -> None: ...


@dataclass(frozen=True)
class Summary:
    run_id: str
    status: str
    """completed, failed (errors left work undone) or stopped."""
    notes: str = ""


def run(
    workspace: Workspace,
    ledger: Ledger,
    refs: Mapping[str, PullRef],
    options: Options,
    sources: Sources,
    observer: Observer,
) -> Summary:
    """`refs` are by task id. KeyboardInterrupt stops it cleanly."""
    # The goal binds the workers of `start`. Whoever runs `create` by hand gets what they name.
    job = BackgroundJobs(workspace).own_name()
    places = Places(workspace, job) if job else None
    if job:
        refs = read_asked(workspace).among(refs)
    else:
        remember_by_hand(workspace, options)
    with ledger.open_run(options.language) as run_id:
        store = TaskStore(workspace, ledger, options, run_id, keeps_goal=bool(job), batches=True)
        summary = Summary(run_id, "failed")
        try:
            if options.rewrite_instructions and not uses_model(store):
                raise UsageError("--rewrite-instructions needs a model. Set llm_api.cc_provider_mode in config.yaml.")
            started = time.time()
            plan = make_plan(refs, store, share=places.share() if places else None)
            observer.begin(len(plan.todo), plan.done)
            write_order(workspace, run_id, options, refs.values(), len(plan.todo), keeps_goal=store.keeps_goal)
            summary = (
                _work(store, plan.todo, places, sources, observer, started)
                if plan.todo
                else Summary(run_id, "completed")
            )
        except KeyboardInterrupt:
            summary = Summary(run_id, "stopped", "Stopped. Run the same command to go on.")
        except Exception as error:
            summary = Summary(run_id, "failed", str(error))
            raise
        finally:
            store.clear_staging()
            ledger.close_run(run_id, summary.status, summary.notes)
            _refresh_files(store)
    return summary


def _refresh_files(store: TaskStore) -> None:
    if not store.ledger.has_moved:
        store.settle()
        write_index(store.workspace, store.ledger)


def _work(
    store: TaskStore, todo: list[PullRef], places: Places | None, sources: Sources, observer: Observer, started: float
) -> Summary:
    # Imported here, so that a rerun with nothing to do needs neither Docker nor the time that these take.
    from legoflow_curator.runs.leftovers import clear_leftovers
    from legoflow_curator.runs.local import make_pipeline
    from legoflow_curator.runs.scheduler import Scheduler
    from legoflow_curator.runs.slots import concurrency
    from legoflow_curator.runs.worker import Executor, Worker
    from legoflow_curator.sandbox.engine import RUN_LABEL, WORKSPACE_LABEL
    from legoflow_curator.sandbox.labelled import end_containers

    workspace, ledger, stop = store.workspace, store.ledger, threading.Event()
    labels = {WORKSPACE_LABEL: ledger.id, RUN_LABEL: store.run_id}
    _refresh_files(store)
    # A cluster's driver needs no engine, and a local run finds out below.
    with suppress(Halt):
        clear_leftovers(workspace, ledger, store.options.output)
    with ExitStack() as stack:
        models = None
        if uses_model(store):
            from legoflow_curator.llm.models import open_models

            models = stack.enter_context(open_models(workspace))
        executor: Executor
        if workspace.settings.executor.kind == "ray":
            from legoflow_curator.runs.cluster import Cluster, connected

            ray = stack.enter_context(connected(workspace.settings.executor.address))
            executor = cluster = Cluster(ray, store, sources, models, labels, stop, observer.say)
            at_once = store.options.concurrency or cluster.capacity
        else:
            executor = make_pipeline(workspace, store.options, sources, models, labels, stop, observer.say)
            at_once = store.options.concurrency or concurrency("auto")
        worker = Worker(store, executor, models, load_exclusions(workspace), stop, observer.stage, started)
        scheduler = Scheduler(worker, at_once, observer.finish, lambda: _refresh_files(store), places)
        try:
            left = scheduler.run(todo)
        except BaseException:
            stop.set()
            if models:
                models.interrupt()
            for seconds in (3, 0):
                end_containers(labels)
                scheduler.drain(seconds)
            ledger.release(store.run_id)
            raise
        if models and models.exhausted:
            with asking(workspace) as asked:
                asked.paused = "the model's budget was spent, and another start would spend another"
    if scheduler.errors or (scheduler.gave_up and (left or ledger.has_moved)):
        return Summary(
            store.run_id, "failed", scheduler.gave_up or f"{scheduler.errors} ended in errors. Run again to retry."
        )
    capped = room_under_cap(workspace, store.options) <= 0
    reached = f"The cap of {store.options.cap} verified tasks is reached." if capped else "The goal is reached."
    if holding_places(workspace, read_asked(workspace)):
        reached = "The places that are left are held by tasks that wait for a writer."
    return Summary(store.run_id, "completed", reached if left else "")
