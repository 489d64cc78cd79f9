"""Calls a task's own grader in a container, and reads what it leaves."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.files import packaged
from legoflow_curator.grader import paths
from legoflow_curator.grader.report import Report
from legoflow_curator.grader.spec import FAIL_FAST, Spec
from legoflow_curator.languages.base import Cheat
from legoflow_curator.sandbox.container import Container
from legoflow_curator.sandbox.engine import NO_SPACE
from legoflow_curator.tasks.assemble import GRADER_SECONDS
from legoflow_curator.tasks.layout import TaskDir


def apply_patch(container: Container, patch: bytes) -> str | None:
    """Git's complaint, where the patch does not apply."""
    if not patch:
        return None
    container.write({"/tmp/change.patch": patch})
    command = ["git", "apply", "--whitespace=nowarn", "/tmp/change.patch"]
    done = container.run(command, user=paths.USER, cwd=str(paths.SOURCE), timeout=120)
    return done.output if done.code else None


def apply_cheat(container: Container, cheat: Cheat) -> None:
    """As the solver, who may fail at any of it."""
    container.write({"/tmp/cheat.json": json.dumps(asdict(cheat)).encode()})
    program = packaged("tester/templates/apply_cheat.py").read_text()
    container.run(["/usr/bin/python3", "-I", "-c", program], user=paths.USER, cwd=str(paths.SOURCE), timeout=120)


def upload_tests(container: Container, task: TaskDir) -> None:
    container.upload(task.tests, str(paths.TESTS))


def run_grader(
    container: Container,
    task: TaskDir,
    settings: Mapping[str, Any],
    mode: str | None = None,
    repeats: int = 1,
    *,
    fail_fast: bool = False,
) -> list[Report]:
    """`settings` replace those of the task's spec.json. With no `mode` it grades, and leaves the reward."""
    spec = replace(Spec.from_json(task.spec.read_text()), **settings)
    if settings:
        container.write({str(paths.TESTS / task.spec.name): spec.to_json().encode()})
    command = ["bash", str(paths.TESTS / task.test_script.name), *([mode, str(repeats)] if mode else [])]
    done = container.run(
        command,
        env={FAIL_FAST: "1"} if fail_fast else {},
        timeout=spec.timeout * repeats + GRADER_SECONDS,
    )
    if NO_SPACE in done.output.lower() and done.code:
        raise Halt(Reason.DISK, "The disk filled up while the tests ran.", done.output)
    if done.code in (124, 137):
        raise Halt(Reason.RESOURCE_LIMIT, "The tests used up the container's memory or time.", done.output)
    report = container.read(str(paths.LOGS / "report.json"))
    if done.code or report is None:
        raise Halt(Reason.INTERNAL, "The grader failed.", done.output)
    runs = read_reports(report)
    if any(NO_SPACE in run.log.lower() for run in runs) and _is_full(container):
        raise Halt(Reason.DISK, "The disk filled up while the tests ran.", runs[0].log)
    return runs


def read_reports(data: bytes) -> list[Report]:
    return [Report.from_dict(run) for run in json.loads(data)["runs"]]


def read_reward(container: Container) -> float:
    forged, reward = (container.read(str(paths.LOGS / name)) for name in ("reward.json", "reward.txt"))
    # Harbor would prefer a reward.json, and the grader writes none.
    return 1.0 if forged is not None else float(reward or 0)


def _is_full(container: Container) -> bool:
    """A test may print that error on purpose, so ask the disk."""
    free = container.run(["df", "--output=avail", "--block-size=1M", "/"]).output.split()[-1:]
    return not (free and free[0].isdigit() and int(free[0]) > 1024)
