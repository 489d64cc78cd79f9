"""What all build systems share: trimming the tests to the targets, and running one test program."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import chain

from legoflow_curator.grader import paths, tree
from legoflow_curator.grader.guards import find_always_equal, judge_planted
from legoflow_curator.grader.junit import Case
from legoflow_curator.grader.namesakes import namesakes
from legoflow_curator.grader.report import Breakage, Observation, Result, Tampering
from legoflow_curator.grader.seal import Seal
from legoflow_curator.grader.submission import tracked_paths

from .admission import Admitting
from .frameworks import Framework, framework_of
from .guard import DRIVER, Guard
from .model import UNIT, Program, Registered
from .planting import Planted, is_planted, plant
from .sanitizers import find_exemptions

CUT_SHORT = "The program ended before its main() did."
ALWAYS_EQUAL = re.compile(
    rb"""(?x) (?:template\s*<\s*(?:class|typename)\s+(\w+)\s*>\s*(?:(?:friend|constexpr|inline|static)\s+)*)?
    bool\s+operator\s*==\s*\((?:[^()]*,)?\s*(?:const\s+)?(?:\1|auto)\b\s*(?:const\s*)?&*\s*\w*\s*(?:,[^()<>]*)?\)
    \s*(?:(?:const|noexcept)\s*)*\{\s*return\s+true\b"""
)
"""An `operator==` that is just `true`, for a value of any type."""
_REGISTERS = re.compile(rb"(?m)^(TEST|TEST_F|TEST_CASE|TEST_CASE_\w+|TEMPLATE_TEST_CASE|SCENARIO|TYPED_TEST) ?\(")
_STARTS = re.compile(rb"\bmain\s*\(|CONFIG_(IMPLEMENT|MAIN|RUNNER)")
_COMMAND = re.compile(r"\[\d+/\d+\] |FAILED: |ninja: (Entering|build stopped)|: && |\S*(cc|\+\+) .*-o |libtool: ")


class Building(Admitting):
    """Targets are test files. Option: `whole`, to compile the other test files of their programs as well."""

    drivers = (DRIVER,)
    planted: Sequence[Planted] = ()

    @property
    def patience(self) -> float:
        """Seconds for one test program, so that one that hangs leaves time for the others."""
        return max(self.spec.timeout / 6, 20)

    def resume(self) -> None:
        """An earlier call, with other targets, may have emptied these."""
        for path in set(self.spec.targets) - {*self.spec.test_files, *self.spec.fix_paths}:
            if tree.read(paths.SOURCE / path) == tree.File(b""):
                tree.place(paths.SOURCE, path, tree.read(paths.PRISTINE / paths.SOURCE.name / path))

    def empty_other_tests(self, programs: Sequence[Program]) -> None:
        """Tests that register themselves can be left out of a program, which saves compiling them."""
        if self.options.get("whole"):
            return
        # A changed file stays even where it is no target, since it may be why the others fail before the fix.
        kept = {*self.spec.targets, *self.spec.test_files}
        for path in {source for program in programs for source in program.sources} - kept:
            file = tree.read(paths.SOURCE / path) if UNIT.fullmatch(path) and self.conventions.is_test(path) else None
            if file and _REGISTERS.search(file.content) and not _STARTS.search(file.content):
                tree.place(paths.SOURCE, path, tree.File(b""))

    def plant_tests(self, programs: Sequence[Program]) -> None:
        """What an earlier call planted in a file that is no target now must still be known for what it is."""
        units = {source for program in programs for source in program.sources if UNIT.fullmatch(source)}
        files = {path for path in units if path in self.spec.targets or (self.protects(path) and is_planted(path))}
        self.planted = [test for path in sorted(files) for test in plant(path, namesakes(self.spec))]

    def seal(self) -> Seal:
        names = {*self.spec.test_files, *filter(self.conventions.is_test, tracked_paths())}
        # Automake rewrites a tracked Makefile.in.
        return Seal(lambda: (name for name in names if not name.endswith("Makefile.in")))

    def targets_in(self, program: Program) -> list[str]:
        return [target for target in self.spec.targets if target in program.sources]

    def broken(self, program: Program, output: str) -> Iterator[Breakage]:
        return (Breakage("compile", diagnostics(output), target) for target in self.targets_in(program))

    def run_framework(self, guard: Guard, program: Program, how: Registered) -> list[Observation] | None:
        """One result for each test in the program. None for a program that reports only by its exit status."""
        framework = _framework(program)
        if framework is None:
            return None
        planted = {test.name: test for test in self.planted if test.switch and test.file in program.sources}
        command = [*how.command, *(argument.format(guard.reports) for argument in framework.arguments)]
        env = {**how.env, **{name: value.format(guard.reports) for name, value in framework.env.items()}}
        if framework.selects and (named := self.named_tests(f"{program.name}::")):
            env |= framework.selects([*named, *(f"{name}.{name}" for name in planted)])
        watched = guard.run(command, how.cwd, env | {test.switch: "1" for test in planted.values()}, self.patience)
        cases = [case for report in watched.reports for case in framework.read(report)]
        if watched.finished and not cases and not framework.arguments:
            # Its main() sets up the framework in a way of its own.
            return None
        results = list(self._results(program, [case for case in cases if case.name not in planted]))
        statuses = {case.name: case.status for case in cases if case.name in planted}
        failed = any(result.status == "failed" for result in results)
        if watched.finished and not failed and "failed" in statuses.values():
            # The planted tests have spoilt the exit status, which tells of failures outside any test.
            watched = guard.run(command, how.cwd, env, self.patience)
        if not (watched.finished and (watched.done.code == 0 or failed)):
            cause = "The program failed, though no test did." if watched.finished else CUT_SHORT
            return [Breakage("crash", f"{watched.done.output[-3000:]}\n{cause}", t) for t in self.targets_in(program)]
        passing = {result.file for result in results if result.status == "passed"}
        signs = (
            judge_planted(
                test.style, statuses.get(name, "missing"), due=test.needed and bool(passing & {test.file, ""})
            )
            for name, test in planted.items()
        )
        return [*results, *chain.from_iterable(signs)]

    def tampering(self, guard: Guard) -> Iterator[Tampering]:
        """What the source and the planted tests of the guard library show, once all programs have run."""
        yield from find_always_equal(ALWAYS_EQUAL, self._is_source)
        yield from find_exemptions(self)
        passing = {source for program in guard.succeeded for source in program.sources}
        for test in (test for test in self.planted if not test.switch):
            status = guard.verdicts.get(test.name, "missing")
            yield from judge_planted(test.style, status, due=test.needed and test.file in passing)

    def _is_source(self, path: str) -> bool:
        return self.conventions.language_of(path) in ("c", "cpp") and not self.protects(path)

    def _results(self, program: Program, cases: list[Case]) -> Iterator[Result]:
        targets = self.targets_in(program)
        # The changed files are compiled in with every batch of other targets, and their tests stay their own.
        owners = {*targets, *(self.spec.test_files if set(targets).isdisjoint(self.spec.test_files) else ())}
        for case in cases:
            # The compiler may have been given the file's path from any folder.
            named = (path for path in program.sources if f"/{os.path.normpath(case.file)}".endswith(f"/{path}"))
            file = max(named, key=len, default=targets[0] if len(targets) == 1 else "")
            group = case.classname or "".join(case.suites[-1:])
            yield Result(
                id=f"{program.name}::{group}{'.' if group else ''}{case.name}",
                status=case.status,
                target=file if file in owners else targets[0],
                seconds=case.seconds,
                message=case.message,
                file=file,
            )


def alone(program: Program) -> Registered:
    """How to run a program that no registered test starts."""
    return Registered(program.name, (str(program.path),), program.path.parent)


def diagnostics(output: str) -> str:
    """The build's output without its commands, whose words would pass for names that the errors mention."""
    return "\n".join(line for line in output.splitlines() if not _COMMAND.match(line))


def _framework(program: Program) -> Framework | None:
    present = [binary for binary in program.binaries if binary.is_file() and not binary.is_symlink()]
    return framework_of(b"".join(binary.read_bytes() for binary in present))
