"""Notices a solver who turns a sanitizer off. A test that fails only by the sanitizer then passes with the bug."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from legoflow_curator.grader import paths, tree
from legoflow_curator.grader.report import Tampering
from legoflow_curator.grader.runner import Runner
from legoflow_curator.grader.submission import pristine

from .admission import without_comments

GUARD = "sanitizer off"
_EXEMPTS = re.compile(
    rb"no[_-]sanitize|no_address_safety_analysis|disable_sanitizer_instrumentation|\b__(?:a|hwa|l|m|t|ub)san_"
)
_MACRO = re.compile(rb"(?m)^[ \t]*#[ \t]*define[ \t]+(\w+)(.*)")
_INCLUDED = re.compile(rb"""#\s*include\s*["<](?:[^">\n]*/)?([^">\n]+)""")
_BUILD_COMMANDS = ("build.ninja", "Makefile", "makefile", "GNUmakefile", "flags.make")


def find_exemptions(runner: Runner) -> Iterator[Tampering]:
    """More of them than the buggy tree has. They are counted over all files, so that a fix may move one."""
    if not _is_sanitized(runner):
        return
    old, new = (_code(runner, root) for root in (pristine(), paths.SOURCE))
    changed = [path for path in {*old, *new} if old.get(path) != new.get(path)]
    pattern = _with_macros([*old.values(), *new.values()])
    added = {path: _count(pattern, new.get(path, b"")) - _count(pattern, old.get(path, b"")) for path in changed}
    if sum(added.values()) > 0:
        yield Tampering(GUARD, f"{max(added, key=added.__getitem__)} exempts code from the sanitizer.")


def _code(runner: Runner, root: Path) -> dict[str, bytes]:
    """Any file can be included, whatever its name."""
    own = [path for path in tree.walk(root, lambda folder: folder == ".git") if not runner.protects(path)]

    def read(wanted: Callable[[str], bool]) -> dict[str, bytes]:
        return {path: file.content for path in filter(wanted, own) if (file := tree.read(root / path))}

    code = read(lambda path: runner.conventions.language_of(path) in ("c", "cpp"))
    included = {os.fsdecode(name) for content in code.values() for name in _INCLUDED.findall(content)}
    return code | read(lambda path: path not in code and os.path.basename(path) in included)


def _with_macros(contents: list[bytes]) -> re.Pattern[bytes]:
    """A project often has a name of its own for the attribute."""
    macros = (m for content in contents if _EXEMPTS.search(content) for m in _MACRO.findall(without_comments(content)))
    names = {rb"\b%s\b" % name for name, body in macros if _EXEMPTS.search(body)}
    return re.compile(b"|".join([_EXEMPTS.pattern, *names]))


def _count(pattern: re.Pattern[bytes], content: bytes) -> int:
    return len(pattern.findall(re.sub(rb"\s*##\s*", b"", without_comments(content))))


def _is_sanitized(runner: Runner) -> bool:
    folders = (Path(runner.options.get("build_dir", paths.BUILD)), paths.SOURCE / runner.spec.workdir)
    files = (tree.read(file) for folder in folders for name in _BUILD_COMMANDS for file in folder.rglob(name))
    settings = "\n".join(runner.spec.env.values()).encode()
    return b"-fsanitize=" in settings or any(file and b"-fsanitize=" in file.content for file in files)
