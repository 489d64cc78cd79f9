"""Runs the pipeline on this machine, within the machine's one limit."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from typing import TYPE_CHECKING

from legoflow_curator.domain.options import Options
from legoflow_curator.pipeline import Pipeline, Source
from legoflow_curator.runs.slots import machine_limit, machine_slot
from legoflow_curator.sandbox.disk import disk_keeper
from legoflow_curator.sandbox.pruning import Pruner
from legoflow_curator.workspace import Workspace

if TYPE_CHECKING:
    from legoflow_curator.llm.models import Models


def make_pipeline(
    workspace: Workspace,
    options: Options,
    sources: Source,
    models: "Models | None",
    labels: Mapping[str, str],
    stop: threading.Event,
    say: Callable[[str], None],
    *,
    lazily: bool = False,
    pruner: Pruner | None = None,
) -> Pipeline:
    """Raises `Halt` at once where there is no engine or no base image, or `lazily` when a container is needed."""
    keeper = cache(partial(disk_keeper, workspace, labels, say))
    pruning = pruner or Pruner(options.prune_batch, say)

    @contextmanager
    def slot() -> Iterator[None]:
        keeper().make_room(stop)
        try:
            with machine_slot(machine_limit(workspace.settings.machine.max_concurrent), stop):
                yield
        finally:
            if not stop.is_set():
                pruning.count()

    if not lazily:
        keeper()
    return Pipeline(workspace, options, labels, sources, models, slot)
