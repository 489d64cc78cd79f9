"""Gives a finished task a model's instruction. The instruction has no bearing on the reward, so nothing is rebuilt."""

import shutil
from dataclasses import replace
from typing import TYPE_CHECKING

from legoflow_curator.outcome import Status
from legoflow_curator.runs.attempt import Attempt, Finished
from legoflow_curator.runs.records import Outcome
from legoflow_curator.runs.shelf import Shelf
from legoflow_curator.tasks.assemble import write_description
from legoflow_curator.tasks.evidence import changed_since_verified, read_evidence, write_evidence
from legoflow_curator.tasks.layout import BrokenTask, TaskDir
from legoflow_curator.verification.stage import instruction_check

if TYPE_CHECKING:
    from legoflow_curator.llm.models import Models


def redescribe(attempt: Attempt, earlier: Outcome, shelf: Shelf, models: "Models") -> Finished | None:
    """None where the task must be made anew, because its brief is gone or it was changed after it was verified."""
    task, brief = shelf.find(attempt.ref), shelf.read_brief(earlier)
    try:
        evidence = read_evidence(task) if task and not changed_since_verified(task) else None
    except BrokenTask:
        return None
    if not (task and brief and evidence):
        return None
    params = shelf.workspace.settings.language(brief.language).params
    attempt.language, attempt.evidence = brief.language, dict(earlier.evidence)
    attempt.models = models.for_pr(task.id, shelf.options.cc_timeout or params.cc_timeout)
    attempt.clock.enter("describe")
    try:
        description = attempt.models.describe(brief)
    except Exception as error:
        return attempt.halted(error)
    if description.findings and earlier.status is Status.VERIFIED:
        detail = "The model's instruction did not pass the review, so the extracted one stays."
        return Finished(replace(earlier, detail=detail, usage=attempt.models.usage), kept=True)
    staged = TaskDir(shutil.copytree(task.root, attempt.folder / task.id, symlinks=True))
    write_description(staged, description)
    checks = evidence.checks | {"instruction": instruction_check(description)}
    write_evidence(staged, checks, evidence.dropped_tests)
    attempt.evidence["checks"] = checks
    attempt.clock.enter("commit")
    finished = attempt.described(staged, brief, description)
    timings = earlier.timings | finished.outcome.timings
    return replace(
        finished, outcome=replace(finished.outcome, seconds=earlier.seconds + attempt.clock.elapsed, timings=timings)
    )
