"""Reads Java for the stub maker."""

import re
from dataclasses import replace
from itertools import takewhile
from typing import ClassVar

from tree_sitter import Node

from legoflow_curator.languages.java.syntax import FIELDS, TYPES, modifiers_of, name_of
from legoflow_curator.languages.stubbing.model import Item, Members, Parameter, Slot, edited
from legoflow_curator.languages.stubbing.parsed import ParsedDialect, Reader, at, parts
from legoflow_curator.languages.syntax import walk

_METHODS = ("method_declaration", "constructor_declaration", "compact_constructor_declaration")
_ZEROS = {"boolean": "false"} | dict.fromkeys(("byte", "short", "char", "int", "long", "float", "double"), "0")


class JavaDialect(ParsedDialect):
    suffixes: ClassVar[tuple[str, ...]] = (".java",)

    def read(self, path: str, source: bytes) -> Members:
        return _Reader(source).members(self.parse(path, source))

    def overloads(self, old: Item, new: Item) -> bool:
        erased = [[re.sub(r"<.*>", "", parameter.type) for parameter in item.parameters] for item in (old, new)]
        return erased[0] != erased[1]

    def has_one_home(self, item: Item, old_path: str, new_path: str) -> bool:
        return old_path == new_path

    def finish(self, path: str, source: bytes) -> bytes:
        """An old or empty constructor does not set a final field that is new."""
        fields = (node for node in walk(self.parse(path, source)) if node.type == "field_declaration")
        unset = (node for node in fields if not parts(node, "variable_declarator")[0].child_by_field_name("value"))
        finals = (word for node in unset for word in modifiers_of(node) if word.type == "final")
        return edited(source, ((word.byte_range, b"") for word in finals))


class _Reader(Reader):
    def read(self, node: Node) -> Item:
        if node.type in ("package_declaration", "module_declaration"):
            return replace(self.item("label", node), leading=True)
        if node.type == "import_declaration":
            text = self.text(node)
            name = text if "*" in text or " static " in text else text.rpartition(".")[2]
            return replace(self.item("import", node, [name]), leading=True)
        if node.type in TYPES and (body := node.child_by_field_name("body")):
            members = self.members(body, b"," if body.type == "enum_body" else b"")
            return self.item("definition", node, [name_of(node)], {"@": _annotations(node)}, members)
        if node.type == "enum_body_declarations":
            return self.item("definition", node, [";"], members=self.members(node))
        if node.type == "enum_constant":
            label = node.child_by_field_name("name") or node
            rest = self.value(node, None, start=label.end_byte)
            return self.item("definition", node, [name_of(node)], {"rest": rest and replace(rest, kind="trim")})
        if node.type in FIELDS:
            return self._fields(node)
        if node.type in (*_METHODS, "annotation_type_element_declaration"):
            return self._method(node)
        if node.type in ("static_initializer", "block"):
            block = node.children[-1] if node.type == "static_initializer" else node
            return self.item("definition", node, [f"{node.type} {{}}"], {"body": Slot("body", block.byte_range, b"{}")})
        return self.item("statement", node)

    def span(self, node: Node) -> tuple[int, int]:
        return node.byte_range

    def hollow(self, node: Node) -> Slot | None:
        body = node.child_by_field_name("body")
        if body and node.type == "lambda_expression":
            return Slot("body", body.byte_range, b"{ throw new UnsupportedOperationException(); }")
        if not body or node.type not in _METHODS:
            return None
        kind = self.field(node, "type")
        lines = [
            self.source[call.start_byte : call.end_byte] for call in parts(body, "explicit_constructor_invocation")
        ]
        if kind not in ("", "void"):
            lines.append(f"return {_ZEROS.get(kind, 'null')};".encode())
        return Slot("body", body.byte_range, b"{ %s }" % b" ".join(lines))

    def _method(self, node: Node) -> Item:
        item = self.item("definition", node, [name_of(node)], {"@": _annotations(node), "body": self.hollow(node)})
        listed = parts(node.child_by_field_name("parameters"))
        words = [[self.text(part) for part in parts(node) if part.type != "modifiers"] for node in listed]
        parameters = [Parameter(name, " ".join(kind)) for *kind, name in words]
        thrown = (self.text(kind) for clause in parts(node, "throws") for kind in parts(clause))
        is_static = any(word.type == "static" for word in modifiers_of(node))
        return self.function(item, parameters, self.field(node, "type"), "" if is_static else "this", *thrown)

    def _fields(self, node: Node) -> Item:
        kind, declarators = self.field(node, "type"), node.children_by_field_name("declarator")
        slots: dict[str, Slot | None] = {"@": _annotations(node)}
        for declarator in declarators:
            value, name = declarator.child_by_field_name("value"), parts(declarator, "identifier", "dimensions")
            name = [part for part in name if part != value]
            zero = "null" if name[1:] else '""' if kind == "String" else _ZEROS.get(kind, "null")
            slot = self.value(value, f" = {zero}".encode(), start=name[-1].end_byte)
            slots[f"={name_of(declarator)}"] = slot or Slot("value", at(declarator.end_byte))
        return self.function(self.item("definition", node, map(name_of, declarators), slots), (), kind)


def _annotations(node: Node) -> Slot:
    marks = list(takewhile(lambda word: word.type.endswith("annotation"), modifiers_of(node)))
    rest = marks and (marks[-1].next_sibling or node.children[1])
    return Slot("trim", (node.start_byte, rest.start_byte if rest else node.start_byte))
