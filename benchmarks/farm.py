"""Times a farm: the latest qualifying pull requests of one repository, and the baseline on some of them.

    .venv/bin/python -m benchmarks.farm CLONES OWNER/NAME WORK [--prs 24] [--baseline 8] [--no-cache]

A pull request qualifies if triage does not skip it. One worker makes the tasks, with every gate. Each figure is saved
in WORK as it is measured, so the same command goes on after a stop. Run it again with --no-cache and another WORK, and
give --same-as the first, to see whether sharing changes a verdict.
"""

import argparse
import json
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from benchmarks.baseline import run_baseline
from benchmarks.sizes import sizes
from legoflow_curator.domain.ledger import Outcome
from legoflow_curator.domain.limits import Limits
from legoflow_curator.domain.outcome import Halt
from legoflow_curator.files import write_atomic
from legoflow_curator.runs.grading import open_rollouts
from legoflow_curator.runs.ledger import Ledger
from legoflow_curator.sandbox.environments import quiet_harbor
from legoflow_curator.sources.resolver import Sources
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.record import read_record
from legoflow_curator.tasks.tests_folder import read_expected
from legoflow_curator.triage.stage import triage
from legoflow_curator.workspace import Workspace
from tests.support.cli import command

TRIALS = 2
WRONG_FIXES = ("cheats", "test_strength")
"""The gates that run tests on something else than the fix and the bug."""


def saved(path: Path, measure: Callable[[], Any]) -> Any:
    if not path.exists():
        write_atomic(path, json.dumps(measure()))
    return json.loads(path.read_text())


def qualifying(work: Path, clones: Path, repository: str) -> Iterator[int]:
    sources = Sources(Workspace(work), clones)
    for ref in sources.merged(repository):
        with suppress(Halt), triage(*sources.get(ref), Limits()):
            yield ref.number


def grading(task: TaskDir) -> dict[str, float]:
    """Seconds for the real fix and for no change, in a stream."""
    seconds = {}
    for suffix, fail_fast in (("", False), ("_fail_fast", True)):
        with open_rollouts(task, 1, fail_fast=fail_fast) as rollouts:
            wrong, right = (rollouts.grade(patch) for patch in (b"", task.fix_patch.read_bytes()))
        if (wrong.reward, right.reward) != (0, 1):
            raise SystemExit(f"{task.id} was graded wrongly: {wrong}, {right}")
        seconds |= {f"wrong{suffix}": wrong.seconds, f"right{suffix}": right.seconds}
        seconds.setdefault("outside_tests", right.seconds - right.test_seconds)
    return seconds


def verdicts(work: Path) -> dict[str, object]:
    def tests(outcome: Outcome) -> list[str]:
        return read_expected(TaskDir(work / outcome.task_dir)).fail_to_pass if outcome.task_dir else []

    return {o.task_id: (o.status, o.reason, tests(o)) for o in Ledger(work / "artifacts/state").outcomes()}


def median(values: list[float]) -> float | None:
    return round(statistics.median(values), 2) if values else None


def outside(outcome: Outcome, *parts: str) -> float:
    return outcome.seconds - sum(outcome.timings[part] for part in parts)


def measure(work: Path, options: argparse.Namespace) -> dict[str, object]:
    latest = islice(qualifying(work, options.clones, options.repository), options.prs)
    numbers = saved(work / "figures/numbers.json", lambda: list(latest))
    (work / "ids.txt").write_text("".join(f"{options.repository}:pr-{number}\n" for number in numbers))
    arguments = ["create", "--input-ids-file", work / "ids.txt", "--clones", options.clones, "--n-concurrent", 1]
    subprocess.run(command(work, *arguments, *["--no-cache"] * options.no_cache), check=False, stdout=sys.stderr)
    outcomes = sorted(Ledger(work / "artifacts/state").outcomes(), key=lambda outcome: outcome.number)
    made = [outcome for outcome in outcomes if outcome.task_dir]
    tasks = {outcome.task_id: TaskDir(work / outcome.task_dir) for outcome in made}
    count = min(options.baseline, len(made))
    chosen = [made[(2 * index + 1) * len(made) // (2 * count)] for index in range(count)]

    def each(name: str, how: Callable[[TaskDir], Any]) -> list[Any]:
        return [saved(work / f"figures/{name}-{o.task_id}.json", partial(how, tasks[o.task_id])) for o in chosen]

    baseline, graded = each("baseline", run_baseline), each("grading", grading)
    pairs = [(outcome, seconds) for outcome, (seconds, _) in zip(chosen, baseline, strict=True)]
    return {
        "pull_requests": len(numbers),
        "tasks": len(made),
        "seconds": median([o.seconds for o in made]),
        "all_seconds_per_task": round(sum(o.seconds for o in outcomes) / len(made), 2) if made else None,
        "outside_tests": median([outside(o, "tests") for o in made]),
        "stages": {name: median([o.timings.get(name, 0) for o in made]) for name in made[0].timings} if made else {},
        "whole_suite_runs": median([read_record(task).results.whole_runs + TRIALS for task in tasks.values()]),
        "disk_mb": saved(work / "figures/disk.json", lambda: sizes(list(tasks.values()))) if made else {},
        "baseline_seconds": median([seconds for _, seconds in pairs]),
        "baseline_rewards_right": all(right for _, right in baseline),
        "share_of_baseline": median([o.seconds / seconds for o, seconds in pairs]),
        "outside_share_of_baseline": median([outside(o, "tests") / seconds for o, seconds in pairs]),
        "outside_wrong_fixes_too": median([outside(o, "tests", *WRONG_FIXES) / seconds for o, seconds in pairs]),
        "grading_seconds": {name: median([row[name] for row in graded]) for name in (graded[0] if graded else ())},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", type=Path)
    parser.add_argument("repository")
    parser.add_argument("work", type=Path)
    parser.add_argument("--prs", type=int, default=24)
    parser.add_argument("--baseline", type=int, default=8, help="tasks for the baseline and for grading")
    parser.add_argument("--no-cache", action="store_true", help="share nothing between pull requests")
    parser.add_argument("--same-as", type=Path, help="another WORK, whose verdicts and tests to compare")
    options = parser.parse_args()
    quiet_harbor()
    report = measure(options.work.resolve(), options)
    if options.same_as:
        ours, theirs = verdicts(options.work), verdicts(options.same_as)
        report["differing"] = {task: [ours[task], theirs.get(task)] for task in ours if ours[task] != theirs.get(task)}
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
