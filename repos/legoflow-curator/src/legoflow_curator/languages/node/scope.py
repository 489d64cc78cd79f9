"""Which test files belong to the suite that a package's runner runs."""

import posixpath
import re
from collections.abc import Sequence
from itertools import pairwise

from legoflow_curator.languages.node import imports
from legoflow_curator.languages.node.commands import call_in, commands
from legoflow_curator.languages.node.project import Package, package_of

_RUNNERS = {name: name for name in ("vitest", "mocha", "ava", "tap", "tape", "@playwright/test", "cypress", "bun:test")}
_RUNNERS |= {"node:test": "node-test", "@jest/globals": "jest"}
_SELF_SELECTING = ("jest", "vitest", "ava")
"""These apply their own settings, such as `testMatch`, even to the files that they are given."""
_SPEC = re.compile(r"""\bspec["']?\s*:\s*(\[[^\]]*\]|(?:-.*\s*)+|.*)""")


def members(package: Package, runner: str, files: Sequence[str], changed: Sequence[str]) -> list[str]:
    tree = package.tree
    installed = {member.folder for member in package.members.values()} | {package.folder}
    homes = {folder: package_of(tree, [f"{folder}/x".lstrip("/")]) for folder in set(map(posixpath.dirname, files))}
    files = [p for p in files if not (home := homes[posixpath.dirname(p)]) or home.folder in installed]
    files = [p for p in files if all(_RUNNERS.get(name, runner) == runner for name in imports.specifiers(tree.text(p)))]
    places = () if runner in _SELF_SELECTING else _places(package)
    # Where these leave out a changed test, they are not the whole suite.
    return [path for path in files if path.startswith(places)] if all(p.startswith(places) for p in changed) else files


def only_karma_runs(packages: Sequence[Package], tests: Sequence[str]) -> bool:
    """Whether a script starts Karma, while each that starts a runner for Node names other files than these."""
    lines = [(each, words) for each in packages for name in each.table("scripts") for words in commands(each, name)]
    if not tests or not any("karma" in map(posixpath.basename, words) for _, words in lines):
        return False
    for package, words in (line for line in lines if call_in(line[1])):
        starts = [_start(package, word) for word in _operands(words)]
        places = tuple(start for start in starts if any(path.startswith(start) for path in package.tree))
        if not places or any(path.startswith(places) for path in tests):
            return False
    return True


def _places(package: Package) -> tuple[str, ...]:
    """How the paths start that the test script and Mocha's settings name."""
    words = [word for command in commands(package, "test") for word in _operands(command)]
    settings = [package.tree.text(p) for p in package.own_files if re.search(r"\.mocharc|package\.json", p)]
    words += re.findall(r"[^\s\"',\[\]]+", " ".join(_SPEC.findall("\n".join(settings))))
    return tuple(_start(package, word) for word in words)


def _start(package: Package, pattern: str) -> str:
    return re.split(r"[*?{(\[]|[+@!]\(", package.path(pattern))[0]


def _operands(command: list[str]) -> list[str]:
    """Without the values of options, such as a file to load first."""
    pairs = pairwise(command)
    return [word for before, word in pairs if not re.fullmatch(r"-r|--(require|import|file|config|opts)", before)]
