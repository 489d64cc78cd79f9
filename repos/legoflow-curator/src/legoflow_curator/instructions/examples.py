"""Whether an instruction's examples are all that is graded, told by comparing its values with the tests'."""

import re
from collections.abc import Iterable

from legoflow_curator.domain.brief import Brief, GradedTest
from legoflow_curator.grader.report import Result
from legoflow_curator.languages.locator import Located
from legoflow_curator.probe.fairness import Fairness

_NUMBER = re.compile(r"(?<![\w.])(0[xX][\da-fA-F_]+|\d[\d_]*(?:\.\d+)?(?:[eE][-+]?\d+)?)")
_QUOTED_OR_REMARK = re.compile(r"\"(?:\\.|[^\"\\])*\"|'(?:\\.|[^'\\])*'|`[^`]*`|(?:#\s|//).*")
_COMPLAINT = re.compile(r"\b(t|b|tb)\.(Error|Fatal|Log)f?\(|\b(fail|panic!|expect_err|unreachable!)\(|\.expect\(\"")
_ORDINARY = frozenset({"0", "1", "2", "0.0", "1.0"})
_INDEX = re.compile(r"(?<=[\w)\]])\[[\d\s:.=+-]*\]")
_EVERYDAY = re.compile(r"(?i)[a-z\d]|string|number|object|array|bool(ean)?|int(eger)?|null|true|false|name|key|value")
"""Any text may hold one of these by chance."""
_DISTINCT = re.compile(r"(?=.*[^\W_])(?=.*[^A-Za-z\s]).{2,}")
_LONG_VALUE = 12
_MOST_VALUES, _LONGEST_VALUE = 200, 400


def graded_values(
    fairness: Fairness, test: Located | str, failures: list[Result]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """A test's telling values, and those of them that its failures showed.

    Nothing, or an empty list, tells nothing, and neither does a string that the real fix brings. To handle those is the
    fix, and no hard-coding.
    """
    change, locator = fairness.change, fairness.locator
    if not failures:
        return (), ()
    if isinstance(test, Located):
        own, added = locator.lines(test), change.tests.added_lines(test.path).keys()
        spans = {test.path: own & added or own}
    else:
        spans = {path: frozenset(change.tests.added_lines(path)) for path in locator.changed_files}
    found = [value for path, numbers in spans.items() for value in _literals(fairness, path, numbers)]
    title = test.test.name if isinstance(test, Located) else ""
    named = fairness.brought_strings
    values = [
        value
        for value in dict.fromkeys(found)
        if 0 < len(value) <= _LONGEST_VALUE and value not in _ORDINARY and value != title and value not in named
    ][:_MOST_VALUES]
    evidence = _flat(" ".join(f"{result.id} {result.message}" for result in failures))
    observed = [value for value in values if _holds(evidence, value)]
    # Where a table's other rows pass already, only the failing ones need an answer.
    some_pass = isinstance(test, Located) and _cases(fairness, test, failures[0]) > len(failures)
    return tuple(observed if some_pass and observed else values), tuple(observed)


def _cases(fairness: Fairness, test: Located, one: Result) -> int:
    results = fairness.results.after[0].results.values()
    near = (result for result in results if result.target == one.target and test.test.name in result.id)
    return sum(fairness.locator.locate(result) == test for result in near)


def _literals(fairness: Fairness, path: str, numbers: frozenset[int]) -> Iterable[str]:
    lines = fairness.locator.source(path)
    wanted = {n for n in numbers if n <= len(lines) and not _COMPLAINT.search(lines[n - 1])}
    yield from (literal.strip() for line, literal in fairness.locator.strings(path) if line in wanted)
    for number in sorted(wanted):
        yield from _NUMBER.findall(_INDEX.sub("", _QUOTED_OR_REMARK.sub("", lines[number - 1])))


def shown_values(instruction: str, brief: Brief) -> list[str]:
    """The graded values that the instruction holds."""
    text = _flat(instruction)
    return list(dict.fromkeys(v for test in brief.tests for v in _telling(test, brief) if _shows(text, v)))


def shows_every_case(instruction: str, brief: Brief, *, by_author: bool = False) -> bool:
    text, tests = _flat(instruction), ((test, _telling(test, brief)) for test in brief.tests)
    verdicts = [
        _is_shown(text, values, test.observed) or (by_author and _is_guessable(text, values))
        for test, values in tests
        if values
    ]
    return bool(verdicts) and all(verdicts)


def _telling(test: GradedTest, brief: Brief) -> list[str]:
    needed = (*brief.required_texts, *brief.required_names)
    values = [value for value in test.values if not any(_holds(_flat(text), value) for text in needed)]
    return [] if len(values) == 1 and _EVERYDAY.fullmatch(values[0]) else values


def _is_shown(text: str, values: list[str], observed: tuple[str, ...]) -> bool:
    """A test also has values that play no part in its failure, so not all need be there. It errs towards yes."""
    held = {value for value in values if _shows(text, value)}
    failing = set(observed).intersection(values)
    return len(held) >= len(values) * (0.5 if failing and failing <= held else 0.75)


def _is_guessable(text: str, values: list[str]) -> bool:
    """The change's author quotes the very inputs that they test. The other values are results, or easy to guess."""
    distinct = [value for value in values if _DISTINCT.fullmatch(_flat(value))]
    return bool(distinct) and 3 * sum(_shows(text, value) for value in distinct) >= len(distinct)


def _shows(text: str, value: str) -> bool:
    """An everyday word counts only in quotes, as does what a value's brackets hold. A long one needs no spaces."""
    is_quoted = bool((core := _flat(value).strip("[](){}")) and re.search(rf'["`]{re.escape(core)}["`]', text))
    if is_quoted or (value.isalpha() and _EVERYDAY.fullmatch(value)):
        return is_quoted
    packed = _flat(value).replace(" ", "")
    return _holds(text, value) or (len(packed) >= _LONG_VALUE and packed in text.replace(" ", ""))


def _holds(text: str, value: str) -> bool:
    flat = _flat(value)
    return bool(flat and re.search(rf"(?<![^\W_]){re.escape(flat)}(?![^\W_])", text))


def _flat(text: str) -> str:
    return " ".join(
        re.sub(r"\\[nt]", " ", re.sub(r"(?<=\d)_(?=\d)", "", text)).replace("\\", "").replace("'", '"').split()
    )
