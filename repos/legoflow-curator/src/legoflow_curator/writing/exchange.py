"""Takes a task from role to role, for as long as an answer is at hand. Where none is, the task keeps its place."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from pydantic import ValidationError

from legoflow_curator.attempt import Attempt
from legoflow_curator.domain.brief import Description
from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.domain.roles import Role
from legoflow_curator.domain.selection import UNSTATED
from legoflow_curator.gates.candidate import Candidate
from legoflow_curator.gates.recovery import origins
from legoflow_curator.gates.registry import GATES, gates_in_containers
from legoflow_curator.gates.regrade import choose_again, left_out
from legoflow_curator.gates.run import due_gates, run_gates
from legoflow_curator.instructions import extracted, labels
from legoflow_curator.instructions.examples import shown_values, shows_every_case
from legoflow_curator.instructions.review import review
from legoflow_curator.languages.locator import Locator
from legoflow_curator.llm.labels import Answer
from legoflow_curator.tasks.assemble import write_description
from legoflow_curator.tasks.metadata import read_metadata
from legoflow_curator.tasks.writing import (
    Attempts,
    Progress,
    read_hard_coding,
    read_progress,
    write_hard_coding,
    write_progress,
)
from legoflow_curator.writing.answers import Draft, HardCoded, MoreTests, Review
from legoflow_curator.writing.edits import Refused
from legoflow_curator.writing.hard_coding import grade_attempts
from legoflow_curator.writing.mending import mended, with_more_tests
from legoflow_curator.writing.supplied import Supplied
from legoflow_curator.writing.wanted import wanted_role
from legoflow_curator.writing.writers import Writers

_OWN_VALUES = "The examples are the graded cases, so a solver could hard-code them. Use values of your own in place of"


@dataclass
class Exchange:
    candidate: Candidate
    writers: Writers
    attempt: Attempt
    wait_for_room: Callable[[], None]
    """To be called before any container starts."""
    rewrite: bool = True
    """Whether a writer replaces extracted prose that has passed the gates."""
    progress: Progress = field(init=False)

    def __post_init__(self) -> None:
        self.progress = read_progress(self.candidate.task)

    def describe(self) -> None:
        """Raises `Halt` for a change that is not substantial, or whose every test is unfair."""
        if handed_in := self.writers.handed_in:
            self.writers.handed_in = None
            self._take(*handed_in)
        elif self.writers.models and Role.WRITER in self.progress.finished and not self._is_sound():
            # Another model, or another day's, may do better. The same one's answers are remembered.
            self.progress = Progress()
            self._save()
        self._consult(lambda role: role is Role.WRITER or self.progress.draft is not None)
        if not (task := self.candidate.task).instruction_text():
            write_description(task, extracted.describe(self.candidate.record.material))
            self._save()

    def mend(self) -> None:
        self._consult(lambda role: True)

    def _consult(self, is_due: Callable[[Role], bool]) -> None:
        while self.writers.models:
            run_gates(self.candidate, GATES, self.attempt.clock)
            role = wanted_role(self.candidate.task, self.attempt.workspace.settings.writing, rewrite=self.rewrite)
            if not (role and is_due(role) and (answer := self.writers.ask(role, self.candidate, self.progress))):
                return
            self._take(role, answer)

    def _is_sound(self) -> bool:
        run_gates(self.candidate, GATES, self.attempt.clock)
        return not due_gates(self.candidate.task, [gate for gate in GATES if gate.name == "instruction"])

    def _take(self, role: Role, answer: Answer) -> None:
        # Our own changes to the tests put nothing new within a cheat's reach.
        is_current = not due_gates(self.candidate.task, gates_in_containers())
        as_made, self.candidate.as_made = self.candidate.as_made, self.candidate.as_made or is_current
        self.progress.findings = ()
        try:
            match answer:
                case Draft() | Supplied():
                    self._take_draft(answer)
                case Review() if self.progress.proposal:
                    role = Role.MENDER
                    self._take_review_of_tests(answer)
                case Review():
                    self._take_review(answer)
                case HardCoded():
                    self._take_hard_coding(answer)
                case MoreTests():
                    self._take_tests(answer)
        except Refused as refusal:
            self._send_back(role, refusal.args)
        self.candidate.as_made = as_made
        self._save()

    def _save(self) -> None:
        if self.progress != Progress() or self.candidate.task.writing.exists():
            write_progress(self.candidate.task, self.progress)

    def _send_back(self, role: Role, findings: tuple[str, ...]) -> None:
        """`role` is the reviewer where it refuses a draft."""
        progress = self.progress
        progress.findings = findings
        is_last = self._is_last_try(role)
        progress.sent_back[role] = progress.sent_back.get(role, 0) + 1
        progress.waits_for = author = Role.WRITER if role is Role.REVIEWER else role
        if is_last and author is Role.HARD_CODER:
            self._adopt_draft()
        if is_last:
            self._finish(author)

    def _is_last_try(self, role: Role) -> bool:
        return self.progress.sent_back.get(role, 0) >= self.attempt.workspace.settings.llm_api.max_rewrites

    def _finish(self, role: Role) -> None:
        progress = self.progress
        progress.finished, progress.proposal = (*progress.finished, role), ()
        progress.waits_for = progress.draft = progress.fallback = None

    def _take_draft(self, answer: Draft | Supplied) -> None:
        if not answer.substantial:
            reason = " ".join(self.writers.redact(answer.reason).split())[:400]
            raise Halt(Reason.NOT_SUBSTANTIAL, f"Its writer judged the change not substantial: {reason}")
        material, progress = self.candidate.record.material, self.progress
        progress.draft, progress.proposal = self._description(answer), ()
        text, brief = progress.draft.instruction, material.brief
        findings = [finding.detail for finding in review(text, material)]
        is_first = not progress.sent_back and not self._is_last_try(Role.WRITER)
        if isinstance(answer, Draft) and is_first and shows_every_case(text, brief):
            findings.append(f"{_OWN_VALUES}: {', '.join(shown_values(text, brief)[:10])}")
        if findings:
            raise Refused(*findings)
        if isinstance(answer, Draft) or self.writers.models:
            progress.waits_for = Role.REVIEWER
        else:
            self._adopt_draft()

    def _description(self, answer: Draft | Supplied) -> Description:
        material, text = self.candidate.record.material, answer.instruction.strip() + "\n"
        by_rule = labels.by_rule(text, material, "model" if isinstance(answer, Draft) else "supplied")
        if answer.labels:
            tags = answer.labels.tags(material.brief.language)
            return by_rule.model_copy(update={"category": answer.labels.category, "tags": tags})
        held = read_metadata(self.candidate.task)
        with suppress(ValidationError):
            return Description.model_validate(dict(by_rule) | {"category": held.category, "tags": held.tags})
        return by_rule

    def _take_review(self, answer: Review) -> None:
        """A test stays unfair where the instruction could state its demand only by giving the fix away."""
        progress, is_last = self.progress, self._is_last_try(Role.REVIEWER)
        sayable = (each.demand for each in answer.unstated if not each.needs_private_name)
        findings = [f"The tests demand this, so state it: {demand}" for demand in sayable]
        flaws = [f"This gives the fix away, so say only what should happen: {hint}" for hint in answer.hints]
        flaws += [f"This is not so, so correct it or leave it out: {claim}" for claim in answer.untrue]
        if progress.draft and not flaws:
            progress.fallback = (progress.draft, tuple(each.test for each in answer.unstated))
        if not progress.fallback or ((flaws or findings) and not is_last):
            raise Refused(*findings, *flaws)
        progress.draft, unfair = progress.fallback
        if unfair:
            self._stop_grading(unfair)
        if self.candidate.record.material.buggy_source:
            progress.waits_for, progress.fallback = Role.HARD_CODER, None
        else:
            self._adopt_draft()

    def _stop_grading(self, names: tuple[str, ...]) -> None:
        record = self.candidate.record
        tests = {name: test.ids for test in record.material.brief.tests for name in (test.name, *test.ids)}
        if unknown := [name for name in names if name not in tests]:
            raise Refused(f"The reviewer found a test unfair that is not graded by that name: {unknown[0]}")
        without = left_out(record) | {test: UNSTATED for name in names for test in tests[name]}
        self.wait_for_room()
        locator, clock = Locator(origins(self.candidate, record)[1]), self.attempt.clock
        choose_again(self.candidate, locator, record.recipe, record.results, without, clock, self.attempt.log)

    def _take_hard_coding(self, answer: HardCoded) -> None:
        if answer.edits or answer.partial_edits:
            self.wait_for_room()
        attempts = grade_attempts(self.candidate, answer)
        self._adopt_draft()
        write_hard_coding(self.candidate.task, attempts)

    def _adopt_draft(self) -> None:
        if self.progress.draft:
            write_description(self.candidate.task, self.progress.draft)
        self.progress = Progress(finished=() if self.progress.draft else self.progress.finished)

    def _take_tests(self, answer: MoreTests) -> None:
        if answer.hard_coding_is_right and (trial := read_hard_coding(self.candidate.task)):
            write_hard_coding(self.candidate.task, Attempts(reason=answer.reason, partial=trial.partial))
        if not (answer.edits and self.attempt.workspace.settings.writing.model_tests):
            self._finish(Role.MENDER)
            return
        self.progress.proposal = tuple(answer.edits)
        self.wait_for_room()
        with_more_tests(self.candidate, answer.edits)
        self.progress.waits_for = Role.REVIEWER

    def _take_review_of_tests(self, answer: Review) -> None:
        if answer.unstated:
            raise Refused(*(f"The instruction does not ask for this: {each.demand}" for each in answer.unstated))
        self.wait_for_room()
        self.candidate = mended(self.candidate, self.progress.proposal, self.attempt)
        if (trial := read_hard_coding(self.candidate.task)) and trial.scores:
            self.progress.proposal = ()
            raise Refused("The new tests are kept, but the patch that hard-codes inputs passes them too.")
        self._finish(Role.MENDER)
