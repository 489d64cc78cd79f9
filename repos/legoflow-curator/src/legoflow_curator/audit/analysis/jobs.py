"""Finds the trials in the folders that `harbor run` wrote."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from legoflow_curator.audit.analysis.results import RESULT_NAME, collected, counted_reward, read_result
from legoflow_curator.audit.analysis.solving import Solver, Trial
from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.files import read_user_text
from legoflow_curator.grader import paths
from legoflow_curator.tasks.layout import TaskDir

_DEPTH = 4
_CONFIG_NAME = "config.json"


@dataclass(frozen=True)
class JobTrial:
    trial: Trial
    solver: Solver
    task_id: str
    task_path: Path | None
    """Where the task lay, on the machine that ran it."""
    version: str
    """Harbor's digest of the task as it was then."""
    id: str
    regraded: str | None
    """The trial whose work it graded again."""


@dataclass
class Jobs:
    trials: list[JobTrial] = field(default_factory=list)
    unfinished: int = 0
    problems: list[str] = field(default_factory=list)


def holds_trials(path: Path) -> bool:
    return path.is_dir() and next(_trial_folders(path, _DEPTH), None) is not None


def read_jobs(path: Path) -> Jobs:
    """`path` is a trial, a job or a folder of jobs. A trial that was copied to two places counts once."""
    jobs, found = Jobs(), dict[str, JobTrial]()
    for folder in _trial_folders(path, _DEPTH):
        if not (folder / RESULT_NAME).exists():
            jobs.unfinished += 1
            continue
        try:
            trial = _read(folder)
            found.setdefault(trial.id, trial)
        except UsageError as error:
            jobs.problems.append(str(error))
    regraded = {trial.regraded for trial in found.values()}
    for each in found.values():
        patch = each.regraded or (each.id if each.id in regraded else None)
        jobs.trials.append(replace(each, trial=replace(each.trial, patch=patch)))
    return jobs


def _trial_folders(folder: Path, depth: int) -> Iterator[Path]:
    """Nothing below a trial is looked at, since its solver could write a result.json there."""
    if _is_trial(folder):
        yield folder
    elif depth and not TaskDir(folder).toml.exists():
        for child in sorted(folder.glob("[!.]*/")):
            yield from _trial_folders(child, depth - 1)


def _is_trial(folder: Path) -> bool:
    """A job's folder has files of the same names, in which no trial is named at the top."""
    if (folder / "trial.log").exists():
        return True
    for name in (_CONFIG_NAME, RESULT_NAME):
        if (folder / name).is_file() and (top := _json(folder / name)):
            return "trial_name" in top
    return False


def _json(path: Path) -> dict[str, object]:
    with suppress(UsageError, ValueError, RecursionError):
        if isinstance(value := json.loads(read_user_text(path)), dict):
            return value
    return {}


def _read(folder: Path) -> JobTrial:
    result = read_result(folder / RESULT_NAME)
    config, reward, agent = result.config, counted_reward(result), result.agent_info.name
    failure = next(iter(result.recorded_exceptions()), None)
    error = f"{failure.exception_type}: {failure.exception_message}" if failure else ""
    is_lost = collected(folder).get(str(paths.SOURCE), folder) is None
    trial = Trial(reward, error or "No reward was given." * (reward is None), folder, is_lost, agent)
    solver = Solver(agent, config.agent.model_name, "", config.agent_timeout_multiplier or config.timeout_multiplier)
    path = getattr(result.task_id, "path", None)
    # A task that was given as `.` has no name in its path.
    names = (path.name if path else "", result.task_name.rpartition("/")[2])
    name = next((name for name in names if name.strip(".") and "\0" not in name), "unnamed")
    locked = _json(folder / "lock.json").get("task")
    version = str(locked.get("digest")) if isinstance(locked, dict) else result.task_checksum
    source = config.source_trial and config.source_trial.trial_id
    return JobTrial(trial, solver, name, path, version, str(result.id), str(source) if source else None)
