"""What became of each task's image, kept in the workspace, so that no image is made or sent twice."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from legoflow_curator.files import write_atomic


class Shipment(BaseModel):
    model_config = ConfigDict(frozen=True)

    format_version: Literal[1] = 1
    digest: str
    """Of the task's files that the image was gated with."""
    image: str | None = None
    fault: str | None = None
    """Why the image failed a gate, as a sentence."""


@dataclass(frozen=True)
class Shipments:
    folder: Path

    @classmethod
    def of(cls, state: Path, destination: str, agents: tuple[str, ...]) -> "Shipments":
        return cls(state / "images" / hashlib.sha256("\0".join([destination, *agents]).encode()).hexdigest()[:16])

    def get(self, task_id: str, digest: str) -> Shipment | None:
        """One that cannot be read vouches for nothing."""
        try:
            found = Shipment.model_validate_json((self.folder / f"{task_id}.json").read_bytes())
        except (FileNotFoundError, ValidationError):
            return None
        return found if found.digest == digest else None

    def forget(self, task_id: str) -> None:
        (self.folder / f"{task_id}.json").unlink(missing_ok=True)

    def put(self, task_id: str, shipment: Shipment) -> Shipment:
        write_atomic(self.folder / f"{task_id}.json", shipment.model_dump_json(exclude_none=True))
        return shipment


@dataclass
class Shipped:
    """What one round of sending did."""

    shipments: dict[str, Shipment] = field(default_factory=dict)
    troubles: dict[str, str] = field(default_factory=dict)
    """For a task with no verdict, the cause as a sentence."""
    sent: list[str] = field(default_factory=list)
    sent_bytes: int = 0


class Watcher:
    """Is told of the progress. This one shows nothing."""

    def begin(self, count: int) -> None:
        """So many images are wanted."""

    def stage(self, task_id: str, stage: str) -> None:
        """The work on one has come to this."""

    def finish(self, task_id: str, news: str) -> None:
        """`news` is empty where its shipment was known already."""

    def say(self, message: str) -> None:
        """Of the machine."""


@dataclass(frozen=True)
class Shipping:
    at_once: Callable[[], int] = lambda: 1
    """Asked only when there are images to send, since the answer may need the engine."""
    retry: bool = False
    """Whether an image that failed a gate is made again."""
    watcher: Watcher = field(default_factory=Watcher)
