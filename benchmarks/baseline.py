"""A task as the existing tools shape it: an image with its own dependency install, checked by stock `harbor run`."""

import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import tomli_w

from legoflow_curator.gates.trials import EXPECTED_REWARDS
from legoflow_curator.sandbox.engine import Engine
from legoflow_curator.sandbox.images import build_image
from legoflow_curator.tasks.layout import TaskDir

_DEPENDENCIES = "FROM toolchain AS dependencies\n"


def run_baseline(task: TaskDir) -> tuple[float, bool]:
    """Its seconds, and whether NOP scored 0 and Oracle 1."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        copy = TaskDir(shutil.copytree(task.root, folder / task.id))
        _unshare(copy, folder / "toolchain")
        _share_the_verifier(copy)
        started, rewards = time.monotonic(), {}
        for agent in EXPECTED_REWARDS:
            jobs = folder / agent
            arguments = [Path(sys.executable).with_name("harbor"), "run", "-p", copy.root, "-a", agent, "-o", jobs]
            done = subprocess.run(arguments, check=False, capture_output=True, text=True, cwd=folder)
            if (reward := next(jobs.glob("*/*/verifier/reward.txt"), None)) is None:
                raise SystemExit(f"The baseline's {agent} trial of {task.id} gave no reward.\n{done.stdout}")
            rewards[agent] = float(reward.read_text())
        return time.monotonic() - started, rewards == EXPECTED_REWARDS


def _unshare(task: TaskDir, context: Path) -> None:
    """The toolchain is made ready before the clock starts, and no cache holds the dependencies."""
    shared, _, own = task.dockerfile.read_text().partition(_DEPENDENCIES)
    shutil.copytree(task.environment, context, ignore=shutil.ignore_patterns("deps", "*.patch", "*.gz", "build.sh"))
    (context / "Dockerfile").write_text(shared)
    ready = build_image(Engine.connect(), context, 1800, "toolchain")
    stages = f"FROM {ready} AS base\nFROM {ready} AS dependencies\nENV OWN={uuid.uuid4()}\n"
    task.dockerfile.write_text(stages + own)


def _share_the_verifier(task: TaskDir) -> None:
    config = task.read_toml()
    del config["artifacts"], config["verifier"]["environment"], config["verifier"]["environment_mode"]
    config["agent"].pop("network_mode", None)
    task.toml.write_text(tomli_w.dumps(config))
