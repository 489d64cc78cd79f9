"""`grade`: reads one patch or a stream of them, and has each graded."""

import queue
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from legoflow_curator.dataset.jsonl import filled_lines, parse_json
from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.files import MB
from legoflow_curator.gates.candidate import Candidate
from legoflow_curator.grader.spec import Spec
from legoflow_curator.sandbox.labelled import labelled_containers
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tester.rollouts import Rollouts, Verdict

STANDARD_INPUT = "-"
LARGEST = 32 * MB
_PATCH_KEYS, _ID_KEYS = ("model_patch", "patch"), ("id", "instance_id")


@dataclass(frozen=True)
class Submission:
    id: object
    patch: bytes = b""
    fault: str = ""
    """Why its line gives no patch."""


def read_submissions(source: str) -> bytes | Iterator[Submission]:
    """One patch, or a stream. A stream on standard input is read as it comes."""
    if source == STANDARD_INPUT:
        first = sys.stdin.buffer.readline(LARGEST)
        if not first.decode("utf-8-sig", "replace").lstrip().startswith("{"):
            return _whole(first + sys.stdin.buffer.read(LARGEST), "standard input")
        return _piped(chain([first], iter(lambda: sys.stdin.buffer.readline(LARGEST), b"")))
    if (path := Path(source)).suffix.lower() in (".jsonl", ".ndjson"):
        return (_submission(number, text) for number, text in filled_lines(path))
    try:
        with path.open("rb") as stream:
            return _whole(stream.read(LARGEST + 1), source)
    except OSError as error:
        raise UsageError(f"Cannot read {source}: {error.strerror}. Give a patch, a .jsonl file or -.") from error


def _whole(patch: bytes, name: str) -> bytes:
    if len(patch) > LARGEST:
        raise UsageError(f"The patch in {name} is over {LARGEST // MB} MB. Leave build outputs out of it.")
    if patch.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise UsageError(f"{name} is in UTF-16, as PowerShell's > writes. Use `git diff --output=FILE`.")
    if patch.lstrip().startswith(b"{"):
        raise UsageError(f"{name} holds JSON. For a stream of patches, give it a name that ends in .jsonl.")
    return _ended(patch.removeprefix(b"\xef\xbb\xbf"))


def _ended(patch: bytes) -> bytes:
    """Harnesses often strip a patch's last line break, without which git calls it corrupt."""
    return patch.removesuffix(b"\n") + b"\n" if patch.strip() else b""


def _piped(lines: Iterable[bytes]) -> Iterator[Submission]:
    for number, line in enumerate(lines, 1):
        if len(line) >= LARGEST:
            raise UsageError(f"Line {number} is over {LARGEST // MB} MB. Leave build outputs out of a patch.")
        if line.strip():
            yield _submission(number, line)


def _submission(number: int, line: str | bytes) -> Submission:
    try:
        value = parse_json(line if isinstance(line, str) else line.decode("utf-8-sig"), "Write one object a line.")
    except ValueError as error:
        return Submission(number, fault=f"Line {number}: {error}")
    record = value if isinstance(value, dict) else {}
    name = next((record[key] for key in _ID_KEYS if key in record), number)
    patch = next((record[key] or "" for key in _PATCH_KEYS if key in record), None)
    if not isinstance(patch, str):
        return Submission(name, fault=f"Line {number}: it needs a `patch` or `model_patch` that is text.")
    return Submission(name, _ended(patch.encode()))


@contextmanager
def open_rollouts(task: TaskDir, ahead: int, *, fail_fast: bool) -> Iterator[Rollouts]:
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="curator-grade-")))
        if not task.spec.is_file():
            raise UsageError(f"{task.root} is no task of Curator's. Grade another maker's with `harbor run`.")
        if fail_fast and not Spec.from_json(task.spec.read_text()).first:
            raise UsageError(f"The grader of {task.id} cannot fail fast. Leave the option out, or make the task again.")
        candidate = Candidate(task, scratch, stack.enter_context(labelled_containers()))
        yield stack.enter_context(closing(Rollouts(candidate.tester, ahead, fail_fast=fail_fast)))


def grade_stream(rollouts: Rollouts, submissions: Iterable[Submission], at_once: int) -> Iterator[dict[str, Any]]:
    """In their order, and each as soon as it is known, so that a caller may wait for it before sending the next."""
    pending: queue.Queue[Future[dict[str, Any]] | None] = queue.Queue(at_once)

    def answer(each: Submission) -> dict[str, Any]:
        return {
            "id": each.id,
            **asdict(Verdict(None, "error", each.fault) if each.fault else rollouts.grade(each.patch)),
        }

    def feed() -> None:
        try:
            for submission in submissions:
                pending.put(pool.submit(answer, submission))
        except Exception as error:
            failed = Future[dict[str, Any]]()
            failed.set_exception(error)
            pending.put(failed)
        pending.put(None)

    with ThreadPoolExecutor(at_once) as pool:
        threading.Thread(target=feed, daemon=True).start()
        for future in iter(pending.get, None):
            yield future.result()
