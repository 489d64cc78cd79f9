"""What the engine asks of Java, and of Kotlin beside it."""

import re
from collections.abc import Iterator, Mapping, Sequence

import tree_sitter_java
from tree_sitter import Node

from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.grader.classify import Kind
from legoflow_curator.grader.report import Result
from legoflow_curator.languages.base import FROM_OUTSIDE, Cheat, Definition, Targets
from legoflow_curator.languages.java import mocks, recipes, syntax, targets
from legoflow_curator.languages.java.grading.model import LEFT_OUT
from legoflow_curator.languages.java.kotlin import cheats, names
from legoflow_curator.languages.java.kotlin import syntax as kotlin
from legoflow_curator.languages.java.kotlin.stubs import JvmDialect
from legoflow_curator.languages.java.project import find_builds
from legoflow_curator.languages.stubbing.making import stubs
from legoflow_curator.languages.syntax import ParsedLanguage
from legoflow_curator.sources.change import Change


class Java(ParsedLanguage):
    registry_check = f"{recipes.PROVISION} check"
    builds_targets_apart = False
    ci_tool = fence = "java"
    cheat_kinds = (*FROM_OUTSIDE, "patched-reports", "patched-assertions", "always-equal")
    string_nodes = frozenset({"string_literal", "multiline_string_literal"})

    def grammar(self, path: str) -> object:
        return tree_sitter_java.language()

    def parse(self, path: str, text: str) -> Node:
        return kotlin.parse(text.encode()) if path.endswith(".kt") else super().parse(path, text)

    def helper_files(self) -> dict[str, str]:
        return recipes.helper_files()

    def recipes(self, change: Change) -> Iterator[Recipe]:
        return recipes.detect(change)

    def too_old(self, change: Change) -> str:
        return "".join(build.too_old for build in find_builds(change)[:1])

    def freeze_inputs(self, change: Change, recipe: Recipe) -> object:
        return recipes.freeze_inputs(change, recipe)

    def amend(self, change: Change, recipe: Recipe, log: str) -> Recipe | None:
        return super().amend(change, recipe, log) or recipes.amend(change, recipe, log)

    def explain(self, log: str) -> str:
        return next((f"{line}." for line in log.splitlines() if line.startswith(LEFT_OUT)), "")

    def targets(self, change: Change, recipe: Recipe) -> Targets:
        return targets.choose(change, recipe.workdir, recipes.modules_of(recipe))

    def runner_options(self, change: Change, recipe: Recipe) -> dict[str, object]:
        return {"reserved": targets.reserved_names(change, recipe.workdir)}

    def outline(self, path: str, text: str, role: Kind | None = None) -> list[Definition]:
        if path.endswith(".kt"):
            return kotlin.outline(self.parse(path, text))
        return syntax.outline(self.parse(path, text)) if path.endswith(".java") else []

    def called_as(self, change: Change, path: str, definition: Definition) -> str:
        return names.spelling(change, path, definition.name)

    def stubs(self, change: Change) -> Iterator[Mapping[str, str]]:
        return stubs(JvmDialect(self), change)

    def module(self, change: Change, path: str) -> str:
        return names.module(change, path)

    def reflected_names(self, text: str) -> set[str]:
        return set(re.findall(r'getDeclared(?:Method|Field)\(\s*"(\w+)"', text))

    def tie_to_fix(self, change: Change, path: str, text: str) -> str:
        return mocks.tie(change, path, text)

    def locate(self, result: Result, tests: Sequence[Definition]) -> Definition | None:
        pieces = re.sub(r"(?s)[\[(].*", "", result.id).split("::")
        # Kotlin lets a name hold brackets, and adds the module's to one that is internal.
        spellings = (pieces[-1].strip(), pieces[-1].rpartition("$")[0])
        named = [test for test in tests if re.sub(r"[\[(].*", "", test.name).strip() in spellings]
        named = [test for test in named if f"::{test.name}" in result.id]
        named = [test for test in named if len(test.name) == max(len(other.name) for other in named)]
        owner = re.split(r"[./$]", ".".join(pieces[:-1]))[-1]
        # A test that a class inherits is defined under another owner.
        return next((test for test in named if test.owner.rpartition(".")[2] == owner), next(iter(named), None))

    def cheats(self, change: Change, recipe: Recipe, fail_to_pass: Sequence[Result]) -> list[Cheat]:
        return cheats.cheats(self, change, recipe, fail_to_pass)
