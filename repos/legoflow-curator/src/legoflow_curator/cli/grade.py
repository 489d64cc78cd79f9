"""`grade`: the reward for a patch, with no Harbor trial."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from legoflow_curator.cli.common import JsonFlag, open_workspace, print_json
from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.runs.explain import explain
from legoflow_curator.tasks.layout import TaskDir


def grade(
    context: typer.Context,
    task: Annotated[str, typer.Argument(help="A task's folder, or its id in this workspace.")],
    patch: Annotated[str, typer.Argument(help="A patch, a .jsonl file of them, or - for standard input.")],
    fail_fast: Annotated[
        bool, typer.Option("--fail-fast", help="Run the fail-to-pass tests first, and stop if one fails.")
    ] = False,
    max_parallel: Annotated[int, typer.Option(min=1, metavar="N", help="Patches of a stream at once.")] = 1,
    as_json: JsonFlag = False,
) -> None:
    """Give the reward for a patch, or a stream of them."""
    from legoflow_curator.runs.grading import grade_stream, open_rollouts, read_submissions

    folder, submissions = _find(context, task), read_submissions(patch)
    if not isinstance(submissions, bytes):
        errors = 0
        with open_rollouts(folder, max_parallel, fail_fast=fail_fast) as rollouts:
            for answer in grade_stream(rollouts, submissions, max_parallel):
                print(json.dumps(answer), flush=True)
                errors += answer["reward"] is None
        raise typer.Exit(int(errors > 0))
    with open_rollouts(folder, 0, fail_fast=fail_fast) as rollouts:
        verdict = rollouts.grade(submissions)
    if as_json:
        print_json(asdict(verdict))
    else:
        reward = "No reward" if verdict.reward is None else f"Reward: {verdict.reward:g}"
        print("\n  ".join([f"{reward} ({verdict.verdict}). {verdict.detail}".strip(), *verdict.failed]))
    raise typer.Exit(int(verdict.reward is None))


def _find(context: typer.Context, spelling: str) -> TaskDir:
    if (task := TaskDir(Path(spelling).absolute())).toml.is_file():
        return task
    if Path(spelling).exists():
        raise UsageError(f"{spelling} has no task.toml. Give one task's folder, or its id.")
    workspace = open_workspace(context)
    known = explain(workspace, spelling)
    if not known["task_dir"]:
        raise UsageError(f"{known['task_id']} is {known['status']}, so it has no task to grade. See `why`.")
    return TaskDir(workspace.resolve(known["task_dir"]))
