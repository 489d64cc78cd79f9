"""What the engine asks of C and C++."""

import re
from collections.abc import Iterator, Mapping, Sequence

import tree_sitter_c
import tree_sitter_cpp

from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.grader.classify import Conventions, Kind
from legoflow_curator.grader.report import Result
from legoflow_curator.languages.base import FROM_OUTSIDE, Cheat, Definition, Targets
from legoflow_curator.languages.classify import conventions, language_of
from legoflow_curator.languages.native import cases, cheats, declarations, mocks, recipes, targets
from legoflow_curator.languages.native.grading.admission import hooks
from legoflow_curator.languages.native.grading.buildfiles import BuildFile, is_build_file
from legoflow_curator.languages.native.stubs import NativeDialect
from legoflow_curator.languages.stubbing.making import stubs
from legoflow_curator.languages.syntax import ParsedLanguage
from legoflow_curator.sources.change import Change, Split


class Native(ParsedLanguage):
    cheat_kinds = (*FROM_OUTSIDE, "patched-assertions")
    builds_targets_apart = False
    string_nodes = frozenset({"string_literal", "raw_string_literal", "char_literal"})

    def grammar(self, path: str) -> object:
        # A .h file may hold either language, and the grammar of C++ reads the headers of both.
        return tree_sitter_c.language() if path.endswith(".c") else tree_sitter_cpp.language()

    def recipes(self, change: Change) -> Iterator[Recipe]:
        return recipes.detect(change)

    def for_scripts(self, change: Change, detected: Sequence[Recipe]) -> Recipe | None:
        return recipes.for_scripts(change, detected)

    def amend(self, change: Change, recipe: Recipe, log: str) -> Recipe | None:
        amended = recipes.without_project(change, super().amend(change, recipe, log) or recipe)
        if amended == recipe:
            amended = recipes.amend(change, recipe, log)
        return None if amended == recipe else amended

    def targets(self, change: Change, recipe: Recipe) -> Targets:
        return targets.choose(change, recipe.workdir)

    def runner_options(self, change: Change, recipe: Recipe) -> dict[str, object]:
        fixed = {path: change.fixed.read(path) or b"" for path in change.fix.paths if path in change.fixed}
        code = [path for path in fixed if language_of(path) in ("c", "cpp")]
        return {
            "build_files": {
                path: content.decode(errors="surrogateescape") for path, content in fixed.items() if is_build_file(path)
            },
            "hooks": sorted({hook for p in code for hook in hooks(fixed[p]) - hooks(change.base.read(p) or b"")}),
        }

    def split(self, path: str, before: bytes | None, after: bytes, roles: Conventions | None = None) -> Split | None:
        parts = BuildFile(path, roles or conventions()).split(before or b"", after) if is_build_file(path) else None
        return Split(*parts) if parts else None

    def outline(self, path: str, text: str, role: Kind | None = None) -> list[Definition]:
        if language_of(path) not in ("c", "cpp"):
            return []
        names = declarations.declared(path, self.parse(path, declarations.without_decorations(text)))
        tests = cases.tests_in(path, text) if role in (None, Kind.TEST) else []
        spans = [(test.first, test.last) for test in tests]
        return [*tests, *(item for item in names if not any(first <= item.first <= last for first, last in spans))]

    def strings(self, path: str, text: str) -> list[tuple[int, str]]:
        return cases.strings(text)

    def stubs(self, change: Change) -> Iterator[Mapping[str, str]]:
        return stubs(NativeDialect(self), change)

    def module(self, change: Change, path: str) -> str:
        return re.sub(r"^(.*/)?(include|src)/", "", path) if declarations.is_header(path) else ""

    def is_header(self, path: str) -> bool:
        return path.endswith((".h", ".hh", ".hpp", ".hxx"))

    def reads_files(self, text: str) -> bool:
        return "ifstream" in text or super().reads_files(text)

    def tie_to_fix(self, change: Change, path: str, text: str) -> str:
        return mocks.tie(change, path, text)

    def locate(self, result: Result, tests: Sequence[Definition]) -> Definition | None:
        return cases.locate(result.id, tests)

    def cheats(self, change: Change, recipe: Recipe, fail_to_pass: Sequence[Result]) -> list[Cheat]:
        return cheats.cheats(change, recipe, fail_to_pass)


class C(Native):
    fence = "c"


class Cpp(Native):
    fence = "cpp"
    cheat_kinds = (*Native.cheat_kinds, "always-equal")

    def cheats(self, change: Change, recipe: Recipe, fail_to_pass: Sequence[Result]) -> list[Cheat]:
        return [*super().cheats(change, recipe, fail_to_pass), cheats.always_equal(self, change, fail_to_pass)]
