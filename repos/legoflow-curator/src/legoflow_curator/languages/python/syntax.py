"""Reads Python source with the standard parser."""

import ast
import copy
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from legoflow_curator.languages.base import Definition
from legoflow_curator.languages.classify import Kind, classify

Function = ast.FunctionDef | ast.AsyncFunctionDef
_QUIET_DECORATORS = frozenset({"property", "classmethod", "staticmethod"})


@lru_cache(maxsize=32)
def parse(text: str | bytes) -> ast.Module:
    """An empty module for text that is not Python 3. The result is shared, so it must not be changed."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return ast.Module([], [])


def _docstrings(module: ast.Module) -> set[ast.AST]:
    return {n.value for n in ast.walk(module) if isinstance(n, ast.Expr) and isinstance(n.value, ast.Constant)}


def code(text: str) -> object:
    module = parse(text)
    return _shape(module) if module.body else text


def untyped(text: str) -> object:
    """As `code`, without the hints of functions and what only serves them. A class's hints may define its fields."""
    module = copy.deepcopy(parse(text))
    for node in ast.walk(module):
        if isinstance(node, Function) and not node.decorator_list:
            node.returns = None
            for argument in (item for item in ast.walk(node.args) if isinstance(item, ast.arg)):
                argument.annotation = None
    module.body = [node for node in module.body if not _serves_hints(node)]
    return _shape(module) if module.body else text


def _serves_hints(node: ast.stmt) -> bool:
    if isinstance(node, ast.If):
        return ast.unparse(node.test).endswith("TYPE_CHECKING") and not node.orelse
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names] == ["typing"]
    return isinstance(node, ast.ImportFrom) and node.module in ("typing", "typing_extensions", "collections.abc")


def _shape(node: object) -> object:
    if isinstance(node, list):
        return [_shape(n) for n in node if not (isinstance(n, ast.Expr) and isinstance(n.value, ast.Constant))]
    if isinstance(node, ast.AST):
        return [type(node), *(_shape(value) for name, value in ast.iter_fields(node) if name != "kind")]
    return repr(node)


def strings(text: str) -> list[tuple[int, str]]:
    module = parse(text)
    docstrings = _docstrings(module)
    constants = (node for node in ast.walk(module) if isinstance(node, ast.Constant) and node not in docstrings)
    return [(node.lineno, node.value) for node in constants if isinstance(node.value, str)]


def outline(path: str, text: str, role: Kind | None = None) -> list[Definition]:
    found = list(_definitions(parse(text).body, "", in_tests=(role or classify(path)) is Kind.TEST))
    # A member of a private class has a name that a test could use only through that class, which is private already.
    # Its constructor is how that class is called.
    hidden = {item for item in found if item.kind != "test" and item.public and not _is_public(item.owner)}
    kept = (item for item in found if item not in hidden or item.name == "__init__")
    return [replace(item, public=False) if item in hidden else item for item in kept]


def _definitions(body: list[ast.stmt], owner: str, *, in_tests: bool) -> Iterator[Definition]:
    for node in body:
        if isinstance(node, Function):
            yield _function(node, owner, is_test=in_tests and node.name.startswith("test"))
            attributes = (n for n in ast.walk(node) if isinstance(n, ast.Attribute) and isinstance(n.ctx, ast.Store))
            yield from (_value(n.attr, n, owner) for n in attributes if owner and ast.unparse(n.value) == "self")
        elif isinstance(node, ast.ClassDef):
            bases = f"({', '.join(map(ast.unparse, node.bases))})" if node.bases else ""
            doc = ast.get_docstring(node) or ""
            yield Definition(
                node.name, "type", *_span(node), owner, f"class {node.name}{bases}", (), doc, _is_public(node.name)
            )
            yield from _definitions(node.body, f"{owner}.{node.name}".lstrip("."), in_tests=in_tests)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            yield from (_value(target.id, node, owner) for target in targets if isinstance(target, ast.Name))
        elif isinstance(node, ast.If | ast.Try | ast.With):
            handlers = [line for handler in getattr(node, "handlers", []) for line in handler.body]
            yield from _definitions([*node.body, *getattr(node, "orelse", []), *handlers], owner, in_tests=in_tests)


def _function(node: Function, owner: str, *, is_test: bool) -> Definition:
    header = copy.copy(node)
    header.body = [ast.Pass()]
    header.decorator_list = [item for item in node.decorator_list if ast.unparse(item) in _QUIET_DECORATORS]
    signature = "" if is_test else ast.unparse(header).removesuffix(":\n    pass")
    parameters = tuple(item.arg for item in (*node.args.args, *node.args.kwonlyargs) if item.arg not in ("self", "cls"))
    doc = ast.get_docstring(node) or ""
    return Definition(
        node.name,
        "test" if is_test else "function",
        *_span(node),
        owner,
        signature,
        parameters,
        doc,
        _is_public(node.name),
    )


def _value(name: str, node: ast.stmt | ast.expr, owner: str) -> Definition:
    signature = f"{name}: {ast.unparse(node.annotation)}" if isinstance(node, ast.AnnAssign) else name
    return Definition(
        name, "value", node.lineno, node.end_lineno or node.lineno, owner, signature, public=_is_public(name)
    )


def _span(node: Function | ast.ClassDef) -> tuple[int, int]:
    return min(item.lineno for item in (node, *node.decorator_list)), node.end_lineno or node.lineno


def _is_public(name: str) -> bool:
    return not name.startswith("_") or name.endswith("__")
