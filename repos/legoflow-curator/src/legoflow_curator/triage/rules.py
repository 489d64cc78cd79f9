"""The size limits, and the substantiality rules that need no model."""

import re

from legoflow_curator.domain.limits import Limits
from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.languages.base import Language
from legoflow_curator.languages.classify import Kind
from legoflow_curator.sources.change import Change, Diff
from legoflow_curator.sources.git import SUBMODULE, Tree
from legoflow_curator.sources.project import Project
from legoflow_curator.triage.chores import check_not_a_chore

MAX_CHANGED_BYTES = 32 * 2**20
MAX_TREE_BYTES = 1024 * 2**20
MAX_TREE_FILES = 100_000
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_VERSION_LINE = re.compile(r"(?i)^\W*(\w+\W+){0,3}\w*version\w*\W+(\w+\W+)?v?\d+(\.\d+)*[\w.+-]*\W*$")


def check_tree_size(tree: Tree) -> None:
    everything = tree.entries.values()
    _at_most(len(everything), MAX_TREE_FILES, "files are in the repository")
    _at_most(sum(entry.size for entry in everything), MAX_TREE_BYTES, "bytes are in the repository")


def check_size(whole: Diff, project: Project, limits: Limits) -> None:
    """Test data and lock files can be long without making a task harder, so only source counts towards the lines."""
    counted = [path for path in whole.paths if not project.is_test(path)]
    changed = [tree.entries[path] for tree in (whole.old, whole.new) for path in whole.paths if path in tree]
    _at_most(len(counted), limits.max_files, "files besides tests are changed")
    _at_most(sum(entry.size for entry in changed), MAX_CHANGED_BYTES, "bytes are in the changed files")
    if sources := [path for path in counted if project.role(path) is Kind.SOURCE]:
        table = whole.new.repo.text("diff", "--numstat", whole.old.name, whole.new.name, "--", *sources)
        lines = sum(int(added) + int(removed) for added, removed in re.findall(r"(?m)^(\d+)\t(\d+)\t", table))
        _at_most(lines, limits.max_lines, "lines of source are changed")


def _at_most(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise Halt(Reason.TOO_LARGE, f"{count:,} {what}; the limit is {limit:,}.")


def check_pointers(whole: Diff) -> None:
    for tree in (whole.old, whole.new):
        tree.preload(whole.paths)
        for path in (path for path in whole.paths if path in tree):
            if tree.entries[path].mode == SUBMODULE:
                raise Halt(Reason.SUBMODULE, f"It moves the submodule {path}.")
            if (tree.read(path) or b"").startswith(_LFS_POINTER):
                raise Halt(Reason.LFS, f"It changes {path}, which is kept in Git LFS.")


def without_source(paths: tuple[str, ...], project: Project) -> Halt:
    """Why a change with no source file in it is skipped."""
    kinds = {Kind.TEST if project.is_test(path) else project.role(path) for path in paths}
    if kinds == {Kind.DOCS}:
        return Halt(Reason.DOCS_ONLY, "It changes only documentation.")
    if kinds - {Kind.DOCS} == {Kind.CI}:
        return Halt(Reason.CI_ONLY, "It changes only CI settings.")
    if kinds - {Kind.DOCS, Kind.CI} == {Kind.MANIFEST}:
        return Halt(Reason.DEPENDENCY_BUMP, "It changes only manifests, dependencies or version numbers.")
    if kinds - {Kind.DOCS, Kind.CI} == {Kind.TEST}:
        return Halt(Reason.TESTS_ONLY, "It changes tests and no source.")
    return Halt(Reason.NO_SOURCE, "It changes no source file in a supported language.")


def check_substance(change: Change, language: Language, limits: Limits) -> None:
    sources = change.source_paths
    if not sources:
        raise Halt(Reason.TESTS_ONLY, "It changes tests and no source.")
    if not any(path in change.merged for path in change.tests.paths):
        raise Halt(Reason.NO_TESTS, "It adds or changes no test.")
    if len(sources) < limits.min_source_files:
        raise Halt(Reason.TOO_SMALL, f"It changes {len(sources)} source files; the least is {limits.min_source_files}.")
    if limits.max_source_files is not None:
        _at_most(len(sources), limits.max_source_files, "source files are changed")
    if limits.require_issue and not change.pr.issues:
        raise Halt(Reason.NO_ISSUE, "It links no issue, and --require-issue is set.")
    real = [path for path in sources if not _same_code(change, language, path)]
    if not real:
        raise Halt(Reason.FORMATTING_ONLY, "Its source changes touch only layout, comments or docstrings.")
    if all(_only_version(change, path) for path in real):
        raise Halt(Reason.DEPENDENCY_BUMP, "Its source changes only a version number.")
    check_not_a_chore(change, language, real)


def _same_code(change: Change, language: Language, path: str) -> bool:
    if path not in change.base or path not in change.fixed:
        return False
    return language.code(path, change.base.text(path)) == language.code(path, change.fixed.text(path))


def _only_version(change: Change, path: str) -> bool:
    lines = [*change.fix.added_lines(path).values(), *change.fix.undone.added_lines(path).values()]
    return bool(lines) and all(_VERSION_LINE.match(line) for line in lines)
