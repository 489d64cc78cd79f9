"""The hard-coding gate: a solution that serves only the instruction's examples, or guessed inputs, does not score."""

from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.gates.candidate import Candidate
from legoflow_curator.gates.registry import Answer
from legoflow_curator.instructions.examples import shown_values, shows_every_case
from legoflow_curator.tasks.metadata import read_metadata
from legoflow_curator.tasks.writing import digest, read_hard_coding

_REMEDY = "It needs tests on other inputs, or an instruction with other examples."
_NAMED = 4


def check(candidate: Candidate) -> Answer:
    """A model's patch is graded where there is one. Else rules compare the instruction's values with the tests'."""
    task, brief = candidate.task, candidate.record.material.brief
    if trial := read_hard_coding(task):
        scores, is_current = trial.scores, trial.tests == digest(task, task.tests)
        if trial.patch and not is_current:
            scores = candidate.tester.grade(trial.patch.encode(), fail_fast=True).reward >= 1
        found = {"by": "trial" if trial.patch else "a model, which found nothing to hard-code", "scores": scores}
        # What it leaves out may be harmless, as with a part of the real fix.
        found |= {"partial_fix_scores": True} if trial.partial and is_current else {}
        detail = "A patch that hard-codes the instruction's examples and guessed inputs scores."
    else:
        text, is_extracted = task.instruction_text(), read_metadata(task).instruction_source == "extracted"
        scores = shows_every_case(text, brief, by_author=is_extracted)
        found = {"by": "rules", "scores": scores}
        values = ", ".join(repr(value[:40]) for value in shown_values(text, brief)[:_NAMED])
        detail = f"The instruction shows the input of every graded test ({values}), so hard-coding them would score."
    return Answer(found, Halt(Reason.EXAMPLES_SCORE, f"{detail} {_REMEDY}") if scores else None)
