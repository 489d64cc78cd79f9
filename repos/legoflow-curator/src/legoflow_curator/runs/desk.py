"""Hands out tasks to subagents. Two never get the same one, and a claim expires."""

import secrets
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock

from legoflow_curator.domain.outcome import WAITING, Status, UsageError
from legoflow_curator.domain.roles import Role
from legoflow_curator.files import write_atomic
from legoflow_curator.runs.asked import Asked
from legoflow_curator.runs.bounds import bounds_of, room_under_cap, room_under_goal
from legoflow_curator.runs.ledger import Ledger
from legoflow_curator.runs.writers import Want, are_on, wants, why_off
from legoflow_curator.tasks.manifest import Manifest
from legoflow_curator.workspace import Workspace

CLAIM_SECONDS = 15 * 60
_MOST_NAMED = 20


@dataclass(frozen=True)
class Desk:
    workspace: Workspace
    ledger: Ledger | None
    asked: Asked

    def offered(self) -> list[Want]:
        """Those that are under way come first. No more waiting tasks are offered than the goal and the caps allow."""
        if not (self.ledger and are_on(self.workspace, self.asked)):
            return []
        sendable = [want for want in wants(self.ledger, *WAITING, Status.VERIFIED) if want.may_be_sent(self.asked)]
        claimed, offered = self._claimed(), []
        listed = cache(lambda folder: set(Manifest(folder).ids()))
        room = {"": room_under_goal(self.workspace, self.asked, count_waiting=False)}
        for want in sorted(sendable, key=lambda want: want.task_id not in claimed):
            folder = self.workspace.resolve(want.folder)
            if not folder.is_dir() or (want.status is Status.VERIFIED and want.task_id not in listed(folder.parent)):
                continue
            if want.status in WAITING:
                if want.language not in room:
                    options = bounds_of(
                        self.workspace, want.language, self.asked.workers.get(want.language, ())
                    ).options
                    room[want.language] = room_under_cap(self.workspace, options, count_waiting=False)
                if min(room[""], room[want.language]) <= 0:
                    continue
                room[""], room[want.language] = room[""] - 1, room[want.language] - 1
            offered.append(want)
        return offered

    def take(self, role: Role) -> tuple[str, str] | None:
        """A task's id, and the token of the claim on it."""
        if not self.workspace.state.is_dir():
            return None
        with FileLock(self.workspace.state / ".desk.lock"):
            claimed = self._claimed()
            free = (want for want in self.offered() if want.role is role and want.task_id not in claimed)
            if (want := next(free, None)) is None:
                return None
            write_atomic(self._claim(want.task_id), token := f"{role}.{secrets.token_hex(6)}")
        return want.task_id, token

    def renew(self, task_id: str, role: Role, token: str) -> None:
        """An expired claim is still good, unless somebody else has taken the task since."""
        claim = self._claim(task_id)
        with FileLock(self.workspace.state / ".desk.lock"):
            if not (token.startswith(f"{role}.") and claim.is_file() and claim.read_text() == token):
                raise UsageError(f"That claim on {task_id} has ended. Take another brief.")
            claim.touch()

    def release(self, task_id: str) -> None:
        self._claim(task_id).unlink(missing_ok=True)

    def report(self) -> dict[str, Any]:
        """`ready` counts the tasks that a subagent of each role could take now."""
        offered, claimed = self.offered(), self._claimed()
        is_on, off = are_on(self.workspace, self.asked), why_off(self.workspace)
        wanted = wants(self.ledger, *WAITING, Status.VERIFIED) if self.ledger and is_on else []
        return {
            "on": is_on,
            **({"off_because": off} if off else {}),
            "ready": dict(Counter(want.role.value for want in offered if want.task_id not in claimed)),
            "claimed": sum(want.task_id in claimed for want in offered),
            "not_public": sorted({want.repository for want in wanted if want.is_undecided(self.asked)})[:_MOST_NAMED],
        }

    def _claimed(self) -> set[str]:
        live = set()
        for claim in (self.workspace.state / "desk").glob("*.claim"):
            with suppress(FileNotFoundError):
                live |= {claim.stem} if time.time() - claim.stat().st_mtime < CLAIM_SECONDS else set()
        return live

    def _claim(self, task_id: str) -> Path:
        return self.workspace.state / "desk" / f"{task_id}.claim"
