"""How `analyze` words what it found."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from legoflow_curator.domain.wording import a_few

_MEANINGS = {
    "always-solved": "Always solved",
    "never-solved": "Never solved",
    "reward-varies": "One patch got two rewards",
    "nop-scored": "Scored with no change",
    "oracle-failed": "Failed with the real fix",
}
_UNMATCHED = {
    "absent": "Not in this workspace, so nothing was recorded. --tasks DIR says where they are",
    "unproven": "Not known to be the version that ran, so nothing was recorded. --any-version goes by the name",
}


def task_lines(task: dict[str, Any], verbose: bool) -> str:
    labels = Counter(trial["label"] for trial in task["trials"] if trial["label"])
    notes = [f"solved {task['solved']} of {task['graded']}" if task["trials"] else "only NOP or Oracle ran"]
    if task["mean_reward"] != task["solve_rate"]:
        notes.append(f"mean reward {task['mean_reward']:g}")
    notes += [*(f"{label} {count}" for label, count in labels.items()), *task["flags"]]
    if lost := sum(trial["tree_lost"] for trial in task["trials"]):
        notes.append(f"{lost} graded without the solver's tree, whose copy failed")
    if others := task.get("other_versions"):
        notes.append(f"{others} left out as of another version")
    trials = map(_trial_line, task["trials"] if verbose else [])
    same = (f"one patch: {', '.join(folders)}" for folders in task["same_patch"])
    return "\n  ".join([f"{task['task_id']}  {', '.join(notes)}", *trials, *same, *task["problems"]])


def _trial_line(trial: dict[str, Any]) -> str:
    reward = "no reward" if trial["reward"] is None else f"reward {trial['reward']:g}"
    return "  ".join(filter(None, [trial["folder"], reward, trial["label"], trial.get("reason")]))


def closing_lines(report: dict[str, Any], solvers: Sequence[str]) -> Iterator[str]:
    tasks = report["tasks"]
    yield from (f"left out: {problem}" for problem in report.get("problems", ()))
    if solvers:
        yield f"{' and '.join(solvers)} solved {report['solved']:,} of {report['graded']:,} graded trials."
    if len(solvers) > 1:
        yield "A task's rate is over all of them. --agent and --model pick one."
    if report.get("unfinished"):
        yield f"Trials that have not finished, and are left out: {report['unfinished']:,}."
    if count := sum(task["not_compared"] for task in tasks):
        yield f"Trials whose patches were not compared, since their folders hold no tree: {count:,}."
    for match, sentence in _UNMATCHED.items():
        if names := [task["task_id"] for task in tasks if task.get("match") == match]:
            yield f"{sentence}: {a_few(names)}"
    for flag, names in report["flags"].items():
        if names:
            yield f"{_MEANINGS[flag]}: {a_few(names)}"
    if any(report["flags"].values()):
        yield "`reject TASK --note TEXT` keeps a task out, and `sample` selects by solve rate."
