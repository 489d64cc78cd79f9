"""Starts a run in the background: the proxy where one is needed, a worker for each language, and the aggregator."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from legoflow_curator.domain.languages import LANGUAGES, language_name
from legoflow_curator.domain.options import Options
from legoflow_curator.domain.outcome import Halt, Reason, UsageError
from legoflow_curator.llm.provider import resolve_provider
from legoflow_curator.runs.asked import asking, enabled_languages, read_asked
from legoflow_curator.runs.backlog import read_backlog, read_pool
from legoflow_curator.runs.bounds import bounds_of, room_under_goal
from legoflow_curator.runs.explain import log_tail
from legoflow_curator.runs.jobs import (
    AGGREGATOR,
    COLLECTOR,
    PROXY,
    WORKER_PREFIX,
    AlreadyRunning,
    BackgroundJob,
    BackgroundJobs,
    log_stamp,
)
from legoflow_curator.runs.ledger import Ledger
from legoflow_curator.runs.next_step import start_state
from legoflow_curator.runs.places import forget_places, places_lock
from legoflow_curator.runs.stopping import stop_job
from legoflow_curator.workspace import Workspace

_PROXY_START_SECONDS = 90


@dataclass
class Launch:
    started: list[BackgroundJob] = field(default_factory=list)
    already_running: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(self, jobs: BackgroundJobs, name: str, arguments: Sequence[str], log: Path) -> None:
        try:
            self.started.append(jobs.launch(name, arguments, log))
        except AlreadyRunning:
            self.already_running.append(name)


def start_aggregator(workspace: Workspace, arguments: Sequence[str]) -> Launch:
    launch, log = Launch(), workspace.logs / f"aggregate_{log_stamp()}.log"
    launch.add(BackgroundJobs(workspace), AGGREGATOR, ["aggregate", *arguments], log)
    return launch


def start_run(
    workspace: Workspace, languages: Sequence[str], options: Sequence[str], *, workers_only: bool, resume: bool = False
) -> Launch:
    """`options` go to every `create`, with `resume` after those that it last had. The config gives the rest."""
    jobs, launch, stamp = BackgroundJobs(workspace), Launch(), log_stamp()
    before = read_asked(workspace)
    wanted = list(languages) or (before.scope(workspace) if resume else enabled_languages(workspace))
    ready = _with_pull_requests(workspace, wanted, launch)
    if before.goal is not None and any(word.startswith("--state-dir") for word in options):
        raise UsageError("Workers with a --state-dir of their own cannot keep the goal. Drop it, or give --goal none.")
    if workspace.settings.llm_api.cc_provider_mode != "none":
        # Settings that every worker would refuse are put before the user.
        resolve_provider(workspace)
    running = {job.name for job in jobs.running()}
    with asking(workspace) as asked:
        at_work = [name for name in LANGUAGES if _worker(name) in running]
        for name in set(wanted) - set(at_work):
            # To resume is to go on, and not to redo what has been redone.
            earlier = [word for word in asked.workers.get(name, ()) if resume and word != "--force"]
            asked.workers[name] = [*earlier, *options]
        if languages or not resume:
            asked.languages = list(dict.fromkeys([*languages, *at_work])) if languages else []
        asked.paused = ""
        if room_under_goal(workspace, asked) <= 0 and "--force" not in options:
            launch.notes.append(f"The goal of {asked.goal:,} tasks is reached. Raise it with --goal N, or --goal none.")
            return launch
        if set(ready) - set(at_work):
            with Ledger.if_any(workspace.state) as ledger:
                asked.starts.note(start_state(asked, read_backlog(workspace, ledger, asked)))
    if COLLECTOR in running:
        launch.notes.append("The collector is still running. Start again later for what it adds from now on.")
    if not workers_only and workspace.settings.llm_api.cc_provider_mode == "openai_proxy":
        _start_proxy(workspace, jobs, launch, running, workspace.logs / f"proxy_{stamp}.log")
    # A worker's share of the goal goes by how many there are, so none may count them before all are launched.
    with places_lock(workspace):
        for name in ready:
            arguments = ["create", "--input-ids-file", str(workspace.pr_ids(name)), "--language", name]
            log = workspace.create_logs / f"{language_name(name).short}_{stamp}.log"
            if name not in at_work:
                forget_places(workspace, _worker(name))
            launch.add(jobs, _worker(name), [*arguments, *asked.workers.get(name, ())], log)
    if not workers_only:
        launch.add(jobs, AGGREGATOR, ["aggregate"], workspace.logs / f"aggregate_{stamp}.log")
    return launch


def remember_by_hand(workspace: Workspace, options: Options) -> None:
    """A `create` on one of the pools stands for that language's worker, so that its cap is not forgotten."""
    language, ids_file = options.language, options.ids_file
    if not (language and ids_file and ids_file.resolve() == workspace.pr_ids(language).resolve()):
        return
    configured = bounds_of(workspace, language, ()).options.cap
    given = {
        "max-pr": None if options.cap == configured else "all" if options.cap is None else options.cap,
        "output": options.output,
        "clones": options.clones.resolve() if options.clones else None,
    }
    with asking(workspace) as asked:
        asked.workers[language] = [f"--{name}={value}" for name, value in given.items() if value is not None]
        asked.languages, asked.paused = [language], ""


def _worker(language: str) -> str:
    return f"{WORKER_PREFIX}{language_name(language).short}"


def _with_pull_requests(workspace: Workspace, languages: Sequence[str], launch: Launch) -> list[str]:
    """Reading each pool here puts a malformed line before the user, and not at the end of a log."""
    if not languages:
        raise UsageError("No language is enabled. Set languages.<lang>.enabled in config.yaml, or give --languages.")
    ready = [name for name in languages if read_pool(workspace, name)]
    if not ready:
        raise UsageError(f"{workspace.collected} holds no pull requests for {', '.join(languages)}. Run collect first.")
    if empty := [name for name in languages if name not in ready]:
        launch.notes.append(f"No pull requests are collected for {', '.join(empty)}.")
    return ready


def _start_proxy(workspace: Workspace, jobs: BackgroundJobs, launch: Launch, running: set[str], log: Path) -> None:
    from legoflow_curator.llm.proxy.control import find_proxy, wait_for_proxy

    if find_proxy(workspace):
        return
    if PROXY not in running:
        launch.add(jobs, PROXY, ["proxy"], log)
    for _ in range(_PROXY_START_SECONDS):
        if wait_for_proxy(workspace, 1):
            return
        if not any(job.name == PROXY for job in jobs.running()):
            break
    stop_job(jobs, PROXY)
    raise Halt(Reason.MODEL, f"The proxy did not start, so no worker was started. {log} ends:\n{log_tail(log, 5)}")
