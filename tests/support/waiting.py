"""Watching other processes. The deadline only keeps a broken test from hanging."""

import time

import psutil


def until(condition, seconds=120):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return value


def alive(*pids):
    found = (process for process in psutil.process_iter(["status"]) if process.pid in pids)
    return [process.pid for process in found if process.info["status"] != psutil.STATUS_ZOMBIE]
