"""One pull request's time: its deadline, and where the seconds went."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from legoflow_curator.domain.outcome import Halt, Reason


class Clock:
    def __init__(
        self,
        timeout: float = float("inf"),
        on_stage: Callable[[str], None] = lambda stage: None,
        live_log: Path | None = None,
    ) -> None:
        """`live_log` is a file that tells, while the work goes on, what is being done."""
        self.timeout = timeout
        self._live_log = live_log
        self.current = ""
        self._on_stage = on_stage
        self._started = self._entered = time.monotonic()
        self._seconds: dict[str, float] = defaultdict(float)

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    def left(self, at_most: float = float("inf")) -> float:
        """Seconds until the deadline. Raises `Halt` once it has passed."""
        if self.elapsed >= self.timeout:
            raise Halt(Reason.TIMEOUT, f"It took more than {self.timeout:.0f} s. Raise --timeout, and run again.")
        return min(self.timeout - self.elapsed, at_most)

    def enter(self, stage: str) -> None:
        self._close_stage()
        self.current = stage
        self._on_stage(stage)
        self.note(f"Stage: {stage}")

    def note(self, text: str) -> None:
        if self._live_log:
            self._live_log.parent.mkdir(parents=True, exist_ok=True)
            with self._live_log.open("a", encoding="utf-8", errors="backslashreplace") as stream:
                stream.write(f"[{self.elapsed:5.0f} s] {text.rstrip()}\n")

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Time spent in a queue is not this pull request's own."""
        self._on_stage("waiting")
        self.note("Waiting for its turn.")
        started = time.monotonic()
        yield
        self._started += time.monotonic() - started
        self._entered += time.monotonic() - started

    def count(self, part: str, seconds: float) -> None:
        """Note time that lies within the stages, such as that spent in `tests` or `installs`."""
        self._seconds[part] += seconds

    @contextmanager
    def counting(self, part: str) -> Iterator[None]:
        started = time.monotonic()
        try:
            yield
        finally:
            self.count(part, time.monotonic() - started)

    def timings(self) -> dict[str, float]:
        self._close_stage()
        return {name: round(seconds, 2) for name, seconds in self._seconds.items()}

    def _close_stage(self) -> None:
        now = time.monotonic()
        if self.current:
            self._seconds[self.current] += now - self._entered
        self._entered = now
