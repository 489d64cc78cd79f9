"""`cargo test`, one crate at a time, with libtest's JSON report."""

import json
import platform
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from legoflow_curator.grader import paths, tree
from legoflow_curator.grader.guards import find_always_equal, judge_planted
from legoflow_curator.grader.report import Breakage, Observation, Unreached, clip
from legoflow_curator.grader.runner import Runner
from legoflow_curator.grader.seal import Seal
from legoflow_curator.grader.shell import Shell
from legoflow_curator.grader.spec import Spec
from legoflow_curator.grader.submission import tracked_paths

from . import inline, manifests
from .events import compile_errors, read_run
from .marks import Marks

ALWAYS_EQUAL = re.compile(
    rb"""(?mx) ^[ \t]*impl\s*
    (?: <\s*(?:'\w+\s*,\s*)*(\w+)\b[^{;]*?\bPartialEq\s*<\s*&?\s*\1\s*>\s*for\s+[\w:]+\s*(?:where[^{]*)?
      | (?:<[^{;]*?>)?\s*[\w:]*PartialEq\s*<\s*&?\s*(?:'\w+\s+)?
        (?:str|String|bool|char|[iuf](?:\d+|size)|(?:Vec|Option|Result)<[^{;]*>|\[[^{]*\])\s*>\s*for\b[^{]* )
    \{\s*(?:\#\[[^\]]*\]\s*)*fn\s+eq\b[^{]*\{\s*(?:return\s+)?true\b"""
)
"""An `eq` that is just `true`, for a type parameter or a type of the standard library. For `Self`, it may be honest."""
_MOST_RUNS = 20
_MOST_HANGS = 2
"""Once so many tests of other files have hung in the probe, only those of the changed files go on."""
_GENERATES = re.compile(rb"OUT_DIR|File::create|fs::write")
"""A build script that writes code is source. Any other could only steer the tests."""
_LIBTEST = ("-Zunstable-options", "--format=json", "--report-time", "--test-threads=1", "--exact")


@dataclass(frozen=True)
class Crate:
    command: list[str]
    missing_features: list[str]


class Cargo(Runner):
    """A target is the root file of a crate. Options: `features`, by package name; `arguments`, more flags for cargo."""

    protected = (
        "*/.cargo/*",
        "*/Cargo.lock",
        "*/rust-toolchain",
        "*/rust-toolchain.toml",
    )

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.marks = Marks(spec)

    def resume(self) -> None:
        self.marks = Marks.found_in_tree(self.spec)

    def admit(self, path: str, submitted: bytes | None, trusted: bytes | None) -> bytes | None:
        content = super().admit(path, submitted, trusted)
        if _is_build_script(path) and path not in self.spec.fix_paths and not _GENERATES.search(trusted or b""):
            return trusted
        if content is None or content == trusted:
            return content
        # `#[path]` makes a module of a file with any name.
        is_code = path.endswith(".rs") or b"macro_rules" in content
        if is_code and inline.shadowed_macros(content) - inline.shadowed_macros(trusted or b""):
            return trusted
        return self.graft(path, content, trusted or b"") if path.endswith((".rs", "Cargo.toml")) else content

    def graft(self, path: str, source: bytes, part: bytes) -> bytes:
        transplant = inline.transplant if path.endswith(".rs") else manifests.transplant
        return transplant(source, part)

    def run(self, shell: Shell) -> Iterator[Observation]:
        listing = shell.run(["cargo", "metadata", "--offline", "--no-deps", "--format-version=1"], separate_errors=True)
        if listing.code:
            yield Breakage("compile", listing.errors)
            return
        shell.log.pop()
        crates = dict(self._crates(json.loads(listing.output)["packages"]))
        yield from find_always_equal(ALWAYS_EQUAL, lambda path: path.endswith(".rs") and not self.protects(path))
        self.marks.place()
        tests = [*self._test_sources(), *self._settings()]
        seal = Seal(lambda: tests)
        for target in self.spec.targets:
            if self.spec.tests and not self.named_tests(f"{target}::"):
                continue
            if target not in crates:
                yield Breakage("load", f"Cargo knows no crate whose root is {target}.", target)
            elif failure := self._build(shell, target, crates[target]):
                yield failure
            else:
                yield from self._test(shell, target, crates[target], seal)

    def _crates(self, packages: list[dict[str, Any]]) -> Iterator[tuple[str, Crate]]:
        for package in packages:
            wanted = self.options.get("features", {}).get(package["name"], [])
            known = [name for name in wanted if name in package["features"]]
            command = ["cargo", "test", "--offline", f"--manifest-path={package['manifest_path']}"]
            command += [f"--features={','.join(known)}", *self.options.get("arguments", [])]
            for crate in package["targets"]:
                kind = crate["kind"][0]
                choice = f"--{kind}={crate['name']}" if kind in ("test", "bin", "example", "bench") else "--lib"
                root = posixpath.relpath(crate["src_path"], paths.SOURCE)
                yield root, Crate([*command, choice], [name for name in wanted if name not in known])

    def _build(self, shell: Shell, target: str, crate: Crate) -> Breakage | None:
        done = shell.run([*crate.command, "--no-run", "--message-format=json"], separate_errors=True)
        errors = compile_errors(done.output)
        shell.log[-1] = clip(f"$ {' '.join(crate.command)} --no-run\n{errors}{done.errors}[exit {done.code}]", 60_000)
        return Breakage("compile", errors or done.errors, target) if done.code else None

    def _test(self, shell: Shell, target: str, crate: Crate, seal: Seal) -> Iterator[Observation]:
        """An abort or a hang ends the process, so the others run again without the test that caused it."""
        env = _for_json(shell)
        command = [*crate.command, "--quiet", "--message-format=json", "--", *_LIBTEST]
        command += [f"--skip={test.partition('::')[2]}" for test in self.spec.skip if test.startswith(f"{target}::")]
        if named := self.named_tests(f"{target}::"):
            command += self.marks.around(named)
        limit, patience, hangs = max(self.spec.timeout / 2, 15), self.spec.test_timeout, 0
        for _ in range(_MOST_RUNS):
            # A build script, a macro or an earlier test has run the solver's code by now.
            if signs := seal.signs(target):
                yield from signs
                return
            done = shell.run(command, env=env, timeout=limit, patience=patience, separate_errors=True)
            run = read_run(done.output, done.errors, target, self.marks.sentinel, patience if done.timed_out else 0)
            real = [result for result in run.results if not self.marks.is_own(result.id)]
            failures = "".join(f"failed: {r.id}\n{r.message}\n" for r in real if r.status == "failed")
            shell.log[-1] = clip(f"$ {' '.join(crate.command)}\n{failures}{len(real)} tests reported", 60_000)
            yield from self.marks.vetted(run.results)
            yield from judge_planted("the last test", run.sentinel, due=False)
            if not run.culprit or f"--skip={run.culprit}" in command or shell.timed_out:
                break
            command.append(f"--skip={run.culprit}")
            hangs += (hung := done.timed_out and not self._is_changed(target, run.culprit))
            if hung and hangs == _MOST_HANGS and patience and not named:
                # libtest runs tests in the order of their names.
                later = (name for name in self._listed(shell, crate) if name > run.culprit)
                rest = [name for name in later if not self._is_changed(target, name)]
                command += [f"--skip={name}" for name in rest]
                yield Unreached([f"{target}::{name}" for name in rest])
        if crate.missing_features:
            yield Breakage("load", f"error: the package has no feature {', '.join(crate.missing_features)}", target)
        elif not run.whole:
            yield Breakage("crash", f"The tests did not run to their end.\n{done.errors}", target)

    def _is_changed(self, target: str, test: str) -> bool:
        """Whether its file is."""
        changed = (*self.spec.test_files, *self.spec.parts)
        modules = {posixpath.basename(path.removesuffix("/mod.rs").removesuffix(".rs")) for path in changed}
        return target in changed or not modules.isdisjoint(test.split("::"))

    def _listed(self, shell: Shell, crate: Crate) -> list[str]:
        listing = shell.run([*crate.command, "--quiet", "--", "--list", "--format=terse"], separate_errors=True)
        names = re.findall(r"(?m)^(\S+): test$", listing.output)
        return [name for name in names if name != self.marks.sentinel and not self.marks.is_own(name)]

    def _settings(self) -> list[str]:
        """What cargo reads anew after a build script has run, whether or not it exists yet."""
        folders = [posixpath.join(self.spec.workdir, *[".."] * up) for up in range(self.spec.workdir.count("/") + 3)]
        configs = (f"{folder}/.cargo/{name}" for folder in folders for name in ("config", "config.toml"))
        return [*configs, *(path for path in tracked_paths() if posixpath.basename(path) == "Cargo.toml")]

    def _test_sources(self) -> list[str]:
        names = (path for path in tree.walk(paths.SOURCE, lambda folder: folder == ".git") if path.endswith(".rs"))
        files = {path: file for path in names if (file := tree.read(paths.SOURCE / path))}
        return [path for path, file in files.items() if self.protects(path) or b"test]" in file.content]


def _for_json(shell: Shell) -> dict[str, str]:
    """libtest writes JSON only for a nightly compiler. No cargo may see the variable that stands for one, or it would
    build anew: neither the one that runs the tests, nor one that a test starts."""
    if "RUSTC_BOOTSTRAP" in shell.env:
        return {}
    runner = f"CARGO_TARGET_{platform.machine().upper()}_UNKNOWN_LINUX_GNU_RUNNER"
    cargo = shell.write("cargo", f'#!/bin/sh\nexec env -u RUSTC_BOOTSTRAP -u CARGO -u {runner} cargo "$@"\n')
    cargo.chmod(0o755)
    return {runner: f"/usr/bin/env RUSTC_BOOTSTRAP=1 CARGO={cargo}"}


def _is_build_script(path: str) -> bool:
    return posixpath.basename(path) == "build.rs" and (paths.SOURCE / path).with_name("Cargo.toml").exists()
