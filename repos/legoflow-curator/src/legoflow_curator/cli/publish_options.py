"""The options of `publish` for images and for the solver, and the progress of the images."""

import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

import typer
from rich.console import Console

from legoflow_curator.cli.common import shown
from legoflow_curator.cli.progress import Display
from legoflow_curator.dataset.choices import SolverUser, parse_agents
from legoflow_curator.dataset.prebuilt.shipments import Watcher
from legoflow_curator.dataset.publication import Publication
from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.runs.slots import concurrency

_LONGEST = 7 * 24 * 3600


@dataclass(frozen=True)
class ImageOptions:
    registry: Annotated[
        str | None, typer.Option(metavar="HOST/NAME", help="Push each task's image there, from now on.")
    ] = None
    image_dir: Annotated[
        Path | None, typer.Option(file_okay=False, help="Or write the images to this folder, for `docker load`.")
    ] = None
    no_images: Annotated[bool, typer.Option("--no-images", help="Go back to copies that build their images.")] = False
    agent: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Put claude-code or mini-swe-agent in the images, or none. Repeatable."),
    ] = None
    solver_timeout: Annotated[
        int | None, typer.Option(min=0, max=_LONGEST, help="The solver's seconds from now on. 0 is each task's own.")
    ] = None
    solver_user: Annotated[SolverUser | None, typer.Option(help="Who the solver is from now on.")] = None
    fail_fast: Annotated[
        bool | None, typer.Option(help="From now on, grading stops at a failed fail-to-pass test.")
    ] = None
    max_parallel: Annotated[int | None, typer.Option(min=1, help="Images at a time.")] = None

    def at_once(self) -> int:
        return self.max_parallel or concurrency("auto")

    def chosen(self, output: Path) -> dict[str, object]:
        """The new values for the `Choices` of the folder `output`."""
        chosen: dict[str, object] = {}
        if (places := [self.registry is not None, self.image_dir is not None, self.no_images]).count(True) > 1:
            raise UsageError(
                "Give one of --registry, --image-dir and --no-images. A second --output-dir can have another."
            )
        if any(places):
            chosen |= {"registry": self._repository(), "image_dir": self._folder(output)}
        if self.agent or self.no_images:
            chosen["agents"] = parse_agents(self.agent or ())
        if self.solver_timeout is not None:
            chosen["solver_timeout"] = self.solver_timeout or None
        if self.fail_fast is not None:
            chosen["fail_fast"] = self.fail_fast
        return chosen | ({"solver_user": self.solver_user} if self.solver_user else {})

    def _repository(self) -> str | None:
        if self.registry is None:
            return None
        from legoflow_curator.sandbox.registry import check_repository

        return check_repository(self.registry.strip().rstrip("/"))

    def _folder(self, output: Path) -> str | None:
        if self.image_dir is None:
            return None
        from legoflow_curator.dataset.prebuilt.destinations import ImageFolder

        if output.is_relative_to(folder := self.image_dir.resolve()):
            raise UsageError(f"The tasks are published in {output}. Give --image-dir a folder beside it.")
        ImageFolder(folder).claim()
        return os.path.relpath(folder, output)


def image_words(result: Publication) -> str:
    """The options that give another folder the same images, each after a space."""
    if not result.images:
        return ""
    place = (
        f"--image-dir {shown(Path(result.images))}" if os.path.isabs(result.images) else f"--registry {result.images}"
    )
    return f" {place}" + "".join(f" --agent {agent}" for agent in result.agents)


class ImageProgress(Watcher):
    """Live on a terminal, and one line for each image in a log. It shows nothing until there is an image to make."""

    def __init__(self, console: Console, *, quiet: bool) -> None:
        self._display = Display(console, verbose=False, quiet=quiet)
        self._began: dict[str, float] = {}
        self._count = self._done = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._count:
            self._display.__exit__()

    def begin(self, count: int) -> None:
        self._count = count
        self._display.live.update(self._display.overall, description="Images", total=count)
        self._display.__enter__().say(f"Tasks that need an image: {count:,}.")

    def stage(self, task_id: str, stage: str) -> None:
        self._began.setdefault(task_id, time.monotonic())
        self._display.stage(task_id, stage)

    def finish(self, task_id: str, news: str) -> None:
        display, now = self._display, time.monotonic()
        self._done += 1
        display.live.advance(display.overall)
        if task_id in display.rows:
            display.live.remove_task(display.rows.pop(task_id))
        if news:
            display.say(f"[{self._done}/{self._count}] {task_id} ({now - self._began.get(task_id, now):.0f} s): {news}")

    def say(self, message: str) -> None:
        self._display.say(message)
