"""Compiles the project and runs its tests, offline."""

import argparse
import json
import os
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from . import kotlin
from .building import Build
from .events import Item, breakage
from .inputs import HOLDS_TESTS, SPECIFICATION, Mentions, class_name, classes_to_run, source_files, text_of
from .javac import CompileError
from .kotlin_planting import as_java, respelt
from .launching import launch
from .model import DESCRIPTION, LEFT_OUT, ROOT, Project, Unit
from .planting import Planted, plant


@dataclass(frozen=True)
class Grading:
    """What only the grader asks for."""

    patience: float
    reserved: Sequence[str]
    suspects: Sequence[str]
    """Top-level classes whose `equals` is to be tried, with those nested in them."""
    namesakes: Sequence[str] = ()


def run(build: Build, targets: Sequence[str], grading: Grading | None) -> Iterator[Item]:
    owners = {target: build.project.owner(target) for target in targets}
    for target in (target for target in targets if owners[target] is None):
        yield breakage("load", f"{target} is in none of the test folders that the build declares.", target)
    for unit in build.project.units:
        obstacles = {target: _obstacle(unit, ROOT / target) for target in targets if owners[target] is unit}
        yield from (
            breakage("load", f"{target} cannot be run: {why}", target) for target, why in obstacles.items() if why
        )
        if files := [ROOT / target for target, why in obstacles.items() if not why]:
            yield from _run_unit(build, unit, files, grading)


def _obstacle(unit: Unit, file: Path) -> str:
    if file.suffix not in unit.suffixes:
        return f"only {' and '.join(unit.suffixes)} files are compiled in its module."
    is_spec = file.suffix == ".kt" and SPECIFICATION.search(text_of(file)) and not HOLDS_TESTS.search(text_of(file))
    return "its framework is not JUnit, TestNG or kotlin.test." if is_spec else ""


def _run_unit(build: Build, unit: Unit, files: list[Path], grading: Grading | None) -> Iterator[Item]:
    try:
        runtime = build.paths(unit.runtime)
        exposed = _exposed_by_kotlin(build.project, unit) if grading and grading.reserved else set()
        for name in grading.reserved if grading else ():
            if name in exposed or any((folder / f"{name.replace('.', '/')}.class").exists() for folder in runtime):
                message = f"The source declares {name}, which hides a part of the test framework."
                yield {"guard": "hidden assertions", "message": message}
                raise CompileError(message)
        # Their sources are gone before any code under test runs.
        with tempfile.TemporaryDirectory() as folder:
            planted = _plant(unit, files, Path(folder), grading.namesakes) if grading else []
            classes, broken = build.tests(unit, [*files, *(own.file for own in planted)])
    except CompileError as error:
        yield from (breakage("compile", str(error), str(file.relative_to(ROOT))) for file in files)
        return
    yield from (breakage("compile", broken[file], str(file.relative_to(ROOT))) for file in files if file in broken)
    planted = [
        replace(own, styles=respelt(own.name, own.styles, grading.namesakes, classes)) for own in planted if grading
    ]
    compiled = [file for file in files if file not in broken]
    suspects = [name for outer in grading.suspects for name in _with_nested(outer, runtime)] if grading else []
    patience = grading.patience if grading else None
    yield from launch(unit, [build.launcher(unit), classes, *runtime], compiled, patience, planted, suspects)


def _plant(unit: Unit, files: list[Path], folder: Path, namesakes: Sequence[str]) -> list[Planted]:
    needed = sorted(Mentions(source_files(unit)).needed(files))
    texts = [as_java(text_of(file), unit) if file.suffix == ".kt" else text_of(file) for file in needed]
    classes = {name for file in files for name in classes_to_run(file, text_of(file))}
    own = [test for test in namesakes if re.split(r"::|\$", test)[0] in classes]
    return list(plant(texts, class_name("", text_of(files[0])), folder, own))


def _exposed_by_kotlin(project: Project, tests: Unit) -> set[str]:
    """The top-level names of the main code. One may be a function, which no class file's name shows."""
    units = (unit for unit in project.units if unit.kotlin and not unit.is_test and unit.name in tests.classpath)
    texts = (text_of(file) for unit in units for file in source_files(unit) if file.suffix == ".kt")
    return {name for text in texts for name in kotlin.exposed(text)}


def _with_nested(name: str, classpath: Sequence[Path]) -> list[str]:
    path = name.replace(".", "/")
    files = (file for folder in classpath if folder.is_dir() for file in folder.glob(f"{path}$*.class"))
    return [name, *(f"{name}${file.stem.partition('$')[2]}" for file in files)]


def _find(project: Project, wanted: Sequence[str]) -> list[str]:
    """The test files that have these class names or paths. All of them, if none is named."""
    found: dict[str, set[object]] = {}
    for file in (file for unit in project.units if unit.is_test for file in source_files(unit)):
        text = text_of(file)
        if wanted or HOLDS_TESTS.search(text):
            names = classes_to_run(file, text)
            found[str(file.relative_to(ROOT))] = {file, file.stem, *names, *(name.rpartition(".")[2] for name in names)}
    chosen = {name: [path for path in found if found[path] & {name, Path(name).resolve()}] for name in wanted}
    if unknown := [name for name in wanted if not chosen[name]]:
        sys.exit(f"There is no test class {unknown[0]}. Give a class's name or the path of its file.")
    return sorted({path for paths in chosen.values() for path in paths} if wanted else found)


def _show(items: Iterator[Item]) -> int:
    counts: Counter[str] = Counter()
    shown = set()
    for item in items:
        status = item.get("status", "files not run")
        counts[status] += 1
        if status == "failed" or ("kind" in item and item["message"] not in shown):
            print(f"FAILED {item.get('id', item['target'])}\n{item['message']}\n", flush=True)
            shown.add(item["message"])
    print(", ".join(f"{count} {status}" for status, count in sorted(counts.items())) or "No test ran.")
    return int(not counts or bool(counts.keys() - {"passed", "skipped"}))


def _prepare(build: Build) -> None:
    for unit in build.project.units:
        if unit.is_test:
            build.paths([entry for entry in unit.runtime if (used := build.project.unit(entry)) and not used.is_test])
            build.launcher(unit)


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("run-tests", description=__doc__)
    parser.add_argument("tests", nargs="*", help="test classes, by name or path (default: all)")
    parser.add_argument("--build", action="store_true", help="only compile the main code")
    parser.add_argument("--report", type=int, help=argparse.SUPPRESS)
    parser.add_argument("--patience", type=float, help=argparse.SUPPRESS)
    parser.add_argument("--reserved", action="append", default=[], help=argparse.SUPPRESS)
    parser.add_argument("--suspect", action="append", default=[], help=argparse.SUPPRESS)
    parser.add_argument("--namesake", action="append", default=[], help=argparse.SUPPRESS)
    return parser.parse_args()


def main() -> int:
    given = _arguments()
    try:
        build = Build(Project.from_json(DESCRIPTION.read_text()))
    except (OSError, ValueError, TypeError, KeyError) as error:
        sys.exit(f"{DESCRIPTION} cannot be read ({error}). The recipe must run `provision freeze`, which writes it.")
    if build.project.left_out and (given.build or given.report is not None):
        print(LEFT_OUT + ", ".join(build.project.left_out), flush=True)
    if given.report is not None:
        with os.fdopen(given.report, "w") as report:
            grading = Grading(given.patience, given.reserved, given.suspect, given.namesake)
            for item in run(build, given.tests, grading):
                print(json.dumps(item), file=report, flush=True)
        return 0
    try:
        build.generate()
        if given.build:
            _prepare(build)
            return 0
    except CompileError as error:
        sys.exit(str(error))
    return _show(run(build, _find(build.project, given.tests), None))


if __name__ == "__main__":
    sys.exit(main())
