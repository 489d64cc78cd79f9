"""What the engine asks of JavaScript and TypeScript."""

import re
from collections.abc import Iterator, Mapping, Sequence

from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.grader.classify import Kind
from legoflow_curator.grader.report import Result
from legoflow_curator.languages.base import FROM_OUTSIDE, Cheat, Definition, Targets
from legoflow_curator.languages.node import (
    cheats,
    locked,
    mocks,
    options,
    outline,
    period,
    recipes,
    suites,
    syntax,
    targets,
    toolchain,
    unserved,
)
from legoflow_curator.languages.node.grading.styles import styles
from legoflow_curator.languages.node.imports import specifiers
from legoflow_curator.languages.node.project import package_of
from legoflow_curator.languages.node.stubs import NodeDialect
from legoflow_curator.languages.stubbing.making import stubs
from legoflow_curator.languages.syntax import ParsedLanguage
from legoflow_curator.sources.change import Change
from legoflow_curator.sources.git import Tree


class JavaScript(ParsedLanguage):
    registry_check = "npm view --fetch-retries=0 semver@7.6.0 version"
    fence = "js"
    interpreted = True
    constructors = ("constructor",)
    folder_modules = ("index",)
    ci_tool = "node"
    cheat_kinds = (*FROM_OUTSIDE, "patched-reports", "patched-assertions")
    """Those that work under every runner. Most runners have more."""
    string_nodes = frozenset({"string", "template_string", "regex"})

    def grammar(self, path: str) -> object:
        return syntax.grammar(path)

    def recipes(self, change: Change) -> Iterator[Recipe]:
        return recipes.detect(change)

    def too_old(self, change: Change) -> str:
        return (
            f"Node {toolchain.OLDEST_NODE}" if toolchain.long_term(change.pr.merged_at) < toolchain.OLDEST_NODE else ""
        )

    def explain(self, log: str) -> str:
        gone = unserved.names(log)
        return f"The npm registry does not serve the version of {', '.join(gone)} that is asked for." if gone else ""

    def period_tree(self, change: Change, recipe: Recipe) -> Tree | None:
        return period.period_tree(change, recipe)

    def freeze_inputs(self, change: Change, recipe: Recipe) -> object:
        return locked.freeze_inputs(change, recipe)

    def amend(self, change: Change, recipe: Recipe, log: str) -> Recipe | None:
        amended = super().amend(change, recipe, log)
        return recipes.amend(change, amended or recipe, log) or amended

    def targets(self, change: Change, recipe: Recipe) -> Targets:
        return targets.choose(change, recipe)

    def runner_options(self, change: Change, recipe: Recipe) -> dict[str, object]:
        return options.runner_options(change, recipe)

    def outline(self, path: str, text: str, role: Kind | None = None) -> list[Definition]:
        return outline.outline(path, text, role)

    def stubs(self, change: Change) -> Iterator[Mapping[str, str]]:
        return stubs(NodeDialect(self), change)

    def module(self, change: Change, path: str) -> str:
        """Where tests import a file by its path, a new name must be just there."""
        package = package_of(change.merged, [path])
        if targets.is_imported(change, path):
            return path
        return package.name if package else ""

    def imports(self, text: str) -> list[str]:
        return re.findall(r"(?m)^import (?:type )?\{[^}]*\}", text)

    def tie_to_fix(self, change: Change, path: str, text: str) -> str:
        return mocks.tie(change, path, text)

    def locate(self, result: Result, tests: Sequence[Definition]) -> Definition | None:
        return suites.locate(result, tests)

    def is_typical(self, change: Change, tests: Sequence[Result]) -> bool:
        """Assertions are planted as a file spells them. Only under some runners is a call such as `.match()` one."""
        text = change.merged.text(tests[0].target)
        return bool(styles(text, mock="", context=not {"tap", "tape", "ava"}.isdisjoint(specifiers(text))))

    def cheats(self, change: Change, recipe: Recipe, fail_to_pass: Sequence[Result]) -> list[Cheat]:
        return cheats.cheats(change, recipe, fail_to_pass)


class TypeScript(JavaScript):
    fence = "ts"
