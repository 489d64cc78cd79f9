"""Recipes for changed tests that are scripts or data, from how the repository's own job runs its tests."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from pathlib import PurePosixPath

from legoflow_curator.domain.languages import GENERIC_RUNNER
from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.languages.ci.choice import all_jobs, runs_tests
from legoflow_curator.languages.ci.job import Job
from legoflow_curator.languages.classify import language_of
from legoflow_curator.sources.change import Change
from legoflow_curator.sources.git import EXECUTABLE, Tree

_INTERPRETERS = {
    ".sh": ("bash", ""),
    ".bash": ("bash", ""),
    ".bats": ("bats --tap", "bats"),
    ".tcl": ("tclsh", "tcl"),
    ".exp": ("expect", "expect"),
    ".t": ("perl", "perl"),
    ".pl": ("perl", "perl"),
    ".py": ("python3", ""),
}
"""The command, and Debian's package."""
_SELECTS = re.compile(r"--(?:single|test-?file|only-?file|file|suite)\b")
_PRINTS_TAP = re.compile(r"\b1\.\.[\d$]|Test::More|done_testing")


def detect(change: Change, base: Recipe | None, job: Job) -> Iterator[Recipe]:
    """By the project's own driver where it can be told to run one file, else each script by itself."""
    tree = change.merged
    changed = [path for path in change.tests.paths if path in tree and "/" in path]
    scripts = [p for p in changed if PurePosixPath(p).suffix in _INTERPRETERS and language_of(p) != change.language]
    scripts = scripts or [other for path in changed for other in _scripts_beside(tree, path)]
    if base is None or not scripts or not PurePosixPath(scripts[0]).is_relative_to(base.workdir):
        return
    first = PurePosixPath(scripts[0])
    interpreter, package = _INTERPRETERS[first.suffix]
    # Helpers mostly lie in folders of their own.
    folders = dict.fromkeys("/".join(posixpath.dirname(path).split("/")[:2]) for path in scripts)
    files = [f"{folder}/*{first.suffix}" for folder in folders]

    def recipe(command: str, report: str = "exit", **more: str) -> Recipe:
        options = {"command": command, "report": report, "files": files, **more}
        made = base.model_copy(update={"runner": GENERIC_RUNNER, "runner_options": options})
        return made.with_system_packages(package) if package else made

    for driver in _drivers(tree, job):
        program = shlex.quote(f"./{posixpath.relpath(driver, base.workdir)}")
        if selector := _SELECTS.search(_with_its_scripts(tree, driver)):
            yield recipe(f"{program} {selector[0]} {{name}}", root=first.parts[0])
            yield recipe(f"{program} {selector[0]} {{target}}")
    report = "tap" if first.suffix == ".bats" or _PRINTS_TAP.search(tree.text(str(first))) else "exit"
    start = "./{target}" if tree.entries[str(first)].mode == EXECUTABLE else f"{interpreter} {{target}}"
    yield recipe(start, report)
    yield recipe(f'cd "$(dirname {{target}})" && {interpreter} "$(basename {{target}})"', report)


def _scripts_beside(tree: Tree, data: str) -> list[str]:
    """Those that a file of expected output is named after."""
    named = (f"{posixpath.splitext(data)[0]}{suffix}" for suffix in _INTERPRETERS)
    return [path for path in named if path in tree and not language_of(path)]


def _drivers(tree: Tree, job: Job) -> list[str]:
    steps = (step for each in (job, *all_jobs(tree)) for step in each.steps if runs_tests(step))
    named = (posixpath.normpath(f"{step.folder}/{step.words[0]}") for step in steps)
    return list(dict.fromkeys(path for path in named if path in tree and tree.entries[path].mode == EXECUTABLE))[:1]


def _with_its_scripts(tree: Tree, driver: str) -> str:
    text = tree.text(driver)
    return "\n".join([text, *map(tree.text, re.findall(r"[\w-]+(?:/[\w.-]+)+", text))])
