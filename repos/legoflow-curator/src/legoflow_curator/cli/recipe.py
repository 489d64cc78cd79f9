"""`recipe`: see why a pull request's environment failed, and mend it."""

import json
import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from legoflow_curator.cli.common import JsonFlag, StateDir, command_line, open_workspace, print_json
from legoflow_curator.domain.languages import runners
from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.environments.saved import dump
from legoflow_curator.grader.report import clip
from legoflow_curator.runs.recipes import Mending, losses
from legoflow_curator.templating import render
from legoflow_curator.workspace import Workspace

_LOG_CHARACTERS, _LONGEST_FILE = 3000, 1500


def recipe(
    context: typer.Context,
    task_id: Annotated[str | None, typer.Argument(help="With none, list the repositories that need mending.")] = None,
    file: Annotated[Path | None, typer.Option(help="Try the recipe in it, and save it if it works.")] = None,
    run: Annotated[str | None, typer.Option(metavar="SCRIPT", help="Run it in a scratch container.")] = None,
    for_agent: Annotated[bool, typer.Option("--for-agent", help="Add the rules and the recipe's schema.")] = False,
    clones: Annotated[Path | None, typer.Option(metavar="DIR", help="As for create, if they have moved.")] = None,
    state_dir: StateDir = None,
    as_json: JsonFlag = False,
) -> None:
    """Show why a pull request's recipes failed, or try one."""
    workspace = open_workspace(context, state_dir)
    if (file or run) and (task_id is None or (file and run)):
        raise UsageError("Give a task id, and either --file or --run, as in `recipe owner__repo-123 --file mine.yaml`.")
    mending = Mending(workspace, task_id or "", clones, partial(print, file=sys.stderr))
    if task_id is None:
        report = _losses(workspace)
    elif file:
        report = _tried(mending.attempt(mending.read(file)))
    elif run:
        report = mending.run(run)
        report["text"] = f"Exit status {report['exit_status']}\n{clip(report.pop('output'), 4 * _LOG_CHARACTERS)}"
    else:
        report = _shown(mending, for_agent=for_agent)
    if as_json:
        print_json(report)
    else:
        print(report["text"])
    raise typer.Exit(int(report.get("passed") is False))


def _losses(workspace: Workspace) -> dict[str, Any]:
    rows = losses(workspace)
    lines = [f"{row['lost']:5}  {row['repository']}  ({row['reason']})  {row['task_id']}" for row in rows]
    text = "\n".join([*lines, f"Start with: {command_line(workspace)} recipe {rows[0]['task_id']}"]) if rows else ""
    return {"repositories": rows, "text": text or "No pull request was lost to its environment."}


def _tried(report: dict[str, Any]) -> dict[str, Any]:
    if report["passed"]:
        text = f"PASSED. {report['detail']} Saved in {report['saved']}. The next run tries the repository again."
    else:
        report["log"] = clip(report["log"], 4 * _LOG_CHARACTERS)
        text = f"FAILED ({report['reason']}): {report['detail']}\n{report['log']}"
    return report | {"text": text}


def _shown(mending: Mending, *, for_agent: bool) -> dict[str, Any]:
    known, listed, first = mending.known, [], dict[str, Any]()
    for number, tried in enumerate(mending.tried, 1):
        fields = tried.recipe.model_dump(mode="json", exclude_defaults=True)
        differing = {key: fields.get(key, []) for key in first | fields if fields.get(key) != first.get(key)}
        if "files" in differing:
            # `from` brings Curator's own long scripts along.
            differing["files"] = {
                name: text for name, text in fields.get("files", {}).items() if len(text) < _LONGEST_FILE
            }
        log = tried.log.partition("\n--- Without it\n")[0].strip()[-_LOG_CHARACTERS:]
        listed.append({"number": number, "recipe": fields, "why": tried.why, "log": log, "differing": dump(differing)})
        first = first or fields
    schema = json.dumps(Recipe.model_json_schema()) if for_agent else ""
    text = render("probe/templates/recipes.md.j2", known=known, listed=listed, schema=schema, runners=runners())
    facts = {key: known[key] for key in ("task_id", "status", "reason", "detail")}
    return facts | {
        "recipes": [{key: each[key] for key in each if key != "differing"} for each in listed],
        "text": text,
    }
