"""Tests with a random name that the grader adds, to learn what really ran."""

import posixpath
import re
import secrets
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import PurePosixPath

from legoflow_curator.grader import paths, tree
from legoflow_curator.grader.guards import judge_planted
from legoflow_curator.grader.namesakes import namesakes
from legoflow_curator.grader.report import Observation, Report, Result, Tampering
from legoflow_curator.grader.spec import Spec

from .planting import module_files, plant, unplanted

_EARLIER_MARK = re.compile(rb"\n#\[test\]\nfn (?:zzzz|file)_([0-9a-f]{16})\(\) \{ .* \}\n\Z")
_CASE = re.compile(r"::case_\d\w*$")


class Marks:
    def __init__(self, spec: Spec, nonce: str = "") -> None:
        self.spec = spec
        self.nonce = nonce = nonce or secrets.token_hex(8)
        self.sentinel = f"zzzz_{nonce}"
        """Ends each crate's run with a failure. libtest runs tests in the order of their names."""
        self.witness = f"file_{nonce}"
        """Passes in each module that has hidden tests. A solver who loads that module from elsewhere loses it."""
        self.witnessed: set[str] = set()
        self.planted: dict[str, dict[str, str]] = {}
        """The style of each planted test, by its module and its name."""
        self.names = {self.witness}
        """Of the marks that a module may have."""

    @classmethod
    def found_in_tree(cls, spec: Spec) -> "Marks":
        """Those of the last run, so that nothing is compiled again."""
        files = (tree.read(paths.SOURCE / path) for path in (*spec.targets, *spec.parts, *spec.test_files))
        found = (mark[1].decode() for file in files if file and (mark := _EARLIER_MARK.search(file.content)))
        return cls(spec, next(found, ""))

    def place(self) -> None:
        """The same nonce gives the same files, so a second run compiles nothing."""
        panic = 'panic!("This test fails on purpose and is not graded.");'
        marks = dict.fromkeys(self.spec.targets, _test(self.sentinel, panic))
        modules = {*self.spec.parts, *(path for path in self.spec.test_files if "src" in path.split("/"))}
        for path in (path for path in modules - set(self.spec.targets) if path.endswith(".rs")):
            if b"test]" in (paths.TESTS / "files" / path).read_bytes():
                marks[path] = _test(self.witness, "")
                self.witnessed.add(path)
        homes: dict[str, list[str]] = {path: [] for path in marks}
        for target in self.spec.targets:
            for path, module in module_files(target, target, posixpath.dirname(target)):
                homes.setdefault(path, []).append(module)
        named = namesakes(self.spec, lambda test: _CASE.sub("", test))
        for path, owners in homes.items():
            if (file := tree.read(paths.SOURCE / path)) and not file.link:
                own = [test.removeprefix(module) for module in owners for test in named if test.startswith(module)]
                content, planted = plant(unplanted(_EARLIER_MARK.sub(b"", file.content)), self.nonce, own)
                for module, (inner, styles) in product(owners, planted.items()):
                    self.planted.setdefault(module + inner, {}).update(styles)
                    self.names.update(styles)
                if (content := content + marks.get(path, b"")) != file.content:
                    tree.place(paths.SOURCE, path, replace(file, content=content))

    def around(self, tests: list[str]) -> list[str]:
        """These tests of a crate, and the marks without which none of them counts as passed."""
        steps = [test.split("::") for test in tests]
        modules = {tuple(path[:depth]) for path in steps for depth in range(len(path))}
        marks = ("::".join([*module, name]) for module in modules for name in self.names)
        return sorted({*tests, *marks, self.sentinel})

    def is_own(self, test: str) -> bool:
        return test.rpartition("::")[2] in self.names

    def vetted(self, results: list[Result]) -> Iterator[Observation]:
        """The project's own results, each with its file, and what the marks show.

        A pass that no witness vouches for is left out. Only a run that reached its end has passes at all.
        """
        seen = Report.of(results)
        passing = set()
        for result in (result for result in results if not self.is_own(result.id)):
            homes = list(_homes(result))
            absent = [
                p for module, p in homes if p in self.witnessed and f"{module}::{self.witness}" not in seen.results
            ]
            if result.status == "passed":
                passing |= {result.target, *(module for module, _ in homes)}
                yield from (Tampering("replaced module", f"The tests of {p} came from another file.") for p in absent)
            if result.status == "failed" or not absent:
                files = [path for _, path in homes if (paths.SOURCE / path).is_file()]
                yield replace(result, file=files[-1] if files else result.target)
        for module, styles in self.planted.items():
            for name, style in styles.items():
                yield from judge_planted(style, seen.status(f"{module}::{name}"), due=module in passing)


def _test(name: str, body: str) -> bytes:
    return f"\n#[test]\nfn {name}() {{ {body} }}\n".encode()


def _homes(result: Result) -> Iterator[tuple[str, str]]:
    """Each module around a test, the outermost first, with the files that may hold it."""
    module, folder = result.target, PurePosixPath(result.target).parent
    for name in result.id.removeprefix(f"{result.target}::").split("::")[:-1]:
        if not name.removeprefix("r#").isidentifier():
            return
        module, folder = f"{module}::{name}", folder / name.removeprefix("r#")
        yield from ((module, f"{folder}.rs"), (module, f"{folder}/mod.rs"))
