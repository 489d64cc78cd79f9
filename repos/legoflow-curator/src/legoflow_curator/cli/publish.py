"""`publish`: merge the verified tasks."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from legoflow_curator.cli.common import JsonFlag, console, next_line, open_workspace, print_json, shown, with_options
from legoflow_curator.cli.harbor_run import harbor_run
from legoflow_curator.cli.publish_options import ImageOptions, ImageProgress, image_words
from legoflow_curator.dataset.dashboard.refresh import refresh_dashboard
from legoflow_curator.dataset.prebuilt.shipments import Shipping
from legoflow_curator.dataset.publish import publish_tasks, set_aside_sentence
from legoflow_curator.domain.outcome import Status, UsageError
from legoflow_curator.runs.figures import read_funnel
from legoflow_curator.runs.index import look
from legoflow_curator.runs.publishing import noted_pass, why_no_tasks
from legoflow_curator.runs.whereabouts import tasks_by_folder
from legoflow_curator.tasks.network import SolverNetwork
from legoflow_curator.tasks.rewards import RewardKind


@with_options(ImageOptions)
def publish(
    context: typer.Context,
    shared: ImageOptions,
    output_dir: Annotated[Path | None, typer.Option(help="In place of artifacts/merged_swe_tasks.")] = None,
    source: Annotated[
        list[Path] | None, typer.Option(help="Another folder of listed tasks, or a whole swe_tasks. Repeatable.")
    ] = None,
    force: Annotated[
        bool,
        typer.Option("--force", help="Copy every task again, retry failed images, and move aside what is in the way."),
    ] = False,
    solver_network: Annotated[
        SolverNetwork | None, typer.Option(help="The copies' network: open for this pass, or closed from now on.")
    ] = None,
    reward: Annotated[
        RewardKind | None, typer.Option(help="How the copies score from now on. A new folder's are binary.")
    ] = None,
    include_weak: Annotated[
        bool, typer.Option("--include-weak", help="For this pass, add the needs-tests tasks, marked as such.")
    ] = False,
    dashboard: Annotated[bool, typer.Option(help="Refresh the dashboard.")] = True,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print only what went wrong.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Merge the verified tasks into one Harbor dataset, and refresh the dashboard."""
    workspace = open_workspace(context)
    sources, made = source or [], tasks_by_folder(workspace)
    weak = tasks_by_folder(workspace, Status.NEEDS_TESTS) if include_weak else {}
    output = (output_dir or workspace.merged).resolve()
    chosen = shared.chosen(output)
    with (
        noted_pass(workspace, into_own_folder=output == workspace.merged.resolve()),
        ImageProgress(console(stderr=True), quiet=quiet) as progress,
    ):
        result = publish_tasks(
            workspace,
            output_dir,
            force=force,
            solver_network=solver_network,
            reward=reward,
            sources=sources,
            made=made,
            weak=weak,
            chosen=chosen,
            shipping=Shipping(shared.at_once, force, progress),
        )
    report = look(workspace)
    result.notices += [why_no_tasks(report)] * (not result.total)
    url = None
    try:
        url = refresh_dashboard(workspace, result, read_funnel(workspace)).as_uri() if dashboard else None
    except UsageError as error:
        console(stderr=True).print(f"The tasks are published, but the dashboard was not refreshed: {error}")
    closed, is_news = result.solver_network == "closed", bool(result.added) and not quiet
    trial = (
        harbor_run(workspace, result.output, sources, closed=closed, images=image_words(result)) if is_news else None
    )
    if trial and result.images and Path(result.images).is_absolute():
        trial = f"tar -C {shown(Path(result.images))} -c . | docker load; {trial}"
    if as_json:
        print_json(asdict(result) | {"dashboard": url, "trial": trial, "next": report["next"]})
    else:
        for sentence in result.refused.values():
            console(stderr=True).print(f"refused: {sentence}")
        for sentence in (*result.notices, *map(set_aside_sentence, result.set_aside)):
            console(stderr=True).print(sentence)
        if not quiet:
            console().print(result.summary() + (f"\nDashboard: {url}" if url else ""))
        if trial:
            console().print(f"Next: {trial}")
        elif not (result.total or quiet):
            console().print(next_line(workspace, report["next"]))
    raise typer.Exit(1 if result.refused or result.awaiting_image else 0)
