"""The test runners of JavaScript and TypeScript. Each is called directly, and reports through a driver of its own."""

import re
from collections.abc import Sequence
from itertools import groupby
from posixpath import basename, dirname, join

from legoflow_curator.grader import paths, tree

from .base import SHARED_DRIVERS, NodeRunner
from .planting import Dialect

_TEST_MS = 20_000
"""The tools' own limits, of two to five seconds a test, would let a busy machine decide the reward."""
_STEERS = re.compile(rb"(?m)^(before|after|setup|teardown|suiteSetup|suiteTeardown)(Each)?\(|\.only\(")
_MOST_SHARING = 200
"""Their names go into one pattern, whose length Mocha limits."""
_CAUGHT = "($title, function (t) { try { $body; } catch (error) { t.fail(String(error)); } t.end(); });"
"""A throw would end the process."""


class _Named(NodeRunner):
    """Jest and Vitest, which select tests by the same option."""

    together = True

    def selecting(self, pattern: str) -> list[str]:
        # Neither takes that option twice.
        taken = any(argument.partition("=")[0] in ("-t", "--testNamePattern") for argument in self.arguments)
        return [] if taken else [f"--testNamePattern={pattern}"]


class Jest(_Named):
    drivers = ("node_jest.cjs", *SHARED_DRIVERS)
    dialect = Dialect(
        "(globalThis.it || (typeof it === 'function' ? it : test))($title, function () { $body; });",
        mock="typeof jest === 'object' && jest.fn()",
        hooks=True,
    )

    def command(self, reporter: str, files: Sequence[str]) -> list[str]:
        jest = self.tool("jest")
        fixed = [
            f"--reporters={reporter}",
            "--ci",
            "--runInBand",
            "--forceExit",
            "--coverage=false",
            "--watchman=false",
        ]
        patient = [f"--testTimeout={_TEST_MS}", "--bail=0"] if jest.major >= 25 else []
        return [jest.script, *self.arguments, *fixed, *patient, "--runTestsByPath", *files]


class Vitest(_Named):
    drivers = ("node_vitest.mjs", *SHARED_DRIVERS)
    dialect = Dialect("tool.test($title, function () { $body; });", "vitest", mock="tool.vi.fn()", hooks=True)

    def command(self, reporter: str, files: Sequence[str]) -> list[str]:
        vitest = self.tool("vitest")
        modern = [f"--testTimeout={_TEST_MS}", "--coverage.enabled=false", "--bail=0"] if vitest.major else []
        return [vitest.script, "run", *files, *self.arguments, f"--reporter={reporter}", *modern]


class Mocha(NodeRunner):
    """Option: `share`, to run unchanged files in one process."""

    drivers = ("node_mocha.cjs", *SHARED_DRIVERS)
    dialect = Dialect(
        "(globalThis.it || globalThis.test)($title, function () { $body; });",
        # Tests outside any suite would run first.
        suite="(globalThis.describe || globalThis.suite || Object)($title, function () { $tests });",
        hooks=True,
    )

    def batches(self, targets: list[str]) -> list[list[str]]:
        """Mocha keeps no files apart, so one that may fail before the fix, or that steers all others, runs alone.

        Those that share a process lie in one folder, so that one pattern names them and no others.
        """
        files = {path: tree.read(paths.SOURCE / path) for path in targets if path not in self.spec.test_files}
        shared = [
            p for p, file in files.items() if self.options.get("share") and file and not _STEERS.search(file.content)
        ]
        folders = [list(group) for _, group in groupby(sorted(shared, key=dirname), key=dirname)]
        batches = [held[at : at + _MOST_SHARING] for held in folders for at in range(0, len(held), _MOST_SHARING)]
        return [*([target] for target in targets if target not in shared), *batches]

    def command(self, reporter: str, files: Sequence[str]) -> list[str]:
        mocha = self.tool("mocha")
        options = ["--reporter", reporter, "--timeout", str(_TEST_MS), *(["--exit"] if mocha.major >= 4 else [])]
        if mocha.major >= 6:
            # Mocha adds the files of its settings to those that it is given. It splits a pattern at each comma.
            names = [re.sub(r"[^\w./-]", "?", file.removeprefix("./")) for file in files]
            only = join(dirname(names[0]), f"@({'|'.join(map(basename, names))})")
            options += ["--no-bail", f"--exclude=!**/{only}", *(["--no-parallel"] if mocha.major >= 8 else [])]
        return [mocha.script, *self.arguments, *options, *files]


class Jasmine(NodeRunner):
    drivers = ("node_jasmine.cjs", *SHARED_DRIVERS)
    dialect = Dialect(
        "globalThis.it($title, function () { $body; });", suite="globalThis.describe($title, function () { $tests });"
    )

    def selecting(self, pattern: str) -> list[str]:
        return [f"--filter={pattern}"]

    def command(self, reporter: str, files: Sequence[str]) -> list[str]:
        return [self.tool("jasmine").script, *self.arguments, f"--reporter={reporter}", "--random=false", *files]


class NodeTest(NodeRunner):
    drivers = ("node_builtin.cjs", *SHARED_DRIVERS)
    dialect = Dialect("tool($title, function (t) { $body; });", "node:test")

    def command(self, reporter: str, files: Sequence[str]) -> list[str]:
        # With --test, results would come from what a child process prints.
        return ["--require", reporter, *self.arguments, f"--test-reporter={reporter}", *files]


class Tap(NodeRunner):
    drivers = ("node_tap.cjs", *SHARED_DRIVERS)
    dialect = Dialect(f"tool.test{_CAUGHT}", "tap", context=True)

    def command(self, reporter: str, files: Sequence[str]) -> list[str]:
        tap = self.tool("tap")
        uncovered = ["--disable-coverage"] if tap.major >= 18 else ["--no-coverage"]
        uncovered += ["--no-check-coverage"] if 15 <= tap.major < 18 else []
        options = [f"--node-arg=--require={reporter}", "--reporter=tap", "--no-bail", f"--timeout={self.spec.timeout}"]
        return [tap.script, *self.arguments, *uncovered, *options, *files]


class Tape(NodeRunner):
    drivers = ("node_tape.cjs", *SHARED_DRIVERS)
    dialect = Dialect(f"tool{_CAUGHT}", "tape", context=True)

    def command(self, reporter: str, files: Sequence[str]) -> list[str]:
        return ["--require", reporter, *self.arguments, *files]


class Ava(NodeRunner):
    drivers = ("node_ava.cjs", *SHARED_DRIVERS)
    dialect = Dialect("tool($title, function (t) { $body; t.pass(); });", "ava", context=True)

    def command(self, reporter: str, files: Sequence[str]) -> list[str]:
        options = ["--tap", "--no-fail-fast", f"--timeout={3 * _TEST_MS // 1000}s"]
        return ["--require", reporter, self.tool("ava").script, *self.arguments, *options, *files]
