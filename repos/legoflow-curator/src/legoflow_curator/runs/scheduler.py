"""Feeds pull requests to workers until the list, the cap, the goal or the budget ends, or all fail alike."""

import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from legoflow_curator.domain.ledger import Outcome
from legoflow_curator.domain.outcome import Reason, Status, Stopped
from legoflow_curator.domain.pull import PullRef
from legoflow_curator.runs.bounds import room_under_cap
from legoflow_curator.runs.places import Place, Places
from legoflow_curator.runs.worker import Worker

SAME_ERRORS = 5
_TICK, _ASK_AGAIN = 3, 1
_OF_ONE_REPOSITORY = (Reason.SOURCE, Reason.PR_NOT_FOUND, Reason.INTERNAL)


@dataclass
class Scheduler:
    worker: Worker
    at_once: int
    on_outcome: Callable[[Outcome], None]
    on_tick: Callable[[], None]
    places: Places | None = None
    errors: int = 0
    gave_up: str = ""
    """Why the run ended early with work left that it should have done."""
    _running: int = 0
    _streak: list[Outcome] = field(default_factory=list)
    _results: queue.SimpleQueue[Outcome | BaseException | None] = field(default_factory=queue.SimpleQueue)

    def run(self, refs: Iterable[PullRef]) -> int:
        """Returns how many were not started."""
        store = self.worker.store
        listed = store.listed()
        # Remaking a listed task adds none, so it goes ahead whatever the cap.
        waiting = deque(sorted(refs, key=lambda ref: ref.task_id not in listed))
        tick = time.monotonic() + _TICK
        while True:
            place, asked = Place.NONE, time.thread_time()
            while waiting and self._running < self.at_once and not self._should_end():
                if waiting[0].task_id not in listed and (place := self._place(waiting[0])) is not Place.TAKEN:
                    break
                self._running += 1
                threading.Thread(target=self._work, args=(waiting.popleft(),), daemon=True).start()
            if not self._running and place is not Place.LATER:
                return len(waiting)
            self._collect(_pause(asked, _ASK_AGAIN) if place is Place.LATER else _TICK)
            if time.monotonic() > tick:
                began = time.thread_time()
                self.on_tick()
                tick = time.monotonic() + _pause(began, _TICK)

    def _place(self, ref: PullRef) -> Place:
        store = self.worker.store
        if room_under_cap(store.workspace, store.options) <= self._running:
            return Place.NONE
        return self.places.take(ref.task_id) if self.places else Place.TAKEN

    def drain(self, seconds: float) -> None:
        """After a stop, give the workers a moment to clean up."""
        deadline = time.monotonic() + seconds
        while self._running and time.monotonic() < deadline:
            try:
                self._results.get(timeout=0.2)
                self._running -= 1
            except queue.Empty:
                continue

    def _work(self, ref: PullRef) -> None:
        try:
            outcome = self.worker.work(ref)
            if self.places:
                self.places.settle(ref.task_id)
            self._results.put(outcome)
        except Stopped:
            self._results.put(None)
        except BaseException as error:
            self._results.put(error)

    def _collect(self, seconds: float) -> None:
        try:
            result = self._results.get(timeout=seconds)
        except queue.Empty:
            return
        self._running -= 1
        if isinstance(result, BaseException):
            raise result
        if result:
            self._note(result)
            self.on_outcome(result)

    def _note(self, outcome: Outcome) -> None:
        # A skip needs neither Docker nor a model, so it says nothing of whether they are back.
        if outcome.status is Status.SKIPPED:
            return
        if outcome.status is not Status.ERROR:
            self._streak = []
            return
        self.errors += 1
        # A slow repository says nothing of the others.
        if outcome.reason == Reason.TIMEOUT:
            return
        self._streak = [*(earlier for earlier in self._streak if earlier.reason == outcome.reason), outcome]
        spread = len({earlier.repository for earlier in self._streak})
        if (spread if outcome.reason in _OF_ONE_REPOSITORY else len(self._streak)) >= SAME_ERRORS:
            self.gave_up = (
                f"{len(self._streak)} pull requests in a row failed the same way ({outcome.reason}): {outcome.detail}"
            )

    def _should_end(self) -> bool:
        if not self.gave_up and self.worker.models and self.worker.models.exhausted:
            self.gave_up = "The run's model budget is spent. Raise it in config.yaml, or run again for another."
        if self.worker.store.ledger.has_moved:
            self.gave_up = "The workspace was moved. Start again in its new place."
        return bool(self.gave_up)


def _pause(since: float, least: float) -> float:
    """A tick reads every pool, and asking for a place every manifest. Large ones must not crowd out the work.

    `since` is this thread's CPU time, since waiting for a lock costs nothing.
    """
    return max(least, 20 * (time.thread_time() - since))
