"""Turns a failed test into a few lines that show the expected behaviour."""

import re
import textwrap

from tree_sitter import Node

from legoflow_curator.languages.base import Definition
from legoflow_curator.languages.syntax import lines_of, text_of, walk

_MOST_LINES = 40


def example(root: Node, text: str, test: Definition, added: frozenset[int]) -> str:
    """The test's body; of a long one, the added statements with the bindings above them, as many as fit."""
    functions = (node for node in walk(root) if node.type == "function_item" and lines_of(node)[1] == test.last)
    body = next(
        (n.child_by_field_name("body") for n in functions if text_of(n.child_by_field_name("name")) == test.name), None
    )
    if body is None:
        return _case(root, text, test)
    lines = ["", *text.split("\n")]
    statements = body.named_children
    new = [node for node in statements if not added.isdisjoint(_span(node))]
    if new and len(_span(body)) > _MOST_LINES // 2:
        bindings = [node for node in statements if node.type in ("let_declaration", "use_declaration", "const_item")]
        statements = [node for node in statements if node in new or (node in bindings and _is_used(node, new))]
    kept: set[int] = set()
    for node in statements:
        if len(kept.union(_span(node))) > _MOST_LINES:
            break
        kept.update(_span(node))
    code = textwrap.dedent("\n".join(lines[number].rstrip() for number in sorted(kept - {lines_of(body)[0]})))
    panics = any("#[should_panic" in line for line in lines[test.first : lines_of(body)[0]])
    if not code or (new and kept.isdisjoint(added)) or max(map(len, code.split("\n"))) > 400:
        return ""
    return f"// This panics.\n{code}" if panics else code


def _case(root: Node, text: str, test: Definition) -> str:
    """For a test that a macro of this file makes: that macro, and a call of it with the test's row alone."""
    lines = text.split("\n")
    call, *rest = (line.strip() for line in lines[test.first - 1 : test.last])
    rules = (node for node in walk(root) if node.type == "macro_definition")
    macro = next((node for node in rules if call.startswith(f"{text_of(node.child_by_field_name('name'))}!")), None)
    row = [f"    {line}" for line in rest if re.match(rf"{test.name}\b.*[,;]$", line)]
    if macro is None or len(_span(macro)) > _MOST_LINES or (rest and not row):
        return ""
    definition = textwrap.dedent("\n".join(lines[number - 1] for number in _span(macro)))
    return "\n".join([definition, *(re.sub(rf"\b{test.name}\b", "case", line) for line in (call, *row, *rest[-1:]))])


def _span(node: Node) -> range:
    first, last = lines_of(node)
    return range(first, last + 1)


def _is_used(binding: Node, statements: list[Node]) -> bool:
    def names(node: Node) -> set[str]:
        return {text_of(part) for part in walk(node) if part.type == "identifier"}

    bound = names(binding.child_by_field_name("pattern") or binding)
    return any(node.start_byte > binding.start_byte and bound & names(node) for node in statements)
