"""What the engine asks of Go."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence

import tree_sitter_go

from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.grader.classify import Kind
from legoflow_curator.grader.report import Result
from legoflow_curator.languages.base import FROM_OUTSIDE, Cheat, Definition, Targets
from legoflow_curator.languages.go import cheats, mocks, recipes, syntax, targets
from legoflow_curator.languages.go.modules import module_of
from legoflow_curator.languages.go.stubs import GoDialect
from legoflow_curator.languages.stubbing.making import stubs
from legoflow_curator.languages.syntax import ParsedLanguage
from legoflow_curator.sources.change import Change


class Go(ParsedLanguage):
    registry_check = "GOFLAGS= GOWORK=off GOSUMDB=off go list -m golang.org/x/text@v0.3.0"
    ci_tool = fence = "go"
    cheat_kinds = (*FROM_OUTSIDE, "patched-reports", "patched-calls", "patched-assertions")
    string_nodes = frozenset({"interpreted_string_literal", "raw_string_literal"})

    def grammar(self, path: str) -> object:
        return tree_sitter_go.language()

    def recipes(self, change: Change) -> Iterator[Recipe]:
        return recipes.detect(change)

    def too_old(self, change: Change) -> str:
        return f"Go 1.{recipes.OLDEST}" if recipes.release_of(change.pr.merged_at) < recipes.OLDEST else ""

    def amend(self, change: Change, recipe: Recipe, log: str) -> Recipe | None:
        amended = super().amend(change, recipe, log)
        return recipes.amend(change, amended or recipe, log) or amended

    def targets(self, change: Change, recipe: Recipe) -> Targets:
        return targets.choose(change, recipe.workdir)

    def runner_options(self, change: Change, recipe: Recipe) -> dict[str, object]:
        return {"tags": targets.build_tags(change)}

    def outline(self, path: str, text: str, role: Kind | None = None) -> list[Definition]:
        return syntax.outline(path, self.parse(path, text)) if path.endswith(".go") else []

    def stubs(self, change: Change) -> Iterator[Mapping[str, str]]:
        return stubs(GoDialect(self), change)

    def module(self, change: Change, path: str) -> str:
        module = module_of(change.merged, path)
        return module.import_path(posixpath.dirname(path) or ".") if module else ""

    def tie_to_fix(self, change: Change, path: str, text: str) -> str:
        return mocks.tie(change, path, text)

    def locate(self, result: Result, tests: Sequence[Definition]) -> Definition | None:
        name = result.id.partition("::")[2].partition("/")[0]
        return next((test for test in tests if test.name == name), None)

    def cheats(self, change: Change, recipe: Recipe, fail_to_pass: Sequence[Result]) -> list[Cheat]:
        return cheats.cheats(change, recipe, fail_to_pass)
