"""`start`, `stop` and `aggregate`: work in the background."""

import contextlib
import re
import signal
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from legoflow_curator.cli.common import JsonFlag, StateDir, next_line, open_workspace, print_json
from legoflow_curator.domain.languages import language_name
from legoflow_curator.domain.outcome import Halt, UsageError
from legoflow_curator.runs.asked import asking
from legoflow_curator.runs.index import look
from legoflow_curator.runs.jobs import BackgroundJobs
from legoflow_curator.runs.launch import Launch, start_aggregator, start_run
from legoflow_curator.runs.ledger import Ledger
from legoflow_curator.runs.stopping import DEFAULT_GRACE, find_targets, stop_all
from legoflow_curator.workspace import Workspace

Languages = Annotated[str, typer.Option(help="Languages with commas between, in place of the config's.")]
Goal = Annotated[
    str | None, typer.Option(metavar="N|none", help="Verified tasks to end with, in all languages. It is remembered.")
]


def set_goal(workspace: Workspace, text: str | None, *, resume: bool) -> None:
    if text is None:
        return
    if text != "none" and not (text.isdecimal() and int(text)):
        raise UsageError(f"--goal takes a whole number from 1, or `none`, not {text!r}.")
    with asking(workspace) as asked:
        asked.set_goal(None if text == "none" else int(text), resume=resume)


def parse_languages(text: str) -> list[str]:
    return list(dict.fromkeys(language_name(word).name for word in text.replace(",", " ").split()))


def start(
    context: typer.Context,
    more: Annotated[list[str] | None, typer.Argument(help="After --, more options for `create`.")] = None,
    languages: Languages = "",
    goal: Goal = None,
    resume: Annotated[bool, typer.Option("--resume", help="With the languages and options last asked for.")] = False,
    max_pr: Annotated[
        str | None, typer.Option(metavar="N|all", help="A cap on each language's verified tasks.")
    ] = None,
    n_concurrent: Annotated[int | None, typer.Option(min=1, help="PRs at a time in each worker.")] = None,
    timeout: Annotated[int | None, typer.Option(min=1, help="Seconds for one PR.")] = None,
    cc_timeout: Annotated[int | None, typer.Option(min=1, help="Seconds for the repair agent on one PR.")] = None,
    clones: Annotated[Path | None, typer.Option(exists=True, file_okay=False, help="Use DIR/<owner>/<name>.")] = None,
    workers_only: Annotated[bool, typer.Option("--workers-only", help="No proxy and no aggregator.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Start a background worker for each enabled language, and the aggregator."""
    if max_pr is not None and max_pr != "all" and not max_pr.isdecimal():
        raise UsageError(f"--max-pr takes a whole number from 0, or `all`, not {max_pr!r}.")
    given = {"max-pr": max_pr, "n-concurrent": n_concurrent, "timeout": timeout, "cc-timeout": cc_timeout}
    options = [f"--{name}={value}" for name, value in given.items() if value is not None]
    options += [f"--clones={clones.resolve()}"] if clones else []
    workspace = open_workspace(context)
    # One spelling, since `status` reads a worker's options too.
    options += [re.sub(r"^--[\w-]+", lambda flag: flag[0].replace("_", "-"), word) for word in more or []]
    wanted = parse_languages(languages)
    set_goal(workspace, goal, resume=resume)
    launch = start_run(workspace, wanted, options, workers_only=workers_only, resume=resume)
    refused = bool(launch.already_running) and not any(job.is_worker for job in launch.started)
    report_launch(workspace, launch, as_json, refused=refused)


def report_launch(workspace: Workspace, launch: Launch, as_json: bool, *, refused: bool) -> None:
    step = look(workspace)["next"]
    if as_json:
        print_json(asdict(launch) | {"next": step})
    else:
        for job in launch.started:
            print(f"Started {job.name}: process {job.pid}, log {job.log}")
        for name in launch.already_running:
            print(f"{name} is already running. Wait for it, or end it with `stop`.")
        print(*launch.notes, next_line(workspace, step), sep="\n")
    raise typer.Exit(1 if refused else 0)


def stop(
    context: typer.Context,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list what would be stopped.")] = False,
    grace: Annotated[float, typer.Option(min=0, help="Seconds to wait before killing a job.")] = DEFAULT_GRACE,
    state_dir: StateDir = None,
    as_json: JsonFlag = False,
) -> None:
    """Stop this workspace's jobs and runs, and remove their containers. Finished work is kept."""
    workspace = _open_despite_config(context, state_dir)
    jobs, ledger = BackgroundJobs(workspace), Ledger(workspace.state) if Ledger.exists(workspace.state) else None
    found = {target.name: sorted(p.pid for p in target.members) for target in find_targets(jobs, ledger)}
    if found and not dry_run:
        # Nothing may keep a run from being stopped, a full disk least of all.
        with contextlib.suppress(UsageError, OSError), asking(workspace) as asked:
            asked.paused, asked.starts.count = "the work was stopped", 0
    killed = [] if dry_run else stop_all(jobs, ledger, grace)
    faults = [] if dry_run else _tidy(workspace, jobs, ledger)
    if as_json:
        print_json({"dry_run": dry_run, "jobs": found, "killed": killed, "faults": faults})
    else:
        for name, pids in found.items():
            verb = "Would stop" if dry_run else "Killed" if name in killed else "Stopped"
            print(f"{verb} {name} (processes {', '.join(map(str, pids))}).")
        for line in faults if found or faults else ["Nothing is running."]:
            print(line)
    raise typer.Exit(1 if faults else 0)


def _open_despite_config(context: typer.Context, state_dir: Path | None) -> Workspace:
    """A slip in config.yaml must not keep anybody from stopping a run. Jobs are recorded at a fixed place."""
    with contextlib.suppress(UsageError):
        return open_workspace(context, state_dir)
    return Workspace(context.obj.resolve(), state_override=state_dir.resolve() if state_dir else None)


def _tidy(workspace: Workspace, jobs: BackgroundJobs, ledger: Ledger | None) -> list[str]:
    faults = [f"{job.name} still runs, as another user or on another machine. Stop it there." for job in jobs.running()]
    with contextlib.suppress(UsageError):
        look(workspace)
    if ledger and any(run.status != "completed" for run in ledger.runs()):
        from legoflow_curator.runs.leftovers import clear_leftovers

        try:
            clear_leftovers(workspace, ledger)
        except Halt as error:
            faults.append(f"Containers could not be checked. {error}")
    return faults


def aggregate(
    context: typer.Context,
    interval: Annotated[float, typer.Option(min=0.1, help="Seconds between merges.")] = 20,
    background: Annotated[bool, typer.Option("--background", help="Start as a job, and return at once.")] = False,
) -> None:
    """Publish again and again while workers run, and once more at their end. `start` runs this."""
    if background:
        workspace = open_workspace(context)
        launch = start_aggregator(workspace, [f"--interval={interval}"])
        report_launch(workspace, launch, as_json=False, refused=not launch.started)
    from legoflow_curator.cli.publish import publish
    from legoflow_curator.runs.aggregator import Aggregator

    def last_pass() -> None:
        # A refused task is named in the log. It is no failure of the aggregator.
        with contextlib.suppress(typer.Exit):
            publish(context=context)

    aggregator = Aggregator(open_workspace(context), interval, print)
    signal.signal(signal.SIGTERM, lambda *_: aggregator.stopping.set())
    aggregator.run(last_pass)
