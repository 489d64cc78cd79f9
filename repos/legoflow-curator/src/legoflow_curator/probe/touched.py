"""Which tests a pull request added or changed. One that it only moved, renamed or fitted to a signature is neither."""

import re
import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Literal

from legoflow_curator.grader.report import Report, Result
from legoflow_curator.languages.classify import language_of
from legoflow_curator.languages.locator import Located, Locator
from legoflow_curator.probe.definitions import new_definitions
from legoflow_curator.tasks.results import never_loaded

_IMPORT_OR_REMARK = re.compile(
    r"""(?mx) ^[ \t]* (?:
        from[ ]\S+[ ]import[ ] (?: \([^)]*\) | .* )
      | import\b (?: [\w\s,]* [({] [^)}]* [)}] )? .*
      | (?:const|let|var) [ ] (?: \{[^}]*\} | \w+ ) [ ]=[ ]require\( .*
      | (?:pub[ ])? use[ ] [^;]* ;
      | (?: package[ ] | \#[ ]*include\b | \#[ ] | // ) .*
    )"""
)

_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\w+|\S""")
_Fingerprint = tuple[str, tuple[str, ...]]


class _Side:
    """The changed test files, before the pull request or after it."""

    def __init__(self, locator: Locator) -> None:
        self.locator, self.tree = locator, locator.change.merged
        self.tests: Counter[_Fingerprint] = Counter()
        self.rest: Counter[str] = Counter()
        """The lines of code outside the tests, and the data files."""

    def read(self, paths: Sequence[str], code: Sequence[str]) -> "_Side":
        for path in (path for path in paths if path in self.tree):
            if path not in code:
                self.rest[self.tree.entries[path].blob] += 1
                continue
            tests = self.locator.tests_in(path)
            self.tests.update(map(self.fingerprint, tests))
            inside = {number for located in tests for number in range(located.test.first, located.test.last + 1)}
            outside = (line for number, line in enumerate(self.locator.source(path), 1) if number not in inside)
            self.rest.update(filter(str.strip, _IMPORT_OR_REMARK.sub("", "\n".join(outside)).split("\n")))
        return self

    def fingerprint(self, located: Located) -> _Fingerprint:
        """Its own text without its name, and that of the helpers which it uses."""
        test, lines = located.test, self.locator.source(located.path)
        own = textwrap.dedent("\n".join(lines[test.first - 1 : test.last])).replace(test.name, "", 1)
        helpers = (lines[number - 1] for number in self.locator.lines(located) if not test.first <= number <= test.last)
        return own, tuple(sorted(helpers))


class Touched:
    def __init__(self, locator: Locator) -> None:
        self.locator = locator

    def among(
        self, results: Sequence[Result], changed_targets: Sequence[str], before: Report
    ) -> dict[str, Literal["code", "data"]]:
        """`code` for a test that it added or changed, and `data` for one that may read something else that it did."""
        old, new = self._sides
        added, gained = self._added, bool(new.rest - old.rest)
        # Lines that only went, as from a list of skips, can make a test fail. They cannot make it ask for a new name.
        bears_on = (each for each in results if gained or (new.rest != old.rest and not never_loaded(before, each)))
        touched: dict[str, Literal["code", "data"]] = {result.id: "data" for result in bears_on}
        near = (result for result in results if result.target in ("", *changed_targets))
        places = {result.id: self.locator.locate(result) for result in near}
        changed = set(self.locator.changed_files)
        fresh = {place for place in set(places.values()) if place and place.path in changed}
        fresh = {place for place in fresh if new.fingerprint(place) in added}
        for test, place in places.items():
            if place in fresh:
                touched[test] = "code"
            elif place is None and (added or test in touched):
                # A whole program, or a test that a macro or a table makes.
                touched[test] = "data" if fresh else "code"
        return touched

    @property
    def any_added(self) -> bool:
        return bool(self._added)

    @cached_property
    def _added(self) -> set[_Fingerprint]:
        old, new = self._sides
        changed = (each for each in new_definitions(self.locator.change) if each.earlier)
        parameters = {name for each in changed for name in each.new_parameters}

        def parts(test: _Fingerprint) -> tuple[tuple[str, ...], int]:
            """Its code without what passes a new parameter along, and how often it names one."""
            tokens = _TOKEN.findall("\n".join([test[0], *test[1]]))
            rest = tuple(token for token in tokens if token not in parameters and token not in (",", "as"))
            return rest, sum(token in parameters for token in tokens)

        replaced = dict(map(parts, old.tests - new.tests)) if parameters else {}
        added = {test: parts(test) for test in new.tests - old.tests}
        return {test for test, (rest, uses) in added.items() if uses <= replaced.get(rest, uses)}

    @cached_property
    def _sides(self) -> tuple[_Side, _Side]:
        change = self.locator.change
        earlier = Locator(replace(change, merged=change.fixed))
        code = [path for path in change.tests.paths if language_of(path)]
        return _Side(earlier).read(change.tests.paths, code), _Side(self.locator).read(change.tests.paths, code)
