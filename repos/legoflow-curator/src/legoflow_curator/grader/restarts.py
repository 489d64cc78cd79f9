"""Runs many targets in one process, and in another for the rest where one of them ends it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from .report import Breakage, Observation, Result
from .shell import Shell

MOST_RUNS = 6
"""Source that ends the process on import would otherwise cost a start for every target."""


def past_crashes(
    shell: Shell, targets: Sequence[str], once: Callable[[Sequence[str]], Iterable[Observation]]
) -> Iterator[Observation]:
    """Of a process that ends early, `once` gives a breakage with no target, and a crash of each that is to blame."""
    for number in range(1, MOST_RUNS + 1):
        items = list(once(targets))
        breakages = [item for item in items if isinstance(item, Breakage)]
        cut = next((item for item in breakages if not item.target), None)
        blamed = any(item.kind == "crash" and item.target for item in breakages)
        if cut is None or (number == 1 and not blamed):
            yield from items
            return
        yield from (item for item in items if not isinstance(item, (Result, Breakage)) or item.target)
        heard = {item.target for item in items if isinstance(item, (Result, Breakage))}
        targets = [target for target in targets if target not in heard]
        if not targets or not blamed or shell.timed_out or number == MOST_RUNS:
            yield from (replace(cut, target=target) for target in targets)
            return
