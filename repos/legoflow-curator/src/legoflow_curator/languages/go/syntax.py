"""The names that a Go file declares."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from legoflow_curator.languages.base import Definition
from legoflow_curator.languages.syntax import comment_above, header_of, lines_of, text_of, walk

_TEST = re.compile(r"(Test|Example|Fuzz)([^a-z].*)?")


def outline(path: str, root: Node) -> list[Definition]:
    found: list[Definition] = []
    for node in root.named_children:
        if node.type in ("function_declaration", "method_declaration"):
            found.append(_function(node, in_tests=path.endswith("_test.go")))
        elif node.type in ("type_declaration", "const_declaration", "var_declaration"):
            for spec in _specs(node):
                found += _type(spec, node) if node.type == "type_declaration" else _values(spec, node)
    return found


def _is_exported(name: str) -> bool:
    return name[:1].isupper()


def _function(node: Node, *, in_tests: bool) -> Definition:
    name = text_of(node.child_by_field_name("name"))
    receiver = node.child_by_field_name("receiver")
    owner = next((text_of(part) for part in walk(receiver) if part.type == "type_identifier"), "") if receiver else ""
    is_test = in_tests and not owner and name != "TestMain" and _TEST.fullmatch(name)
    return Definition(
        name,
        "test" if is_test else "function",
        *lines_of(node),
        owner=owner,
        signature=header_of(node, node.child_by_field_name("body")),
        doc=comment_above(node),
        public=_is_exported(name),
    )


def _specs(declaration: Node) -> Iterator[Node]:
    for child in declaration.named_children:
        if child.type == "var_spec_list":
            yield from _specs(child)
        elif child.type != "comment":
            yield child


def _type(spec: Node, declaration: Node) -> Iterator[Definition]:
    name, shape = text_of(spec.child_by_field_name("name")), spec.child_by_field_name("type")
    keyword = {"struct_type": "struct", "interface_type": "interface"}.get(shape.type if shape else "")
    signature = f"type {header_of(spec, shape)} {keyword}" if keyword else f"type {header_of(spec, None)}"
    doc = comment_above(spec) or comment_above(declaration)
    yield Definition(name, "type", *lines_of(spec), signature=signature, doc=doc, public=_is_exported(name))
    if shape is None or not keyword:
        return
    for member in (shape.named_children[0] if keyword == "struct" else shape).named_children:
        for label in map(text_of, member.children_by_field_name("name")):
            yield Definition(
                label,
                "value" if keyword == "struct" else "function",
                *lines_of(member),
                owner=name,
                signature=f"{signature} {{ {header_of(member, None)} }}",
                doc=comment_above(member),
                public=_is_exported(label),
            )


def _values(spec: Node, declaration: Node) -> Iterator[Definition]:
    keyword, kind = declaration.type.partition("_")[0], text_of(spec.child_by_field_name("type"))
    doc = comment_above(spec) or comment_above(declaration)
    for name in (text_of(node) for node in spec.children_by_field_name("name") if node.is_named):
        if name != "_":
            signature = f"{keyword} {name} {kind}".strip()
            yield Definition(name, "value", *lines_of(spec), signature=signature, doc=doc, public=_is_exported(name))
