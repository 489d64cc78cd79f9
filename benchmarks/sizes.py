"""What tasks take on disk."""

import statistics
from collections import Counter

from legoflow_curator.sandbox.engine import Engine
from legoflow_curator.sandbox.images import build_image, discard_image
from legoflow_curator.tasks.layout import TaskDir

_SOURCE_LAYERS = 2


def sizes(tasks: list[TaskDir]) -> dict[str, float]:
    """Medians, in MB. `unshared` is the layers above the toolchain that no other of these tasks has."""
    histories = [_layers(task) for task in tasks]
    users = Counter(layer for history in histories for layer, _ in history)
    measures = {
        "source_layers": [sum(size for _, size in history[:_SOURCE_LAYERS]) for history in histories],
        "dependency_layers": [sum(size for _, size in history[_SOURCE_LAYERS:]) for history in histories],
        "unshared": [sum(size for layer, size in history if users[layer] == 1) for history in histories],
        "task_folder": [sum(path.stat().st_size for path in task.root.rglob("*")) for task in tasks],
    }
    return {name: round(statistics.median(values) / 1e6, 1) for name, values in measures.items()}


def _layers(task: TaskDir) -> list[tuple[str, int]]:
    """The id and size of those above the toolchain, from the top."""
    engine = Engine.connect()
    image = build_image(engine, task.environment, 1800)
    layers = engine.client.api.history(image)
    discard_image(engine, image)
    top = next(index for index, layer in enumerate(layers) if "WORKDIR" in layer["CreatedBy"])
    return [(layer["Id"], layer["Size"]) for layer in layers[:top]]
