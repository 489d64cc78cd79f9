"""What graded tests demand that a solver could not guess: new names and exact messages."""

import html
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.domain.selection import Selection
from legoflow_curator.grader.report import Result
from legoflow_curator.languages.classify import Kind
from legoflow_curator.languages.locator import Located, Locator, words
from legoflow_curator.probe.definitions import NewDefinition
from legoflow_curator.probe.selection import UNSTABLE_ID, select, without_fail_to_pass
from legoflow_curator.tasks.results import TestResults

_WILDCARDS = re.compile(r"\n|\.[*+]\??|\\[dws][+*]?|\$?\{[^{}]*\}|%[-#\d.]*[a-z]")
_PACKAGE = re.compile(r"(?:@[\w.-]+/)?[A-Za-z][\w-]*")
_QUOTED_PACKAGE = re.compile(rf"""['"]({_PACKAGE.pattern})['"/.]""")
_SHORTEST_MESSAGE = 10
_LONGEST_MESSAGE = 200


@dataclass(frozen=True)
class Demands:
    definitions: tuple[NewDefinition, ...]
    names: tuple[str, ...]
    messages: tuple[str, ...]


class Fairness:
    def __init__(self, locator: Locator, results: TestResults, definitions: list[NewDefinition]) -> None:
        self.locator = locator
        self.change = locator.change
        self.language = locator.language
        self.results = results
        self.definitions = definitions

    def fair_selection(self, left_out: Mapping[str, str] | None = None) -> Selection:
        """Raises `Halt` where it has no fail-to-pass test."""
        stable = select(self.results)
        self._check_compile_errors(stable)
        self._check_dropped_dependencies()
        results, failing = self.results.with_fix(stable.graded), {result.id for result in self.failing(stable)}
        unfair = {r.id: why for r in results if (why := self._objection(r, failed=r.id in failing))}
        unfair |= left_out or {}
        selection = select(self.results, unfair)
        if not selection.fail_to_pass:
            raise without_fail_to_pass(self.results, unfair)
        return selection

    def demands(self, selection: Selection) -> Demands:
        used: set[str] = set()
        spans: dict[str, set[int]] = {}
        for result in self.failing(selection):
            # A file that does not load or compile needs all that it names, not only what one test uses.
            used |= self._needed_to_load(result)
            for path, lines in self._lines(result).items():
                spans.setdefault(path, set()).update(lines)
        for path, numbers in spans.items():
            text = self.change.merged.text(path).split("\n")
            used |= words("\n".join(text[number - 1] for number in numbers))
        shown = [
            n for n in self.definitions if n.definition.public and (n.called_as in used or n.new_parameters & used)
        ]
        shown = [n for n in shown if n.called_as in used or (n.earlier and n.new_parameters & used - self._old_words)]
        names = {n.definition.name for n in shown if n.earlier is None and n.definition.name in used}
        names |= {name for n in shown for name in n.new_parameters & used}
        return Demands(tuple(shown), tuple(sorted(names | self._new_modules(used))), self._messages(spans))

    def failing(self, selection: Selection) -> list[Result]:
        """The tests that a solver must make pass. Beyond the changed targets, a blocked one asks for nothing new."""
        near = ("", *self.results.changed_targets)
        blocked = (result for result in self.results.with_fix(selection.blocked) if result.target in near)
        return [*self.results.with_fix(selection.fail_to_pass), *blocked]

    def _lines(self, result: Result) -> dict[str, set[int]]:
        """The lines that a test rests on. For one that cannot be found, all that the pull request added to tests."""
        if located := self.locator.locate(result):
            return {located.path: set(self.locator.lines(located))}
        return {path: set(self.change.tests.added_lines(path)) for path in self.locator.changed_files}

    def _needed_to_load(self, result: Result) -> set[str]:
        """A loader stops at the first missing name, and the file needs all that it imports."""
        message = self._breakage(result)
        imports = self.language.imports(self.change.merged.text(result.file)) if message else []
        return words("\n".join([message, *imports])) & self._added_words

    def _breakage(self, result: Result) -> str:
        before = self.results.before[0]
        breakage = before.breakage(result.target) if result.id not in before.results else None
        return breakage.message if breakage and breakage.kind in ("compile", "load") else ""

    @cached_property
    def _added_words(self) -> set[str]:
        return {
            w
            for path in self.change.tests.paths
            for w in words("\n".join(self.change.tests.added_lines(path).values()))
        }

    @cached_property
    def _old_words(self) -> set[str]:
        return {word for path in self.change.tests.paths for word in words(self.change.base.text(path))}

    @cached_property
    def _listed_by_source(self) -> set[Located | None]:
        """The tests to which the fix adds cases. Another fix may list others."""
        unsteady = frozenset(test for test, why in select(self.results).dropped.items() if why == UNSTABLE_ID)
        return set(map(self.locator.locate, self.results.with_fix(unsteady)))

    @cached_property
    def _private(self) -> set[str]:
        new = [new.definition for new in self.definitions if new.earlier is None]
        return (
            {item.name for item in new if not item.public} - {item.name for item in new if item.public}
        ) - self._old_words

    @cached_property
    def _written_file(self) -> re.Pattern[str]:
        written = (p for p in self.change.fix.paths if self.change.role(p) in (Kind.SOURCE, Kind.DOCS, Kind.CI))
        names = "|".join(re.escape(posixpath.basename(path)) for path in written)
        return re.compile(rf"[\"'`/]({names})[\"'`]")

    def _objection(self, result: Result, *, failed: bool) -> str:
        located = self.locator.locate(result)
        text = self.locator.text(located) if located else ""
        reads_fix = self.language.reads_files(text) and self._written_file.search(text)
        if reads_fix or self.language.inspects_source(text):
            return "reads-source"
        if located and (mocked := self.language.tie_to_fix(self.change, located.path, text)):
            return f"tied-to-fix {mocked}"
        if located and not failed and located in self._listed_by_source:
            return "id-from-source"
        if not failed:
            return ""
        private = sorted(self._private_names_used(result, text))
        return f"private-name {private[0]}" if private else ""

    def _private_names_used(self, result: Result, text: str) -> set[str]:
        before = self.results.before[0].results.get(result.id)
        missed = self._needed_to_load(result)
        if self.language.interpreted:
            named = words(text or (before.message if before else ""))
            widened = (n for n in self.definitions if n.earlier and n.new_parameters and not n.definition.public)
            return self._private & (missed | named) | {n.called_as for n in widened} & named
        # Where a compiler names what is missing, a local variable that shares a name means nothing.
        used = self._added_words if missed and self.language.stops_at_first_errors else missed
        changed = {n.definition.name for n in self.definitions if n.earlier and not n.definition.public}
        in_the_way = self.language.private_names_in_the_way(self.change, self._breakage(result))
        return self._private & (used | self.language.reflected_names(text)) | changed & missed | in_the_way

    def _check_compile_errors(self, selection: Selection) -> None:
        """Tests that do not compile have failed only if the errors come from what the fix adds or mends."""
        if self.results.stub_loads:
            return
        declared = {name for n in self.definitions for name in (n.called_as, n.definition.owner, *n.new_parameters)}
        declared |= self._new_modules(self._added_words)
        for result in self.failing(selection):
            breakage = self.results.before[0].breakage(result.target)
            if result.id in self.results.before[0].results or not breakage or breakage.kind != "compile":
                continue
            is_the_bug = self.language.fails_in_the_compiler(self.change, breakage.message)
            if not (is_the_bug or declared & words(breakage.message)):
                detail = "The tests do not compile before the fix, and the errors name nothing that the fix adds."
                raise Halt(Reason.BROKEN_BEFORE, detail, breakage.message)

    def _check_dropped_dependencies(self) -> None:
        """Without one, the tests fail for the environment, and so does every honest fix that goes on using it."""
        unloaded = [each for each in self.results.before[0].broken if each.kind == "load"]
        if not unloaded:
            return
        diff = self.change.fix
        manifests = [path for path in diff.paths if self.change.role(path) is Kind.MANIFEST]
        old, new = (set(_PACKAGE.findall(" ".join(map(tree.text, manifests)))) for tree in (diff.old, diff.new))
        for breakage in unloaded:
            if gone := sorted((old - new).intersection(_QUOTED_PACKAGE.findall(breakage.message))):
                detail = f"The buggy source does not load without {gone[0]}, which the fix drops and the recipe lacks."
                raise Halt(Reason.BROKEN_BEFORE, detail, breakage.message)

    def _new_modules(self, used: set[str]) -> set[str]:
        added = (path for path in self.change.source_paths if path not in self.change.base)
        stems = {posixpath.basename(path).partition(".")[0] for path in added} - set(self.language.folder_modules)
        return stems & (used | self._added_words) - self._old_words

    def _messages(self, spans: dict[str, set[int]]) -> tuple[str, ...]:
        """Strings of the tests that are, or hold, or lie within a string that the fix brings."""
        brought = self.brought_strings
        literals = [
            literal
            for path, numbers in spans.items()
            for line, literal in self.locator.strings(path)
            if line in numbers
        ]
        pieces = dict.fromkeys(piece for literal in literals for piece in _pieces(literal))
        found = dict.fromkeys(filter(None, (_shared(piece, other) for piece in pieces for other in sorted(brought))))
        found |= dict.fromkeys(self._in_data(brought))
        old = "\n".join(self.change.base.text(path) for path in self.change.source_paths)
        return tuple(message for message in found if message not in old)

    def fixed_parts(self, message: str) -> tuple[str, ...]:
        """The fix's strings that a message is put together from, in its order. None if it is one string as it is."""
        parts = sorted((part for part in self.brought_strings if part in message), key=lambda p: (message.find(p), p))
        is_composed = message not in parts and any(len(part) >= _SHORTEST_MESSAGE for part in parts)
        return tuple(parts) if is_composed else ()

    def _in_data(self, brought: set[str]) -> list[str]:
        """Snapshots and golden files expect messages too, amid their own syntax, escaped and wrapped."""
        data = (path for path in self.change.tests.paths if self.change.project.is_data(path))
        added = _plain(" ".join(line for path in data for line in self.change.tests.added_lines(path).values()))
        return [piece for piece in sorted(brought) if len(piece) >= _SHORTEST_MESSAGE and _plain(piece) in added]

    @cached_property
    def brought_strings(self) -> set[str]:
        """The fixed parts of the strings that are new in the source."""
        diff, paths = self.change.fix, self.change.source_paths

        def pieces(text: str, path: str) -> set[str]:
            return {piece for _, literal in self.language.strings(path, text) for piece in _pieces(literal)}

        old = {piece for path in paths for piece in pieces(diff.old.text(path), path)}
        return {piece for path in paths for piece in pieces(diff.new.text(path), path)} - old


def _pieces(literal: str) -> list[str]:
    """The fixed parts of a format string or a pattern."""
    pieces = (re.sub(r"\\([^\w\s])", r"\1", piece).strip().strip("^$") for piece in _WILDCARDS.split(literal))
    return [piece for piece in pieces if len(re.findall(r"\w", piece)) >= 3]


def _plain(text: str) -> str:
    return " ".join(html.unescape(text).replace("\\", "").split())


def _shared(expected: str, brought: str) -> str:
    """What the instruction must say for a solver to produce the test's string `expected`."""
    if expected == brought or (expected in brought and len(expected) >= _SHORTEST_MESSAGE):
        return expected
    if min(len(expected), len(brought)) < _SHORTEST_MESSAGE or not words(expected) & words(brought):
        return ""
    match = SequenceMatcher(None, expected[:2000], brought[:2000], autojunk=False).find_longest_match()
    common = expected[match.a : match.a + match.size].strip()
    if brought in expected or (len(common) >= 2 * _SHORTEST_MESSAGE and " " in common):
        return expected if len(expected) <= _LONGEST_MESSAGE else common
    return ""
