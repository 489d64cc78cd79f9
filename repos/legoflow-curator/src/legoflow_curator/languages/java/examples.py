"""Turns a failed test into a few statements that show the expected behaviour."""

import re
import textwrap
from collections.abc import Iterator

from tree_sitter import Node

from legoflow_curator.languages.base import Definition
from legoflow_curator.languages.java.syntax import FIELDS, TYPES, members_of, modifiers_of, name_of
from legoflow_curator.languages.syntax import lines_of, text_of, walk

_MOST_LINES = 40
_LONGEST_LINE = 400
_SET_UP = re.compile(r"@Before(Each|All|Class|Method)?\b")
_ONLY_CHECKS = re.compile(r"(\w+\.)?(assert|verify|check|compare)\w*\(")


def example(root: Node, test: Definition, failed_at: int, added: frozenset[int]) -> str:
    """The statements, after the fields and helpers that they need, with no comments and no trace of the test's name."""
    method = next(
        (n for n in walk(root) if n.type == "method_declaration" and lines_of(n) == (test.first, test.last)), None
    )
    body = method.child_by_field_name("body") if method else None
    if method is None or body is None or (cases := _cases(method)) is None:
        return ""
    statements = _statements(body)
    failing = [node for node in statements if lines_of(node)[0] <= failed_at <= lines_of(node)[1]]
    new = [node for node in statements if not added.isdisjoint(range(lines_of(node)[0], lines_of(node)[1] + 1))]
    around = [member for holder in _holders(method) for member in members_of(holder) if member != method]
    first_check = [node for node in new if _ONLY_CHECKS.match(text_of(node))][:1]
    # All that is new where that is short, since later statements hold expectations too; else as far as it got.
    for wanted in ([*new, *failing] if new else statements, failing or first_check):
        kept = _with_inputs(wanted, statements)
        pieces = [*map(_source, _context(kept, cases, around)), *cases, *map(_source, kept), *_expected(method)]
        lines = [line for piece in pieces for line in piece.splitlines() if line.strip()]
        if kept and len(lines) <= _MOST_LINES and max(map(len, lines)) <= _LONGEST_LINE:
            return re.sub(rf"\b{re.escape(test.name)}(?=\()", "cases", "\n".join(lines))
    return ""


def _statements(body: Node) -> list[Node]:
    return [node for node in body.named_children if "comment" not in node.type]


def _holders(node: Node) -> Iterator[Node]:
    current = node.parent
    while current:
        if current.type in TYPES:
            yield current
        current = current.parent


def _names(*nodes: Node) -> set[str]:
    return {text_of(part) for node in nodes for part in walk(node) if part.type in ("identifier", "type_identifier")}


def _declared(node: Node) -> set[str]:
    return set(map(name_of, node.children_by_field_name("declarator") or [node])) - {""}


def _with_inputs(wanted: list[Node], statements: list[Node]) -> list[Node]:
    """`wanted`, and the earlier statements that may have a bearing on it."""
    kept: list[Node] = []
    for node in reversed(statements):
        if node.type == "local_variable_declaration":
            bears = bool(_declared(node) & _names(*kept))
        else:
            bears = bool(kept) and not _ONLY_CHECKS.match(text_of(node))
        if bears or node in wanted:
            kept.insert(0, node)
    return kept


def _context(statements: list[Node], cases: list[str], members: list[Node]) -> list[Node]:
    """The members of the test's class that the statements use, and the set-up that gives its fields their values."""
    local = {name_of(part) for node in statements for part in walk(node) if part.type == "variable_declarator"}
    used = (_names(*statements) | set(re.findall(r"\w+", " ".join(cases)))) - local
    found = [member for member in members if _declared(member) & used and not _is_set_up(member)]
    fields = {name for member in found if member.type in FIELDS for name in _declared(member)}
    bodies = (member.child_by_field_name("body") for member in members if _is_set_up(member))
    steps = [step for body in bodies if body for step in _statements(body) if _names(step) & fields]
    used = _names(*found, *steps) - local
    return [
        member for member in members if member in found or (member.type in FIELDS and _declared(member) & used)
    ] + steps


def _is_set_up(member: Node) -> bool:
    return name_of(member) == "setUp" or any(_SET_UP.match(text_of(mark)) for mark in modifiers_of(member))


def _cases(method: Node) -> list[str] | None:
    """Says where a test's parameters come from. None where that cannot be shown."""
    parameters = method.child_by_field_name("parameters")
    if parameters is None or not parameters.named_children:
        return []
    sources = []
    for mark in map(text_of, modifiers_of(method)):
        provider = re.match(r'@MethodSource\b(?:\([^"]*"(\w+)"\W*\))?$|(?s:@Test\(.*dataProvider\s*=\s*"(\w+)")', mark)
        if provider:
            sources.append(f"{provider[1] or provider[2] or name_of(method)}()")
        elif re.match(r"@\w+Source\b", mark):
            sources.append(" ".join(mark.split()))
    declared = " ".join(text_of(parameters).split()).replace("final ", "")
    if sources:
        return [f"// For each {declared} from {', '.join(sources)}:"]
    return [f"// Given {declared}:"] if "@TempDir" in declared else None


def _expected(method: Node) -> list[str]:
    marks = " ".join(map(text_of, modifiers_of(method)))
    return [f"// throws {name}" for name in re.findall(r"expected(?:Exceptions)?\s*=\W*([\w.]+)\.class", marks)]


def _source(node: Node) -> str:
    text = node.text or b""
    for comment in reversed([part for part in walk(node) if "comment" in part.type]):
        text = text[: comment.start_byte - node.start_byte] + text[comment.end_byte - node.start_byte :]
    first, *rest = (line.rstrip() for line in text.decode(errors="replace").splitlines())
    inner = textwrap.dedent("\n".join(rest)).expandtabs(4)
    # Unless its last line closes a block, the rest of a statement continues its first line.
    closes = bool(rest) and bool(re.match(r"[})]", inner.splitlines()[-1]))
    return "\n".join([first, inner if closes else textwrap.indent(inner, "    ")]).rstrip()
