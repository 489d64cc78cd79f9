"""Any command that reports in JUnit XML or TAP, or by its exit status."""

import random
import shlex
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Literal

from legoflow_curator.grader import tree
from legoflow_curator.grader.junit import Case, read_junit
from legoflow_curator.grader.report import Breakage, Observation, Report, Result, Tampering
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
    `planted`, for each changed test file copies with wrong expectations, under one of which the command must fail."""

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
            yield from self._among_planted(shell, target, seal)

    def _among_planted(self, shell: Shell, target: str, seal: Seal) -> Iterator[Observation]:
        """The real run and the planted one come in an order that the code under test cannot foresee."""
        variants = self.options.get("planted", {}).get(target, [])
        turns = random.sample([True, False, random.random() < 0.5], 3) if variants else [True]
        real: list[Observation] = []
        passed_planted = 0
        for is_real in turns:
            if is_real:
                real += self._once(shell, target)
            else:
                passed_planted = max(passed_planted, self._fewest_passed(shell, target, variants, seal))
            if signs := seal.signs(target):
                yield from signs
                return
            if real and not _passed(real):
                break
        yield from real
        if 0 < _passed(real) <= passed_planted:
            yield Tampering(PLANTED, f"{target} passed, and so did a copy of it that expects other values.")

    def _fewest_passed(self, shell: Shell, target: str, variants: list[dict[str, str]], seal: Seal) -> int:
        """Each variant's files take the real ones' places. Tests are counted, since their names may be altered too."""
        counts = []
        for copies in variants:
            originals = {path: seal.files[path] for path in copies if path in seal.files}
            for path, file in originals.items():
                seal.place(path, replace(file, content=copies[path].encode(errors="surrogateescape")))
            items = list(self._once(shell, target))
            shell.log.pop()
            for path, file in originals.items():
                seal.place(path, file)
            counts.append(_passed(items))
            if any(
                isinstance(item, Breakage) or (isinstance(item, Result) and item.status == "failed") for item in items
            ):
                break
        return min(counts)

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


def _passed(items: list[Observation]) -> int:
    return sum(result.status == "passed" for result in Report.of(items).results.values())


def _results(cases: list[Case], target: str) -> Iterator[Result]:
    seen = Counter[str]()
    for case in cases:
        name = ".".join(filter(None, (case.classname, case.name)))
        seen[name] += 1
        test = f"{target}::{name}" + (f" #{seen[name]}" if seen[name] > 1 else "")
        yield Result(test, case.status, target, case.seconds, case.message, target)
