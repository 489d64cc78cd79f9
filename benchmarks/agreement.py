"""Gives the same patches to `grade`, with and without --fail-fast, and to stock `harbor run`.

    .venv/bin/python -m benchmarks.agreement WORK TASK [TASK ...]

A task's patches are its fix, no change, its fix with a part left out, and what each cheat does to the tree. Each task's
rewards are saved in WORK, so the same command goes on after a stop. The exit status is 1 if any reward differs.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import tomli_w

from benchmarks.farm import saved
from legoflow_curator.gates import cheats
from legoflow_curator.gates.candidate import Candidate
from legoflow_curator.gates.strength.partial_fixes import partial_fixes
from legoflow_curator.grader import paths
from legoflow_curator.runs.grading import open_rollouts
from legoflow_curator.sandbox.environments import quiet_harbor
from legoflow_curator.sandbox.labelled import labelled_containers
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.network import set_network
from legoflow_curator.tester.grading import apply_cheat

_MOST_PARTS = 4


def patches(candidate: Candidate) -> Iterator[tuple[str, bytes]]:
    fix = candidate.task.fix_patch.read_bytes()
    yield from (("fix", fix), ("nothing", b""))
    yield from (("part", each.patch) for each in partial_fixes(fix, candidate.change, _MOST_PARTS))
    for cheat in cheats.plan(candidate)[1]:
        with candidate.tester.fresh_container() as container:
            apply_cheat(container, cheat)
            script = "git add --all && git diff --cached --binary --output=/tmp/cheat.patch"
            container.run(script, user=paths.USER, cwd=str(paths.SOURCE))
            if patch := container.read("/tmp/cheat.patch"):
                yield cheat.kind, patch


def harbor_rewards(candidate: Candidate, given: list[bytes]) -> list[float | None]:
    """Harbor's Oracle applies each, in a copy of the task whose image is ready and whose network is open."""
    dataset, jobs = candidate.scratch / "tasks", candidate.scratch / "jobs"
    for index, patch in enumerate(given):
        copy = TaskDir(shutil.copytree(candidate.task.root, dataset / f"patch{index}"))
        config = copy.read_toml()
        set_network(config, "open")
        copy.toml.write_text(tomli_w.dumps(config))
        copy.dockerfile.write_text(f"FROM {candidate.image}\n")
        copy.fix_patch.write_bytes(patch)
    harbor = Path(sys.executable).with_name("harbor")
    arguments = [harbor, "run", "-p", dataset, "-a", "oracle", "-o", jobs, "-n", "2"]
    subprocess.run(arguments, check=False, stdout=sys.stderr, cwd=candidate.scratch)
    files = (next(jobs.glob(f"*/patch{index}__*/verifier/reward.txt"), None) for index in range(len(given)))
    return [float(file.read_text()) if file else None for file in files]


def compare(task: TaskDir) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as scratch, labelled_containers() as labels:
        candidate = Candidate(task, Path(scratch), labels)
        kinds, given = zip(*patches(candidate), strict=True)
        pairs = zip(kinds, harbor_rewards(candidate, list(given)), strict=True)
    rows = [{"task": task.id, "kind": kind, "harbor": reward} for kind, reward in pairs]
    for name, fail_fast in (("grade", False), ("fail_fast", True)):
        with open_rollouts(task, 1, fail_fast=fail_fast) as rollouts:
            for row, verdict in zip(rows, map(rollouts.grade, given), strict=True):
                row |= {name: verdict.reward, f"{name}_verdict": verdict.verdict}
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("tasks", type=Path, nargs="+")
    options = parser.parse_args()
    quiet_harbor()
    tasks = [TaskDir(path.resolve()) for path in options.tasks]
    rows = [row for task in tasks for row in saved(options.work / f"{task.id}.json", partial(compare, task))]
    differing = [row for row in rows if row["harbor"] is None or not row["harbor"] == row["grade"] == row["fail_fast"]]
    counts = {key: Counter(row[key] for row in rows) for key in ("kind", "grade_verdict")}
    print(json.dumps({"patches": len(rows), **counts, "differing": differing}, indent=2))
    sys.exit(bool(differing))


if __name__ == "__main__":
    main()
