"""`go test -json`, one package at a time, between two sentinels that show whether the run was real and whole."""

import posixpath
import re
import secrets
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from string import Template

from legoflow_curator.grader import paths, tree
from legoflow_curator.grader.guards import find_always_equal
from legoflow_curator.grader.namesakes import namesakes
from legoflow_curator.grader.report import Observation
from legoflow_curator.grader.runner import Runner
from legoflow_curator.grader.seal import Seal
from legoflow_curator.grader.shell import Shell
from legoflow_curator.grader.spec import Spec

from .events import PackageRun, function_of, read_run
from .planting import Planted, planted_in, vetted

ALWAYS_EQUAL = re.compile(
    rb"(?m)^func\s*\([^()]*\)\s*(?:Equals?|Is)\((?:\w+\s+)?(?:any|interface\{\}|error)\)\s*bool\s*\{\s*return\s+true\b"
)
"""A method that go-cmp or `errors.Is` would ask, and that says yes to a value of any type."""
_MOST_RUNS = 12
_PACKAGE = re.compile(r"(?m)^package\s+(\w+)")
_TEST = re.compile(r"(?m)^func\s+((?:Test|Example|Fuzz)\w*)\s*\(")
_SUPPORT = re.compile(r"testify|assert|require|testing|test_?(utils?|helpers?|lib|kit|support)")


class GoTest(Runner):
    """Targets are package folders. Options: `tags`, the build tags; `arguments`, more flags for `go test`."""

    # A `replace` line or a vendored file can swap an assertion library for one that never fails.
    protected = ("*/go.mod", "*/go.sum", "*/go.work", "*/go.work.sum", "*/vendor/*")
    drivers = ("go_opening.go.txt", "go_closing.go.txt")

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.nonce = f"x{secrets.token_hex(8)}"

    def admit(self, path: str, submitted: bytes | None, trusted: bytes | None) -> bytes | None:
        folder = posixpath.dirname(path)
        supports_tests = path not in self.conventions.roles and any(map(_SUPPORT.fullmatch, folder.split("/")))
        if supports_tests and not any(posixpath.dirname(fixed) == folder for fixed in self.spec.fix_paths):
            return trusted
        return super().admit(path, submitted, trusted)

    def run(self, shell: Shell) -> Iterator[Observation]:
        yield from find_always_equal(ALWAYS_EQUAL, lambda path: path.endswith(".go") and not self.protects(path))
        named = namesakes(self.spec, function_of)
        for target, seal in {target: Seal(partial(_test_files, target)) for target in self.spec.targets}.items():
            originals = dict(seal.files)
            sources = {path: file.content.decode(errors="replace") for path, file in originals.items()}
            files: dict[str, list[str]] = {}
            for path, text in sources.items():
                for name in _TEST.findall(text):
                    files.setdefault(name, []).append(path)
            wanted = files.keys() & map(function_of, self.spec.tests) if self.spec.tests else set(files)
            if self.spec.tests and not wanted:
                continue
            # An earlier package's tests have run the solver's code, and planting would hide what that rewrote.
            if signs := seal.signs(target):
                yield from signs
                continue
            homes = sorted({path for name in wanted for path in files[name] if not originals[path].link})
            planted: list[Planted] = []
            for path in homes:
                own = (name for name in named if path in files.get(name, ()))
                planted += planted_in(path, sources[path], self.nonce, own)
            added = self._sentinels(target, sources)
            for test in planted:
                added[test.file] = added.get(test.file, "") + test.code
            for path, text in added.items():
                file = originals.get(path, tree.File(b""))
                seal.place(path, replace(file, content=file.content + text.encode()))
            names = {*files, *(name for text in added.values() for name in _TEST.findall(text))}
            for run in self._runs(shell, target, seal, names, files.keys() - wanted, {test.name for test in planted}):
                yield from vetted(run, planted, files) if isinstance(run, PackageRun) else [run]
            for path in added:
                tree.place(paths.SOURCE, path, originals.get(path))

    def _runs(
        self, shell: Shell, target: str, seal: Seal, names: set[str], unwanted: set[str], planted: set[str]
    ) -> Iterator[PackageRun | Observation]:
        """A panic ends the process, so the others run again without the test that caused it."""
        left_out = unwanted | self._skipped(shell, target)
        for _ in range(_MOST_RUNS):
            # An earlier run may have rewritten what this one is about to compile.
            if signs := seal.signs(target):
                yield from signs
                return
            run = self._once(shell, target, names - left_out if left_out else None, planted)
            yield run
            if not run.breakage:
                return
            # A planted test is never left out, or a panic in it would lift the guard.
            if not run.culprits - left_out - planted or shell.timed_out:
                break
            left_out |= run.culprits - planted
        if run.breakage:
            yield run.breakage

    def _skipped(self, shell: Shell, target: str) -> set[str]:
        """A test's id starts with its package's import path."""
        if not self.spec.skip:
            return set()
        listed = shell.run(["go", "list", "-e", "-find", "."], cwd=paths.SOURCE / target, separate_errors=True)
        shell.log.pop()
        prefix = f"{listed.output.strip()}::"
        return {test.removeprefix(prefix) for test in self.spec.skip if test.startswith(prefix)}

    def _once(self, shell: Shell, target: str, only: set[str] | None, planted: set[str]) -> PackageRun:
        command = ["go", "test", "-json", "-count=1", "-vet=off", "-gcflags=-e", "-ldflags=-w"]
        command += [f"-timeout={max(self.spec.timeout / 2, 15):.0f}s", *self.options.get("arguments", [])]
        if tags := self.options.get("tags"):
            command.append(f"-tags={','.join(tags)}")
        if only is not None:
            command.append(f"-run=^({'|'.join(sorted(only))})$")
        done = shell.run([*command, "."], cwd=paths.SOURCE / target, env={"GOPROXY": "off"})
        run = read_run(done.output, target, self.nonce, planted)
        shell.log[-1] = f"$ go test {target}\n{run.transcript}[exit {done.code}]"
        return run

    def _sentinels(self, target: str, sources: dict[str, str]) -> dict[str, str]:
        """Go runs a package's own tests, then its external ones, then the examples, each in the order of the files."""
        clauses = Counter(match[1] for text in sources.values() if (match := _PACKAGE.search(text)))
        if not clauses:
            return {}
        package = clauses.most_common(1)[0][0].removesuffix("_test")
        packages = {"opening": package if package in clauses else f"{package}_test", "closing": f"{package}_test"}
        files = {}
        for role, prefix in (("opening", "000"), ("closing", "zzz")):
            text = Template((Path(__file__).parent / f"drivers/go_{role}.go.txt").read_text())
            path = posixpath.normpath(f"{target}/{prefix}{self.nonce}_test.go")
            files[path] = text.substitute(package=packages[role], nonce=self.nonce)
        return files


def _test_files(target: str) -> list[str]:
    return [str(path.relative_to(paths.SOURCE)) for path in sorted((paths.SOURCE / target).glob("[!._]*_test.go"))]
