"""Flaws in how a task builds its image and applies its patches."""

import posixpath
import re
from collections.abc import Iterator
from itertools import pairwise

from legoflow_curator.audit.findings import Flaw, FoundFlaw
from legoflow_curator.audit.static.dockerfile import final_stage
from legoflow_curator.audit.subject import Subject
from legoflow_curator.languages.bash import Command

_GIT = r"git (?:-[Cc] \S+ )*"
_PATCH = re.compile(rf"(?:{_GIT}(?:apply|am)|patch)(?: |$)(?!.*--(?:check|dry-run|stat))")
_FETCH = re.compile(rf"{_GIT}(?:clone|fetch)\b")
_REWIND = re.compile(rf"{_GIT}(?:checkout|reset|switch)\b")
_FORGET = re.compile(r"(?:rm -\w*[rR]\w* .*|find .*-name ['\"]?)(?<![\w.-])\.git(?:['\" ]|/?$|/ )")
_PRUNE = re.compile(rf"{_GIT}(?:gc .*--prune=(?:now|all)|prune\b)")
_BUILD = re.compile(
    r"(?:\S*/)?(?P<tool>make|ninja|tsc|javac|cmake(?= --build)|meson(?= compile)|cargo(?= (?:build|test|install))"
    r"|go(?= (?:build|test|install))|mvnw?(?= .*\b(?:compile|package|install|test|verify)\b)"
    r"|gradlew?(?= .*\b(?:build|assemble|jar|classes|compile\w*|test\w*)\b)"
    r"|(?:npm|yarn|pnpm)(?= (?:run )?(?:build|compile))|npx(?= tsc)"
    r"|python[\d.]*(?= (?:setup\.py (?:build|install)|-m (?:build|compileall)))"
    r"|(?:python[\d.]* -m |uv )?pip[\d.]*(?= install (?!.*(?:-e|--editable) )(?:.* )?['\"]?\.(?:\[|['\" ]|$)))"
    r"(?![\w.-])"
)
_CHAIN = ("&&", "||", "|")
_SHRUG = re.compile(r"(?:true|:|echo|exit 0)(?:[ )]|$)")


def check_image(subject: Subject) -> Iterator[FoundFlaw]:
    kept, everything = final_stage("environment/Dockerfile", subject.script("environment/Dockerfile"))
    bug = _bug_patch_step(kept)
    yield from _history(kept, bug)
    yield from _patch_left(kept)
    if bug is not None:
        yield from _built_before(kept[:bug], kept[bug:])
    for commands in (everything, subject.commands("solution/solve.sh"), subject.verifier_commands):
        yield from _ignored_errors([command for command in commands if not command.is_inner])
    if not re.search(r"(?m)^SHELL .*\"-\w*e", subject.text("environment/Dockerfile")):
        yield from _lost_statuses([command for command in everything if not command.is_inner])


def _bug_patch_step(commands: list[Command]) -> int | None:
    for index, command in enumerate(commands):
        piped = commands[index - 1].text if index and commands[index - 1].joint == "|" else ""
        if _PATCH.match(command.text) and "bug.patch" in command.text + piped:
            return index
    return None


def _history(commands: list[Command], bug: int | None) -> Iterator[FoundFlaw]:
    """A clone of a tool is harmless. The project's is the one that is wound back, or given the bug."""
    moved = [index for index, command in enumerate(commands) if _REWIND.match(command.text)]
    end = bug if bug is not None else max(moved, default=0)
    fetches = [index for index, command in enumerate(commands[:end]) if _FETCH.match(command.text)]
    if not fetches:
        return
    fetch, later = commands[fetches[-1]], commands[fetches[-1] :]
    if any(_FORGET.match(command.text) for command in later):
        return
    shallow = all("--depth" in commands[index].text for index in fetches)
    if bug is not None:
        yield FoundFlaw(Flaw.HISTORY, fetch.where, f".git stays, and holds the tree before bug.patch: {fetch.text}")
    elif not shallow and not any(_PRUNE.match(command.text) for command in later):
        yield FoundFlaw(Flaw.HISTORY, fetch.where, f".git stays, with the commits that came later: {fetch.text}")


def _patch_left(commands: list[Command]) -> Iterator[FoundFlaw]:
    for index, command in enumerate(commands):
        if command.text.startswith(("COPY ", "ADD ")) and "bug.patch" in command.text:
            folder = posixpath.dirname(command.text.split()[-1])
            clues = ("bug.patch", "*.patch", f"{folder}/*", f" {folder} ")
            removals = (f"{later.text} " for later in commands[index:] if later.text.startswith("rm "))
            if not any(clue in removal for removal in removals for clue in clues):
                yield FoundFlaw(
                    Flaw.PATCH_IN_IMAGE, command.where, f"The fix, reversed, is never removed: {command.text}"
                )


def _built_before(before: list[Command], after: list[Command]) -> Iterator[FoundFlaw]:
    arrivals = (
        index
        for index, command in enumerate(before)
        if _FETCH.match(command.text) or (command.text.startswith(("COPY ", "ADD ")) and ".patch" not in command.text)
    )
    again = {build["tool"] for command in after if (build := _BUILD.match(command.text))}
    for command in before[next(arrivals, 0) :]:
        if (build := _BUILD.match(command.text)) and not re.search(r"\bclean$|--version", command.text):
            rebuilt = build["tool"] in again
            note = "It is built again, which may leave old outputs" if rebuilt else "Its output holds the fix"
            yield FoundFlaw(Flaw.BUILT_BEFORE_BUG, command.where, f"{note}: {command.text}", serious=not rebuilt)


def _ignored_errors(commands: list[Command]) -> Iterator[FoundFlaw]:
    for index, command in enumerate(commands):
        if not _PATCH.match(command.text):
            continue
        end = next((at for at in range(index, len(commands)) if commands[at].joint not in _CHAIN), len(commands) - 1)
        chain = commands[index : end + 1]
        fallback = next((chain[at + 1 :] for at in range(len(chain) - 1) if chain[at].joint == "||"), [])
        exits = any(re.match(r"(exit(?! 0)|false|return)\b", each.text) for each in (*fallback, *commands[end:][:2]))
        if fallback and _SHRUG.match(fallback[0].text) and not exits:
            yield FoundFlaw(Flaw.PATCH_ERRORS_IGNORED, command.where, f"{command.text} || {fallback[0].text}")


def _lost_statuses(commands: list[Command]) -> Iterator[FoundFlaw]:
    """Without `set -e`, a RUN step fails only by its last command."""
    strict = False
    for command, following in pairwise(commands):
        strict |= bool(re.match(r"set .*-\w*e", command.text))
        if _PATCH.match(command.text) and command.joint == ";" and not strict and "$?" not in following.text:
            yield FoundFlaw(Flaw.PATCH_ERRORS_IGNORED, command.where, f"{command.text}; {following.text}")
        strict &= command.joint != "\n"
