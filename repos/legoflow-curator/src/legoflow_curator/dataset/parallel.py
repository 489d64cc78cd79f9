"""Spreads the reading of many tasks over the machine's cores."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor

_WORTHWHILE = 1000
_MAX_WORKERS = 8


def spread[T, R](function: Callable[[T], R], values: Sequence[T], weight: int = 1) -> list[R]:
    """`map`, in order. `weight` is the number of tasks in one value."""
    # Only a fork starts quickly enough to pay, and it is safe only on Linux, with no other thread.
    if len(values) * weight < _WORTHWHILE or sys.platform != "linux" or threading.active_count() > 1:
        return [function(value) for value in values]
    # Two for each core, since tasks that are not in the file cache keep a worker waiting.
    workers = min(_MAX_WORKERS, 2 * len(os.sched_getaffinity(0)))
    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _end_with_parent) as pool:
        return list(pool.map(function, values, chunksize=max(1, 250 // weight)))


def _end_with_parent() -> None:
    """A worker shares its parent's locks, so one that outlived a kill would hold off every later run."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
