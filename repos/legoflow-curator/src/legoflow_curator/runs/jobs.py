"""Background jobs: started detached, recorded by id, and alive exactly as long as they hold their lock."""

import fcntl
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from legoflow_curator.files import write_atomic
from legoflow_curator.workspace import Workspace

FORMAT_VERSION = 1
COLLECTOR, PROXY, AGGREGATOR, WORKER_PREFIX = "collect", "proxy", "aggregate", "create-"
MARK_VARIABLE = "CURATOR_JOB"

# The shell outlives a SIGTERM so that it can record how the command ended. $0 is the file for that.
_RECORD_EXIT = 'trap : TERM; "$@"; echo $? > "$0"'
_KILLED_BY_SIGNAL = 128

JobStatus = Literal["running", "completed", "failed", "stopped", "dead"]


class AlreadyRunning(Exception):
    """A job of that name is alive in this workspace."""


@dataclass(frozen=True)
class Job:
    name: str
    status: JobStatus
    pid: int
    """Also the id of its process group."""
    started_at: str
    log: str
    exit_code: int | None = None

    @property
    def is_running(self) -> bool:
        return self.status == "running"

    @property
    def is_worker(self) -> bool:
        return self.name.startswith(WORKER_PREFIX)

    def describe(self) -> dict[str, object]:
        return asdict(self)


class Jobs:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.folder = workspace.state / "jobs"

    def launch(self, name: str, arguments: Sequence[str], log: Path) -> Job:
        """Run `legoflow-curator ARGUMENTS` detached from the caller, with its output in `log`."""
        command = [sys.executable, "-P", "-m", "legoflow_curator", "--workspace", str(self.workspace.root), *arguments]
        return self.spawn(name, command, log)

    def spawn(self, name: str, command: Sequence[str], log: Path) -> Job:
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._file(name, "lock").open("a") as lock, self._recording():
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise AlreadyRunning(name) from None
            for kind in ("exit", "stopped"):
                self._file(name, kind).unlink(missing_ok=True)
            log.parent.mkdir(parents=True, exist_ok=True)
            with log.open("ab") as output:
                process = subprocess.Popen(
                    ["/bin/sh", "-c", _RECORD_EXIT, str(self._file(name, "exit")), *command],
                    cwd=self.workspace.root,
                    env={**os.environ, "PYTHONUNBUFFERED": "1", MARK_VARIABLE: self.mark(name)},
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=subprocess.STDOUT,
                    start_new_session=True,
                    pass_fds=[lock.fileno()],
                )
            started_at = datetime.now(UTC).isoformat(timespec="seconds")
            job = Job(name, "running", process.pid, started_at, self.workspace.portable(log))
            record = {"format_version": FORMAT_VERSION, "pid": job.pid, "started_at": started_at, "log": job.log}
            write_atomic(self._file(name, "json"), json.dumps(record))
        return job

    def all(self) -> list[Job]:
        """The latest job of each name."""
        if not self.folder.is_dir():
            return []
        with self._recording():
            return [self._read(path.stem) for path in sorted(self.folder.glob("*.json"))]

    def get(self, name: str) -> Job | None:
        return next((job for job in self.all() if job.name == name), None)

    def running(self) -> list[Job]:
        return [job for job in self.all() if job.is_running]

    def mark(self, name: str) -> str:
        """What a job's processes carry in their environment. It tells them from others that were given their ids."""
        return str(self.folder / name)

    def retire_if_no_worker(self, name: str) -> bool:
        """Let a job give up its name in one step with seeing no worker, so that a later worker gets a new one."""
        if not self.folder.is_dir():
            return True
        with self._recording():
            if any(self._is_locked(path.stem) for path in self.folder.glob(f"{WORKER_PREFIX}*.json")):
                return False
            if os.environ.get(MARK_VARIABLE) == self.mark(name):
                self._file(name, "exit").write_text("0")
                self._file(name, "lock").unlink(missing_ok=True)
            return True

    def mark_stopped(self, name: str) -> None:
        """Say that the coming end of this job was asked for."""
        self._file(name, "stopped").touch()

    def _read(self, name: str) -> Job:
        record = json.loads(self._file(name, "json").read_text())
        alive = self._is_locked(name)
        ending = self._file(name, "exit")
        code = int(text) if not alive and ending.exists() and (text := ending.read_text().strip()) else None
        status: JobStatus
        if alive:
            status = "running"
        elif self._file(name, "stopped").exists():
            status = "stopped"
        elif code is None or code > _KILLED_BY_SIGNAL:
            status = "dead"
        else:
            status = "failed" if code else "completed"
        return Job(name, status, record["pid"], record["started_at"], record["log"], code)

    def _is_locked(self, name: str) -> bool:
        with self._file(name, "lock").open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    @contextmanager
    def _recording(self) -> Iterator[None]:
        """One launcher or reader at a time, so that a reader's probe is never taken for a live job."""
        with (self.folder / ".lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def _file(self, name: str, kind: str) -> Path:
        return self.folder / f"{name}.{kind}"


def log_stamp() -> str:
    return time.strftime("%Y%m%d_%H%M%S", time.gmtime())
