"""The instruction gate: whoever wrote or edited it, it gives nothing away and says what the tests demand."""

from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.gates.candidate import Candidate
from legoflow_curator.gates.registry import Answer
from legoflow_curator.instructions.extracted import thinness
from legoflow_curator.instructions.review import review
from legoflow_curator.tasks.metadata import read_metadata


def check(candidate: Candidate) -> Answer:
    task, material = candidate.task, candidate.record.material
    text, source = task.instruction_text(), read_metadata(task).instruction_source
    findings = [*review(text, material), *(thinness(text, material) if source in ("extracted", None) else ())]
    found = {"source": source, "findings": [finding.detail for finding in findings]}
    if not findings:
        return Answer(found)
    leaky = any(finding.kind == "leak" for finding in findings)
    reason = Reason.LEAKY_INSTRUCTION if leaky else Reason.THIN_INSTRUCTION
    return Answer(found, Halt(reason, " ".join(finding.detail for finding in findings)))
