"""`validate`: NOP and Oracle on any Harbor task or folder of them."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import asdict
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from legoflow_curator.audit.request import select_tasks
from legoflow_curator.cli.common import (
    JobsDir,
    JsonFlag,
    PruneBatch,
    StateDir,
    TimeoutMultiplier,
    console,
    open_workspace,
    print_json,
    shown,
)
from legoflow_curator.cli.terminal import visible
from legoflow_curator.domain.options import OWN_ENVIRONMENT
from legoflow_curator.files import dated_folder
from legoflow_curator.runs.index import look
from legoflow_curator.runs.slots import concurrency
from legoflow_curator.sandbox.environments import check_environment
from legoflow_curator.tasks.layout import TaskDir

if TYPE_CHECKING:
    from legoflow_curator.runs.validation import Validation
    from legoflow_curator.tester.trials import TrialOutcome


class Agents(StrEnum):
    BOTH = "both"
    NOP = "nop"
    ORACLE = "oracle"


def validate(
    context: typer.Context,
    path: Annotated[Path, typer.Argument(help="A task, or a folder of tasks.")],
    task: Annotated[
        list[str] | None, typer.Option("--task", "-t", metavar="NAME", help="Only this task. May be repeated.")
    ] = None,
    agent: Annotated[Agents, typer.Option(help="Which of Harbor's agents to run.")] = Agents.BOTH,
    max_parallel: Annotated[int | None, typer.Option(min=1, help="Tasks at a time.")] = None,
    env: Annotated[str, typer.Option("--env", "-e", metavar="NAME", help="The Harbor environment.")] = OWN_ENVIRONMENT,
    timeout_multiplier: TimeoutMultiplier = 1,
    jobs_dir: JobsDir = None,
    docker_prune_batch: PruneBatch = 0,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", dir_okay=False, help="Add each result to this file as it comes.")
    ] = None,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Print each trial's log too.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print only failures and the total.")] = False,
    show_passed: Annotated[bool, typer.Option("--show-passed", help="List those that pass, even with -q.")] = False,
    state_dir: StateDir = None,
    as_json: JsonFlag = False,
) -> None:
    """Check that NOP scores 0 and Oracle 1, and take Curator's own tasks through any stale gate."""
    from legoflow_curator.audit.published import Originals
    from legoflow_curator.runs.validation import Validator
    from legoflow_curator.sandbox.disk import disk_keeper
    from legoflow_curator.sandbox.engine import CLOSING
    from legoflow_curator.sandbox.labelled import labelled_containers
    from legoflow_curator.sandbox.pruning import Pruner

    workspace = open_workspace(context, state_dir)
    check_environment(env)
    tasks = select_tasks(path, task, listed_only=False)
    agents = ["nop", "oracle"] if agent is Agents.BOTH else [agent.value]
    out, results = console(stderr=as_json), []
    with (
        _opened(output) if output else nullcontext() as record,
        ThreadPoolExecutor(max_parallel or concurrency("auto")) as pool,
        labelled_containers(needs_engine=env == OWN_ENVIRONMENT) as labels,
    ):
        keeper = disk_keeper(workspace, labels, out.print) if env == OWN_ENVIRONMENT else None
        validator = Validator(
            workspace,
            labels,
            env,
            agents,
            Originals(tasks),
            make_room=partial(keeper.make_room, CLOSING) if keeper else lambda: None,
            by_name=bool(task) or TaskDir(path).toml.exists(),
            jobs=dated_folder(jobs_dir) if jobs_dir else None,
            timeout_multiplier=timeout_multiplier,
            on_trials=lambda each, trials: out.print(_logs(each, trials)) if verbose and trials else None,
        )
        pruner = Pruner(docker_prune_batch, (lambda line: None) if quiet else out.print)

        def judge(each: TaskDir) -> "Validation":
            result = validator.validate(each)
            if record:
                record.write(f"{visible(_line(result))}\n")
            pruner.count(each.environment)
            return result

        for result in pool.map(judge, tasks):
            results.append(result)
            if show_passed or not (quiet and result.passed):
                out.print(_line(result))
    passed = sum(result.passed for result in results)
    if as_json:
        counts = {"passed": passed, "failed": len(results) - passed}
        found = {"tasks": [asdict(result) for result in results], "jobs_dir": validator.jobs}
        print_json(counts | found | {"next": look(workspace)["next"]})
    else:
        kept = f" Harbor's trials are in {shown(validator.jobs)}." if validator.jobs else ""
        out.print(f"{passed} of {len(results)} tasks passed.{kept}")
    raise typer.Exit(int(passed < len(results)))


def _opened(path: Path) -> TextIO:
    """Earlier results stay, and each new line is on disk as soon as it is written."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.open("a", buffering=1, encoding="utf-8")


def _line(result: "Validation") -> str:
    notes = [", ".join(f"{name} {reward}" for name, reward in result.rewards.items()), result.detail, result.log]
    word = "passed" if result.passed else "ERROR " if result.error else "FAILED"
    return f"{word}  {result.task_id}  {'  '.join(filter(None, notes))}"


def _logs(task: TaskDir, trials: Mapping[str, "TrialOutcome"]) -> str:
    return "\n".join(f"--- {task.id}, {agent}\n{trial.log.strip()}" for agent, trial in sorted(trials.items()))
