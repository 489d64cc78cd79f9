"""One task's image, from its build to the point where it may be sent."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from legoflow_curator.dataset.prebuilt.agents import agent_layer
from legoflow_curator.domain.outcome import Halt
from legoflow_curator.gates.candidate import Candidate
from legoflow_curator.gates.on_image import LEAK_SCAN, TRIALS, gated_name, in_image, objection_of
from legoflow_curator.sandbox.dockerfile import Stage, read_stages
from legoflow_curator.sandbox.engine import Engine
from legoflow_curator.sandbox.images import add_name, discard_image, image_name, usage_marker
from legoflow_curator.sandbox.layers import Layer, load_image, saved_image
from legoflow_curator.sandbox.portable import Porter

_WARM = 8


@dataclass
class ImageMaker:
    engine: Engine
    porter: Porter
    agents: Sequence[str]
    _spent: deque[str] = field(default_factory=deque)
    _turn: threading.Lock = field(default_factory=threading.Lock)

    def make(self, candidate: Candidate, on_stage: Callable[[str], None]) -> str:
        """The name of an image that has passed its gates. Raises `Halt`, whose reason says if that is a verdict."""
        task = candidate.task
        kept, built, ready = gated_name(task), image_name(task.environment), gated_name(task, "portable", *self.agents)
        if self.engine.image_id(ready):
            usage_marker(ready).touch()
            return ready
        base, trial = read_stages(task.environment)[0], ready.replace("gated", "trial")
        is_new = self.engine.image_id(built) is None
        try:
            if self.engine.image_id(kept):
                usage_marker(kept).touch()
                candidate = in_image(candidate, kept)
            else:
                on_stage("build")
                candidate.image  # noqa: B018
                on_stage("leak scan")
                _require(objection_of(candidate, LEAK_SCAN))
            on_stage("agents" if self.agents else "packing")
            added = [self._agent(agent, base) for agent in self.agents]
            on_stage("packing")
            with saved_image(self.engine, candidate.image) as saved:
                usage_marker(trial).touch()
                load_image(self.engine, self.porter.portable(saved, added), trial)
            on_stage("gates")
            # Packing only takes files away, but an agent's packages may hold a later release of the project.
            _require(objection_of(in_image(candidate, trial), TRIALS + LEAK_SCAN if added else TRIALS))
            add_name(self.engine, trial, ready)
        finally:
            for name in (trial, *([built] if is_new else [])):
                discard_image(self.engine, name)
        discard_image(self.engine, kept)
        return ready

    def release(self, image: str | None = None) -> None:
        """The last few stay, so that the next task finds its shared layers in the engine. None releases them all."""
        with self._turn:
            self._spent.extend([image] if image else [])
            while len(self._spent) > (_WARM if image else 0):
                discard_image(self.engine, self._spent.popleft())

    def _agent(self, agent: str, base: Stage) -> Layer:
        return self.porter.once((agent, base), partial(agent_layer, self.engine, self.porter, agent, base))


def _require(objection: Halt | None) -> None:
    if objection:
        raise objection
