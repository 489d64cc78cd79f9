"""`create` and `farm`: make tasks from pull requests."""

import os
import signal
import sys
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import Annotated

import typer

from legoflow_curator.cli.common import (
    console,
    open_workspace,
    print_json,
    with_options,
)
from legoflow_curator.cli.ending import ending_lines
from legoflow_curator.cli.progress import Display
from legoflow_curator.cli.run_options import Shared, options_of, without_skips
from legoflow_curator.collection.namesakes import claim_names
from legoflow_curator.domain.options import Options
from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.domain.pull import PullRef
from legoflow_curator.gitignore import keep_out_of_git
from legoflow_curator.runs import farming
from legoflow_curator.runs.ledger import Ledger
from legoflow_curator.runs.plan import Plan
from legoflow_curator.runs.run import run
from legoflow_curator.runs.status import summarize
from legoflow_curator.sources.ids import read_ids
from legoflow_curator.sources.locate import Location
from legoflow_curator.sources.resolver import Sources
from legoflow_curator.workspace import Workspace

_REPO_HELP = "owner/name, a git URL or a local path."
_MOST_IN_JSON = 1000


@with_options(Shared)
def create(
    context: typer.Context,
    shared: Shared,
    input_ids_file: Annotated[Path | None, typer.Option(help="A file with one owner/repo:pr-123 a line.")] = None,
    repo: Annotated[str | None, typer.Option(help=_REPO_HELP)] = None,
    pr: Annotated[int | None, typer.Option(help="The pull request's number in --repo.")] = None,
) -> None:
    """Make verified tasks from one pull request, or from a list."""
    workspace = open_workspace(context, shared.state_dir)
    sources = Sources(workspace, shared.clones, input_ids_file)
    if input_ids_file and repo is None and pr is None:
        if not (refs := read_ids(input_ids_file)):
            print(f"{input_ids_file} lists no pull request. Write one a line, as owner/repo:pr-123.", file=sys.stderr)
    elif repo and pr is not None and not input_ids_file:
        refs = _by_task_id([sources.ref(repo, pr)])
    else:
        raise UsageError(
            "Give either --input-ids-file FILE, or --repo R with --pr N. For a whole repository, use `farm`."
        )
    options = options_of(workspace, shared, ids_file=input_ids_file)
    _run(workspace, sources, without_skips(refs, shared), shared, options, sources.locate(repo) if repo else None)


@with_options(Shared)
def farm(
    context: typer.Context,
    shared: Shared,
    repo: Annotated[str, typer.Argument(help=_REPO_HELP)],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list what would be tried.")] = False,
    resume_from: Annotated[
        str | None, typer.Option(metavar="DATE", help="Start at this merge date, and go back from it.")
    ] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Forget what was skipped or rejected. Tasks stay.")] = False,
) -> None:
    """Make verified tasks from a whole history, newest first."""
    workspace = open_workspace(context, shared.state_dir)
    sources = Sources(workspace, shared.clones)
    location = sources.locate(repo)
    options = options_of(workspace, shared, repository=location.repository)
    refs = _by_task_id(sources.merged(repo, None if resume_from is None else _moment(resume_from)))
    if not refs:
        raise UsageError(
            f"No merged pull request was found in the history of {options.cap_repository}. Curator looks for merge"
            " commits, and for subjects that end in (#123). A shallow clone needs `git fetch --unshallow`."
        )
    refs = without_skips(refs, shared)
    if dry_run:
        # Even a dry run has to clone.
        if workspace.clones.exists():
            keep_out_of_git(workspace.root)
        _print_preview(farming.preview(workspace, refs, options, after_reset=reset), options, shared)
    else:
        _run(workspace, sources, refs, shared, options, location, reset=reset)


def _moment(text: str) -> datetime:
    """A day counts whole, and a time with no zone is in UTC."""
    with suppress(ValueError):
        return datetime.combine(date.fromisoformat(text.strip()), time.max, UTC)
    try:
        moment = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        raise UsageError(f"--resume-from takes 2024-01-15 or 2024-01-15T10:30:00Z, not {text!r}.") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _print_preview(plan: Plan, options: Options, shared: Shared) -> None:
    if shared.as_json:
        print_json(
            {"dry_run": True, "would_try": [ref.task_id for ref in plan.todo], "done": plan.done, "cap": options.cap}
        )
        return
    for ref in plan.todo:
        print(f"{ref.repository}:pr-{ref.number}")
    cap = "" if options.cap is None else f" It would stop at {options.cap} verified tasks."
    print(f"Would try {len(plan.todo)}. Done before, and left alone: {plan.done}.{cap}", file=sys.stderr)


def _by_task_id(refs: list[PullRef]) -> dict[str, PullRef]:
    return {ref.task_id: ref for ref in refs}


def _run(
    workspace: Workspace,
    sources: Sources,
    refs: dict[str, PullRef],
    shared: Shared,
    options: Options,
    location: Location | None,
    *,
    reset: bool = False,
) -> None:
    ledger = Ledger(workspace.state)
    if location:
        claim_names(workspace, [location], force=shared.force)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, _interrupt)
    try:
        with Display(console(stderr=shared.as_json), verbose=shared.verbose, quiet=shared.quiet) as display:
            if location and reset:
                display.say(f"Verdicts forgotten: {farming.reset(ledger, location.repository)}.")
            summary = run(workspace, ledger, refs, options, sources, display)
    except KeyboardInterrupt:
        raise typer.Exit(1) from None
    ids = list(refs)
    tallies = ledger.funnel_of(ids)
    if shared.as_json:
        outcomes = [asdict(outcome) for task in ids[:_MOST_IN_JSON] if (outcome := ledger.get(task))]
        print_json({**asdict(summary), "funnel": summarize(tallies), "pull_requests": outcomes})
    else:
        console().print("\n".join(ending_lines(workspace, options, summary, tallies, ids)))
    if summary.status == "stopped":
        # Threads may still wait on Docker, and an orderly exit would wait for them.
        sys.stdout.flush()
        os._exit(1)
    raise typer.Exit(int(summary.status != "completed"))


def _interrupt(number: int, frame: object) -> None:
    """The first signal stops the run cleanly. A second one is not caught."""
    for each in (signal.SIGTERM, signal.SIGINT):
        signal.signal(each, signal.SIG_DFL)
    raise KeyboardInterrupt
