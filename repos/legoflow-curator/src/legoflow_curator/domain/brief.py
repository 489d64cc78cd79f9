"""What the describe stage is given, and what it gives back."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from legoflow_curator.domain.pull import PullRequest

Category = Literal["bugfix", "feature"]
Area = Literal["backend", "frontend", "fullstack", "cli", "library", "framework"]
InstructionSource = Literal["model", "extracted", "supplied"]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Signature(_Frozen):
    """A new or changed public definition that the graded tests use."""

    name: str
    module: str
    """How a caller reaches it (a module, package or header); never a source path."""
    text: str
    doc: str = ""
    is_new: bool = True


class Failure(_Frozen):
    """What one graded test observed before the fix."""

    test: str
    case_of: str = ""
    """The test function, where several cases share one."""
    message: str


class GradedTest(_Frozen):
    """A test that a solver must make pass, with all its cases."""

    name: str
    ids: tuple[str, ...]
    text: str = ""
    """With the helpers that it uses. Empty where it is long or was not found, and `Brief.added_tests` shows it."""
    values: tuple[str, ...] = ()
    """The strings and numbers that tell its failing cases from other input."""
    observed: tuple[str, ...] = ()
    """Those of them that its failures showed."""


class Brief(_Frozen):
    """What a writer may see of a pull request that passed the probe. It has no field for the fix."""

    pr: PullRequest
    language: str
    readme: str = ""
    release_notes: str = ""
    """What the pull request added to a changelog."""
    tests: tuple[GradedTest, ...] = ()
    added_tests: dict[str, str] = {}
    """The diff of each changed test file that `tests` does not cover."""
    failures: tuple[Failure, ...] = ()
    signatures: tuple[Signature, ...] = ()
    required_names: tuple[str, ...] = ()
    required_messages: tuple[str, ...] = ()
    """New names and exact strings of the fix that graded tests depend on."""
    fixed_parts: dict[str, tuple[str, ...]] = {}
    """The fix's own words in each message that a test has filled in with its values."""

    @property
    def required_texts(self) -> tuple[str, ...]:
        """What an instruction must state of the messages. A writer fills in values of their own."""
        parts = (part for message in self.required_messages for part in self.fixed_parts.get(message, (message,)))
        return tuple(dict.fromkeys(parts))


class Secrets(_Frozen):
    """What must stay out of an instruction. Only the rules read it."""

    source_paths: tuple[str, ...] = ()
    test_paths: tuple[str, ...] = ()
    test_names: tuple[str, ...] = ()
    test_lines: tuple[str, ...] = ()
    """The lines that the pull request added to tests, in their order."""
    fix_lines: tuple[str, ...] = ()
    inner_names: tuple[str, ...] = ()
    """The changed files' names that are private, or that neither tests nor README use. They tell of the code."""


class Material(_Frozen):
    """All that describing a task takes. It is stored with the task, so describing needs no clone and no image."""

    brief: Brief
    secrets: Secrets
    buggy_source: dict[str, str] = {}
    """What the graded tests call, as the solver finds it, by path."""
    existing_tests: dict[str, str] = {}
    """The test files that the pull request changed, as the solver finds them."""


class Finding(_Frozen):
    kind: Literal["leak", "omission", "thin"]
    detail: str


class Description(_Frozen):
    instruction: str
    category: Category
    tags: tuple[str, Area, str, str]
    """Language, area, topic, bug class."""
    source: InstructionSource
