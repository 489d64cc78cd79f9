"""The one thing that runs a task's tests: given an image, a patch and a scope, it gives a result for each test."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.grader import paths
from legoflow_curator.grader.expected import Expected
from legoflow_curator.grader.report import Report
from legoflow_curator.languages.base import CHEAT_MARK, Cheat
from legoflow_curator.sandbox.container import Container, Resources
from legoflow_curator.sandbox.engine import Engine
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.results import Scope, broke_whole
from legoflow_curator.tasks.tests_folder import read_expected
from legoflow_curator.tester import grading


@dataclass(frozen=True)
class TimeLimits:
    run: float
    test: float


@dataclass(frozen=True)
class Grade:
    reward: float
    report: Report | None
    """None where the patch did not apply."""
    cheat_ran: bool = False


class Tester:
    __test__ = False

    def __init__(self, engine: Engine, image: str, task: TaskDir, resources: Resources | None = None) -> None:
        self.task = task
        self.fresh_container = partial(Container, engine, image, resources)
        self._kept: dict[bytes, _Kept] = {}
        self._runs: dict[tuple[bytes, Scope], Report] = {}

    def run(self, patch: bytes, scope: Scope, limits: TimeLimits | None = None) -> Future[Report]:
        """A run on the buggy tree with a patch that is trusted, or the one that was made earlier.

        Each patch keeps a container, and two run side by side.
        """
        kept = self._keep(patch)
        return kept.thread.submit(lambda: self._runs.get((patch, scope)) or self._run(kept, patch, scope, 1, limits)[0])

    def repeat(self, patch: bytes, scope: Scope, count: int, limits: TimeLimits | None = None) -> Future[list[Report]]:
        """So many more runs, each a real one. They end early with one that runs out of time."""
        kept = self._keep(patch)
        return kept.thread.submit(self._run, kept, patch, scope, count, limits)

    def restart(self, patch: bytes) -> None:
        """End what is running with this patch. Its next run gets a new container."""
        if kept := self._kept.pop(patch, None):
            kept.end()

    def grade(
        self,
        patch: bytes = b"",
        cheat: Cheat | None = None,
        only: Sequence[str] = (),
        scope: Scope | None = None,
        limits: TimeLimits | None = None,
        *,
        fail_fast: bool = False,
    ) -> Grade:
        """The reward for something that is not trusted. It gets a fresh container, since caches and /tmp outlive a
        restored tree, and is graded right there, where it has more within reach than in Harbor's separate one.

        With `only`, those tests are all that it must pass, and `scope` may then be narrower than the task's.
        """
        with self.fresh_container() as container:
            container.make_folders([str(paths.LOGS)])
            if grading.apply_patch(container, patch) is not None:
                return Grade(0.0, None)
            if cheat:
                grading.apply_cheat(container, cheat)
            grading.upload_tests(container, self.task)
            if only:
                expected = Expected(list(only), [], excused=read_expected(self.task).excused)
                container.write({str(paths.TESTS / self.task.expected.name): expected.to_json().encode()})
            settings = _settings(scope, limits) if scope else {}
            [report] = grading.run_grader(container, self.task, settings, fail_fast=fail_fast)
            ran = cheat is not None and container.read(CHEAT_MARK) is not None
            return Grade(grading.read_reward(container), report, ran)

    def close(self) -> None:
        for patch in list(self._kept):
            self.restart(patch)

    def _keep(self, patch: bytes) -> "_Kept":
        kept = self._kept[patch] = self._kept.get(patch) or _Kept()
        return kept

    def _run(self, kept: "_Kept", patch: bytes, scope: Scope, count: int, limits: TimeLimits | None) -> list[Report]:
        mode = "--again" if kept.container else "--probe"
        try:
            container = kept.container or self._prepare(kept.adopt(self.fresh_container()), patch)
            runs = grading.run_grader(container, self.task, _settings(scope, limits), mode, count)
        except Halt:
            kept.drop()
            raise
        if broke_whole(runs[-1]) or not runs[-1].results:
            # Nothing may have been built that could be run again.
            kept.drop()
        # The grader of a task of format 1 runs whole targets.
        runs = [scope.within(run) if scope.tests else run for run in runs]
        self._runs.setdefault((patch, scope), runs[0])
        return runs

    def _prepare(self, container: Container, patch: bytes) -> Container:
        if (complaint := grading.apply_patch(container, patch)) is not None:
            raise Halt(Reason.ORACLE_FAILED, "The patch does not apply to the buggy tree.", complaint)
        grading.upload_tests(container, self.task)
        return container


def _settings(scope: Scope, limits: TimeLimits | None) -> dict[str, Any]:
    return {
        "targets": scope.targets,
        "skip": scope.slow,
        "tests": scope.tests,
        **({"timeout": round(limits.run), "test_timeout": limits.test} if limits else {}),
    }


class _Kept:
    """A patch's container, and the thread that works in it."""

    def __init__(self) -> None:
        self.thread = ThreadPoolExecutor(1)
        self.container: Container | None = None
        self._ended = False

    def adopt(self, container: Container) -> Container:
        self.container = container
        if self._ended:
            self.drop()
        return container

    def drop(self) -> None:
        container, self.container = self.container, None
        if container:
            container.close()

    def end(self) -> None:
        """With its container gone, the run in progress fails at once."""
        self._ended = True
        self.drop()
        self.thread.shutdown(cancel_futures=True)
