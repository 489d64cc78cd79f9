"""Doctests, for a pull request that changes no other test."""

import ast
import json
import re
from collections.abc import Iterator

from legoflow_curator.languages.ci.choice import all_jobs
from legoflow_curator.languages.python.syntax import parse
from legoflow_curator.sources.change import Split
from legoflow_curator.sources.git import Tree

_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini")
_RUNS_THEM = re.compile(r"--doctest-modules|-m doctest")


def are_run(tree: Tree) -> bool:
    commands = (step.text for job in all_jobs(tree) for step in job.steps)
    return any(map(_RUNS_THEM.search, (*map(tree.text, _SETTINGS), *commands)))


def holds_doctests(path: str, text: str) -> bool:
    return path.endswith((".txt", ".rst")) and bool(re.search(r"(?m)^\s*>>> ", text))


def split(before: bytes, after: bytes) -> Split | None:
    """The fix keeps each docstring's prose and its old examples. The part has all the module's examples, by name."""
    old, new = dict(_docstrings(before)), dict(_docstrings(after))
    examples = {name: str(node.value) for name, node in new.items() if ">>> " in str(node.value)}
    earlier = {name: "".join(str(node.value).partition(">>> ")[1:]) for name, node in old.items()}
    changed = [
        name for name, text in examples.items() if text[text.index(">>> ") :].split() != earlier.get(name, "").split()
    ]
    if not changed:
        return None
    fixed = after
    for name in sorted(changed, key=lambda name: -new[name].lineno):
        start, end = _span(after, new[name])
        kept = before[slice(*_span(before, old[name]))] if earlier.get(name) else _without_examples(after[start:end])
        fixed = fixed[:start] + kept + fixed[end:]
    return Split(fixed, json.dumps(examples, indent=2).encode())


def _without_examples(literal: bytes) -> bytes:
    return literal[: literal.find(b">>> ")] + literal[-3 if literal.endswith((b'"""', b"'''")) else -1 :]


def _docstrings(source: bytes) -> Iterator[tuple[str, ast.Constant]]:
    owners: list[tuple[str, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef]] = [("", parse(source))]
    for name, owner in owners:
        first = owner.body[0] if owner.body else None
        if isinstance(first, ast.Expr) and isinstance(first.value, ast.Constant) and isinstance(first.value.value, str):
            yield name or "module", first.value
        if isinstance(owner, ast.Module | ast.ClassDef):
            inner = (
                node for node in owner.body if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef)
            )
            owners += [(f"{name}.{node.name}".lstrip("."), node) for node in inner]


def _span(source: bytes, node: ast.Constant) -> tuple[int, int]:
    lines = source.splitlines(keepends=True)
    start, end = (sum(map(len, lines[: number - 1])) for number in (node.lineno, node.end_lineno or node.lineno))
    return start + node.col_offset, end + (node.end_col_offset or 0)
