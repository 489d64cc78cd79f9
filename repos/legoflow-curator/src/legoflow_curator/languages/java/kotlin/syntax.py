"""The types, functions and properties that a Kotlin file declares."""

import re
from collections.abc import Iterator
from dataclasses import replace

import tree_sitter
import tree_sitter_kotlin
from tree_sitter import Node

from legoflow_curator.languages.base import Definition
from legoflow_curator.languages.java.grading.inputs import HOLDS_TESTS
from legoflow_curator.languages.stubbing.parsed import parts
from legoflow_curator.languages.syntax import comment_above, lines_of, text_of, walk

TYPES = ("class_declaration", "object_declaration", "companion_object")
_BODIES = ("class_body", "enum_class_body", "function_body", "block")
_AFTER_SIGNATURE = (*_BODIES, "=", "property_delegate", "getter", "setter", "constructor_delegation_call")
_FOR_JAVA = re.compile(r"@(\w+:)?(Jvm\w+|Throws)\b")
_ONE_LINE_TYPE = re.compile(rb"(?m)^.*\b(?:class|object|interface)\b.*\{.*[^\s{;] \}")


def parse(source: bytes) -> Node:
    """The grammar wants a line break or a semicolon after a type's last member. Kotlin does not."""
    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_kotlin.language()))
    root = parser.parse(source).root_node
    if root.has_error:
        mended = parser.parse(_ONE_LINE_TYPE.sub(lambda line: line[0][:-2] + b";}", source)).root_node
        return root if mended.has_error else mended
    return root


def outline(root: Node) -> list[Definition]:
    return list(_members(root, None, "", visible=True))


def child(node: Node | None, *types: str) -> Node | None:
    return next((part for part in (node.children if node else ()) if part.type in types), None)


def body_of(node: Node) -> Node | None:
    return child(node, *_BODIES)


def name_of(node: Node) -> str:
    unnamed = {"companion_object": "Companion", "secondary_constructor": "constructor"}.get(node.type, "")
    return text_of(child(child(node, "variable_declaration") or node, "identifier")).strip("`") or unnamed


def modifiers_of(node: Node) -> list[str]:
    return [text_of(part) for part in parts(child(node, "modifiers"))]


def parameters_of(node: Node) -> list[Node]:
    """Those of a function, or of a class's primary constructor."""
    listed = child(child(node, "primary_constructor") or node, "function_value_parameters", "class_parameters")
    return parts(listed, "parameter", "class_parameter")


def _members(parent: Node, holder: Node | None, owner: str, *, visible: bool) -> Iterator[Definition]:
    properties = (node for node in parameters_of(holder) if child(node, "val", "var")) if holder else ()
    for node in (*properties, *parts(parent)):
        public = visible and not {"private", "internal"} & set(modifiers_of(node))
        names = tuple(map(name_of, parameters_of(node)))
        found = Definition(name_of(node), "value", *lines_of(node), owner, "", names, _kdoc(node), public)
        if node.type in TYPES:
            yield replace(found, kind="type", signature=_header(node))
            # A companion's members are called by the name of its class.
            inner = owner if node.type == "companion_object" else f"{owner}.{found.name}".lstrip(".")
            yield from _members(body_of(node) or node.children[-1], node, inner, visible=public)
        elif node.type == "function_declaration":
            yield replace(found, kind="test" if _is_test(node, holder) else "function", signature=_header(node))
        elif node.type == "secondary_constructor":
            yield replace(found, name=owner.rpartition(".")[2], kind="function", signature=_header(node))
        elif node.type in ("property_declaration", "class_parameter"):
            yield replace(found, signature=_header(node))
        elif node.type == "type_alias":
            yield replace(found, kind="type", signature=" ".join(text_of(node).split()))
        elif node.type == "enum_entry":
            yield found


def _is_test(function: Node, holder: Node | None) -> bool:
    if any(HOLDS_TESTS.match(mark) and not re.match(r"@(Before|After)", mark) for mark in modifiers_of(function)):
        return True
    return name_of(function).startswith("test") and "TestCase" in text_of(child(holder, "delegation_specifiers"))


def _header(node: Node) -> str:
    """A declaration as a caller sees it. Of its annotations, only those that say how Java calls it are kept."""
    end = (rest.start_byte if (rest := child(node, *_AFTER_SIGNATURE)) else node.end_byte) - node.start_byte
    text = bytearray((node.text or b"")[:end])
    for part in (part for top in node.children if top.start_byte - node.start_byte < end for part in walk(top)):
        if "comment" in part.type or (part.type == "annotation" and not _FOR_JAVA.match(text_of(part))):
            text[part.start_byte - node.start_byte : part.end_byte - node.start_byte] = b" " * len(part.text or b"")
    line = " ".join(text.decode(errors="replace").split()).replace("( ", "(")
    return re.sub(r",? \)", ")", line).removesuffix(" :")


def _kdoc(node: Node) -> str:
    text = re.sub(r"(?m)^@(since|author|see|sample)\b.*\n?", "", comment_above(node))
    return re.sub(r"\[([\w.]+)\](?![(\[])", r"`\1`", text).strip()
