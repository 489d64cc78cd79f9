"""Whose answer a task can use next. It reads the task's files, and runs nothing."""

from legoflow_curator.config.schema import Writing
from legoflow_curator.domain.roles import Role
from legoflow_curator.gates.registry import HARD_CODING
from legoflow_curator.gates.strength.check import survivors
from legoflow_curator.tasks.evidence import Verdict, usable_evidence
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.metadata import read_metadata
from legoflow_curator.tasks.writing import read_hard_coding, read_progress


def wanted_role(task: TaskDir, settings: Writing, *, rewrite: bool = True) -> Role | None:
    """Without `rewrite`, extracted prose that has passed the gates is left as it is."""
    progress, evidence = read_progress(task), usable_evidence(task)
    if progress.waits_for:
        return progress.waits_for
    verdicts = {name: result.verdict for name, result in evidence.gates.items()} if evidence else {}
    is_sound, is_weak = verdicts.get("instruction") is Verdict.PASS, verdicts.get(HARD_CODING) is Verdict.WAIT
    is_extracted = read_metadata(task).instruction_source == "extracted"
    trial = read_hard_coding(task)
    is_partial = bool(survivors(task) or (trial and trial.partial))
    needs = {
        Role.WRITER: not is_sound or (is_extracted and (rewrite or is_weak)),
        Role.HARD_CODER: is_weak and not trial,
        # Even where it may add no test, it can tell that a hard-coder has written the fix.
        Role.MENDER: is_sound and (trial is not None if is_weak else settings.model_tests and is_partial),
    }
    return next((role for role, needed in needs.items() if needed and role not in progress.finished), None)
