"""The one list of gates, which `create`, `validate` and `audit` share. A new check is one file and one line here."""

from dataclasses import dataclass

from legoflow_curator.domain.outcome import Halt
from legoflow_curator.tasks.digests import EVERYTHING

INSTRUCTION, RECORD = "instruction.md", "record.json.gz"
HARD_CODING = "hard_coding"
_REWARD = ("environment", "tests", "solution", "task.toml")


@dataclass(frozen=True)
class Gate:
    name: str
    check: str
    """`module:function`. The function takes a `Candidate`, changes nothing of it, and gives an `Answer`."""
    reads: tuple[str, ...]
    """The files and folders of a task that its answer rests on. An edit to one of them makes the answer stale."""
    round: int
    """Cheap rounds come first, and one round's gates run side by side."""
    version: int = 1
    """Raise it when the gate gets stricter. Tasks that passed an earlier version then count as outdated."""


@dataclass(frozen=True)
class Answer:
    found: object = None
    """What the gate measured, as JSON values."""
    objection: Halt | None = None
    """With none the task passes. The reason's status says whether it fails, waits, or the gate could not tell."""


GATES = [
    Gate("completion", f"{__package__}.completion:check", (EVERYTHING,), round=0),
    Gate("nop", f"{__package__}.trials:nop", _REWARD, round=1),
    Gate("oracle", f"{__package__}.trials:oracle", _REWARD, round=1),
    Gate("leak_scan", f"{__package__}.leaks.scan:check", _REWARD, round=1),
    Gate("stub", f"{__package__}.stub:check", (*_REWARD, RECORD), round=2),
    Gate("cheats", f"{__package__}.cheats:check", (*_REWARD, RECORD), round=3),
    Gate("test_strength", f"{__package__}.strength.check:check", (*_REWARD, RECORD), round=4),
    Gate("instruction", f"{__package__}.instruction:check", (INSTRUCTION, RECORD), round=5, version=2),
    Gate(
        HARD_CODING,
        f"{__package__}.hard_coding:check",
        (INSTRUCTION, RECORD, "tests", "hard_coding.json"),
        round=6,
        version=2,
    ),
]


def gates_without(part: str) -> list[Gate]:
    return [gate for gate in GATES if part not in gate.reads]


def gates_in_containers() -> list[Gate]:
    return [gate for gate in gates_without(INSTRUCTION) if gate.round]


def generation() -> str:
    """Names today's gates, so that the ledger can tell which tasks predate them."""
    return " ".join(sorted(f"{gate.name}:{gate.version}" for gate in GATES))
