"""The names that a Rust file declares."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from legoflow_curator.languages.base import Definition
from legoflow_curator.languages.rust.macros import cases, in_macro
from legoflow_curator.languages.syntax import header_of, lines_of, text_of, walk

_TYPES = ("struct_item", "enum_item", "union_item", "trait_item", "type_item", "associated_type")
_FUNCTIONS = ("function_item", "function_signature_item")
_VALUES = ("const_item", "static_item", "field_declaration", "enum_variant")
_TEST = re.compile(r"#\[(\w+::)*(test|rstest|test_case|quickcheck|proptest)\b")


def outline(root: Node) -> list[Definition]:
    return [*_definitions(root, "", inherited=False), *_features(root)]


def _definitions(body: Node, owner: str, *, inherited: bool) -> Iterator[Definition]:
    """With `inherited`, members are as public as their owner: variants, and the items of a trait."""
    for node in body.named_children:
        inner = node.child_by_field_name("body")
        if node.type == "impl_item":
            yield from _implementation(node, inner)
        elif node.type == "mod_item":
            yield _definition(node, owner, inherited=False)
            if inner:
                name = text_of(node.child_by_field_name("name"))
                yield from _definitions(inner, f"{owner}::{name}".removeprefix("::"), inherited=False)
        elif node.type in (*_TYPES, *_FUNCTIONS, *_VALUES):
            item = _definition(node, owner, inherited=inherited)
            yield item
            if inner and node.type in _TYPES:
                shares = item.public and node.type in ("enum_item", "trait_item")
                yield from _definitions(inner, item.name, inherited=shares)
        elif node.type == "use_declaration" and text_of(node).startswith("pub use"):
            yield from _exports(node, owner)
        elif node.type in ("macro_definition", "macro_invocation", "expression_statement"):
            if node.type == "macro_definition":
                yield _definition(node, owner, inherited=False)
            else:
                yield from cases(text_of(node), lines_of(node)[0], owner)
            yield from in_macro(text_of(node), lines_of(node)[0], owner)


def _preamble(node: Node) -> list[Node]:
    """The attributes and comments right above an item."""
    found: list[Node] = []
    while (above := node.prev_named_sibling) and (above.type == "attribute_item" or text_of(above).startswith("///")):
        found.insert(0, node := above)
    return found


def _definition(node: Node, owner: str, *, inherited: bool) -> Definition:
    preamble = _preamble(node)
    above = [text_of(item).strip() for item in preamble]
    is_test = node.type in _FUNCTIONS and any(map(_TEST.match, above))
    return Definition(
        text_of(node.child_by_field_name("name")),
        "test" if is_test else "function" if node.type in _FUNCTIONS else "value" if node.type in _VALUES else "type",
        lines_of([*preamble, node][0])[0],
        lines_of(node)[1],
        owner=owner,
        signature="\n".join([*_telling(above), _header(node, owner)]),
        doc="\n".join(line.removeprefix("///").removeprefix(" ") for line in above if line.startswith("///")),
        public=inherited or text_of(node).startswith("pub ") or any(a.startswith("#[macro_export") for a in above),
    )


def _telling(above: list[str]) -> list[str]:
    """The attributes that a caller can notice."""
    return [" ".join(line.split()) for line in above if re.match(r"#\[(derive|cfg\(.*feature)", line)]


def _header(node: Node, owner: str) -> str:
    if node.type == "macro_definition":
        return f"macro_rules! {text_of(node.child_by_field_name('name'))}"
    if node.type in ("enum_variant", "field_declaration"):
        code = " ".join(re.sub(r"//.*", "", text_of(node)).split())
        return f"{'enum' if node.type == 'enum_variant' else 'struct'} {owner} {{ {code}, .. }}"
    body = node.child_by_field_name("value") or node.child_by_field_name("body")
    return header_of(node, None if body and body.type.startswith("ordered") else body).rstrip(" =;")


def _implementation(node: Node, body: Node | None) -> Iterator[Definition]:
    trait, owner = _base_name(node.child_by_field_name("trait")), _base_name(node.child_by_field_name("type"))
    if trait:
        signature = "\n".join([*_telling([text_of(item) for item in _preamble(node)]), header_of(node, body)])
        yield Definition(trait, "type", *lines_of(node), owner=owner, signature=signature)
    if body:
        yield from _definitions(body, owner, inherited=bool(trait))


def _base_name(node: Node | None) -> str:
    names = (part for part in walk(node) if part.type in ("type_identifier", "primitive_type")) if node else iter(())
    return text_of(next(names, node))


def _exports(node: Node, owner: str) -> Iterator[Definition]:
    for name in re.findall(r"(\w+)\s*[,};]", text_of(node)):
        yield Definition(name, "value", *lines_of(node), owner=owner, signature=f"pub use {name}")


def _features(root: Node) -> Iterator[Definition]:
    """A Cargo feature is a name that tests need, like any other. It goes by its longest word."""
    for feature in dict.fromkeys(re.findall(r'#!?\[cfg\(feature = "(\w[\w-]*)"\)\]', text_of(root))):
        signature = f'#[cfg(feature = "{feature}")]'
        yield Definition(max(feature.split("-"), key=len), "value", 0, -1, "feature", signature, doc="A Cargo feature.")
