"""Parses JavaScript and TypeScript."""

from functools import lru_cache

import tree_sitter
import tree_sitter_javascript
import tree_sitter_typescript
from tree_sitter import Node

FUNCTIONS = frozenset({"arrow_function", "function_expression", "generator_function"})
_TYPES = frozenset(
    {"type_annotation", "type_alias_declaration", "interface_declaration", "ambient_declaration", "function_signature"}
    | {"type_parameters", "type_arguments", "type_predicate_annotation", "comment", "import_statement"}
)
_CASTS = frozenset({"as_expression", "satisfies_expression", "non_null_expression"})


def grammar(path: str) -> object:
    if path.endswith(".tsx"):
        return tree_sitter_typescript.language_tsx()
    if path.endswith((".ts", ".mts", ".cts")):
        return tree_sitter_typescript.language_typescript()
    return tree_sitter_javascript.language()


@lru_cache(maxsize=16)
def parse(path: str, text: str) -> Node:
    return tree_sitter.Parser(tree_sitter.Language(grammar(path))).parse(text.encode()).root_node


def runtime_tokens(path: str, text: str) -> list[bytes | None]:
    """Equal for two texts that differ only in types."""
    tokens = []
    stack = [] if ".d." in path else [parse(path, text)]
    while stack:
        node = stack.pop()
        if node.type in _CASTS:
            stack.append(node.children[0])
        elif node.children and node.type not in _TYPES:
            stack.extend(node.children)
        elif node.type not in _TYPES and node.type not in ("(", ")", ",", ";", "export"):
            tokens.append(node.text)
    return tokens
