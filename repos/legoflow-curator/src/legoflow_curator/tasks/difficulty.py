"""The static difficulty score. Its numbers match existing datasets', so its quirks are kept."""

import codecs
import math
import posixpath
import re
from dataclasses import dataclass, field
from pathlib import Path

from legoflow_curator.tasks.layout import BrokenTask, TaskDir

LABELS = ("easy", "medium", "hard")
# Each dimension's weight, and the raw values at which it is easy and hard.
DIMENSIONS = {
    "patch_scope": (0.30, 20, 260),
    "logic_complexity": (0.25, 20, 220),
    "context_breadth": (0.20, 15, 120),
    "test_complexity": (0.15, 35, 350),
    "instruction_complexity": (0.10, 1500, 12000),
}

_DEFINITION = re.compile(r"\s*(?:def|async\s+def|class|function|const|let|var)\b")
_CONTROL_FLOW = re.compile(r"\b(?:if|elif|else|for|while|try|except|with|match|case|switch|catch)\b")
_HUNK = re.compile(r"@@ -\d+(?:,(\d{1,9}))? ")


@dataclass(frozen=True)
class Counts:
    lines: int
    files: int
    hunks: int
    definitions: int
    control_flow: int
    directories: int
    test_lines: int
    test_files: int
    characters: int


@dataclass(frozen=True)
class Difficulty:
    score: float
    label: str
    dimensions: dict[str, float]
    """Each of `DIMENSIONS`, from 1 to 5."""
    counts: Counts

    @property
    def patch_stats(self) -> dict[str, int]:
        return {"lines": self.counts.lines, "hunks": self.counts.hunks, "files": self.counts.files}


@dataclass
class Changes:
    """What a patch changes: each file under its new name, and the lines without their signs."""

    files: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    hunks: int = 0

    @property
    def lines(self) -> int:
        return len(self.added) + len(self.removed)


def score_task(task: TaskDir) -> Difficulty:
    """Raises `BrokenTask` where the fix, the instruction or a test cannot be read."""
    try:
        patch = task.fix_patch.read_bytes().decode(errors="replace")
        instruction = task.instruction.read_text(encoding="utf-8", errors="replace")
        tests = [len(path.read_bytes().splitlines()) for path in _test_files(task)]
    except OSError as error:
        name = Path(error.filename).relative_to(task.root)
        raise BrokenTask(f"{task.id}: cannot read {name}, which the score needs: {error.strerror}") from error
    return score_counts(_count(read_changes(patch), sum(tests), len(tests), len(instruction)))


def score_record(problem_statement: str, patch: str, test_patch: str | None = None) -> Difficulty:
    """The score of a SWE-bench record."""
    tests = read_changes(test_patch or "")
    return score_counts(_count(read_changes(patch), tests.lines, len(set(tests.files)), len(problem_statement)))


def score_counts(counts: Counts) -> Difficulty:
    raw = {
        "patch_scope": counts.lines + 8 * counts.files + 3 * counts.hunks,
        "logic_complexity": 10 * counts.definitions + 4 * counts.control_flow + counts.lines,
        "context_breadth": 15 * counts.directories + 4 * counts.files + counts.hunks,
        "test_complexity": counts.test_lines + 10 * counts.test_files,
        "instruction_complexity": counts.characters,
    }
    dimensions = {name: _scale(raw[name], easy, hard) for name, (_, easy, hard) in DIMENSIONS.items()}
    weighted = sum(DIMENSIONS[name][0] * value for name, value in dimensions.items())
    score = min(10.0, max(1.0, round(1 + (weighted - 1) * 2.05, 1)))
    return Difficulty(score, label_of(score), dimensions, counts)


def label_of(score: float) -> str:
    return LABELS[(score > 4.0) + (score > 7.0)]


def _scale(raw: int, easy: int, hard: int) -> float:
    return round(1 + math.log1p(min(max(raw, easy), hard) - easy) / math.log1p(hard - easy) * 4, 2)


def _count(fix: Changes, test_lines: int, test_files: int, characters: int) -> Counts:
    return Counts(
        lines=fix.lines,
        files=len(set(fix.files)),
        hunks=fix.hunks,
        definitions=sum(1 for line in fix.added if _DEFINITION.match(line)),
        control_flow=sum(1 for line in fix.added if _CONTROL_FLOW.search(line)),
        directories=len({posixpath.dirname(path) for path in fix.files} - {""}),
        test_lines=test_lines,
        test_files=test_files,
        characters=characters,
    )


def _test_files(task: TaskDir) -> list[Path]:
    root = task.test_files if task.expected.exists() else task.tests
    paths = (folder / name for folder, _, names in root.walk() for name in names)
    return [path for path in paths if path != task.test_script and not path.is_symlink()]


def read_changes(patch: str) -> Changes:
    """Reads any unified diff. Other tools' patches are often cut short or miscounted, and unidiff refuses those."""
    changes = Changes()
    lines = patch.replace("\r\n", "\n").split("\n")
    old = 0  # The lines of the old file that the hunk still promises: until then, `--- ` is a removed line.
    in_header = in_hunks = False
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        sign = line[:1]
        if sign == "d" and line.startswith("diff --git "):
            changes.files.append(_git_header_path(line[11:]))
            old, in_header, in_hunks = 0, True, False
        elif sign == "@" and line.startswith("@@"):
            sizes = _HUNK.match(line)
            old = int(sizes[1] or 1) if sizes else 0
            changes.hunks += 1
            in_header, in_hunks = False, True
        elif in_header:
            if line.startswith(("rename to ", "copy to ")):
                changes.files[-1] = _unquote(line.partition(" to ")[2])
        elif old <= 0 and line.startswith("--- ") and following.startswith("+++ "):
            names = [_unquote(side[4:].partition("\t")[0]) for side in (following, line)]
            changes.files.append(re.sub("^[ab]/", "", names[names[0] == "/dev/null"]))
            in_header, in_hunks = True, False
        elif not in_hunks or (old <= 0 and line == "-- "):
            in_hunks = False
        elif sign == "+":
            changes.added.append(line[1:])
        elif sign == "-":
            changes.removed.append(line[1:])
            old -= 1
        elif sign != "\\":
            old -= 1
    return changes


def _git_header_path(pair: str) -> str:
    """Names may hold spaces, so `a/NAME b/NAME` is cut in the middle. A rename gives its name on a later line."""
    first, second = pair[: len(pair) // 2], pair[len(pair) // 2 + 1 :]
    if first[2:].lstrip("/") != second[2:].lstrip("/"):
        return pair.rpartition(" b/")[2]
    return _unquote(second).removeprefix("b/")


def _unquote(name: str) -> str:
    if not (name.startswith('"') and name.endswith('"')):
        return name
    try:
        return codecs.decode(name[1:-1], "unicode_escape").encode("latin-1").decode(errors="replace")
    except UnicodeError:
        return name[1:-1]
