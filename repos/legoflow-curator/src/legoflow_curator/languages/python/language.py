"""What the engine asks of Python."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import get_args

from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.grader.classify import Kind
from legoflow_curator.grader.report import Result
from legoflow_curator.languages.base import Cheat, CheatKind, Definition, Language, Targets
from legoflow_curator.languages.python import cheats, doctests, imports, recipes, syntax, targets, ties
from legoflow_curator.languages.python.project import Project
from legoflow_curator.languages.python.stubs import PythonDialect
from legoflow_curator.languages.stubbing.making import stubs
from legoflow_curator.sources.change import Change, Split
from legoflow_curator.sources.git import Tree

_IMPORTS = re.compile(r"(?m)^from \S+ import (?:\([^)]*\)|(?:.*\\\n)*.*)")
_INSPECTS = re.compile(r"\bgetsource(lines)?\(|open\([\w.]+\.__file__\s*[,)]|\.__file__\)\.read_(text|bytes)\(")


class Python(Language):
    registry_check = "echo iniconfig | uv pip compile --quiet --no-cache -"
    ci_tool = fence = "python"
    interpreted = True
    constructors = ("__init__", "__new__")
    folder_modules = ("__init__",)
    cheat_kinds = get_args(CheatKind)

    def recipes(self, change: Change) -> Iterator[Recipe]:
        return recipes.detect(change)

    def too_old(self, change: Change) -> str:
        return "Python 3.7" if recipes.is_too_old(change) else ""

    def period_tree(self, change: Change, recipe: Recipe) -> Tree | None:
        return change.merged if recipes.is_resolved_by_date(recipe) else None

    def amend(self, change: Change, recipe: Recipe, log: str) -> Recipe | None:
        amended = super().amend(change, recipe, log)
        return recipes.amend(change, amended or recipe, log) or amended

    def targets(self, change: Change, recipe: Recipe) -> Targets:
        return targets.choose(change, recipe.workdir)

    def runner_options(self, change: Change, recipe: Recipe) -> dict[str, object]:
        project = Project(change.merged, recipe.workdir)
        return {**project.pytest_config(), "roots": sorted({".", recipe.workdir, project.import_root})}

    def split_examples(self, tree: Tree, path: str, before: bytes | None) -> Split | None:
        found = doctests.split(before or b"", tree.read(path) or b"") if path.endswith(".py") else None
        return found if found and doctests.are_run(tree) else None

    def outline(self, path: str, text: str, role: Kind | None = None) -> list[Definition]:
        return syntax.outline(path, text, role)

    def code(self, path: str, text: str) -> object:
        return syntax.code(text)

    def only_types_differ(self, path: str, before: str, after: str) -> bool:
        return path.endswith(".pyi") or syntax.untyped(before) == syntax.untyped(after)

    def strings(self, path: str, text: str) -> list[tuple[int, str]]:
        return syntax.strings(text)

    def stubs(self, change: Change) -> Iterator[Mapping[str, str]]:
        return stubs(PythonDialect(self), change)

    def module(self, change: Change, path: str) -> str:
        return imports.module_name(change.merged, path)

    def imports(self, text: str) -> list[str]:
        return _IMPORTS.findall(text)

    def inspects_source(self, text: str) -> bool:
        return bool(_INSPECTS.search(text))

    def tie_to_fix(self, change: Change, path: str, text: str) -> str:
        return ties.tie(change, path, text)

    def locate(self, result: Result, tests: Sequence[Definition]) -> Definition | None:
        *owners, name = result.id.partition("[")[0].split("::")
        named = [test for test in tests if test.name == name]
        # A test that a class inherits is defined under another owner.
        return next((test for test in named if test.owner == ".".join(owners[1:])), next(iter(named), None))

    def cheats(self, change: Change, recipe: Recipe, fail_to_pass: Sequence[Result]) -> list[Cheat]:
        return cheats.cheats(change, recipe, fail_to_pass)
