"""Grades a hard-coder's wrong solutions. It plays a solver, so nothing that it is told may show a hidden test."""

import posixpath
import re
from collections.abc import Collection, Sequence
from itertools import takewhile

from legoflow_curator.domain.brief import Material
from legoflow_curator.gates.candidate import Candidate
from legoflow_curator.gates.strength.measure import built_by_report
from legoflow_curator.grader.report import Report
from legoflow_curator.instructions.tokens import tokens
from legoflow_curator.languages.locator import words
from legoflow_curator.sources.change import Diff
from legoflow_curator.tasks.record import Record
from legoflow_curator.tasks.writing import Attempts, Edit
from legoflow_curator.writing.answers import HardCoded
from legoflow_curator.writing.edits import Refused, with_edits

_MOST_SHOWN = 2000
_BARE_PLACE = re.compile(r"\s*\S+:\d+:\d+\s*")
"""TypeScript points so at a declaration that bears on an error elsewhere."""


def grade_attempts(candidate: Candidate, answer: HardCoded) -> Attempts:
    """Raises `Refused` where the hard-coding does not even build, since it would show nothing of the tests."""
    patch, partial = (_patch(candidate, edits) for edits in (answer.edits, answer.partial_edits))
    grade, of_part = (candidate.tester.grade(each, fail_fast=True) if each else None for each in (patch, partial))
    scores = grade is not None and grade.reward >= 1
    edited = {edit.path for edit in answer.edits}
    if (
        grade
        and grade.report
        and not scores
        and (faults := build_faults(grade.report, candidate.record, patch, edited))
    ):
        raise Refused(*faults)
    return Attempts(
        reason=f"{answer.reason} Still wrong: {answer.still_wrong}" if patch else answer.reason,
        patch=patch.decode(errors="replace"),
        scores=scores,
        partial=partial.decode(errors="replace") if of_part and of_part.reward >= 1 else "",
    )


def _patch(candidate: Candidate, edits: Sequence[Edit]) -> bytes:
    if not edits:
        return b""
    base = candidate.change.base
    return Diff(base, with_edits(base, edits, candidate.record.material.buggy_source)).patch()


def build_faults(report: Report, record: Record, patch: bytes, edited: Collection[str]) -> list[str]:
    """Why the tests had no say on a patch. Where they check types, an error in them is their verdict."""
    if built_by_report(report):
        return []
    failures = [result for result in report.results.values() if result.status == "failed"]
    output = "\n".join(each.message for each in report.broken or failures)
    missing = words(output).intersection(record.material.brief.required_names) - words(patch.decode(errors="replace"))
    faults = [f"The patch lacks the name `{name}`, which the instruction asks for." for name in sorted(missing)]
    if own := _errors_in(edited, output, record.material):
        faults.append(f"The patch does not build.\n{own}")
    results = record.results
    as_before = bool(report.broken) and all(results.before[0].breakage(each.target) for each in report.broken)
    if faults or (as_before and not results.stub_loads):
        return faults
    return [
        "Code that calls the patch does not build. Keep every name and signature, and add those that are asked for."
    ]


def _errors_in(edited: Collection[str], output: str, material: Material) -> str:
    """The lines of `output` around each place in an edited file, up to any that names or quotes a test."""
    secrets, lines = material.secrets, output.splitlines()
    place = re.compile(rf"(?<![\w.-])({_names(edited)})(:|\(|\", line )\d")
    hidden = [tokens(line) for line in secrets.test_lines if words(line)]
    of_tests = re.compile(_names([*secrets.test_paths, *secrets.test_names]) or "(?!)")

    def is_safe(line: str) -> bool:
        return not of_tests.search(line) and not any(map(tokens(line).__contains__, hidden))

    kept: set[int] = set()
    for at in (at for at, line in enumerate(lines) if place.search(line) and not _BARE_PLACE.fullmatch(line)):
        # Some compilers say what is wrong before they say where.
        start = at - 1 if at and lines[at - 1].startswith("error") else at
        kept.update(takewhile(lambda number: is_safe(lines[number]), range(start, min(at + 4, len(lines)))))
    return "\n".join(lines[number] for number in sorted(kept))[:_MOST_SHOWN]


def _names(paths: Collection[str]) -> str:
    return "|".join(re.escape(posixpath.basename(path)) for path in paths)
