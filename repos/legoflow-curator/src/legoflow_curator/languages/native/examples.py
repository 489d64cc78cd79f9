"""Turns what a pull request added to a test into a short example."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from legoflow_curator.languages.base import Definition
from legoflow_curator.languages.native.cases import PROGRAM, blanked, closing

_MOST_LINES = 40
_MOST_HELPER_LINES = 25
_ASSERTS = re.compile(r"(?i)\b\w*(assert|expect|check|require|verify)\w*\s*\(")
_DECLARES = re.compile(r"(?:[\w>\]]\s+|[\w>]\s*[*&]+\s*|,\s*\*+)(\w+)\s*(?=[=;({\[,])")


@dataclass(frozen=True)
class Step:
    first: int
    last: int
    code: str
    """With no comments or literals."""

    @property
    def words(self) -> set[str]:
        return set(re.findall(r"\w+", self.code))


def example(text: str, test: Definition, failed_at: int, added: frozenset[int], names: Sequence[Definition]) -> str:
    if test.owner != PROGRAM:
        return _from_function(text, test, failed_at, added, names)
    # A program that only prints is judged by a file of expected output, which its code does not show.
    lines = blanked(text).split("\n")
    asserted = [number for number in added if _ASSERTS.search(lines[number - 1])]
    functions = [f for f in names if f.kind == "function" and any(f.first < number <= f.last for number in asserted)]
    shown = [_from_function(text, function, failed_at, added, names) for function in functions]
    # The whole program is one test, so an example of a part would pass for all that it expects.
    return "\n\n".join(shown) if all(shown) and sum(part.count("\n") for part in shown) < 3 * _MOST_LINES else ""


def _from_function(
    text: str, test: Definition, failed_at: int, added: frozenset[int], names: Sequence[Definition]
) -> str:
    """The new steps of a test with all that they build on, or the step that failed where that is too long."""
    code = blanked(text)
    steps = list(_steps(code, test))
    new = [step for step in steps if added.intersection(range(step.first, step.last + 1))]
    failed = [step for step in steps if step.first <= failed_at <= step.last]
    source = blanked(text, strings=False).split("\n")
    for wanted in filter(None, ([*new, *failed], failed, [s for s in new if _ASSERTS.search(s.code)][:1])):
        chosen = _with_inputs(steps, wanted)
        helpers = _helpers(chosen, [item for item in names if item.last < test.first and not item.owner], code)
        blocks = [[(item.first, item.last)] for item in helpers] + [[(step.first, step.last) for step in chosen]]
        shown = [_show(source, block) for block in blocks]
        if shown[-1].count("\n") < _MOST_LINES and sum(part.count("\n") for part in shown[:-1]) < _MOST_HELPER_LINES:
            return "\n\n".join(shown)
    return ""


def _steps(code: str, test: Definition) -> Iterator[Step]:
    """The statements of a function's body. A block is one."""
    opening = code.find("{", len("".join(line + "\n" for line in code.split("\n")[: test.first - 1])))
    start, depth = opening + 1, 0
    for mark in re.compile(r"[(){};]|(?m:^[ \t]*#.*)").finditer(code, start, closing(code, opening) - 1):
        depth += (mark[0] in "({") - (mark[0] in ")}")
        continues = mark[0] == "}" and re.compile(r"\s*(else|catch|[;,.)(])").match(code, mark.end())
        if depth == 0 and mark[0] in ";}" and not continues:
            piece = code[start : mark.end()]
            first = code.count("\n", 0, mark.end() - len(piece.lstrip())) + 1
            yield Step(first, code.count("\n", 0, mark.end()) + 1, piece)
        if depth == 0 and not continues and mark[0] != ")":
            start = mark.end()


def _with_inputs(steps: list[Step], wanted: list[Step]) -> list[Step]:
    """Add the earlier steps that declare or change a variable which `wanted` uses."""
    variables = {name for step in steps for name in _DECLARES.findall(step.code.partition("{")[0] + "{")}
    chosen: list[Step] = []
    needed: set[str] = set()
    for step in reversed(steps):
        if step in wanted or (step.words & needed and not _only_looks(step, needed)):
            chosen.insert(0, step)
            needed |= step.words & variables
    return chosen


def _only_looks(step: Step, variables: set[str]) -> bool:
    """An assertion or a print statement leaves the variables alone, unless it is given one to write."""
    if not _ASSERTS.match(step.code.strip()) and not re.match(r"\s*(f?printf|puts)\b", step.code):
        return False
    written = {a or b for a, b in re.findall(r"&(\w+)|(\w+)\s*=(?!=)", step.code)}
    return not written & variables and not re.search(r"NO_?THROW", step.code)


def _helpers(steps: list[Step], candidates: list[Definition], code: str) -> list[Definition]:
    lines = code.split("\n")
    used = {word for step in steps for word in step.words}
    found = []
    for item in reversed(candidates):
        text = "\n".join(lines[item.first - 1 : item.last])
        # A specialization is named after the template, and serves the type in its brackets.
        special = re.match(r"\s*template\s*<[^{]*\b(?:struct|class) [\w:]+<\s*(\w+)", text)
        if (special[1] if special else item.name) in used:
            found.append(item)
            used |= set(re.findall(r"\w+", text))
    return list({item.first: item for item in reversed(found)}.values())


def _show(source: list[str], spans: list[tuple[int, int]]) -> str:
    numbers = sorted({number for first, last in spans for number in range(first, last + 1)})
    return textwrap.dedent("\n".join(line for number in numbers if (line := source[number - 1].rstrip())))
