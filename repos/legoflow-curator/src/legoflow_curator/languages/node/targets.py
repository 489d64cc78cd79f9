"""Which test files to run for a change."""

import posixpath
import re
from functools import partial
from pathlib import PurePosixPath

from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.languages.base import Targets
from legoflow_curator.languages.classify import Kind, language_of
from legoflow_curator.languages.node import building, imports, scope
from legoflow_curator.languages.node.grading.base import is_for_types_only
from legoflow_curator.languages.node.project import Package
from legoflow_curator.languages.reach import ranked
from legoflow_curator.languages.readers import readers
from legoflow_curator.sources.change import Change

_SUPPORT = re.compile(r"(^|/)(_*(fixtures?|mocks|snapshots)_*|testdata|helpers?|node_modules)/|\.d\.[cm]?ts$|\.tst\.")
_NAMED_AS_TEST = re.compile(r"[._-](test|spec)\.\w+$")
HOLDS_TESTS = re.compile(
    r"(?m)^\s*(await )?(\w+\.)?(describe|suite|it|test|tape|tap|t)(\.\w+)*(\(\s*['\"`]|\.each\b)"
    r"|^\s*\w*[tT]ester\.run\(|(from |require\()['\"](tap|tape|ava|node:test)['\"]"
)
_EXPORTS = re.compile(r"(?m)^(export (?!\{\s*\}|type |interface )|module\.exports\b)")
_MOST_READERS = 8


def changed_tests(change: Change) -> list[str]:
    """The changed test files. Where only data or helpers changed, the test files that name them."""
    tree = change.merged
    if changed := [path for path in change.tests.paths if path in tree and _is_test_file(change, path)]:
        return changed
    files = _test_files(change)
    paths = [re.sub(r"(^|/)_*snapshots_*/", r"\1", path) for path in change.tests.paths]
    for name_of in (str, posixpath.basename):
        names = {name_of(path).rpartition(".")[0] for path in paths}
        if snapshots := [file for file in files if {name_of(file), f"{name_of(file)}.test"} & names]:
            return snapshots
    if typed := [path for path in change.tests.paths if path in tree and is_for_the_compiler(change, path)]:
        return typed
    return (readers(tree, files, change.tests.paths, _stem) or files)[:_MOST_READERS]


def is_for_the_compiler(change: Change, path: str) -> bool:
    """A file in a folder of type tests, which holds nothing for a runner."""
    named = re.search(r"(^|/)(types?|typings|type-?tests?|typescript(-tests?)?)(/[^/]*)?(?<!\.d)\.[cm]?tsx?$", path)
    return bool(named) and change.role(path) is Kind.TEST and not _is_test_file(change, path)


def choose(change: Change, recipe: Recipe) -> Targets:
    tree = change.merged
    package = Package(tree, recipe.workdir)
    changed = [path for path in changed_tests(change) if PurePosixPath(path).is_relative_to(recipe.workdir)]
    inside = (path for path in _test_files(change) if PurePosixPath(path).is_relative_to(recipe.workdir))
    suite = scope.members(package, recipe.runner, [path for path in inside if not is_for_types_only(path)], changed)
    built = recipe.rebuild and recipe.rebuild == building.build_commands(package)
    unbuilt = set() if built else building.needing_build(package, suite)
    return ranked(change, changed, (path for path in suite if path not in unbuilt), partial(imports.used, package))


def is_imported(change: Change, path: str) -> bool:
    """Does a changed test import the file by its path?"""
    names = (name for test in change.tests.paths for name in imports.relative_imports(change.merged, test))
    return any(imports.resolve(change.merged, name) == path for name in names)


def _test_files(change: Change) -> list[str]:
    tree = change.merged
    candidates = [path for path in tree if _may_hold_tests(change, path)]
    tree.preload(candidates)
    return [path for path in candidates if _is_test_file(change, path)]


def _may_hold_tests(change: Change, path: str) -> bool:
    return language_of(path) in ("javascript", "typescript") and change.role(path) is Kind.TEST


def _is_test_file(change: Change, path: str) -> bool:
    tree = change.merged
    if not _may_hold_tests(change, path) or re.search(r"(from |require\()['\"](tsd|tstyche)['\"]", tree.text(path)):
        return False
    if _SUPPORT.search(path):
        return bool(_NAMED_AS_TEST.search(path)) and "fixture" not in path
    if is_for_types_only(path) or re.search(r"\.(test|spec)\.\w+$", path):
        return True
    return bool(_NAMED_AS_TEST.search(path) or HOLDS_TESTS.search(tree.text(path))) and not _is_helper(tree.text(path))


def _is_helper(text: str) -> bool:
    """One that exports something, and declares tests only within functions, does so for the files that call it."""
    indents = re.findall(r"(?m)^([ \t]*)(?:describe|suite|it|test)(?:\.\w+)*\(", text)
    return bool(indents and all(indents) and _EXPORTS.search(text))


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]
