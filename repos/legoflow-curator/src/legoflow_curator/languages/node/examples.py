"""Turns a failed test into a few lines that show the expected behaviour."""

import re
import textwrap
from collections.abc import Callable, Iterator

from tree_sitter import Node

from legoflow_curator.grader.report import Result
from legoflow_curator.languages.base import Definition
from legoflow_curator.languages.node import suites
from legoflow_curator.languages.node.syntax import parse
from legoflow_curator.languages.syntax import lines_of, text_of, walk

_MOST_LINES = 60
_SHORT = 24
_MOST_HELPER_LINES = 14
_MOST_HELPERS = 5
_DECLARATIONS = frozenset(
    {"lexical_declaration", "variable_declaration", "function_declaration", "class_declaration"}
    | {"type_alias_declaration", "interface_declaration", "enum_declaration"}
)
_CHECK = re.compile(r"(await )?(expect|assert|should|test|t\.)")


def example(text: str, test: Definition, result: Result, added: frozenset[int]) -> str:
    """The test's body, after the helpers that it uses. A long one is cut down to what the change touched."""
    call = next((call for found, call in suites.tests(parse(result.file, text)) if found == test), None)
    function = suites.callback(call) if call else None
    body = function.child_by_field_name("body") if function else None
    if call is None or function is None or body is None:
        return ""
    source = text.split("\n")
    marked = added | {result.line}
    for level in range(4):
        cut = set(_cuts(body, marked, level))
        lines = [*_cases(call, function, source, marked), *_body(body, source, cut)]
        if lines and len(lines) <= (_MOST_LINES if level else _SHORT) and max(map(len, lines)) <= 400:
            code = "\n".join([*_context(call, "\n".join(lines), source, marked), *lines])
            # Cases that another file holds would leave nothing but a loop.
            tables = re.findall(r"(?m)^// For each .* of (\w+):$", code)
            return code if all(re.search(rf"(const|let|var) {name}\b", code) for name in tables) else ""
    return ""


def _cuts(node: Node, marked: frozenset[int], level: int) -> Iterator[int]:
    """Lines to leave out: first old rows of tables, then old checks, then all old statements but declarations."""
    rules: list[Callable[[Node, Node], bool]] = [
        lambda parent, child: child.type == "comment" or _is_table(parent),
        lambda parent, child: parent == node and bool(_CHECK.match(text_of(child))),
        lambda parent, child: parent == node and child.type not in _DECLARATIONS,
    ]
    for parent in walk(node) if level else []:
        for child in parent.named_children:
            first, last = lines_of(child)
            alone = lines_of(parent)[0] < first and last < lines_of(parent)[1]
            if alone and any(rule(parent, child) for rule in rules[:level]):
                span = range(first, last + 1)
                yield from span if marked.isdisjoint(span) else ()


def _is_table(node: Node) -> bool:
    rows = len(node.named_children)
    return (node.type == "array" and rows > 3) or (node.type == "object" and rows > 12)


def _body(body: Node, source: list[str], cut: set[int]) -> list[str]:
    first, last = lines_of(body)
    if body.type != "statement_block" or first == last:
        return text_of(body).removeprefix("{").removesuffix("}").strip().splitlines()
    return _shown(source, range(first + 1, last), cut)


def _shown(source: list[str], numbers: range, cut: set[int]) -> list[str]:
    lines: list[str] = []
    for number in numbers:
        line = source[number - 1].rstrip()
        if number in cut and not (lines and lines[-1].endswith("// ...")):
            lines.append(f"{line[: len(line) - len(line.lstrip())]}// ...")
        elif number not in cut and line and not re.fullmatch(r"\s*t\.(plan\(\d+\)|end\(\));?", line):
            lines.append(line)
    return textwrap.dedent("\n".join(lines)).splitlines()


def _cases(call: Node, function: Node, source: list[str], marked: frozenset[int]) -> list[str]:
    """The table of a parameterised test, and the heads of the loops that the test is declared in."""
    lines: list[str] = []
    node: Node | None = call
    while node:
        callee = node.child_by_field_name("function") if node.type == "call_expression" else None
        inner = function if node == call else suites.callback(node) if callee else None
        table, names = None, text_of(inner.child_by_field_name("parameters") or inner.children[0]) if inner else ""
        if callee and callee.type == "call_expression" and re.search(r"\.(each|for)\b", text_of(callee)[:40]):
            table = callee.child_by_field_name("arguments")
        elif callee and text_of(callee).endswith(".forEach"):
            table = callee.child_by_field_name("object")
        elif node.type == "for_in_statement":
            table, names = node.child_by_field_name("right"), text_of(node.child_by_field_name("left"))
        if table:
            rows = _table(table, source, marked)
            heading = f"// For each {' '.join(names.split())} of"
            lines[:0] = [f"{heading} {rows[0]}:"] if len(rows) == 1 else [f"{heading}:", *rows]
        node = node.parent
    return lines


def _table(table: Node, source: list[str], marked: frozenset[int]) -> list[str]:
    first, last = lines_of(table)
    if first == last:
        return [text_of(table)[1:-1] if table.type == "arguments" else text_of(table)]
    touched = not marked.isdisjoint(range(first, last + 1))
    rows = _shown(source, range(first + 1, last), set(_cuts(table, marked, int(touched and last - first > 10))))
    return ["[", *(f"  {row}" for row in rows), "]"]


def _context(call: Node, code: str, source: list[str], marked: frozenset[int]) -> list[str]:
    """The declarations around the test that its code names, and those that they name in turn."""
    around: dict[str, Node] = {}
    scope = call.parent
    while scope:
        for node in (node for node in scope.named_children if node.type in _DECLARATIONS):
            name = node.child_by_field_name("name") or node.named_children[0].child_by_field_name("name")
            if "require(" not in text_of(node):
                around.setdefault(text_of(name), node)
        scope = scope.parent
    used: dict[int, str] = {}
    while fresh := [name for name in around if re.search(rf"(?<![\w$.]){re.escape(name)}(?![\w$])", code)]:
        used |= {node.start_byte: _declaration(node, source, marked) for node in map(around.pop, fresh)}
        code = "\n".join(used.values())
    return [text for _, text in sorted(list(used.items())[:_MOST_HELPERS]) if text]


def _declaration(node: Node, source: list[str], marked: frozenset[int]) -> str:
    """A long table keeps its new rows. Other long declarations are shown only if they are new."""
    first, last = lines_of(node)
    span = range(first, last + 1)
    if len(span) <= _MOST_HELPER_LINES:
        return textwrap.dedent(" " * node.start_point[1] + text_of(node))
    if marked.isdisjoint(span) and not any(map(_is_table, walk(node))):
        return ""
    lines = _shown(source, span, set() if marked.isdisjoint(span) else set(_cuts(node, marked, 1)))
    return "\n".join(lines if len(lines) <= _MOST_LINES else [*lines[:_MOST_LINES], "  // ...", lines[-1]])
