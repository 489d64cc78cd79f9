"""Turns a failed test into a few lines that show the expected behaviour."""

import re
import textwrap
from collections.abc import Iterator

from tree_sitter import Node

from legoflow_curator.languages.base import Definition
from legoflow_curator.languages.syntax import lines_of, text_of, walk

_MOST_LINES = 60
_DECLARATIONS = ("short_var_declaration", "var_declaration", "const_declaration", "type_declaration")


def example(root: Node, test: Definition, added: frozenset[int]) -> str:
    """The test's body without the table rows, and then the statements, that the pull request left as they were."""
    function = next((node for node in root.named_children if lines_of(node) == (test.first, test.last)), None)
    body = function.child_by_field_name("body") if function else None
    if body is None:
        return ""
    lines = ["", *([""] * root.start_point[0]), *text_of(root).split("\n")]
    kept = set(range(lines_of(body)[0] + 1, lines_of(body)[1]))
    touched = bool(kept & added)
    for surplus in (_old_rows(body, added), _old_statements(body, added)):
        kept -= {number for node in surplus for number in _span(node)} if touched else set()
        text = textwrap.dedent("\n".join(lines[number].rstrip() for number in sorted(kept) if lines[number].strip()))
        if text.count("\n") < _MOST_LINES and max(map(len, text.split("\n"))) <= 400:
            return text.expandtabs(4)
    return ""


def _span(node: Node) -> range:
    first, last = lines_of(node)
    return range(first, last + 1)


def _old_rows(body: Node, added: frozenset[int]) -> Iterator[Node]:
    """Rows of the tables that grew, and subtests, that have no added line."""
    for node in walk(body):
        if node.type == "literal_value" and node.parent and node.parent.type == "composite_literal":
            kind = node.parent.child_by_field_name("type")
            if kind and kind.type in ("slice_type", "map_type") and not added.isdisjoint(_span(node)):
                rows = (row for row in node.named_children if node.start_point[0] < row.start_point[0])
                yield from (
                    row for row in rows if added.isdisjoint(_span(row)) and row.end_point[0] < node.end_point[0]
                )
        elif node.type == "expression_statement" and text_of(node).startswith('t.Run("'):
            yield from [node] if added.isdisjoint(_span(node)) else []


def _old_statements(body: Node, added: frozenset[int]) -> Iterator[Node]:
    """Statements with no added line, but for the first loop over each table that grew, and what those need."""
    blocks = (child.named_children if child.type == "statement_list" else [child] for child in body.named_children)
    statements = [node for block in blocks for node in block]
    kept = [node for node in statements if not added.isdisjoint(_span(node))]
    for table in [_declared(node) for node in kept]:
        kept += [node for node in statements if node.type == "for_statement" and table & _names(node)][:1]
    for node in reversed(statements):
        if len(_span(node)) <= 3 and any(_declared(node) & _names(user) for user in kept):
            kept.append(node)
    yield from (node for node in statements if node not in kept)


def _declared(node: Node) -> set[str]:
    return set(re.findall(r"\w+", text_of(node).partition("=")[0])) if node.type in _DECLARATIONS else set()


def _names(node: Node) -> set[str]:
    return {text_of(part) for part in walk(node) if part.type in ("identifier", "type_identifier")}
