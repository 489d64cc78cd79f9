"""Reads Kotlin for the stub maker, beside Java."""

import re
from dataclasses import replace

from tree_sitter import Node

from legoflow_curator.languages.java import SUFFIXES
from legoflow_curator.languages.java.kotlin import syntax
from legoflow_curator.languages.java.kotlin.syntax import TYPES, body_of, child, modifiers_of, name_of, parameters_of
from legoflow_curator.languages.java.stubs import JavaDialect
from legoflow_curator.languages.stubbing.model import Item, Members, Parameter, Slot, edited
from legoflow_curator.languages.stubbing.parsed import Reader, at, parts
from legoflow_curator.languages.syntax import walk

_TYPE_NODES = ("user_type", "nullable_type", "function_type", "parenthesized_type", "non_nullable_type")
_ZEROS = {
    **dict.fromkeys(("Byte", "Short", "Int", "Long"), "0"),
    **{kind: f"empty{kind}()" for kind in ("List", "Set", "Map", "Sequence")},
    **{f"Mutable{kind}": f"mutable{kind}Of()" for kind in ("List", "Set", "Map")},
    "Boolean": "false",
    "Char": "' '",
    "Double": "0.0",
    "Float": "0f",
    "String": '""',
    "Unit": "Unit",
}
# Kotlin does not check what a generic function returns. So, as in Java, the call succeeds and only a use fails.
_NULL = "run { fun <Z> zero(like: (() -> Z)? = null): Z = null as Z; zero%s }"


class JvmDialect(JavaDialect):
    suffixes = SUFFIXES

    def parse(self, path: str, source: bytes) -> Node:
        return syntax.parse(source) if path.endswith(".kt") else super().parse(path, source)

    def prepare(self, path: str, source: bytes) -> bytes:
        """Every type gets a body, so that one which gains its first member is still the same kind of item."""
        types = (node for node in walk(self.parse(path, source)) if node.type in TYPES) if path.endswith(".kt") else ()
        return edited(source, ((at(node.end_byte), b" {}") for node in types if not body_of(node)))

    def read(self, path: str, source: bytes) -> Members:
        return _Reader(source).members(self.parse(path, source)) if path.endswith(".kt") else super().read(path, source)

    def overloads(self, old: Item, new: Item) -> bool:
        """Old callers fit a function that has only gained parameters with defaults."""
        required = [parameter for parameter in new.parameters if parameter in old.parameters or parameter.zero is None]
        return super().overloads(old, replace(new, parameters=tuple(required)))

    def has_one_home(self, item: Item, old_path: str, new_path: str) -> bool:
        """A Kotlin file's names belong to its package."""
        beside = old_path.rpartition("/")[0] == new_path.rpartition("/")[0]
        return old_path == new_path or (beside and new_path.endswith(".kt"))

    def finish(self, path: str, source: bytes) -> bytes:
        return source if path.endswith(".kt") else super().finish(path, source)


class _Reader(Reader):
    def read(self, node: Node) -> Item:
        body = body_of(node)
        if node.type in ("package_header", "file_annotation", "shebang"):
            return replace(self.item("label", node), leading=True)
        if node.type == "import":
            text = self.text(node)
            return replace(
                self.item("import", node, [text if "*" in text else re.split(r"[. ]", text)[-1]]), leading=True
            )
        if node.type in TYPES and body:
            return self.item("definition", node, [name_of(node)], members=self.members(body))
        if node.type == "enum_entry":
            rest = self.value(node, None, start=(child(node, "identifier") or node).end_byte)
            return self.item("definition", node, [name_of(node)], {"rest": rest and replace(rest, kind="trim")})
        if node.type in ("function_declaration", "secondary_constructor"):
            return self._function(node)
        if node.type == "property_declaration":
            return self._property(node)
        if node.type == "anonymous_initializer" and body:
            return self.item("definition", node, ["init {}"], {"body": Slot("body", body.byte_range, b"{}")})
        return self.item("definition" if node.type == "type_alias" else "statement", node, [name_of(node)])

    def members(self, body: Node, separator: bytes = b"", nodes: object = None) -> Members:
        only_entries = body.type == "enum_class_body" and len(parts(body)) == len(parts(body, "enum_entry"))
        return super().members(body, b"," if only_entries else b"")

    def span(self, node: Node) -> tuple[int, int]:
        return node.byte_range

    def hollow(self, node: Node) -> Slot | None:
        body = body_of(node)
        if not body or node.type not in ("function_declaration", "secondary_constructor", "getter", "setter"):
            return None
        owner = node.parent if node.type == "getter" and node.parent else node
        kind, expression = self._type(owner), child(body, "=")
        if node.type == "setter" or not (kind or expression):
            return Slot("body", body.byte_range, b"{}")
        like = (
            "" if kind or not expression else self.source[expression.end_byte : body.end_byte].decode(errors="replace")
        )
        zero = _zero(kind, like, is_plain=not {"inline", "suspend"} & set(modifiers_of(owner)))
        return Slot("body", body.byte_range, f"= {zero}".encode())

    def _type(self, node: Node) -> str:
        """A receiver's type comes before the name, and a result's after a colon."""
        holder = child(node, "variable_declaration") or node
        colon = child(holder, ":")
        return next(
            (self.text(p) for p in parts(holder, *_TYPE_NODES) if colon and p.start_byte > colon.start_byte), ""
        )

    def _function(self, node: Node) -> Item:
        item = self.item("definition", node, [name_of(node)], {"body": self.hollow(node)})
        parameters = [
            Parameter(name_of(p), self._type(p), b"" if p.next_sibling and p.next_sibling.type == "=" else None)
            for p in parameters_of(node)
        ]
        return self.function(item, parameters, self._type(node))

    def _property(self, node: Node) -> Item:
        kind, sign = self._type(node), child(node, "=")
        slots = {part.type: self.hollow(part) for part in parts(node, "getter", "setter")}
        if value := sign and sign.next_named_sibling:
            known = kind or _literal_type(self.text(value))
            slots["="] = self.value(value, zero.encode() if (zero := _known_zero(known)) else None)
        if delegate := child(node, "property_delegate"):
            slots["by"] = self.value(delegate, None)
        return self.function(self.item("definition", node, [name_of(node)], slots), (), kind)


def _known_zero(kind: str) -> str:
    is_nullable = kind.endswith("?") and ("->" not in kind or kind.endswith(")?"))
    return "null" if is_nullable else "" if "->" in kind else _ZEROS.get(kind.partition("<")[0], "")


def _literal_type(value: str) -> str:
    forms = {"String": r'".*"', "Int": r"-?[\d_]+", "Boolean": r"true|false", "Double": r"-?[\d_]+\.\d+"}
    return next((kind for kind, form in forms.items() if re.fullmatch(form, value)), "")


def _zero(kind: str, like: str, *, is_plain: bool) -> str:
    """With no `kind`, the type is that of the expression `like`, which is never evaluated."""
    if known := _known_zero(kind):
        return known
    if is_plain and kind != "Nothing":
        return _NULL % (f"<{kind}>()" if kind else f" {{ {like}\n}}")
    return "TODO()" if kind else f"if (true) TODO() else ({like}\n)"
