"""A pull request's change, as three trees: buggy, fixed, and merged (fixed, with the tests)."""

import os
import re
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from legoflow_curator.domain.outcome import Halt
from legoflow_curator.domain.pull import PullRequest
from legoflow_curator.grader.classify import Kind
from legoflow_curator.sources.diffs import read_changes
from legoflow_curator.sources.git import SYMLINK, Entry, Repo, Tree, decode
from legoflow_curator.sources.project import Project

PERIOD_REF = "refs/curator/period"
"""Names that commit in a repository that has no history."""


@dataclass(frozen=True)
class Split:
    """A file that holds both source and tests, taken apart."""

    fixed: bytes
    """The file with the pull request's source changes and none of its test changes."""
    part: bytes
    """Its tests after the pull request, in whatever form the runner's `graft` reads."""


@dataclass(frozen=True)
class Diff:
    old: Tree
    new: Tree

    @cached_property
    def paths(self) -> tuple[str, ...]:
        """Every path that is added, changed or removed. A rename is one of each."""
        old, new = self.old.entries, self.new.entries
        return tuple(sorted(path for path in old.keys() | new.keys() if old.get(path) != new.get(path)))

    @cached_property
    def undone(self) -> "Diff":
        """Its added lines are those that this one removes."""
        return Diff(self.new, self.old)

    def patch(self, *paths: str, context: int = 3) -> bytes:
        options = ["--binary", "--no-ext-diff", "--no-textconv", f"--unified={context}"]
        # A rename names no mode, so `git apply` would not see that a link makes way for a folder.
        entries = (tree.entries[path] for tree in (self.old, self.new) for path in self.paths if path in tree)
        if any(entry.mode == SYMLINK for entry in entries):
            options.append("--no-renames")
        return self.new.repo.git("diff", *options, self.old.name, self.new.name, "--", *paths)

    def text(self, path: str, context: int = 3) -> str:
        return decode(self.patch(path, context=context))

    def added_lines(self, path: str) -> dict[int, str]:
        """The new file's added lines, by number."""
        lines = self.new.text(path).split("\n")
        numbers = (number for start, count in self._hunks(path) for number in range(start, start + count))
        return {number: lines[number - 1] for number in numbers if number <= len(lines)}

    def touches(self, path: str, first: int, last: int) -> bool:
        """Was anything added or removed within these lines of the new file?"""
        return any(start <= last and start + max(count, 1) > first for start, count in self._hunks(path))

    @cached_property
    def _known_hunks(self) -> dict[str, list[tuple[int, int]]]:
        return {}

    def _hunks(self, path: str) -> list[tuple[int, int]]:
        if path not in self._known_hunks:
            files = read_changes(self.patch(path, context=0)).files if path in self.paths else []
            hunks = (hunk for file in files for hunk in file.numbered_hunks())
            self._known_hunks[path] = [(hunk.target_start, hunk.target_length) for hunk in hunks]
        return self._known_hunks[path]


@dataclass(frozen=True)
class Change:
    pr: PullRequest
    language: str
    base: Tree
    fixed: Tree
    merged: Tree
    parts: Mapping[str, bytes]
    """The test parts of the files that were split."""
    version: str
    """The last release tag before the change, for projects that take their version from git."""
    project: Project
    at_period_start: Tree | None = None
    """The repository on the first day of the quarter in which this was merged."""
    submodules: bytes = b""
    """A tar archive of those that could be had, at their paths."""

    def role(self, path: str) -> Kind:
        return self.project.role(path)

    @cached_property
    def source_paths(self) -> tuple[str, ...]:
        """The paths of the fix that hold source."""
        return self.project.sources(self.fix.paths)

    @cached_property
    def fix(self) -> Diff:
        """All but the tests: source, manifests and docs."""
        return Diff(self.base, self.fixed)

    @cached_property
    def tests(self) -> Diff:
        return Diff(self.fixed, self.merged)


def write_tree(start: Tree, changes: Mapping[str, Entry | None]) -> Tree:
    """`start` with some entries replaced or removed. Its repository must be a scratch one."""
    repo = start.repo
    env = {"GIT_INDEX_FILE": str(repo.path / f"index-{uuid.uuid4().hex}")}
    absent = Entry("0", "0" * len(repo.text("rev-parse", start.name).strip()))
    records = [(changes[path] or absent, path) for path in sorted(changes, key=lambda path: changes[path] is not None)]
    repo.git("read-tree", start.name, env=env)
    listing = b"".join(f"{entry.mode} {entry.blob}\t".encode() + os.fsencode(path) + b"\0" for entry, path in records)
    repo.git("update-index", "-z", "--index-info", stdin=listing, env=env)
    return Tree(repo, decode(repo.git("write-tree", env=env)).strip())


def write_blob(repo: Repo, mode: str, content: bytes) -> Entry:
    return Entry(mode, decode(repo.git("hash-object", "-w", "--stdin", stdin=content)).strip(), len(content))


def last_release(repo: Repo, commit: str) -> str:
    try:
        tag = repo.text("describe", "--tags", "--abbrev=0", "--match=*[0-9].[0-9]*", commit)
    except Halt:
        tag = ""
    number = re.search(r"\d+(\.\d+)+", tag)
    return f"v{number[0] if number else '0.0.1'}"


def period_start(moment: datetime) -> datetime:
    day = moment.astimezone(UTC)
    return datetime(day.year, day.month - (day.month - 1) % 3, 1, tzinfo=UTC)


def period_commit(repo: Repo, pr: PullRequest) -> str:
    """The last commit before the pull request's period. Empty where there is none."""
    told = repo.text("for-each-ref", "--format=%(objectname)", PERIOD_REF).strip()
    before = f"--before={period_start(pr.merged_at).isoformat()}"
    return told or repo.text("rev-list", "-1", "--first-parent", before, pr.base_commit).strip()
