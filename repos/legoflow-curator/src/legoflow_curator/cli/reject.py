"""`reject`: keep tasks out of every later dataset."""

from pathlib import Path
from typing import Annotated, Any

import typer

from legoflow_curator.cli.common import JsonFlag, console, open_workspace, print_json, shown
from legoflow_curator.dataset.dashboard.refresh import show_rejections
from legoflow_curator.dataset.publish import set_aside_sentence
from legoflow_curator.dataset.rejecting import holders, reject_tasks, take_back, task_names
from legoflow_curator.dataset.rejections import load_rejections
from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.runs.explain import task_id_of
from legoflow_curator.runs.whereabouts import tasks_by_folder
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.workspace import Workspace


def reject(
    context: typer.Context,
    tasks: Annotated[
        list[str] | None, typer.Argument(help="Task ids, PRs' URLs or tasks' folders. With none, list the rejected.")
    ] = None,
    note: Annotated[str | None, typer.Option(help="Why. The dashboard shows it.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take the rejection back.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Keep a task out of every later dataset, with a note."""
    workspace = open_workspace(context)
    ids = list(dict.fromkeys(map(task_id_of, tasks or ())))
    if not ids and (note or undo):
        raise UsageError("Name a task, as in `reject owner__repo-123 --note TEXT`.")
    if not ids:
        report: dict[str, Any] = {"rejections": load_rejections(workspace).listing()}
        lines = [f"{each['id']}  {each['rejected_at'][:10]}  {each['note']}" for each in report["rejections"]]
    elif undo:
        report = {"undone": ids, "restored": take_back(workspace, ids)}
        lines = [f"{name} is no longer rejected." for name in ids] + ["Run `publish` to bring the dataset up to date."]
    else:
        elsewhere = {task_id_of(each) for each in tasks or () if TaskDir(Path(each)).toml.is_file()}
        withdrawn = reject_tasks(workspace, ids, note or "", elsewhere | _own(workspace))
        report = {"rejected": ids, "withdrawn": list(withdrawn), "set_aside": list(filter(None, withdrawn.values()))}
        report["still_in"] = holders(workspace, ids)
        lines = _rejected(report)
    if ids:
        show_rejections(workspace)
    if as_json:
        print_json(report)
    else:
        console().print("\n".join(lines) or "No task is rejected.")


def _own(workspace: Workspace) -> set[str]:
    return task_names([workspace.merged, *workspace.tasks_folders(), *tasks_by_folder(workspace)])


def _rejected(report: dict[str, Any]) -> list[str]:
    withdrawn = {name.lower() for name in report["withdrawn"]}
    return [
        *(
            f"Rejected {name}{', and withdrew its published copy' * (name in withdrawn)}."
            for name in report["rejected"]
        ),
        *map(set_aside_sentence, report["set_aside"]),
        *(f"A copy from before is still in {shown(folder)}." for folder in report["still_in"]),
    ]
