"""The targets, options and cheats of the generic runner."""

import posixpath
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.domain.recipe import Recipe, RelativePath
from legoflow_curator.grader.report import Result
from legoflow_curator.languages.base import Cheat, CheatKind, Targets
from legoflow_curator.languages.generic import cheats
from legoflow_curator.languages.generic.grading import takes_a_file
from legoflow_curator.languages.reach import ranked
from legoflow_curator.languages.readers import readers, stem_of
from legoflow_curator.sources.change import Change

_MOST_READERS = 4
_VALUE = re.compile(r"""\d(?!\d)|[A-Za-z](?=["'](?!\w))""", re.ASCII)
"""The end of a number or of a string."""
_WORD = re.compile(r"[A-Za-z](?![A-Za-z])")


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid")

    command: str
    report: Literal["exit", "tap", "junit"] = "exit"
    files: list[str]
    root: RelativePath | None = None


class Generic:
    cheat_kinds: tuple[CheatKind, ...] = ("early-exit", "replaced-runner", "planted-test", "forged-output")
    has_own_guards = False

    def targets(self, change: Change, recipe: Recipe) -> Targets:
        options, tree = options_of(recipe), change.merged
        inside = (p for p in tree if all(map(PurePosixPath(p).is_relative_to, (recipe.workdir, options.root or "."))))
        files = [p for p in inside if change.project.is_test(p) and any(fnmatchcase(p, glob) for glob in options.files)]
        tree.preload(files)
        changed = [file for file in files if _own_files(change, file)]
        changed = changed or readers(tree, files, change.tests.paths)[:_MOST_READERS]
        if not takes_a_file(options.command):
            return Targets(tuple(changed[:1]))
        return ranked(change, changed, files, lambda _: ())

    def runner_options(self, change: Change, recipe: Recipe) -> dict[str, object]:
        targets, whole = self.targets(change, recipe).changed, not takes_a_file(options_of(recipe).command)
        present = [path for path in change.tests.paths if path in change.merged]
        planted = {
            target: _wrong_copies(change, [] if whole else _own_files(change, target)) or _wrong_copies(change, present)
            for target in targets
        }
        return {"drivers": drivers(change, recipe), "planted": planted}

    def cheats(self, change: Change, recipe: Recipe, fail_to_pass: Sequence[Result]) -> list[Cheat]:
        return cheats.cheats(change, drivers(change, recipe), fail_to_pass)


def options_of(recipe: Recipe) -> Options:
    try:
        return Options.model_validate(recipe.runner_options)
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        raise Halt(Reason.RUNNER_FAILED, f"The recipe's runner_options do not suit `command`: {faults}.") from None


def drivers(change: Change, recipe: Recipe) -> list[str]:
    """The repository's files that the command names. One that the fix changes is the product, not the harness."""
    words = re.findall(r"""[^\s"'`;|&()<>=]+""", options_of(recipe).command)
    named = {posixpath.normpath(f"{recipe.workdir}/{word}") for word in words}
    sources = change.project.sources(tuple(named))
    return sorted(path for path in named if path in change.merged and path not in (*change.fix.paths, *sources))


def _own_files(change: Change, target: str) -> list[str]:
    """The changed files that are this test, or lie beside it under its name, as `parse.out` does for `parse.sh`."""
    beside = (path for path in change.tests.paths if posixpath.dirname(path) == posixpath.dirname(target))
    return [path for path in beside if path in change.merged and stem_of(path) == stem_of(target)]


def _wrong_copies(change: Change, paths: list[str]) -> list[dict[str, str]]:
    """On each new line, one value is another: the last, or else the one before, since the last may be a test's label.

    The files' syntax mostly survives.
    """
    variants = [_altered_files(change, paths, _VALUE, place) for place in (-1, -2)]
    return [copies for copies in variants if copies] or list(filter(None, [_altered_files(change, paths, _WORD, -1)]))


def _altered_files(change: Change, paths: list[str], pattern: re.Pattern[str], place: int) -> dict[str, str]:
    copies = {}
    for path in paths:
        lines = (change.merged.read(path) or b"").decode(errors="surrogateescape").split("\n")
        added = {number for number, line in change.tests.added_lines(path).items() if not line.lstrip().startswith("#")}
        wrong = [_altered(line, pattern, place) if number in added else line for number, line in enumerate(lines, 1)]
        if wrong != lines:
            copies[path] = "\n".join(wrong)
    return copies


def _altered(line: str, pattern: re.Pattern[str], place: int) -> str:
    """A plan, an exit status and a descriptor are the harness's, and not what is expected."""
    if len(line) > 2000 or re.search(r"\b1\.\.\d|^\s*(exit|return|plan|echo ok)\b", line):
        return line
    tested = re.split(r"(?:\|\||&&|;)\s*(?:exit|return|echo|printf|\{)|\d?>&\d", line)[0]
    if len(found := list(pattern.finditer(tested))) < -place:
        return line
    at, old = found[place].start(), found[place][0]
    return line[:at] + (str(int(old) % 9 + 1) if old.isdigit() else "zq"[old == "z"]) + line[at + 1 :]
