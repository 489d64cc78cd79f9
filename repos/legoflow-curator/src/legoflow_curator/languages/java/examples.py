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
_CONDITION = re.compile(r"@(Default|Set|Clear|Timeout)\w*\(")
_RESETS = re.compile(r"(\w+)(?:\.clear\(\)|\.setLength\(0\)|\s*=(?!.*\b\1\b))", re.DOTALL)
_ONLY_CHECKS = re.compile(r"(\w+\.)?(assert|verify|check|compare)\w*\(")


def example(root: Node, test: Definition, failed_at: int, added: frozenset[int]) -> str:
    """The statements, after the fields and helpers that they need, with no comments and no trace of the test's name."""
    methods = (node for node in walk(root) if node.type == "method_declaration")
    method = next((node for node in methods if lines_of(node) == (test.first, test.last)), None)
    body = method.child_by_field_name("body") if method else None
    if method is None or body is None or (cases := _cases(method)) is None:
        return ""
    statements = _statements(body)
    failing = [node for node in statements if failed_at in _span(node)]
    new = _with_uses([node for node in statements if not added.isdisjoint(_span(node))], statements)
    around = [member for holder in _holders(method) for member in members_of(holder) if member != method]
    first_check = [node for node in new if _ONLY_CHECKS.match(text_of(node))][:1]
    # All that is new where that is short, since later statements hold expectations too; else as far as it got.
    for wanted in ([*new, *failing] if new else statements, failing or first_check):
        kept = _with_inputs(wanted, statements)
        context = (_new_rows(node, cases, added) or _source(node) for node in _context(kept, cases, around))
        pieces = [*context, *_conditions(method), *cases, *map(_source, kept), *_expected(method)]
        lines = [line for piece in pieces for line in piece.splitlines() if line.strip()]
        if kept and len(lines) <= _MOST_LINES and max(map(len, lines)) <= _LONGEST_LINE:
            return re.sub(rf"(?<![.\w]){re.escape(test.name)}(?=\()", "cases", "\n".join(lines))
    return ""


def _span(node: Node) -> range:
    return range(lines_of(node)[0], lines_of(node)[1] + 1)


def _statements(body: Node) -> list[Node]:
    return [node for node in body.named_children if "comment" not in node.type]


def _holders(node: Node) -> Iterator[Node]:
    current = node.parent
    while current:
        if current.type in TYPES:
            yield current
        current = current.parent


def _names(*nodes: Node) -> set[str]:
    parts = (part for node in nodes for part in walk(node) if part.type in ("identifier", "type_identifier"))
    return {text_of(part) for part in parts if not _is_of_another_object(part)}


def _is_of_another_object(name: Node) -> bool:
    dot = name.prev_sibling
    return dot is not None and dot.type in (".", "::") and text_of(dot.prev_sibling) != "this"


def _declared(node: Node) -> set[str]:
    return set(map(name_of, node.children_by_field_name("declarator") or [node])) - {""}


def _with_uses(new: list[Node], statements: list[Node]) -> list[Node]:
    """A changed value says nothing without the statements that use it."""
    kept = []
    changed: set[str] = set()
    for node in statements:
        if node in new or _names(node) & changed:
            kept.append(node)
            changed |= _declared(node)
    return kept


def _with_inputs(wanted: list[Node], statements: list[Node]) -> list[Node]:
    """`wanted`, and the earlier statements that may have a bearing on it."""
    variables = {name for node in statements for name in _declared(node)}
    kept: list[Node] = []
    live: set[str] = set()
    for node in reversed(statements):
        touched = _names(node) & variables
        reset = _RESETS.match(text_of(node))
        if node.type == "local_variable_declaration":
            bears = bool(_declared(node) & _names(*kept))
        elif reset and reset[1] in variables:
            bears = reset[1] in live
        else:
            bears = bool(kept) and not _ONLY_CHECKS.match(text_of(node)) and bool(touched & live or not touched)
        if bears or node in wanted:
            kept.insert(0, node)
            live = (live | touched) - {reset[1] if reset else ""}
    return kept


def _new_rows(member: Node, cases: list[str], added: frozenset[int]) -> str:
    """Of an old method that supplies a test's parameters, only the rows that were added to it."""
    if f" {name_of(member)}()" not in "".join(cases) or added.issuperset(_span(member)):
        return ""
    calls = (node for node in walk(member) if node.type in ("method_invocation", "array_initializer"))
    rows = [node for node in calls if added.issuperset(_span(node))]
    outer = [row for row in rows if not any(row != other and row in walk(other) for other in rows)]
    return "\n".join([f"// {name_of(member)}() gives, among others:", *map(_source, outer)]) if outer else ""


def _conditions(method: Node) -> list[str]:
    """Annotations such as a default locale or a time limit, which are part of what is expected."""
    marks = (" ".join(text_of(mark).split()) for mark in modifiers_of(method))
    return [f"// Under {mark}" for mark in marks if _CONDITION.match(mark)]


def _context(statements: list[Node], cases: list[str], members: list[Node]) -> list[Node]:
    """The members of the test's class that the statements use, and the set-up that gives its fields their values."""
    local = {name_of(part) for node in statements for part in walk(node) if part.type == "variable_declarator"}
    bodies = (member.child_by_field_name("body") for member in members if _is_set_up(member))
    steps = [step for body in bodies if body for step in _statements(body)]
    used = (_names(*statements) | set(re.findall(r"(\w+)\(\)", " ".join(cases)))) - local
    found: list[Node] = []
    while True:
        needed = [member for member in members if _declared(member) & used and not _is_set_up(member)]
        fields = {name for member in needed if member.type in FIELDS for name in _declared(member)}
        needed += [step for step in steps if _names(step) & fields or _declared(step) & used]
        if needed == found:
            return found
        found = needed
        # What a helper needs in turn is left to its name, or an example would grow to the whole class.
        used |= _names(*(node for node in found if node.type != "method_declaration")) - local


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
