"""Turns a failed test into a few lines that show the expected behaviour."""

import ast
import builtins
import copy
import re

from legoflow_curator.grader.report import Result
from legoflow_curator.languages.base import Definition
from legoflow_curator.languages.python.syntax import Function, parse

_MOST_LINES = 40
_LONGEST_HELPER = 500
_ENUM_MEMBER = re.compile(r"<(\w+\.\w+): [^<>]*>")
_COMPARISONS = {
    "assertEqual": "{} == {}",
    "assertListEqual": "{} == {}",
    "assertTupleEqual": "{} == {}",
    "assertDictEqual": "{} == {}",
    "assertNotEqual": "{} != {}",
    "assertIs": "{} is {}",
    "assertIn": "{} in {}",
    "assertNotIn": "{} not in {}",
    "assertIsInstance": "isinstance({}, {})",
    "assertIsNone": "{} is None",
    "assertTrue": "{}",
    "assertFalse": "not {}",
}


def example(text: str, test: Definition, result: Result) -> str:
    """The test's parameters and statements, with the constants and imports that they need, and no trace of its name."""
    module = parse(text)
    function = next(
        (n for n in ast.walk(module) if isinstance(n, Function) and n.name == test.name and n.lineno >= test.first),
        None,
    )
    if function is None:
        return ""
    body = [node for node in function.body if not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))]
    values = [f"{name} = {_ENUM_MEMBER.sub(r'\1', value)}" for name, value in result.values.items()]
    if any(re.search(r"<[\w. ]+( at 0x\w+)?>|<lambda>|<locals>", value) and not _is_code(value) for value in values):
        return ""
    # All of it where that is short, since later statements hold expectations too; else as far as it got.
    for statements in (body, [node for node in body if node.lineno <= result.line]):
        plain = [_Plain().visit(copy.deepcopy(node)) for node in statements]
        context = _context(module, [*parse("\n".join(values)).body, *plain], set(result.values))
        lines = "\n".join([*map(ast.unparse, context), *values, *map(ast.unparse, plain)]).splitlines()
        if plain and len(lines) <= _MOST_LINES and max(map(len, lines)) <= 400:
            return "\n".join(lines)
    return ""


def _is_code(text: str) -> bool:
    return bool(parse(text).body)


def _context(module: ast.Module, statements: list[ast.stmt], known: set[str]) -> list[ast.stmt]:
    """The module's short values, helpers and classes that the statements read."""
    names = [node for statement in statements for node in ast.walk(statement) if isinstance(node, ast.Name)]
    free = {node.id for node in names} - {node.id for node in names if isinstance(node.ctx, ast.Store)}
    free -= known | set(dir(builtins))
    found = [_as_value(node) for node in module.body if _bound_name(node) in free]
    return [node for node in found if len(ast.unparse(node)) < _LONGEST_HELPER]


def _as_value(node: ast.stmt) -> ast.stmt:
    """A fixture is used as a value, so it is shown as the statements that make that value."""
    if not isinstance(node, Function) or "fixture" not in "".join(map(ast.unparse, node.decorator_list)):
        return node
    text = "\n".join(map(ast.unparse, node.body[bool(ast.get_docstring(node)) :]))
    return ast.Expr(ast.Name(re.sub(r"(?m)^(return|yield) ", f"{node.name} = ", text)))


def _bound_name(node: ast.stmt) -> str:
    if isinstance(node, ast.Assign):
        return ast.unparse(node.targets[0])
    return node.name if isinstance(node, Function | ast.ClassDef) else ""


class _Plain(ast.NodeTransformer):
    """Rewrites unittest's and pytest's idioms as plain Python."""

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        call = node.value
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute) and call.func.attr in _COMPARISONS:
            form = _COMPARISONS[call.func.attr]
            if len(call.args) >= form.count("{}"):
                rewritten = parse("assert " + form.format(*(f"({ast.unparse(item)})" for item in call.args)))
                return rewritten.body[0] if rewritten.body else node
        return self.generic_visit(node)

    def visit_With(self, node: ast.With) -> ast.AST | list[ast.stmt]:
        self.generic_visit(node)
        return node.body if "subTest" in ast.unparse(node.items[0]) else node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if ast.unparse(node.value) in ("self", "pytest") and node.attr.lower().endswith(("raises", "warns", "approx")):
            return ast.Name(node.attr.removeprefix("assert").lower(), ast.Load())
        return self.generic_visit(node)
