"""Compiles units. One is compiled from nothing whenever any of its inputs differs, so no stale class is ever used."""

import contextlib
import hashlib
import os
import re
import shutil
import subprocess
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from urllib.parse import quote

from .inputs import Mentions, resource_files, source_files, source_folders
from .javac import CompileError, javac, joined
from .kotlinc import kotlinc
from .model import OUTPUTS, ROOT, Project, Unit

_LAUNCHER = Path(__file__).parent / "drivers"
_FRAMEWORKS = {"Platform": "/junit-platform-launcher/", "JUnit4": "/junit/junit/", "TestNg": "/org/testng/testng/"}
_TEST_LIBRARY = re.compile(r"/(junit|testng|assertj|hamcrest|mockito|opentest4j|truth|kotlin-test[\w-]*)/")


class Build:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.digests: dict[str, str] = {}

    def generate(self) -> None:
        for folder in self.project.generated:
            _remove(ROOT / folder)
        if command := self.project.generate:
            done = subprocess.run(command, cwd=ROOT / self.project.workdir, capture_output=True, check=False)
            if done.returncode:
                raise CompileError((done.stdout + done.stderr).decode(errors="replace"))

    def paths(self, entries: Sequence[str]) -> list[Path]:
        """A class path, with the units on it brought up to date.

        Jars that only tests use come first, so that the source cannot stand in for a test library.
        """
        units = {entry: unit for entry in entries if (unit := self.project.unit(entry))}
        theirs = {entry for unit in units.values() if not unit.is_test for entry in (*unit.classpath, *unit.runtime)}
        theirs = {entry for entry in theirs if not _TEST_LIBRARY.search(entry)}
        ordered = sorted(entries, key=lambda entry: not units[entry].is_test if entry in units else entry in theirs)
        return [path for entry in ordered for path in (self.whole(units[entry]) if entry in units else [ROOT / entry])]

    def whole(self, unit: Unit) -> list[Path]:
        """Compile all of a unit, unless that has been done from the very same inputs."""
        if unit.prebuilt:
            # No digest covers what the build tool made, so whatever rests on it is compiled again.
            self.digests.setdefault(unit.name, os.urandom(16).hex())
            return [ROOT / folder for folder in unit.prebuilt]
        output = _output(unit.name, "all")
        if unit.name not in self.digests:
            self.paths([*unit.classpath, *unit.processors])
            files, resources = [*source_files(unit), *_filled_templates(unit)], resource_files(unit.resources)
            upstream = [self.digests.get(entry, entry) for entry in (*unit.classpath, *unit.processors)]
            digest = _digest([unit, upstream, *resources.items(), *((file, file.read_bytes()) for file in files)])
            if not _is_current(output, digest):
                _start(output, resources)
                self._compile(unit, files, output)
                _stamp(output).write_text(digest)
            self.digests[unit.name] = digest
            _link(unit, output)
        return [output]

    def tests(self, unit: Unit, targets: Sequence[Path]) -> tuple[Path, dict[Path, str]]:
        """Compile as many of `targets` as possible. Returns their folder, and the errors of the others."""
        self.paths([*unit.classpath, *unit.processors])
        output = _output(unit.name, "chosen")
        _start(output, resource_files(unit.resources))
        _link(unit, output)
        mentions = Mentions(source_files(unit))
        faulty: dict[Path, str] = {}
        broken: dict[Path, str] = {}
        groups = [list(targets)]
        while groups:
            group = groups.pop()
            try:
                self._compile(unit, mentions.needed(group) - faulty.keys(), output)
            except CompileError as error:
                news = error.by_file.keys() - faulty.keys()
                faulty |= error.by_file
                broken |= {target: faulty[target] for target in group if target in faulty}
                rest = [target for target in group if target not in broken]
                if not news and len(rest) == 1:
                    broken[rest[0]] = str(error)
                elif rest:
                    groups += [rest] if news else [[target] for target in rest]
        return output, broken

    def launcher(self, unit: Unit) -> Path:
        """The launcher, with a part for each test framework that the unit has."""
        jars = [ROOT / entry for entry in unit.runtime if not self.project.unit(entry)]
        names = [name for name, mark in _FRAMEWORKS.items() if any(mark in str(jar) for jar in jars)]
        files = [_LAUNCHER / f"{name}.java" for name in ("Launcher", "Events", "Equality", *names)]
        digest = _digest([jars, *(file.read_bytes() for file in files)])
        output = _output("launcher", digest[:16])
        if not _is_current(output, digest):
            _start(output, {})
            try:
                javac(files, output, jars, ["-proc:none"])
            except CompileError as error:
                raise RuntimeError(f"The launcher does not fit this version of the test framework:\n{error}") from error
            _stamp(output).write_text(digest)
        return output

    def _compile(self, unit: Unit, files: Collection[Path], output: Path) -> None:
        """Kotlin comes first: its compiler can read Java sources, and javac reads only classes."""
        classpath, java = self.paths(unit.classpath), [file for file in files if file.suffix == ".java"]
        if unit.kotlin and len(java) < len(files):
            own = [name for name in unit.classpath if (used := self.project.unit(name)) and used.folder == unit.folder]
            kotlinc(unit.kotlin, files, output, classpath, self.paths(own))
        if java:
            javac(java, output, classpath, self._options(unit))

    def _options(self, unit: Unit) -> list[str]:
        # With the source path preferred, a class that is planted elsewhere cannot take the place of a test's helper.
        options = [*unit.options, "-sourcepath", joined(source_folders(unit)), "-Xprefer:source"]
        if any((folder / "module-info.java").exists() for folder in source_folders(unit)):
            # javac would find the descriptor on the source path, and switch to modules.
            options = [*unit.options, "-sourcepath", ""]
        processors = self.paths(unit.processors)
        return [*options, "-processorpath", joined(processors)] if processors else [*options, "-proc:none"]


def _filled_templates(unit: Unit) -> list[Path]:
    if not unit.templates:
        return []
    folder, texts = _output(unit.name, "templates"), resource_files(unit.templates)
    _start(folder, texts)
    return [folder / name for name in texts if name.suffix in unit.suffixes]


def _output(name: str, part: str) -> Path:
    return OUTPUTS / quote(name, safe="").replace("%", "-") / part


def _stamp(output: Path) -> Path:
    return output.with_suffix(".digest")


def _is_current(output: Path, digest: str) -> bool:
    return output.is_dir() and _stamp(output).is_file() and _stamp(output).read_text() == digest


def _digest(inputs: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for item in inputs:
        digest.update(repr(item).encode())
    return digest.hexdigest()


def _start(output: Path, resources: dict[Path, bytes]) -> None:
    _remove(_stamp(output))
    _remove(output)
    output.mkdir(parents=True)
    for name, content in resources.items():
        (output / name).parent.mkdir(parents=True, exist_ok=True)
        (output / name).write_bytes(content)


def _link(unit: Unit, output: Path) -> None:
    if unit.usual_output:
        link = ROOT / unit.usual_output
        with contextlib.suppress(OSError):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(output)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
