"""Grades solvers' patches with a task's own grader, each in a fresh container that was started ahead."""

import queue
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from legoflow_curator.domain.outcome import Halt, Reason, as_halt
from legoflow_curator.grader import paths
from legoflow_curator.grader.report import Report, clip
from legoflow_curator.grader.reward import tampering
from legoflow_curator.sandbox.container import Container
from legoflow_curator.tasks.tests_folder import read_expected
from legoflow_curator.tester import grading
from legoflow_curator.tester.tester import Tester

_MOST_NAMED = 20


@dataclass(frozen=True)
class Verdict:
    reward: float | None
    """None only for an error, which says nothing of the patch."""
    verdict: Literal["pass", "fail", "tampering", "error"]
    detail: str = ""
    failed: list[str] = field(default_factory=list)
    """The first of the graded tests that did not pass."""
    seconds: float = 0
    test_seconds: float = 0
    """The part of `seconds` that the rebuild and the tests took."""


class Rollouts:
    """Thread-safe. A container serves one patch, since caches and /tmp would let it poison the next."""

    def __init__(self, tester: Tester, ahead: int, *, fail_fast: bool = False) -> None:
        """So many containers are kept ready. With none, each is started when it is needed."""
        self._tester, self._fail_fast = tester, fail_fast
        self._expected = read_expected(tester.task)
        self._starter = ThreadPoolExecutor(max(ahead, 1))
        self._ready: queue.SimpleQueue[Future[Container]] = queue.SimpleQueue()
        for _ in range(ahead):
            self._ready.put(self._starter.submit(self._start))

    def grade(self, patch: bytes) -> Verdict:
        started = time.monotonic()
        self._ready.put(self._starter.submit(self._start))
        try:
            with self._ready.get().result() as container:
                return self._grade(container, patch, started)
        except Exception as error:
            halt, seconds = as_halt(error), round(time.monotonic() - started, 3)
            # Nothing that a solver does may turn a 0 into an error.
            if halt.reason is Reason.RESOURCE_LIMIT:
                return Verdict(0.0, "fail", halt.detail, seconds=seconds)
            return Verdict(None, "error", f"{halt.detail} {clip(halt.log, 500)}".strip(), seconds=seconds)

    def close(self) -> None:
        self._starter.shutdown()
        while not self._ready.empty():
            with suppress(Halt):
                self._ready.get().result().close()

    def _start(self) -> Container:
        container = self._tester.fresh_container()
        try:
            container.make_folders([str(paths.LOGS)])
            grading.upload_tests(container, self._tester.task)
        except BaseException:
            container.close()
            raise
        return container

    def _grade(self, container: Container, patch: bytes, started: float) -> Verdict:
        if (complaint := grading.apply_patch(container, patch)) is not None:
            detail = f"The patch does not apply: {clip(complaint.strip(), 500)}"
            return Verdict(0.0, "fail", detail, seconds=round(time.monotonic() - started, 3))
        [report] = grading.run_grader(container, self._tester.task, {}, fail_fast=self._fail_fast)
        reward = grading.read_reward(container)
        times = round(time.monotonic() - started, 3), round(report.seconds, 3)
        if reward == 1:
            return Verdict(reward, "pass", "", [], *times)
        if signs := tampering(report, self._expected):
            return Verdict(reward, "tampering", signs[0], [], *times)
        return Verdict(reward, "fail", *self._failures(report), *times)

    def _failures(self, report: Report) -> tuple[str, list[str]]:
        """A test that a run which stopped early never reached has not failed."""
        graded = [*self._expected.fail_to_pass, *self._expected.pass_to_pass]
        unmet = [test for test in graded if not report.passed(test)]
        unmet = [test for test in unmet if test in report.results] or unmet
        if report.broken:
            return f"{report.broken[0].kind} error: {clip(report.broken[0].message.strip(), 500)}", unmet[:_MOST_NAMED]
        return f"Graded tests that did not pass: {len(unmet)}.", unmet[:_MOST_NAMED]
