"""Times Curator, with all its gates, against a baseline in the existing tools' shape with their agent left out.

    .venv/bin/python -m benchmarks.speed CLONES IDS_FILE [--baseline N] [--no-warm]

Curator runs with one worker, first in a new workspace and then again with every shared layer in place. The baseline
gives each of the first N tasks an image with its own dependency install, and runs stock `harbor run` for NOP and
Oracle. Run `legoflow-curator clean --all` first for a cold start.
"""

import argparse
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter, defaultdict
from pathlib import Path

import tomli_w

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
    arguments = ("create", "--input-ids-file", ids, "--clones", clones, "--n-concurrent", 1, "-q", *flags)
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
    return {"tasks": len(rows)} | {
        name: round(statistics.median(row.get(name, 0) for row in rows), 1) for name in names
    }


def own_megabytes(tasks: list[TaskDir]) -> float:
    """The median size of the layers that no other task has, toolchains aside."""
    engine = Engine.connect()
    histories = []
    for task in tasks:
        image = build_image(engine, task.environment, 1800)
        layers = engine.client.api.history(image)
        top = next(index for index, layer in enumerate(layers) if "WORKDIR" in layer["CreatedBy"])
        histories.append({layer["Id"]: layer["Size"] for layer in layers[:top]})
        engine.remove_image(image)
    users = Counter(layer for history in histories for layer in history)
    return round(statistics.median(sum(s for k, s in h.items() if users[k] == 1) for h in histories) / 1e6, 1)


def baseline_seconds(task: TaskDir, folder: Path) -> float:
    """The same recipe and tests, with a dependency layer that nothing shares, and the verifier in the solver's box."""
    copy = TaskDir(shutil.copytree(task.root, folder / task.id))
    marker = "FROM toolchain AS dependencies\n"
    copy.dockerfile.write_text(copy.dockerfile.read_text().replace(marker, f"{marker}LABEL own={uuid.uuid4()}\n"))
    config = copy.read_toml()
    del config["artifacts"], config["verifier"]["environment"], config["verifier"]["environment_mode"]
    config["agent"].pop("network_mode", None)
    copy.toml.write_text(tomli_w.dumps(config))
    started = time.monotonic()
    for agent, expected in (("nop", 0), ("oracle", 1)):
        jobs = folder / f"{task.id}-{agent}"
        arguments = [Path(sys.executable).with_name("harbor"), "run", "-p", copy.root, "-a", agent, "-o", jobs]
        subprocess.run(arguments, check=True, capture_output=True, cwd=folder)
        if [float(path.read_text()) for path in jobs.glob("*/*/verifier/reward.txt")] != [expected]:
            raise SystemExit(f"The baseline's {agent} trial of {task.id} did not score {expected}.")
    return time.monotonic() - started


def by_language(outcomes: list[Outcome]) -> dict[str, dict[str, float]]:
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[outcome.language].append(outcome)
    return {language: medians(group) for language, group in groups.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", type=Path)
    parser.add_argument("ids", type=Path)
    parser.add_argument("--baseline", type=int, default=sys.maxsize, metavar="N")
    parser.add_argument("--no-warm", action="store_true")
    options = parser.parse_args()
    quiet_harbor()
    with tempfile.TemporaryDirectory() as name:
        workspace = Path(name)
        first = create(workspace, options.clones, options.ids)
        if not first:
            raise SystemExit("No pull request became a task, so there is nothing to time.")
        report = {"cpus": os.cpu_count(), "first": by_language(first)}
        report["peak_memory_mb"] = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024
        report["model_calls"] = sum(outcome.usage.calls for outcome in first)
        if not options.no_warm:
            report["warm"] = by_language(create(workspace, options.clones, options.ids, "--force"))
        tasks = [TaskDir(workspace / outcome.task_dir) for outcome in first]
        report["own_image_mb"] = own_megabytes(tasks)
        sizes = (sum(path.stat().st_size for path in task.root.rglob("*")) for task in tasks)
        report["task_folder_mb"] = round(statistics.median(sizes) / 1e6, 1)
        if seconds := [baseline_seconds(task, workspace / "baseline") for task in tasks[: options.baseline]]:
            ratios = (slow / outcome.seconds for slow, outcome in zip(seconds, first, strict=False))
            report["baseline"] = {
                "tasks": len(seconds),
                "seconds": round(statistics.median(seconds), 1),
                "times_slower_than_first": round(statistics.median(ratios), 2),
            }
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
