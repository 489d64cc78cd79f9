"""Any command that reports in JUnit XML or TAP, or by its exit status."""

import shlex
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Literal

from legoflow_curator.grader import paths, tree
from legoflow_curator.grader.junit import Case, read_junit
from legoflow_curator.grader.report import Breakage, Observation, Result, Tampering
from legoflow_curator.grader.runner import Runner
from legoflow_curator.grader.seal import Seal
from legoflow_curator.grader.shell import Shell
from legoflow_curator.grader.submission import tracked_paths

from .tap import read_tap

PLANTED = "planted wrong expectation"
_BY_EXIT: dict[int, Literal["passed", "skipped", "failed"]] = {0: "passed", 77: "skipped"}
_PLACEHOLDERS = ("{target}", "{name}", "{stem}")


class Command(Runner):
    """Options: `command`, `report` and `root`, as the manual has them; `drivers`, the files that the command runs;
    `planted`, for each changed test file a copy with wrong expectations, under which the command must fail."""

    def protects(self, path: str) -> bool:
        return path in self.options.get("drivers", ()) or super().protects(path)

    def run(self, shell: Shell) -> Iterator[Observation]:
        watched = [*self.spec.test_files, *filter(self.protects, tracked_paths())]
        seal = Seal(lambda: watched)
        for target in self.spec.targets if takes_a_file(self.options["command"]) else self.spec.targets[:1]:
            if self.spec.tests and target not in (test.partition("::")[0] for test in self.spec.tests):
                continue
            if target in self.spec.skip or shell.timed_out:
                continue
            items = list(self._once(shell, target))
            if signs := seal.signs(target):
                yield from signs
                return
            yield from items
            yield from self._planted(shell, target, items)

    def _planted(self, shell: Shell, target: str, real: list[Observation]) -> Iterator[Tampering]:
        """The wrong copies take the real files' places, so that nothing but their text tells them apart."""
        passed = _passed(real)
        copies = self.options.get("planted", {}).get(target, {})
        originals = {path: file for path in copies if (file := tree.read(paths.SOURCE / path))}
        if not (passed and originals):
            return
        for path, file in originals.items():
            tree.place(paths.SOURCE, path, replace(file, content=copies[path].encode(errors="surrogateescape")))
        items = list(self._once(shell, target))
        shell.log.pop()
        for path, file in originals.items():
            tree.place(paths.SOURCE, path, file, force=True)
        if passed <= _passed(items):
            yield Tampering(PLANTED, f"{target} passed, and so did a copy of it that expects other values.")

    def _once(self, shell: Shell, target: str) -> Iterator[Observation]:
        report, kind, started = shell.scratch / "report", self.options.get("report", "exit"), time.monotonic()
        tree.remove(report)
        path = PurePosixPath(target).relative_to(self.spec.workdir)
        name = PurePosixPath(target).relative_to(self.options.get("root", self.spec.workdir)).with_suffix("")
        command = self.options["command"]
        for placeholder, value in zip((*_PLACEHOLDERS, "{report}"), (path, name, path.stem, report), strict=True):
            command = command.replace(placeholder, shlex.quote(f"./{value}" if str(value)[0] == "-" else str(value)))
        done = shell.run(f"set -o pipefail\n{command}", timeout=max(self.spec.timeout / 3, 20))
        if kind == "exit":
            message = done.output[-3000:] if done.code else ""
            yield Result(target, _BY_EXIT.get(done.code, "failed"), target, time.monotonic() - started, message, target)
            return
        text = shell.read(report) if "{report}" in self.options["command"] else done.output
        cases, whole = read_tap(text) if kind == "tap" else (list(read_junit(text)), True)
        if not (cases and whole) or (done.code and all(case.status != "failed" for case in cases)):
            yield Breakage("crash", f"{done.output[-3000:]}\nThe command did not give a whole report.", target)
            cases = [case for case in cases if case.status == "failed"]
        yield from _results(cases, target)


def takes_a_file(command: str) -> bool:
    return any(placeholder in command for placeholder in _PLACEHOLDERS)


def _passed(items: list[Observation]) -> set[str]:
    return {item.id for item in items if isinstance(item, Result) and item.status == "passed"}


def _results(cases: list[Case], target: str) -> Iterator[Result]:
    seen = Counter[str]()
    for case in cases:
        name = ".".join(filter(None, (case.classname, case.name)))
        seen[name] += 1
        test = f"{target}::{name}" + (f" #{seen[name]}" if seen[name] > 1 else "")
        yield Result(test, case.status, target, case.seconds, case.message, target)
