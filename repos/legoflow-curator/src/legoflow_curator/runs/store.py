"""Where a run's tasks go. A task is renamed into place whole, and only then listed."""

import filecmp
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock

from legoflow_curator import ownership
from legoflow_curator.attempt import Finished
from legoflow_curator.domain.ledger import Outcome
from legoflow_curator.domain.options import Options
from legoflow_curator.domain.outcome import UNDECIDED, BrokenTask, Status
from legoflow_curator.domain.pull import PullRef
from legoflow_curator.files import write_atomic
from legoflow_curator.gates.standing import Standing, is_ours, standing
from legoflow_curator.gates.upgrade import may_hold_edits
from legoflow_curator.runs.asked import read_asked
from legoflow_curator.runs.bounds import room_under_cap, room_under_goal
from legoflow_curator.runs.ledger import Ledger
from legoflow_curator.tasks.layout import SET_ASIDE, TaskDir
from legoflow_curator.tasks.manifest import Manifest
from legoflow_curator.tasks.metadata import read_metadata
from legoflow_curator.workspace import Workspace
from legoflow_curator.writing.summary import summary

STAGING = ".staging"
_WRITTEN = "contents"
_RENEWED = ("evidence.json",)


@dataclass(frozen=True)
class TaskStore:
    workspace: Workspace
    ledger: Ledger
    options: Options
    run_id: str
    keeps_goal: bool = False
    batches: bool = False
    """Whether its owner calls `settle`, so that a long manifest need not be rewritten for each task."""

    @property
    def root(self) -> Path:
        return self.options.output or self.workspace.tasks_root

    @property
    def staging(self) -> Path:
        """Beside the tasks, because a rename cannot cross file systems."""
        return self.root / STAGING / f"{self.ledger.id}-{self.run_id}"

    def clear_staging(self) -> None:
        shutil.rmtree(self.staging, ignore_errors=True)
        with suppress(OSError):
            self.staging.parent.rmdir()

    def following(self, finished: Finished, earlier: Outcome) -> Finished:
        """A resumed task's answer, joined to what the ledger and the log hold of its making."""
        log = self.workspace.resolve(earlier.log) if earlier.log and finished.log else None
        return finished.following(earlier, log.read_text(errors="replace") if log and log.exists() else "")

    def folders(self) -> list[Path]:
        return [self.options.output] if self.options.output else self.workspace.tasks_folders()

    def listed(self) -> set[str]:
        return {task for folder in self.folders() for task in Manifest(folder).own_ids()}

    def settle(self) -> None:
        """Bring the manifests' files up to date, with what a run that was killed had listed too."""
        for folder in self.folders():
            Manifest(folder).settle()

    def room(self) -> float:
        """How many more tasks the cap and the goal allow."""
        under_goal = room_under_goal(self.workspace, read_asked(self.workspace)) if self.keeps_goal else float("inf")
        return min(room_under_cap(self.workspace, self.options), under_goal)

    def kept(self, ref: PullRef, earlier: Outcome | None) -> tuple[TaskDir, Standing] | None:
        """The task of ours that is here already, unless it is one to make anew."""
        task = next(self._copies(ref.task_id), None)
        if task is None or (known := _standing(task)) is Standing.FOREIGN:
            return None
        if task.id in Manifest(task.root.parent):
            return task, known
        if earlier is None or earlier.status in (Status.SKIPPED, Status.REJECTED):
            return None
        # One that has passed is unlisted on purpose, unless its run died just before listing it.
        died = (earlier.status, earlier.stage) == (Status.RUNNING, "commit")
        return (task, known) if died or known not in (Standing.VERIFIED, Standing.OUTDATED) else None

    def adopt(self, task: TaskDir, ref: PullRef, earlier: Outcome | None) -> Outcome:
        """List a task that has passed today's gates, and tell the ledger of it."""
        self._list(task)
        known = earlier or Outcome(ref.task_id, ref.repository, ref.number, Status.VERIFIED)
        outcome = replace(
            known,
            status=Status.VERIFIED,
            reason=None,
            detail="",
            language=read_metadata(task).language,
            task_dir=self.workspace.portable(task.root),
            finished_at=known.finished_at or time.time(),
            evidence=known.evidence | summary(task, self.workspace.settings.writing),
        )
        self.ledger.record(outcome)
        return outcome

    def commit(self, finished: Finished, earlier: Outcome | None, copied_from: str | None = None) -> Outcome:
        """`copied_from` is the `contents` of the folder that a resumed task is a copy of."""
        outcome = replace(finished.outcome, run_id=self.run_id)
        if earlier:
            outcome = replace(outcome, usage=earlier.usage + outcome.usage)
        if finished.log:
            log = self.workspace.create_logs / f"{outcome.task_id}.log"
            write_atomic(log, finished.log + "\n")
            outcome = replace(outcome, log=self.workspace.portable(log))
        # An error says nothing of a task that is here already.
        troubled = outcome.status is Status.ERROR and any(self._copies(outcome.task_id))
        if finished.task and not troubled:
            written = earlier.evidence.get(_WRITTEN) if earlier else None
            outcome = self._place(finished.task, outcome, written, copied_from)
        elif outcome.status is not Status.ERROR:
            self._unlist(outcome.task_id)
        if earlier and not outcome.task_dir:
            outcome = replace(outcome, task_dir=earlier.task_dir)
        self.ledger.record(self._as_before(earlier, outcome) if troubled and earlier and earlier.task_dir else outcome)
        return outcome

    def _as_before(self, earlier: Outcome, error: Outcome) -> Outcome:
        if earlier.task_id in self.listed():
            return replace(earlier, status=Status.VERIFIED, usage=error.usage)
        return error if earlier.status in UNDECIDED else replace(earlier, usage=error.usage)

    def _place(self, staged: TaskDir, outcome: Outcome, written: str | None, copied_from: str | None) -> Outcome:
        here = next(self._copies(staged.id), None) if copied_from else None
        target = here or TaskDir(
            (self.options.output or self.workspace.tasks_folder(outcome.language or "")) / staged.id
        )
        folder, ours = target.root.parent, {written or ""}
        folder.mkdir(parents=True, exist_ok=True)
        if copied_from and _holds_all_edits(staged, target):
            ours.add(copied_from)
        # Somebody's edits do not become ours by passing the gates.
        proof = {_WRITTEN: contents(staged) if copied_from in (None, written) else None}
        with FileLock(self.workspace.state / "commit.lock"):
            verified = outcome.status is Status.VERIFIED
            if verified and self.room() <= 0 and staged.id not in self.listed():
                return replace(outcome, status=Status.PENDING, detail="Another run reached the cap or the goal first.")
            # The folder may lie on another file system than the staging area does.
            shutil.rmtree(arriving := folder / f".{staged.id}.new", ignore_errors=True)
            shutil.move(staged.root, arriving)
            claim = ownership.Claim(target.root, ours, without=_RENEWED)
            self._unlist(staged.id, but=target)
            # One verified task takes another's place in one step, so that `publish` never sees it gone.
            if not (verified and claim.holds()):
                Manifest(folder).remove(staged.id)
            if aside := ownership.replace(claim, arriving, aside=folder / SET_ASIDE):
                proof["set_aside"] = self.workspace.portable(aside)
            if verified:
                self._list(target)
        return replace(outcome, task_dir=self.workspace.portable(target.root), evidence=outcome.evidence | proof)

    def _list(self, task: TaskDir) -> None:
        if task.id not in (manifest := Manifest(task.root.parent)):
            (manifest.add_soon if self.batches else manifest.add)(task.id)

    def _unlist(self, task: str, but: TaskDir | None = None) -> None:
        """Another maker's task of the same name is none of our verdict's business."""
        for copy in self._copies(task):
            if copy != but and _standing(copy) is not Standing.FOREIGN:
                Manifest(copy.root.parent).remove(task)

    def _copies(self, task: str) -> Iterator[TaskDir]:
        return (TaskDir(folder / task) for folder in self.folders() if (folder / task).is_dir())


def contents(task: TaskDir) -> str:
    """A digest of all that a person could have changed in it."""
    return ownership.digest(task.root, without=_RENEWED)


def _holds_all_edits(copy: TaskDir, original: TaskDir) -> bool:
    """A resumed task holds all that its original does, unless it got a new instruction or a new grader."""
    plain = original.instruction.is_file() and not original.toml.is_symlink() and not may_hold_edits(original)
    return plain and filecmp.cmp(copy.instruction, original.instruction, shallow=False)


def _standing(task: TaskDir) -> Standing:
    with suppress(BrokenTask):
        return standing(task)
    with suppress(BrokenTask):
        return Standing.EDITED if is_ours(task) else Standing.FOREIGN
    return Standing.FOREIGN
