"""Makes one of our images fit to leave the machine that built it."""

import tarfile
import tempfile
import threading
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any, Self

from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.grader import paths
from legoflow_curator.sandbox.engine import IMAGE_LABEL
from legoflow_curator.sandbox.layers import Entry, Layer, SavedImage, edited, new_layer, path_of
from legoflow_curator.sandbox.traces import Traces, is_machine_variable

SWE_BENCH_FOLDER = "testbed"
"""swebench's harness applies a patch there, and has no setting for it."""
_KEPT = ("architecture", "os", "variant", "created")


class Porter:
    """Thread-safe. It reads a layer once however many images share it, and gives each of them the same bytes."""

    def __init__(self) -> None:
        self._files = ExitStack()
        self._known: dict[Hashable, Any] = {}
        self._turns: dict[Hashable, threading.Lock] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._files.close()

    def portable(self, image: SavedImage, added: Sequence[Layer] = ()) -> SavedImage:
        """Without the machine's traces. `added` go just above the base, so that all tasks share them when pulled."""
        (history, start), count = _history(image), len(_base(image))
        layers = [self._clean(layer, image) for layer in image.layers]
        link = tarfile.TarInfo(SWE_BENCH_FOLDER)
        link.type, link.linkname, link.mode = tarfile.SYMTYPE, str(paths.SOURCE), 0o777
        layers[count:count] = extra = [self.once(link.name, lambda: self._layer([(link, None)])), *added]
        # The base's own steps spell out its variables.
        steps = [{key: step[key] for key in step if key in ("created", "empty_layer")} for step in history[:start]]
        place = next(index for index in range(start, len(history)) if not history[index].get("empty_layer")) + 1
        steps += [*history[start:place], *({"created_by": "added by Curator"} for _ in extra), *history[place:]]
        settings, theirs = image.config["config"], _machine_variables(image)
        own = {
            "Env": [entry for entry in settings["Env"] if entry.partition("=")[0] not in theirs],
            "Labels": {IMAGE_LABEL: settings["Labels"][IMAGE_LABEL]},
            **{key: settings[key] for key in ("Cmd", "Entrypoint", "User", "WorkingDir") if settings.get(key)},
        }
        config = {key: image.config[key] for key in _KEPT if key in image.config}
        return SavedImage(config | {"config": own, "history": steps}, tuple(layers))

    def last_step(self, image: SavedImage, folders: Sequence[str]) -> Layer:
        """What the image's last layer adds below `folders`, without the machine's traces."""
        layer = image.layers[-1]
        entries = edited(layer, self._traces(image).edits(layer))
        return self._layer(entry for entry in entries if path_of(entry[0].name).startswith(tuple(folders)))

    def once[T](self, key: Hashable, make: Callable[[], T]) -> T:
        with self._turns.setdefault(key, threading.Lock()):
            if key not in self._known:
                self._known[key] = make()
            made: T = self._known[key]
            return made

    def _traces(self, image: SavedImage) -> Traces:
        base, variables = _base(image), _machine_variables(image)
        return self.once(_base_key(image), lambda: Traces.survey(base[:-1], base[-1], variables))

    def _clean(self, layer: Layer, image: SavedImage) -> Layer:
        def rewritten() -> Layer | None:
            edits = self._traces(image).edits(layer)
            return self._layer(edited(layer, edits)) if edits else None

        return self.once((_base_key(image), layer.diff_id), rewritten) or layer

    def _layer(self, entries: Iterable[Entry]) -> Layer:
        return new_layer(entries, self._files.enter_context(tempfile.TemporaryFile()))


def _history(image: SavedImage) -> tuple[list[dict[str, Any]], int]:
    """Its steps, and the place of the first that is the task's own."""
    history = list(image.config.get("history", ()))
    start = next((index for index, step in enumerate(history) if IMAGE_LABEL in step.get("created_by", "")), None)
    if start is None or all(step.get("empty_layer") for step in history[start:]):
        raise Halt(Reason.INCOMPLETE, f"Its Dockerfile lacks `LABEL {IMAGE_LABEL}=1` after the first FROM. Restore it.")
    return history, start


def _base(image: SavedImage) -> tuple[Layer, ...]:
    """The base image's layers, and the first of the task's own."""
    history, start = _history(image)
    return image.layers[: sum(not step.get("empty_layer") for step in history[:start]) + 1]


def _base_key(image: SavedImage) -> Hashable:
    return (*(layer.diff_id for layer in _base(image)), *_machine_variables(image).items())


def _machine_variables(image: SavedImage) -> Mapping[str, str]:
    history, start = _history(image)
    own = " ".join(text for step in history[start:] if " ENV " in f" {(text := step.get('created_by', ''))}")
    pairs = (entry.partition("=")[::2] for entry in image.config["config"]["Env"])
    return {name: value for name, value in pairs if is_machine_variable(name, value) and f" {name}=" not in own}
