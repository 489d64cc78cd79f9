"""Which test files to build and run for a change."""

import posixpath
import re
from pathlib import PurePosixPath

from legoflow_curator.languages.base import Targets
from legoflow_curator.languages.native.cases import tests_in
from legoflow_curator.languages.native.grading.buildfiles import is_build_file
from legoflow_curator.languages.native.grading.model import UNIT
from legoflow_curator.languages.native.includes import Includes
from legoflow_curator.languages.reach import ranked
from legoflow_curator.languages.readers import naming, readers, stem_of
from legoflow_curator.sources.change import Change
from legoflow_curator.sources.git import EXECUTABLE, Tree

_SCRIPTS = (".sh", ".bash", ".test", ".py", ".pl", ".t", ".bats")
_ASIDE = re.compile(r"(?i)fuzz|bench|perf|stress|/(gtest|googletest|third.?party|vendor|extern(al)?)/")
_DECLARES_PROJECT = re.compile(r"(?im)^[ \t]*(project\s*\(|AC_INIT\b)")
_MOST_READERS = 4


def choose(change: Change, workdir: str) -> Targets:
    tree = change.merged
    inside = [path for path in tree if change.project.is_test(path) and PurePosixPath(path).is_relative_to(workdir)]
    touched = [path for path in change.tests.paths if path in inside and not is_build_file(path)]
    candidates = [p for p in inside if UNIT.fullmatch(p) and (p in touched or not _ASIDE.search(p))]
    tree.preload(candidates)
    units = [path for path in candidates if tests_in(path, tree.text(path))]
    runnable = [*units, *_scripts(tree, inside, units)]
    changed = list(dict.fromkeys(filter(None, (_runner_of(path, runnable) for path in touched))))
    changed = changed or sorted(_users(change, runnable, touched), key=lambda p: tree.entries[p].size)[:_MOST_READERS]
    apart = _other_projects(tree, [f"{workdir}/", *changed])
    suite = (path for path in runnable if not _ASIDE.search(path) and not path.startswith(apart))
    return ranked(change, changed, suite, Includes(tree).uses)


def _users(change: Change, runnable: list[str], touched: list[str]) -> list[str]:
    """Tests that lie among the source, and are no program by themselves, are part of one that any test may start."""
    homes = set(map(posixpath.dirname, change.source_paths))
    if any(UNIT.fullmatch(path) and posixpath.dirname(path) in homes for path in touched):
        return runnable
    return naming(change.merged, runnable, map(posixpath.basename, touched)) or readers(
        change.merged, runnable, touched
    )


def _scripts(tree: Tree, inside: list[str], units: list[str]) -> list[str]:
    """Scripts that a build file names, unless they only drive the program of the same name."""
    files = [path for path in tree if is_build_file(path)]
    tree.preload(files)
    build = "\n".join(map(tree.text, files))
    words = set(re.findall(r"\w+", build))
    stems = {stem_of(path) for path in units}
    scripts = (path for path in inside if path.endswith(_SCRIPTS) or tree.entries[path].mode == EXECUTABLE)
    named = [p for p in scripts if stem_of(p) not in stems and _is_named(stem_of(p), build, words)]
    return [path for path in named if not _is_input(tree, path, named)]


def _is_input(tree: Tree, path: str, scripts: list[str]) -> bool:
    """A `.test` file is a script to Automake, and in other projects the cases that a script reads."""
    if not path.endswith(".test") or tree.entries[path].mode == EXECUTABLE or tree.text(path).startswith("#!"):
        return False
    return bool(naming(tree, [other for other in scripts if other != path], [posixpath.basename(path)]))


def _other_projects(tree: Tree, own: list[str]) -> tuple[str, ...]:
    """The folders that are configured by themselves, such as an example of how to use the library."""
    roots = (path for path in tree if "/" in path and is_build_file(path) and _DECLARES_PROJECT.search(tree.text(path)))
    folders = (f"{posixpath.dirname(path)}/" for path in roots)
    return tuple(folder for folder in folders if not any(path.startswith(folder) for path in own))


def _is_named(name: str, text: str, words: set[str]) -> bool:
    """`words` are those of `text`, which spare most searches."""
    parts = re.findall(r"\w+", name)
    return words.issuperset(parts) and (parts == [name] or bool(re.search(rf"\b{re.escape(name)}\b", text)))


def _runner_of(path: str, runnable: list[str]) -> str:
    """The file itself, or the test beside it that it is named after, as `parse.expected` is after `parse.c`."""
    if path in runnable or UNIT.fullmatch(path):
        return path if path in runnable else ""
    beside = (other for other in runnable if posixpath.dirname(other) == posixpath.dirname(path))
    return max((other for other in beside if stem_of(path).startswith(stem_of(other))), key=len, default="")
