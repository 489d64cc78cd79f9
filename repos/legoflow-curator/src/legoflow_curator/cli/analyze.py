"""`analyze`: run a solver on each task, or read a Harbor run, and record how it does."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from legoflow_curator.audit.request import select_tasks
from legoflow_curator.cli.analysis_lines import closing_lines, task_lines
from legoflow_curator.cli.common import JobsDir, JsonFlag, TimeoutMultiplier, console, open_workspace, print_json, shown
from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.files import dated_folder
from legoflow_curator.runs.slots import concurrency
from legoflow_curator.sandbox.environments import check_environment
from legoflow_curator.tasks.layout import find_tasks


def analyze(
    context: typer.Context,
    path: Annotated[Path, typer.Argument(help="A task or a folder of tasks; or a Harbor job or a folder of jobs.")],
    agent: Annotated[str | None, typer.Option("--agent", "-a", help="One of Harbor's agents, or module:Class.")] = None,
    model: Annotated[str | None, typer.Option("--model", "-m", help="The agent's model, as Harbor names it.")] = None,
    n_trials: Annotated[int, typer.Option("--n-trials", "-k", min=1, help="Trials of each task.")] = 3,
    n_concurrent: Annotated[int | None, typer.Option("--n-concurrent", "-n", min=1, help="Trials at a time.")] = None,
    env: Annotated[
        str | None, typer.Option("--env", "-e", metavar="NAME", help="The Harbor environment. The default is docker.")
    ] = None,
    timeout_multiplier: TimeoutMultiplier = 1,
    jobs_dir: JobsDir = None,
    task: Annotated[list[str] | None, typer.Option(help="Only the task of this name. May be repeated.")] = None,
    listed: Annotated[bool, typer.Option("--listed", help="Only tasks that a manifest lists.")] = False,
    tasks: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For jobs: their tasks, in place of the workspace's.")
    ] = None,
    any_version: Annotated[
        bool, typer.Option("--any-version", help="For jobs: count trials of any task of the same name.")
    ] = False,
    label: Annotated[
        bool | None, typer.Option(help="Have the workspace's model label each trial. For jobs it is off.")
    ] = None,
    analysis_model: Annotated[
        str | None, typer.Option(metavar="NAME", help="The model that labels, in place of pr_model.")
    ] = None,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Print a line for each trial too.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Measure solve rates, by running an agent or from Harbor jobs."""
    from legoflow_curator.audit.analysis.jobs import holds_trials
    from legoflow_curator.audit.analysis.report import RECORD_NAME
    from legoflow_curator.audit.analysis.review import Review, Wanted
    from legoflow_curator.audit.analysis.run import Analysis
    from legoflow_curator.audit.analysis.solving import Solver
    from legoflow_curator.llm.choice import with_model

    workspace = open_workspace(context)
    # A folder that has both, as a project's has after `harbor run`, is one of tasks to whoever names an agent.
    reads_jobs = holds_trials(path) and not (agent and _holds_tasks(path) and not (tasks or any_version))
    has_model = workspace.settings.llm_api.cc_provider_mode != "none"
    labels = has_model and (bool(analysis_model) or not reads_jobs if label is None else label)
    if analysis_model and not labels:
        raise UsageError(
            "--analysis-model labels trials. Set cc_provider_mode in config.yaml, and leave out --no-label."
        )
    work: Review | Solver
    if reads_jobs:
        if env or listed or timeout_multiplier != 1:
            raise UsageError(f"{path} holds trials that have run. Leave out --env, --listed and --timeout-multiplier.")
        work = Review(workspace, path, Wanted(agent, model, task or (), tasks, any_version))
    elif tasks or any_version or not agent:
        raise UsageError(f"{path} holds no Harbor trial. Give a job's folder; or, to run trials, tasks and --agent.")
    else:
        chosen, work = (
            select_tasks(path, task, listed_only=listed),
            Solver.choose(agent, model, env, timeout_multiplier),
        )
        check_environment(work.environment)
    out, models, parallel = console(stderr=as_json), None, n_concurrent or concurrency("auto")

    def say(done: dict[str, Any]) -> None:
        out.print(task_lines(done, verbose))

    with ExitStack() as cleanup:
        if labels:
            from legoflow_curator.llm.models import open_models

            models = cleanup.enter_context(open_models(with_model(workspace, analysis_model)))
        folder = dated_folder(jobs_dir or workspace.artifacts / "analysis")
        if isinstance(work, Review):
            report = work.run(folder, models, parallel, say)
        else:
            report = Analysis(workspace, work, n_trials, folder, models).run(chosen, parallel, say)
    if as_json:
        print_json(report | {"record": folder / RECORD_NAME})
    else:
        solvers = report["solvers"] if isinstance(work, Review) else [work.name]
        out.print("\n".join([*closing_lines(report, solvers), f"Wrote {shown(folder / RECORD_NAME)}"]))
    # In a run of thousands some trials always fail, and reading it is no less done for that.
    unread = report["problems"] if reads_jobs else []
    undone = (_undone(done) if reads_jobs else done["problems"] for done in report["tasks"])
    raise typer.Exit(int(bool(unread) or any(undone)))


def _holds_tasks(path: Path) -> bool:
    try:
        return bool(find_tasks(path))
    except UsageError:
        return False


def _undone(task: dict[str, Any]) -> set[str]:
    return set(task["problems"]) - {trial["error"] for trial in task["trials"]}
