"""Writes a task's tests/: the hidden tests, the grader, and what the grader needs to know."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from legoflow_curator.domain.languages import runners
from legoflow_curator.domain.outcome import BrokenTask
from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.domain.selection import Selection
from legoflow_curator.files import packaged
from legoflow_curator.grader.expected import Expected
from legoflow_curator.grader.runner import load_runner
from legoflow_curator.grader.spec import FORMAT_VERSION, Spec
from legoflow_curator.languages import suite_of
from legoflow_curator.languages.classify import with_roles
from legoflow_curator.sources.change import Change
from legoflow_curator.sources.git import EXECUTABLE, SYMLINK
from legoflow_curator.sources.submodules import declared
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.results import TestResults


def make_spec(change: Change, recipe: Recipe, targets: Sequence[str], timeout: float) -> Spec:
    runner = load_runner(current(Spec(recipe.runner, conventions=change.project.conventions)))
    # The solver's version of a protected file is never used, so where the fix changes one the task must bring it.
    trusted = {*change.tests.paths, *(path for path in change.fix.paths if runner.protects(path))} - change.parts.keys()
    modes = {path: change.merged.entries[path].mode for path in sorted(trusted) if path in change.merged}
    spec = Spec(
        runner=recipe.runner,
        runner_options=suite_of(change, recipe).runner_options(change, recipe) | recipe.runner_options,
        targets=list(targets),
        workdir=recipe.workdir,
        env=recipe.env | recipe.build_env,
        regenerate=list(recipe.regenerate),
        rebuild=list(recipe.rebuild),
        timeout=round(timeout),
        fix_paths=list(change.fix.paths),
        test_files=[path for path, mode in modes.items() if mode != SYMLINK],
        executables=[path for path, mode in modes.items() if mode == EXECUTABLE],
        links={path: os.fsdecode(change.merged.read(path) or b"") for path, mode in modes.items() if mode == SYMLINK},
        removed=sorted(trusted - modes.keys()),
        parts=sorted(change.parts),
        conventions=change.project.conventions,
        # A project may have moved such a folder's files into its own tree, and kept the entry.
        submodules=[f for f in declared(change.merged) if not any(p.startswith(f"{f}/") for p in change.fix.paths)],
        services=[service.title for service in recipe.services],
    )
    return current(spec)


def current(spec: Spec) -> Spec:
    """`spec` with what today's grader must be told of the languages."""
    known = with_roles(spec.conventions)
    return replace(spec, runner_class=runners()[spec.runner], conventions=known, format_version=FORMAT_VERSION)


def write_tests(task: TaskDir, change: Change, spec: Spec) -> None:
    spec = current(spec)
    shutil.rmtree(task.tests, ignore_errors=True)
    change.merged.preload(spec.test_files)
    for path, content in (
        {path: change.merged.read(path) or b"" for path in spec.test_files} | {**change.parts}
    ).items():
        (task.test_files / path).parent.mkdir(parents=True, exist_ok=True)
        (task.test_files / path).write_bytes(content)
    copy_grader(task, spec)
    shutil.copyfile(packaged("tasks/templates/test.sh"), task.test_script)
    task.test_script.chmod(0o755)
    task.test_patch.write_bytes(change.tests.patch())
    task.spec.write_text(spec.to_json())


def write_expected(task: TaskDir, selection: Selection, results: TestResults) -> None:
    expected = Expected(
        sorted(selection.fail_to_pass),
        sorted(selection.pass_to_pass),
        blocked=sorted(selection.blocked),
        changed=sorted(test for test in selection.pass_to_pass if results.touched.get(test) == "code"),
        excused=results.excused,
    )
    task.expected.write_text(expected.to_json())


def read_expected(task: TaskDir) -> Expected:
    try:
        return Expected.from_json(task.expected.read_text())
    except (OSError, ValueError, TypeError) as error:
        raise BrokenTask(f"{task.id}: tests/expected.json cannot be read: {error}. Correct it.") from error


def copy_grader(task: TaskDir, spec: Spec) -> None:
    """The language-free half, and the runner's module or package with the drivers that it uses."""
    root = task.grader
    drivers = [f"drivers/{name}" for name in load_runner(spec).drivers]
    for name, extra in (("legoflow_curator.grader", []), (spec.runner_class.partition(":")[0], drivers)):
        module = Path(str(import_module(name).__file__))
        is_package = module.name == "__init__.py"
        folder = Path(*name.split(".")[: None if is_package else -1])
        for pattern in ("*.py" if is_package else module.name, *extra):
            for file in module.parent.glob(pattern):
                copy = root / folder / file.relative_to(module.parent)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
        # A package without this file would give way to an installed one of the same name.
        for package in (folder, *folder.parents)[:-1]:
            (root / package / "__init__.py").touch()
    shutil.copyfile(packaged("tasks/templates/grader_main.py"), root / "__main__.py")
