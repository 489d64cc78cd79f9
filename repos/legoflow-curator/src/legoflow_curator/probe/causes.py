"""Tells the tests that fail for the bug from those that lack a new name, or follow a test that left state behind."""

import time
from collections.abc import Iterator
from dataclasses import replace

from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.grader.report import Breakage, Report, Result
from legoflow_curator.languages import load_language
from legoflow_curator.probe.selection import select
from legoflow_curator.probe.sides import NO_PATCH, Sides, ample
from legoflow_curator.sources.change import Change, Diff, write_blob, write_tree
from legoflow_curator.tasks.results import Scope, TestResults, never_loaded, scope_of

_SECONDS_FOR_NEW_TESTS = 3
_SECONDS_FOR_OLD_TESTS = 30
"""An unchanged test that fails before the fix is the likelier to be a bystander."""


def try_stubs(sides: Sides, change: Change, results: TestResults, failing: list[Result]) -> tuple[bytes, Report | None]:
    """The stub under which most of the `failing` tests load, and its run. The patch is empty where none does."""
    best: tuple[int, bytes, Report | None] = (0, NO_PATCH, None)
    for patch in _stub_patches(change):
        sides.clock.note("Running the failing tests on a stub.")
        run = _run(sides, patch, scope_of(failing, results.scope), results)
        loaded = sum(not never_loaded(run, result) for result in failing)
        if loaded > best[0]:
            best = (loaded, patch, run)
        elif best[2] is None:
            best = (0, NO_PATCH, replace(run, results={}))
        if loaded == len(failing):
            break
        sides.tester.restart(patch)
    return best[1:]


def run_alone(sides: Sides, stub: bytes, results: TestResults) -> dict[str, bool]:
    """Whether each suspect passes before the fix when the tests ahead of it are gone.

    The suspects run together, and the first to fail has failed by itself. The others then run without it, so one round
    clears all that it had spoilt.
    """
    baseline = results.stub if stub and results.stub else results.before[0]
    selection = select(results)
    crashed = frozenset(test for test in selection.blocked if test in results.touched and not baseline.passed(test))
    suspects = [r for r in results.with_fix(selection.fail_to_pass | crashed) if not never_loaded(baseline, r)]
    alone, started, rounds = dict[str, bool](), time.monotonic(), 0
    while suspects:
        all_new = all(results.touched.get(result.id) == "code" for result in suspects)
        if rounds >= 2 and time.monotonic() - started > (_SECONDS_FOR_NEW_TESTS if all_new else _SECONDS_FOR_OLD_TESTS):
            break
        sides.clock.note(f"Running {len(suspects)} failing tests by themselves.")
        run, rounds = _run(sides, stub, scope_of(suspects, results.scope, named=True), results), rounds + 1
        alone |= {test: run.passed(test) for test in run.results if run.status(test) != "skipped"}
        suspects = [result for result in suspects if not run.passed(result.id)]
        first = next((test for test in run.results if run.status(test) == "failed"), suspects[0].id if suspects else "")
        if first and first not in run.results and run.broken:
            alone[first] = False
        suspects = [result for result in suspects if result.id != first]
    return alone


def _run(sides: Sides, patch: bytes, scope: Scope, results: TestResults) -> Report:
    """Empty bodies may well loop without end, or use up the memory."""
    try:
        return sides.run(patch, scope, ample(results.runs_with_fix)).renamed(results.loose)
    except Halt as failure:
        if failure.reason is not Reason.RESOURCE_LIMIT:
            raise
        return Report.of([Breakage("crash", failure.detail)])


def _stub_patches(change: Change) -> Iterator[bytes]:
    for files in load_language(change.language).stubs(change):
        modes = {path: (change.fixed if path in change.fixed else change.base).entries.get(path) for path in files}
        entries = {
            path: write_blob(change.base.repo, entry.mode if entry else "100644", files[path].encode(errors="replace"))
            for path, entry in modes.items()
        }
        if patch := Diff(change.base, write_tree(change.base, entries)).patch():
            yield patch
