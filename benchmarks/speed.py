"""Times Curator, with all its gates, against a baseline in the existing tools' shape with their agent left out.

    .venv/bin/python -m benchmarks.speed CLONES IDS_FILE [--baseline N] [--no-warm] [--work DIR]

Curator runs with one worker, first in a new workspace and then again with every shared layer in place. The baseline
takes N of the tasks, evenly spaced. It gives each an image with its own dependency install on a ready toolchain, and
runs stock `harbor run` for NOP and Oracle. Run `legoflow-curator clean --all` first for a cold start.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.baseline import baseline_seconds
from legoflow_curator.runs.ledger import Ledger
from legoflow_curator.runs.records import Outcome
from legoflow_curator.sandbox.engine import Engine
from legoflow_curator.sandbox.images import build_image
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.verification.environments import quiet_harbor
from tests.support.cli import command

STAGES = ("source", "triage", "environment", "probe", "describe", "assemble", "verify")
PARTS = ("installs", "tests", "cheats", "leak_scan")


def create(workspace: Path, clones: Path, ids: Path, *flags: str) -> list[Outcome]:
    arguments = ("create", "--input-ids-file", ids, "--clones", clones, "--n-concurrent", 1, *flags)
    subprocess.run(command(workspace, *arguments), check=False, stdout=sys.stderr)
    return [outcome for outcome in Ledger(workspace / "artifacts/state").outcomes() if outcome.task_dir]


def medians(outcomes: list[Outcome]) -> dict[str, float]:
    rows = [
        {
            "total": o.seconds,
            "outside": o.seconds - o.timings.get("tests", 0) - o.timings.get("installs", 0),
            **o.timings,
        }
        for o in outcomes
    ]
    names = ("total", *STAGES, *PARTS, "outside")
    return {"tasks": len(rows), "mean": round(statistics.mean(o.seconds for o in outcomes), 1)} | {
        name: round(statistics.median(row.get(name, 0) for row in rows), 1) for name in names
    }


def layer_sizes(task: TaskDir) -> dict[str, int]:
    """Those above the toolchain."""
    engine = Engine.connect()
    image = build_image(engine, task.environment, 1800)
    layers = engine.client.api.history(image)
    engine.remove_image(image)
    top = next(index for index, layer in enumerate(layers) if "WORKDIR" in layer["CreatedBy"])
    return {layer["Id"]: layer["Size"] for layer in layers[:top]}


def by_language(outcomes: list[Outcome]) -> dict[str, list[Outcome]]:
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[outcome.language].append(outcome)
    return groups


def disk(tasks: list[TaskDir]) -> dict[str, float]:
    """Medians. A task's own image is the layers that no other of these tasks has, toolchains aside."""
    histories = [layer_sizes(task) for task in tasks]
    users = Counter(layer for history in histories for layer in history)
    own = (sum(size for layer, size in history.items() if users[layer] == 1) for history in histories)
    folders = (sum(path.stat().st_size for path in task.root.rglob("*")) for task in tasks)
    return {
        "own_image_mb": round(statistics.median(own) / 1e6, 1),
        "task_folder_mb": round(statistics.median(folders) / 1e6, 1),
    }


def compare(workspace: Path, outcomes: list[Outcome], count: int) -> dict[str, float]:
    count = min(count, len(outcomes))
    chosen = [outcomes[(2 * index + 1) * len(outcomes) // (2 * count)] for index in range(count)]
    seconds = [baseline_seconds(TaskDir(workspace / outcome.task_dir)) for outcome in chosen]
    ratios = (slow / outcome.seconds for slow, outcome in zip(seconds, chosen, strict=True))
    return {
        "tasks": count,
        "seconds": round(statistics.median(seconds), 1),
        "curator_seconds": round(statistics.median(outcome.seconds for outcome in chosen), 1),
        "times_slower": round(statistics.median(ratios), 2),
    }


def measure(workspace: Path, options: argparse.Namespace) -> dict[str, object]:
    first = create(workspace, options.clones, options.ids)
    if not first:
        raise SystemExit("No pull request became a task, so there is nothing to time.")
    report = {
        "cpus": os.cpu_count(),
        "peak_memory_mb": resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024,
        "model_calls": sum(outcome.usage.calls for outcome in first),
        "first": {language: medians(group) for language, group in by_language(first).items()},
    }
    if not options.no_warm:
        warm = create(workspace, options.clones, options.ids, "--force")
        report["warm"] = {language: medians(group) for language, group in by_language(warm).items()}
    if not options.no_disk:
        report["disk"] = disk([TaskDir(workspace / outcome.task_dir) for outcome in first])
    if options.baseline:
        report["baseline"] = compare(workspace, first, options.baseline)
    return report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", type=Path)
    parser.add_argument("ids", type=Path)
    parser.add_argument("--baseline", type=int, default=sys.maxsize, metavar="N", help="all by default; 0 skips it")
    parser.add_argument("--no-warm", action="store_true", help="skip the second run")
    parser.add_argument("--no-disk", action="store_true", help="skip the sizes, for which each image is built again")
    parser.add_argument("--work", type=Path, help="a workspace to keep; what is done in it already is not timed again")
    options = parser.parse_args()
    quiet_harbor()
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(measure((options.work or Path(scratch)).resolve(), options), indent=2))


if __name__ == "__main__":
    main()
