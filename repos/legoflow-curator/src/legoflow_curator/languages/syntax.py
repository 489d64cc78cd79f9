"""A base for the languages that tree-sitter parses."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar

import tree_sitter
from tree_sitter import Node

from legoflow_curator.languages.base import Language


def walk(node: Node) -> Iterator[Node]:
    """`node` and all below it, in the order of the text."""
    stack = [node]
    while stack:
        current = stack.pop()
        yield current
        stack.extend(reversed(current.children))


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def lines_of(node: Node) -> tuple[int, int]:
    return node.start_point[0] + 1, node.end_point[0] + 1


def header_of(node: Node, body: Node | None) -> str:
    """A declaration up to its body, on one line."""
    end = (body.start_byte if body else node.end_byte) - node.start_byte
    return " ".join((node.text or b"")[:end].decode(errors="replace").split())


def comment_above(node: Node) -> str:
    """The comment that ends on the line above `node`, without its markers."""
    lines: list[str] = []
    while (above := node.prev_sibling) and "comment" in above.type and node.start_point[0] - above.end_point[0] <= 1:
        lines[:0] = [line.strip().removesuffix("*/").lstrip("/*!").strip() for line in text_of(above).splitlines()]
        node = above
    return "\n".join(lines).strip()


class ParsedLanguage(Language):
    string_nodes: ClassVar[frozenset[str]]
    """The grammar's node types for string literals."""

    @abstractmethod
    def grammar(self, path: str) -> object:
        """What the grammar package's `language()` returns."""

    def parse(self, path: str, text: str) -> Node:
        return tree_sitter.Parser(tree_sitter.Language(self.grammar(path))).parse(text.encode()).root_node

    def code(self, path: str, text: str) -> object:
        tokens = []
        stack = [self.parse(path, text)]
        while stack:
            node = stack.pop()
            if "comment" in node.type:
                continue
            if node.children and node.type not in self.string_nodes:
                stack.extend(node.children)
            else:
                tokens.append(node.text)
        return tokens

    def strings(self, path: str, text: str) -> list[tuple[int, str]]:
        literals = (node for node in walk(self.parse(path, text)) if node.type in self.string_nodes)
        return [(lines_of(node)[0], _contents(text_of(node))) for node in literals]


def _contents(literal: str) -> str:
    start = next((index for index, character in enumerate(literal) if character in "\"'`/"), None)
    if start is None:
        return literal
    inner = literal[start + 1 : literal.rfind(literal[start])]
    return inner.replace("\\n", "\n").replace("\\t", "\t").replace('\\"', '"').replace("\\'", "'")
