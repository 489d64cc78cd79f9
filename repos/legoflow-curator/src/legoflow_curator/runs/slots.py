"""One limit on pull requests in progress for the whole machine, however many workers there are."""

import os
import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import psutil
from filelock import FileLock, Timeout

from legoflow_curator.domain.outcome import Halt, Stopped
from legoflow_curator.files import machine_folder

_MEMORY_PER_SLOT = 3 * 2**30


def concurrency(setting: int | str, per_cpu: int = 1) -> int:
    """`auto` goes by the engine's CPUs, as far as its memory allows."""
    if isinstance(setting, int):
        return setting
    cpus, memory = _size()
    return max(min(per_cpu * cpus, memory // _MEMORY_PER_SLOT), 1)


def _size() -> tuple[int, int]:
    """The host's CPUs and memory count only where no engine answers, as when a cloud sandbox runs the trials."""
    from legoflow_curator.sandbox.engine import Engine

    try:
        facts = Engine.connect().facts
    except Halt:
        return os.cpu_count() or 1, psutil.virtual_memory().total
    return facts.cpus, facts.memory


def machine_limit(setting: int | str) -> int:
    """`auto` is two for each CPU, since a pull request spends much of its time waiting for downloads and for Docker."""
    return concurrency(setting, per_cpu=2)


@contextmanager
def machine_slot(count: int, stop: threading.Event) -> Iterator[None]:
    """Wait for one of `count` file locks. The system frees a killed process's."""
    # Those who wait line up here, so that a worker that has just freed a slot cannot always take it straight back.
    with FileLock(machine_folder("slots") / f"queue-{count}.lock"):
        slot = _free_slot(count, stop)
    try:
        yield
    finally:
        slot.release()


def _free_slot(count: int, stop: threading.Event) -> FileLock:
    while not stop.is_set():
        for number in random.sample(range(count), count):
            slot = FileLock(machine_folder("slots") / f"{number}.lock")
            try:
                slot.acquire(blocking=False)
            except Timeout:
                continue
            return slot
        stop.wait(0.1)
    raise Stopped
