"""`recheck`: does a published dataset still work?"""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from legoflow_curator.audit.request import select_tasks
from legoflow_curator.cli.common import JsonFlag, console, open_workspace, print_json
from legoflow_curator.runs.slots import concurrency


def recheck(
    context: typer.Context,
    path: Annotated[Path | None, typer.Argument(help="A dataset, in place of artifacts/merged_swe_tasks.")] = None,
    task: Annotated[
        list[str] | None, typer.Option("--task", "-t", metavar="NAME", help="Only this task. May be repeated.")
    ] = None,
    build: Annotated[bool, typer.Option("--build", help="Build even the tasks that name a prebuilt image.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only report.")] = False,
    max_parallel: Annotated[int | None, typer.Option(min=1, help="Tasks at a time.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Run a published dataset again, from its images or a fresh build, and unlist the tasks that have rotted."""
    from legoflow_curator.audit.published import Originals
    from legoflow_curator.runs.rechecking import Rechecker
    from legoflow_curator.sandbox.disk import disk_keeper
    from legoflow_curator.sandbox.engine import CLOSING
    from legoflow_curator.sandbox.labelled import labelled_containers

    workspace, out, results = open_workspace(context), console(stderr=as_json), []
    tasks = select_tasks(path or workspace.merged, task, listed_only=False)
    with ThreadPoolExecutor(max_parallel or concurrency("auto")) as pool, labelled_containers() as labels:
        make_room = partial(disk_keeper(workspace, labels, out.print).make_room, CLOSING)
        rechecker = Rechecker(workspace, labels, Originals(tasks), make_room, build, dry_run)
        for result in pool.map(rechecker.recheck, tasks):
            results.append(result)
            kept = f"Its files are in {result.kept_in}." if result.kept_in else ""
            notes = (
                f"{result.status:<6}",
                result.task_id,
                f"from its {result.ran_in}",
                result.detail,
                kept,
                result.log,
            )
            out.print("  ".join(filter(None, notes)))
    counts = {"sound": 0, "rotted": 0, "error": 0} | Counter(result.status for result in results)
    if as_json:
        print_json({"format_version": 1, "counts": counts, "tasks": [asdict(result) for result in results]})
    else:
        fate = " and unlisted" if any(result.unlisted for result in results) else ""
        out.print(f"{counts['sound']} sound, {counts['rotted']} rotted{fate}, {counts['error']} with no verdict.")
    raise typer.Exit(int(counts["sound"] < len(results)))
