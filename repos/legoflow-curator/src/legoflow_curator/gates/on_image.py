"""The gates that judge an image, for a task that was verified in another build of it."""

import hashlib
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

from legoflow_curator.clock import Clock
from legoflow_curator.domain.options import OWN_ENVIRONMENT
from legoflow_curator.domain.outcome import Halt
from legoflow_curator.gates.candidate import Candidate
from legoflow_curator.gates.registry import GATES, Gate, generation
from legoflow_curator.gates.run import ask, due_gates, gravest
from legoflow_curator.sandbox.images import add_name, image_name
from legoflow_curator.tasks.digests import graded_digest
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.metadata import edit_toml

TRIALS, LEAK_SCAN = ("nop", "oracle"), ("leak_scan",)


def gated_name(task: TaskDir, *variant: str) -> str:
    """An image has this name only once it has passed today's gates with these very files."""
    key = hashlib.sha256(" ".join([graded_digest(task), generation(), *variant]).encode())
    return f"curator-gated:{key.hexdigest()[:24]}"


def keep_gated(candidate: Candidate, task: TaskDir) -> None:
    """Keep the image for `publish`, if `task`, which is the candidate as it ended, passed its gates in it."""
    if candidate.environment == OWN_ENVIRONMENT and not due_gates(task, _named(TRIALS + LEAK_SCAN)):
        # The task is sound whatever becomes of this, and `publish` can build the image again.
        with suppress(Halt):
            add_name(candidate.engine, image_name(task.environment), gated_name(task))


def in_image(candidate: Candidate, image: str) -> Candidate:
    """The same task, which must be a staged copy, in that image from now on."""
    edit_toml(candidate.task, lambda document: document.setdefault("environment", {}).update(docker_image=image))
    return replace(candidate, known_change=vars(candidate).get("change", candidate.known_change), trial_outcomes={})


def objection_of(candidate: Candidate, names: Collection[str]) -> Halt | None:
    """Those gates run side by side, and write no evidence."""
    with ThreadPoolExecutor() as pool:
        return gravest(pool.map(lambda gate: ask(gate, candidate, Clock()), _named(names)))


def _named(names: Collection[str]) -> list[Gate]:
    return [gate for gate in GATES if gate.name in names]
