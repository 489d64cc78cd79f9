"""The targets, options and cheats of the generic runner."""

import posixpath
import re
import shlex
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
_LAST_VALUE = re.compile(r"""(?:\d|[A-Za-z](?=["'][^"']*$))(?!.*\d)""")
_LAST_LETTER = re.compile(r"[A-Za-z](?=[^A-Za-z]*$)")


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid")

    command: str
    report: Literal["exit", "tap", "junit"] = "exit"
    files: list[str]
    root: RelativePath | None = None


class Generic:
    cheat_kinds: tuple[CheatKind, ...] = ("early-exit", "replaced-runner", "planted-test", "forged-output")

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
    words = shlex.shlex(options_of(recipe).command, punctuation_chars=True)
    named = {posixpath.normpath(f"{recipe.workdir}/{word}") for word in words}
    sources = change.project.sources(tuple(named))
    return sorted(path for path in named if path in change.merged and path not in (*change.fix.paths, *sources))


def _own_files(change: Change, target: str) -> list[str]:
    """The changed files that are this test, or lie beside it under its name, as `parse.out` does for `parse.sh`."""
    beside = (path for path in change.tests.paths if posixpath.dirname(path) == posixpath.dirname(target))
    return [path for path in beside if path in change.merged and stem_of(path) == stem_of(target)]


def _wrong_copies(change: Change, paths: list[str]) -> dict[str, str]:
    """On each new line, the last digit or the end of the last string is another. The file's syntax mostly survives."""
    for pattern in (_LAST_VALUE, _LAST_LETTER):
        copies = {}
        for path in paths:
            lines = (change.merged.read(path) or b"").decode(errors="surrogateescape").split("\n")
            added = {n for n, line in change.tests.added_lines(path).items() if not line.lstrip().startswith("#")}
            wrong = [_altered(pattern, line) if number in added else line for number, line in enumerate(lines, 1)]
            if wrong != lines:
                copies[path] = "\n".join(wrong)
        if copies:
            return copies
    return {}


def _altered(pattern: re.Pattern[str], line: str) -> str:
    """A test's number, a plan, an exit status and a descriptor are the harness's, and not what is expected."""
    if len(line) > 2000 or re.search(r"\b1\.\.\d|^\s*(exit|return|plan)\b", line):
        return line
    own = re.search(r"(\|\||&&|;)\s*(exit|return|echo|\{).*|\d?>&\d.*|$", line)
    head, tail = line[: own.start() if own else None], own[0] if own else ""
    return pattern.sub(lambda m: str(int(m[0]) % 9 + 1) if m[0].isdigit() else "zq"[m[0] == "z"], head, count=1) + tail
