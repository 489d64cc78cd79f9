"""Splits a pull request into its fix and its tests."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from legoflow_curator.domain.languages import profiles
from legoflow_curator.domain.limits import Limits
from legoflow_curator.domain.pull import PullRequest
from legoflow_curator.languages import load_language
from legoflow_curator.languages.classify import Kind, conventions, language_of, telling_language
from legoflow_curator.sources.change import Change, Diff, last_release, period_commit, write_blob, write_tree
from legoflow_curator.sources.git import SYMLINK, Entry, Repo, Tree
from legoflow_curator.sources.project import Project
from legoflow_curator.triage import rules
from legoflow_curator.triage.examine import examine


@contextmanager
def triage(pr: PullRequest, clone: Repo, limits: Limits, folder: Path | None = None) -> Iterator[Change]:
    """The change, readable while the context lasts. Raises `Halt` for one that is not worth building."""
    with clone.scratch(folder) as repo:
        whole = Diff(Tree(repo, pr.base_commit), Tree(repo, pr.merge_commit))
        if not any(map(language_of, whole.paths)):
            raise rules.without_source(whole.paths, Project(conventions()))
        rules.check_tree_size(whole.new)
        project = examine(whole)
        if not project.sources(whole.paths):
            raise rules.without_source(whole.paths, project)
        rules.check_size(whole, project, limits)
        rules.check_pointers(whole)
        language = detect_language(whole, project)
        fixed, parts = take_out_tests(whole, project, language)
        version = last_release(clone, pr.base_commit)
        earlier = Tree(repo, commit) if (commit := period_commit(clone, pr)) else None
        change = Change(pr, language, whole.old, fixed, whole.new, parts, version, project, earlier)
        rules.check_substance(change, load_language(language), limits)
        yield change


def detect_language(whole: Diff, project: Project) -> str:
    """The language of the part that is touched. Its tests decide, since they say which runner is needed."""
    sources, tests = (_languages(whole.paths, project, kind) for kind in (Kind.SOURCE, Kind.TEST))
    candidates = [name for name, _ in tests.most_common() if name in sources or _wraps(name, sources, whole)]
    language = candidates[0] if candidates else sources.most_common(1)[0][0]
    if superset := profiles()[language].superset:
        everything = Counter(map(language_of, telling_language(whole.new)))
        if everything[superset] > everything[language] or (not everything[language] and tests[superset]):
            return superset
    return language


def _wraps(language: str, sources: Counter[str], whole: Diff) -> bool:
    """Tests of a package's extension make a task of the package's language."""
    profile = profiles()[language]
    folders = {parent for path in whole.paths for parent in PurePosixPath(path).parents}
    packaged = any(str(folder / name) in whole.new for folder in folders for name in profile.package_files)
    return packaged and sources.keys() <= set(profile.wraps)


def _languages(paths: tuple[str, ...], project: Project, kind: Kind) -> Counter[str]:
    """A file that may be of either of two languages counts for the narrower one."""

    def counted(path: str) -> str | None:
        narrower = (name for name, profile in profiles().items() if path.endswith(profile.shared_endings))
        return next(narrower, language_of(path))

    return Counter(name for path in paths if project.role(path) is kind and (name := counted(path)))


def take_out_tests(whole: Diff, project: Project, language: str) -> tuple[Tree, dict[str, bytes]]:
    """The buggy tree with all but the test changes, and the test parts of files that hold both."""
    plugin = load_language(language)
    entries: dict[str, Entry | None] = {}
    parts, untested = {}, not any(map(project.is_test, whole.paths))
    for path in (path for path in whole.paths if not project.is_test(path)):
        entries[path] = entry = whole.new.entries.get(path)
        after = whole.new.read(path)
        if entry and after is not None and entry.mode != SYMLINK:
            split = plugin.split(path, whole.old.read(path), after, project.conventions)
            if untested and project.role(path) is Kind.SOURCE:
                split = split or plugin.split_examples(whole.new, path, whole.old.read(path))
            if split and split.fixed != after:
                entries[path] = write_blob(whole.new.repo, entry.mode, split.fixed)
                parts[path] = split.part
    return write_tree(whole.old, entries), parts
