"""analysis.json: each trial, and what a task's trials say together."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from legoflow_curator.audit.analysis.patches import varying
from legoflow_curator.audit.analysis.solving import Trial
from legoflow_curator.domain.outcome import BrokenTask, Halt
from legoflow_curator.files import write_atomic
from legoflow_curator.gates.trials import EXPECTED_REWARDS
from legoflow_curator.tasks.layout import TaskDir

if TYPE_CHECKING:
    from legoflow_curator.llm.models import Models

FORMAT_VERSION = 1
RECORD_NAME = "analysis.json"
ALWAYS, NEVER, VARIES = "always-solved", "never-solved", "reward-varies"
_WRONG_REWARD = {"nop": "nop-scored", "oracle": "oracle-failed"}
FLAGS = (ALWAYS, NEVER, VARIES, *_WRONG_REWARD.values())
_FEWEST_TRIALS = 2


def trial_record(trial: Trial, base: Path) -> dict[str, Any]:
    record = {"reward": trial.reward, "solved": trial.solved, "error": trial.error or None}
    return record | {"tree_lost": trial.tree_lost, "folder": _place(trial, base)}


def _place(trial: Trial, base: Path) -> str:
    return str(trial.folder.relative_to(base))


def label_of(trial: Trial, task: TaskDir | None, models: "Models | None") -> dict[str, Any]:
    if trial.reward is None:
        return {"label": "harness-error", "labelled_by": "rule", "reason": trial.error}
    if models is None or task is None:
        return {"label": None}
    from legoflow_curator.audit.analysis.labels import label_trial

    try:
        return label_trial(models, task, trial).model_dump() | {"labelled_by": "model"}
    except (Halt, BrokenTask) as error:
        return {"label": None, "label_error": str(error)}


def sum_up(records: list[dict[str, Any]], alike: Sequence[Sequence[Trial]], base: Path) -> dict[str, Any]:
    """`records` are of the trials that make the rate. Each of `alike` has all the trials of one copy of the task."""
    graded, solved = sum(each["reward"] is not None for each in records), sum(each["solved"] for each in records)
    problems = [each["error"] for each in records if each["reward"] is None]
    problems += [f"No label: {each['label_error']}" for each in records if "label_error" in each]
    trials, found = [trial for some in alike for trial in some], [varying(some) for some in alike]
    groups = [[_place(trial, base) for trial in group] for groups, _ in found for group in groups]
    is_telling = graded >= _FEWEST_TRIALS and any(trial.agent not in EXPECTED_REWARDS for trial in trials)
    raised = {ALWAYS: is_telling and solved == graded, NEVER: is_telling and not solved, VARIES: bool(groups)}
    for agent, flag in _WRONG_REWARD.items():
        raised[flag] = any(
            each.agent == agent and each.reward not in (None, EXPECTED_REWARDS[agent]) for each in trials
        )
    return {
        "solve_rate": round(solved / graded, 4) if graded else None,
        "solved": solved,
        "graded": graded,
        "problems": list(dict.fromkeys(problems)),
        "mean_reward": _mean_reward(records),
        "flags": [flag for flag in FLAGS if raised[flag]],
        "same_patch": groups,
        "not_compared": sum(count for _, count in found),
        "trials": records,
    }


def write_report(
    folder: Path, about: Mapping[str, Any], tasks: list[dict[str, Any]], models: "Models | None"
) -> dict[str, Any]:
    graded, solved = (sum(task[key] for task in tasks) for key in ("graded", "solved"))
    trials = [trial for task in tasks for trial in task["trials"]]
    report = {
        "format_version": FORMAT_VERSION,
        **about,
        "solve_rate": round(solved / graded, 4) if graded else None,
        "mean_reward": _mean_reward(trials),
        "solved": solved,
        "graded": graded,
        "labels": dict(Counter(trial["label"] for trial in trials if trial["label"])),
        "flags": {flag: [task["task_id"] for task in tasks if flag in task["flags"]] for flag in FLAGS},
        "usage": asdict(models.budget.usage) if models else None,
        "tasks": tasks,
    }
    write_atomic(folder / RECORD_NAME, json.dumps(report, indent=2) + "\n")
    return report


def _mean_reward(trials: list[dict[str, Any]]) -> float | None:
    """It differs from the solve rate where tasks give partial credit."""
    rewards = [trial["reward"] for trial in trials if trial["reward"] is not None]
    return round(fmean(rewards), 4) if rewards else None
