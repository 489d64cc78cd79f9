"""What each role hands in. The docstrings of the fields reach the model, in the schema."""

from typing import Self

from pydantic import model_validator

from legoflow_curator.domain.roles import Role
from legoflow_curator.llm.labels import Answer, Labels
from legoflow_curator.tasks.writing import Edit


class Draft(Answer):
    reason: str
    """One sentence on why the change is or is not substantial."""
    substantial: bool
    instruction: str
    """Markdown. Empty only if the change is not substantial."""
    labels: Labels

    @model_validator(mode="after")
    def _has_instruction(self) -> Self:
        if self.substantial and not self.instruction.strip():
            raise ValueError("a substantial change needs an instruction")
        return self


class Unstated(Answer):
    test: str
    """Its name, exactly as the brief gives it."""
    demand: str
    """The behaviour that it demands, in words that an issue could use."""
    needs_private_name: bool = False
    """True if only naming a private function, field or type could state it."""


class Review(Answer):
    unstated: list[Unstated]
    """What a test demands that neither the instruction nor the existing code settles. Usually empty."""
    hints: list[str]
    """Sentences of the instruction that give the location or the technique away. Usually empty."""
    untrue: tuple[str, ...] = ()
    """Claims of the instruction that the source or the tests contradict, each with what is true. Usually empty."""


class HardCoded(Answer):
    reason: str
    """One sentence: what the edits special-case, or why there are none."""
    edits: list[Edit]
    still_wrong: str = ""
    """An input that the instruction covers and `edits` get wrong."""
    partial_edits: tuple[Edit, ...] = ()
    """A second patch, which does only the part that seems checked."""

    @model_validator(mode="after")
    def _is_no_fix(self) -> Self:
        if self.edits and not self.still_wrong.strip():
            raise ValueError("edits need `still_wrong`, since a patch that gets every input right is the fix")
        return self


class MoreTests(Answer):
    reason: str
    """One sentence: what the new tests check, or why there are none."""
    hard_coding_is_right: bool = False
    """True if the patch that was meant to hard-code is in fact a correct fix for every input."""
    edits: list[Edit]


SCHEMAS: dict[Role, type[Answer]] = {
    Role.WRITER: Draft,
    Role.REVIEWER: Review,
    Role.HARD_CODER: HardCoded,
    Role.MENDER: MoreTests,
}
