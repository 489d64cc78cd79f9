"""Finds the source of a test from its result."""

import re
from dataclasses import dataclass
from functools import cached_property

from legoflow_curator.grader.classify import Kind, classify, language_of
from legoflow_curator.grader.report import Result
from legoflow_curator.languages import load_language
from legoflow_curator.languages.base import Definition
from legoflow_curator.triage.change import Change


def words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d][\w$]*", text))


@dataclass(frozen=True)
class Located:
    path: str
    test: Definition


class Locator:
    def __init__(self, change: Change) -> None:
        self.change = change
        self.language = load_language(change.language)
        self._outlines: dict[str, list[Definition]] = {}
        self._reach: dict[Located, frozenset[int]] = {}

    @cached_property
    def changed_files(self) -> list[str]:
        """The changed test files that hold code."""
        return [path for path in self.change.tests.paths if path in self.change.merged and language_of(path)]

    def outline(self, path: str) -> list[Definition]:
        if path not in self._outlines:
            self._outlines[path] = self.language.outline(path, self.change.merged.text(path))
        return self._outlines[path]

    def locate(self, result: Result) -> Located | None:
        found = []
        for path in [result.file] if result.file in self.change.merged else self.changed_files:
            if test := self.language.locate(result, [item for item in self.outline(path) if item.kind == "test"]):
                found.append(Located(path, test))
        return max(found, key=lambda located: len(located.test.name), default=None)

    def is_touched(self, located: Located) -> bool:
        return self.change.tests.touches(located.path, located.test.first, located.test.last)

    def lines(self, located: Located) -> frozenset[int]:
        """The test's own lines, and those of the helpers and values in its file that it uses."""
        if located not in self._reach:
            text = self.change.merged.text(located.path).split("\n")
            outline = self.outline(located.path)
            tests = [item for item in outline if item.kind == "test"]
            helpers = {item for item in outline if not any(item.first <= test.first <= item.last for test in tests)}
            if classify(located.path) is not Kind.TEST:
                # Beside inline tests stands the code under test, which is no helper.
                helpers = {item for item in helpers if located.test.owner and item.owner.startswith(located.test.owner)}
            reached: set[int] = set()
            fresh = {located.test}
            while fresh:
                reached |= {number for item in fresh for number in range(item.first, item.last + 1)}
                used = {word for item in fresh for word in words("\n".join(text[item.first - 1 : item.last]))}
                fresh = {item for item in helpers if item.name in used or _runs_first(item, located.test)}
                helpers -= fresh
            self._reach[located] = frozenset(number for number in reached if number <= len(text))
        return self._reach[located]

    def text(self, located: Located) -> str:
        lines = self.change.merged.text(located.path).split("\n")
        return "\n".join(lines[number - 1] for number in sorted(self.lines(located)))


def _runs_first(helper: Definition, test: Definition) -> bool:
    return helper.owner == test.owner and helper.name.lower().replace("_", "").startswith(("setup", "before"))
