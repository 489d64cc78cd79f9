"""Builds a task's source stage while its dependencies install, so that Docker's cache has it when it is wanted."""

import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from legoflow_curator.domain.outcome import Halt
from legoflow_curator.environments.context import BuildContext
from legoflow_curator.sandbox.engine import Engine
from legoflow_curator.sandbox.images import BuildFailed, build_image, discard_image


@contextmanager
def source_ahead(engine: Engine, context: BuildContext, timeout: float) -> Iterator[Callable[[], None]]:
    """Gives a function that waits for the stage, and completes `context` with its files."""
    images: list[str] = []
    with TemporaryDirectory(dir=context.folder.parent) as scratch, ThreadPoolExecutor(1) as thread:
        early = BuildContext(
            Path(scratch) / "source", context.change, context.recipe, context.base_image, context.platform
        )

        def build() -> None:
            early.write_base()
            early.write_source()
            # Docker 20.10 can deadlock when two containers leave one network at once, as this and the freeze often do.
            offline = not context.change.pr.public_url
            # The task's own build meets the same failure, and knows what to make of it.
            with suppress(BuildFailed, Halt):
                images.append(build_image(engine, early.folder, timeout, "source", offline=offline))

        def join() -> None:
            building.result()
            shutil.copytree(early.folder, context.folder, dirs_exist_ok=True)
            context.write_task()

        building = thread.submit(build)
        try:
            yield join
        finally:
            thread.shutdown()
            for image in images:
                discard_image(engine, image)
