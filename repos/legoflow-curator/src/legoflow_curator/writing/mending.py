"""Tries a mender's tests on a copy of the task. They are kept only if they catch a wrong solution, and nothing else."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from legoflow_curator.attempt import Attempt
from legoflow_curator.domain.outcome import Halt
from legoflow_curator.domain.selection import IDLE
from legoflow_curator.gates.candidate import Candidate
from legoflow_curator.gates.recovery import origins
from legoflow_curator.gates.regrade import choose_again, left_out, probe_again
from legoflow_curator.gates.stage import staged_copy
from legoflow_curator.gates.strength.check import survivors
from legoflow_curator.gates.strength.partial_fixes import partial_fixes
from legoflow_curator.grader.report import Result
from legoflow_curator.instructions.review import review
from legoflow_curator.languages.locator import Locator
from legoflow_curator.probe.selection import select
from legoflow_curator.probe.sides import ample, for_wrong_fixes
from legoflow_curator.sources.change import Change, Diff
from legoflow_curator.tasks.metadata import update_metadata
from legoflow_curator.tasks.results import Scope, TestResults
from legoflow_curator.tasks.writing import Edit, read_hard_coding, write_hard_coding
from legoflow_curator.triage.stage import take_out_tests
from legoflow_curator.writing.edits import Refused, with_edits

MARK = "model_written_tests"
_ALL_PARTS = 10_000


def with_more_tests(candidate: Candidate, edits: Sequence[Edit]) -> Change:
    """The task's change, with these edits to its tests. Raises `Refused`."""
    change, files = origins(candidate, candidate.record)[1], candidate.task.test_files
    if changed := next((edit for edit in edits if edit.old not in edit.new), None):
        raise Refused(f"No existing line may change, so `new` must hold `old`: {changed.old[:200]}")
    # A file that somebody edited in the task would lose that edit.
    as_made = {path: change.parts.get(path) or change.merged.read(path) for path in Locator(change).changed_files}
    allowed = [
        path for path, content in as_made.items() if (files / path).is_file() and (files / path).read_bytes() == content
    ]
    merged = with_edits(change.merged, edits, allowed)
    fixed, parts = take_out_tests(Diff(change.base, merged), change.project, change.language)
    if any(fixed.read(edit.path) != change.fixed.read(edit.path) for edit in edits):
        raise Refused("An edit lies outside the file's tests, and would change the source.")
    return replace(change, merged=merged, parts=parts)


def mended(candidate: Candidate, edits: Sequence[Edit], attempt: Attempt) -> Candidate:
    """A copy with the new tests, which has passed the gates that rest on tests. Raises `Refused`."""
    change, folder = with_more_tests(candidate, edits), Path(tempfile.mkdtemp(dir=attempt.folder))
    copy = staged_copy(candidate.task, folder, candidate.labels, candidate.environment, candidate.state)
    copy.as_made, copy.known_change = candidate.as_made, change
    for path in {edit.path for edit in edits}:
        (copy.task.test_files / path).write_bytes(change.parts.get(path) or change.merged.read(path) or b"")
    copy.task.test_patch.write_bytes(change.tests.patch())
    try:
        _adopt(copy, candidate, Locator(change), attempt)
    except Halt as objection:
        if objection.is_error:
            raise
        raise Refused(f"With the new tests the task fails: {objection}\n{objection.log[-2000:]}".strip()) from None
    return copy


def _adopt(copy: Candidate, original: Candidate, locator: Locator, attempt: Attempt) -> None:
    record, trial, task = original.record, read_hard_coding(original.task), copy.task
    results = probe_again(copy, locator, record.recipe, attempt.workspace.settings.validation, attempt.clock)
    known, changed = record.results.after[0].results, Scope(results.changed_targets)
    ran = changed.within(results.after[0]).results
    new = [test for test in ran if test not in known]
    kept = {*new, *record.selection.fail_to_pass, *(test for test in record.selection.graded if test in ran)}
    if lost := sorted(kept - select(results).graded):
        shown = (f"{test}: {ran[test].message[:600] if test in ran else 'it did not run'}" for test in lost[:5])
        raise Refused(*(f"It does not pass with the real fix in every run. {each}" for each in shown))
    tried = [trial.patch * trial.scores, trial.partial] if trial else []
    wrong, labels = [patch.encode() for patch in tried if patch], survivors(original.task)
    parts = partial_fixes(task.fix_patch.read_bytes(), locator.change, _ALL_PARTS)
    wrong += [part.patch for part in parts if part.left_out in labels]
    caught = {patch: _failing(copy, patch, results, kept.intersection(ran)) for patch in wrong}
    earlier = Locator(origins(original, record)[1])
    # A survivor has met only the fail-to-pass tests, so one of the project's own may catch it too.
    failed = set[str]().union(*caught.values())
    catching = {test for test in failed if test not in known or is_extended(ran[test], earlier, locator)}
    without = left_out(record) | {test: IDLE for test in new if test not in catching}
    if not catching:
        raise Refused("The wrong solutions pass the new tests too. Choose input on which they differ from the fix.")
    choose_again(copy, locator, record.recipe, results, without, attempt.clock, attempt.log)
    graded = copy.record.selection.graded
    if catching.isdisjoint(graded):
        raise Refused("The new tests use a private name, read the source, or mock the fix's own shape.")
    if findings := review(task.instruction_text(), copy.record.material):
        raise Refused(*(f"The new tests do not fit the instruction. {finding.detail}" for finding in findings))
    if trial:
        scores, partial = (patch if patch and caught[patch.encode()].isdisjoint(graded) else "" for patch in tried)
        write_hard_coding(task, trial.model_copy(update={"scores": bool(scores), "partial": partial}))
    update_metadata(task, {MARK: sorted({*task.read_toml()["metadata"].get(MARK, ()), *catching & graded})})


def is_extended(result: Result, earlier: Locator, now: Locator) -> bool:
    """Whether lines were added to this test, or to what it uses."""
    before, after = (locator.text(test) if (test := locator.locate(result)) else "" for locator in (earlier, now))
    return before != after


def _failing(copy: Candidate, patch: bytes, results: TestResults, tests: set[str]) -> set[str]:
    limits = for_wrong_fixes(results.with_fix(frozenset(tests)), ample(results.runs_with_fix))
    scope = Scope(results.changed_targets, results.scope.slow)
    report = copy.tester.grade(patch, None, sorted(tests), scope, limits).report
    return {test for test in tests if report and not report.passed(test)}
