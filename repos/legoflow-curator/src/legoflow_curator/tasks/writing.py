"""What a task keeps of the work on its instruction and tests: how far that has come, and the hard-coding trial."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from legoflow_curator.domain.brief import Description
from legoflow_curator.domain.outcome import BrokenTask
from legoflow_curator.domain.roles import Role
from legoflow_curator.files import write_atomic
from legoflow_curator.tasks.digests import digest_of, part_digests
from legoflow_curator.tasks.layout import TaskDir, read_whole


class Edit(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

    path: str
    old: str
    """Whole lines that occur once in the file, character for character."""
    new: str
    """What takes their place."""


class Progress(BaseModel):
    """writing.json. A draft or a proposal stays here, and changes the task only once it has passed every review."""

    format_version: Literal[1] = 1
    basis: str = ""
    """A digest of the instruction and the tests. When somebody edits those, the work starts anew."""
    waits_for: Role | None = None
    draft: Description | None = None
    fallback: tuple[Description, tuple[str, ...]] | None = None
    """The last draft that gave nothing away, and the tests that were unfair under it."""
    proposal: tuple[Edit, ...] = ()
    """More tests."""
    findings: tuple[str, ...] = ()
    """Why the last answer was sent back."""
    sent_back: dict[Role, int] = {}
    """How often each role's answer was refused. The reviewer's count is of the drafts that it refused."""
    finished: tuple[Role, ...] = ()
    """The roles that have nothing more to add."""


class Attempts(BaseModel):
    """A hard-coder's wrong solutions."""

    reason: str
    patch: str = ""
    """It serves the examples and guessed inputs. Empty where they cannot be served without making the fix."""
    scores: bool = False
    partial: str = ""
    """A patch that does only a part of the work, if it scores."""


class HardCoding(Attempts):
    """hard_coding.json: what came of the attempts on one instruction."""

    format_version: Literal[1] = 1
    instruction: str
    tests: str
    """Digests."""


def read_progress(task: TaskDir) -> Progress:
    stored, basis = _read(task, task.writing, Progress), digest(task, task.instruction, task.tests)
    return stored if stored and stored.basis == basis else Progress()


def write_progress(task: TaskDir, progress: Progress) -> None:
    current = progress.model_copy(update={"basis": digest(task, task.instruction, task.tests)})
    write_atomic(task.writing, current.model_dump_json(indent=2) + "\n")


def read_hard_coding(task: TaskDir) -> HardCoding | None:
    """None unless it was tried on the instruction as it now is."""
    stored = _read(task, task.hard_coding, HardCoding)
    return stored if stored and stored.instruction == digest(task, task.instruction) else None


def write_hard_coding(task: TaskDir, attempts: Attempts) -> None:
    digests = {"instruction": digest(task, task.instruction), "tests": digest(task, task.tests)}
    trial = HardCoding.model_validate(dict(attempts) | digests)
    write_atomic(task.hard_coding, trial.model_dump_json(indent=2) + "\n")


def digest(task: TaskDir, *parts: Path) -> str:
    return digest_of(part_digests(task), [part.name for part in parts])


def _read[T: BaseModel](task: TaskDir, path: Path, model: type[T]) -> T | None:
    try:
        return model.model_validate_json(read_whole(task.id, path)) if path.exists() else None
    except ValidationError as error:
        raise BrokenTask(f"{task.id}: {path.name} cannot be read. Remove it, or upgrade Curator.") from error
