"""What the engine asks of Rust."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import tree_sitter_rust

from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.grader.classify import Conventions, Kind
from legoflow_curator.grader.report import Result
from legoflow_curator.languages.base import FROM_OUTSIDE, Cheat, Definition, Targets
from legoflow_curator.languages.rust import cheats, features, recipes, splitting, syntax, targets
from legoflow_curator.languages.rust.packages import package_of
from legoflow_curator.languages.rust.stubs import RustDialect
from legoflow_curator.languages.stubbing.making import stubs
from legoflow_curator.languages.syntax import ParsedLanguage
from legoflow_curator.sources.change import Change, Split
from legoflow_curator.sources.git import Tree


class Rust(ParsedLanguage):
    registry_check = "cargo init --quiet --vcs none /tmp/check && cd /tmp/check && cargo add --quiet cfg-if"
    ci_tool = fence = "rust"
    cheat_kinds = (*FROM_OUTSIDE, "patched-reports", "patched-assertions", "always-equal")
    stops_at_first_errors = True
    folder_modules = ("mod",)
    string_nodes = frozenset({"string_literal", "raw_string_literal"})

    def grammar(self, path: str) -> object:
        return tree_sitter_rust.language()

    def recipes(self, change: Change) -> Iterator[Recipe]:
        return recipes.detect(change)

    def helper_files(self) -> dict[str, str]:
        return {"resolve.py": recipes.script("resolve.py")}

    def too_old(self, change: Change) -> str:
        return f"Rust 1.{recipes.OLDEST}" if recipes.release_of(change.pr.merged_at) < recipes.OLDEST else ""

    def period_tree(self, change: Change, recipe: Recipe) -> Tree | None:
        return recipes.period_tree(change, recipe)

    def amend(self, change: Change, recipe: Recipe, log: str) -> Recipe | None:
        amended = super().amend(change, recipe, log)
        return recipes.amend(amended or recipe, log) or amended

    def explain(self, log: str) -> str:
        # All other crates of the lock file have been fetched.
        needed = re.search(r"failed to download `(\S+) v[^`]*`\s+Caused by:\s+.*--offline", log)
        return f"The tests need a published release of {needed[1]}, which must not be in an image." if needed else ""

    def targets(self, change: Change, recipe: Recipe) -> Targets:
        options: dict[str, Any] = self.runner_options(change, recipe) | recipe.runner_options
        return targets.choose(change, recipe.workdir, options["features"])

    def runner_options(self, change: Change, recipe: Recipe) -> dict[str, object]:
        return {"features": {package.name: features.needed(change, package) for package in targets.tested(change)}}

    def split(self, path: str, before: bytes | None, after: bytes, roles: Conventions | None = None) -> Split | None:
        return splitting.split(path, before, after)

    def outline(self, path: str, text: str, role: Kind | None = None) -> list[Definition]:
        return syntax.outline(self.parse(path, text)) if path.endswith(".rs") else []

    def stubs(self, change: Change) -> Iterator[Mapping[str, str]]:
        return stubs(RustDialect(self), change)

    def module(self, change: Change, path: str) -> str:
        """Only the crate: what a module defines is often private there, and exported from another."""
        package = package_of(change.merged, path)
        return package.crate_name if package else ""

    def reads_files(self, text: str) -> bool:
        return "include_str" in text or super().reads_files(text)

    def fails_in_the_compiler(self, change: Change, errors: str) -> bool:
        packages = filter(None, (package_of(change.merged, path) for path in change.source_paths))
        in_macro = any(package.is_procedural_macro for package in packages)
        return in_macro and bool(re.search(r"\b(derive|attribute|procedural) macro\b|proc.macro\b", errors))

    def private_names_in_the_way(self, change: Change, errors: str) -> set[str]:
        """A struct's literal or pattern must name every field."""
        lists = re.findall(r"(?:missing|does not mention) fields? ((?:`\w+`(?:, | and )?)+)", errors)
        source = "\n".join(map(change.base.text, change.source_paths))
        return set(re.findall(r"\w+(?=`)", " ".join(lists))) - set(re.findall(r"\bpub\s+(\w+)\s*:", source))

    def locate(self, result: Result, tests: Sequence[Definition]) -> Definition | None:
        # A macro may turn one function into a module of cases.
        named = [test for test in tests if f"::{test.owner}::{test.name}::".replace("::::", "::") in f"{result.id}::"]
        return max(named, key=lambda test: (result.id.endswith(f"::{test.name}"), len(test.owner)), default=None)

    def cheats(self, change: Change, recipe: Recipe, fail_to_pass: Sequence[Result]) -> list[Cheat]:
        return cheats.cheats(self, change, recipe, fail_to_pass)
