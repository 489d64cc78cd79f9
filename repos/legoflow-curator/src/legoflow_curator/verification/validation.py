"""`validate`: NOP and Oracle on any Harbor task."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from legoflow_curator.files import write_atomic
from legoflow_curator.tasks.evidence import changed_since_verified, read_evidence, write_evidence
from legoflow_curator.tasks.layout import BrokenTask, TaskDir
from legoflow_curator.verification.gates import EXPECTED_REWARDS
from legoflow_curator.verification.trials import Trials

_RENEWED = "It had changed, and its record is renewed. Run `audit --deep` for the leak scan and the cheats."


@dataclass(frozen=True)
class Validation:
    task_id: str
    passed: bool
    rewards: dict[str, float | None]
    detail: str = ""
    log: str | None = None


def validate_task(task: TaskDir, agents: Sequence[str], trials: Trials, logs: Path) -> Validation:
    """A changed task of ours that passes both trials gets a new record, which claims those trials and no more."""
    try:
        ours = "format_version" in task.read_toml().get("metadata", {}) or task.evidence.exists()
    except BrokenTask as error:
        return Validation(task.id, False, {}, str(error))
    outcomes = trials.run(task, agents, offline=ours)
    rewards = {outcome.agent: outcome.reward for outcome in outcomes}
    faults = [
        f"{outcome.agent} gave no reward: {outcome.error_type}: {outcome.error}"
        if outcome.reward is None
        else f"{outcome.agent} scored {outcome.reward:g}, not {EXPECTED_REWARDS[outcome.agent]:g}"
        for outcome in outcomes
        if outcome.reward != EXPECTED_REWARDS[outcome.agent]
    ]
    if faults:
        log = logs / f"{task.id}.log"
        write_atomic(log, "\n".join(f"--- {outcome.agent}\n{outcome.error}\n{outcome.log}" for outcome in outcomes))
        return Validation(task.id, False, rewards, "; ".join(faults), str(log))
    renewed = ours and rewards == EXPECTED_REWARDS and _renew(task)
    return Validation(task.id, True, rewards, _RENEWED if renewed else "")


def _renew(task: TaskDir) -> bool:
    try:
        if not changed_since_verified(task):
            return False
        earlier = read_evidence(task)
    except BrokenTask:
        earlier = None
    write_evidence(task, {**EXPECTED_REWARDS, "revalidated": True}, earlier.dropped_tests if earlier else {})
    return True
