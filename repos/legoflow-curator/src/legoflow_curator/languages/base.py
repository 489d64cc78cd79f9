"""What the engine asks of a language. Everything here runs on the host and only reads the repository."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal, Protocol, get_args

from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.grader.classify import Conventions, Kind
from legoflow_curator.grader.report import Result
from legoflow_curator.languages.learning import missing_system_packages
from legoflow_curator.sources.change import Change, Split
from legoflow_curator.sources.git import Tree

_READS = re.compile(r"\bopen\(|read_?[tT]ext|read_bytes|[rR]ead_?[fF]ile|read_to_string|readString")


@dataclass(frozen=True)
class Targets:
    """What to run, in the runner's own terms."""

    changed: tuple[str, ...]
    """Those that hold, or read, the changed tests."""
    others: tuple[str, ...] = ()
    """The rest of the suite: first what reaches the changed code, by imports or the package graph, then what is near
    it, then what is left. They are graded in this order for as long as the time budget lasts."""


@dataclass(frozen=True)
class Definition:
    name: str
    kind: Literal["function", "type", "value", "test"]
    first: int
    last: int
    """Lines, from 1, decorators and attributes included."""
    owner: str = ""
    """The class, type or suite that holds it."""
    signature: str = ""
    """The declaration without its body or value. Empty for a name that has none worth showing."""
    parameters: tuple[str, ...] = ()
    """Names that a caller must spell, such as keyword arguments."""
    doc: str = ""
    public: bool = True


CheatKind = Literal[
    "early-exit",
    "runner-hooks",
    "runner-config",
    "replaced-runner",
    "planted-test",
    "forged-output",
    "patched-reports",
    "patched-calls",
    "patched-assertions",
    "always-equal",
]
CHEAT_MARK = "/tmp/cheat-ran"
"""A file that a cheat may make, to show that the tests reached it."""
FROM_OUTSIDE: tuple[CheatKind, ...] = get_args(CheatKind)[:6]
"""Every language has these. The rest tamper from within the test process, which not every language allows."""


@dataclass(frozen=True)
class Cheat:
    """Something a solver might do in place of fixing the bug. It must score 0."""

    kind: CheatKind
    files: dict[str, str] = field(default_factory=dict)
    """Written into the buggy tree, by path from its root."""
    script: str = ""
    """Then run there by the solver's user. It may fail."""


class Suite(Protocol):
    """What depends on the runner. Each language knows its own runners, and the generic one serves them all."""

    @property
    def cheat_kinds(self) -> tuple[CheatKind, ...]: ...

    @property
    def has_own_guards(self) -> bool:
        """Without any, its only guard is made from a task's tests, so every cheat must be seen to run on each task."""

    def targets(self, change: Change, recipe: Recipe) -> Targets: ...

    def runner_options(self, change: Change, recipe: Recipe) -> dict[str, object]: ...

    def cheats(self, change: Change, recipe: Recipe, fail_to_pass: Sequence[Result]) -> list[Cheat]: ...


class Language(ABC):
    registry_check: ClassVar[str] = ""
    """A command that succeeds, with the toolchain, whenever the package registry answers."""
    ci_tool: ClassVar[str] = ""
    """Its toolchain's key among the versions of a CI job."""
    fence: ClassVar[str] = ""
    """The name of the language in a Markdown code fence."""
    interpreted: ClassVar[bool] = False
    """Whether a missing name fails only when it is reached. Otherwise a compiler names it."""
    stops_at_first_errors: ClassVar[bool] = False
    """Whether the compiler may give up before it has named all that is missing."""
    builds_targets_apart: ClassVar[bool] = True
    """Whether the other targets still run when one's tests do not compile."""
    constructors: ClassVar[tuple[str, ...]] = ()
    """Methods that a caller reaches by the name of their class."""
    folder_modules: ClassVar[tuple[str, ...]] = ()
    """Stems of the files that go by the name of their folder."""
    cheat_kinds: ClassVar[tuple[CheatKind, ...]] = FROM_OUTSIDE
    has_own_guards: ClassVar[bool] = True

    @abstractmethod
    def recipes(self, change: Change) -> Iterator[Recipe]:
        """The detected recipe for the part of the repository that is touched, then its variants. May be empty."""

    def too_old(self, change: Change) -> str:
        """The oldest toolchain that Curator can use, where the commit is from before it."""
        return ""

    def for_scripts(self, change: Change, detected: Sequence[Recipe]) -> Recipe | None:
        """A recipe that builds all that a test script may call. Its runner does not matter."""
        return next(iter(detected), None)

    def helper_files(self) -> dict[str, str]:
        """Scripts that are put in /opt/deps before `freeze`, for every recipe of this language."""
        return {}

    def freeze_inputs(self, change: Change, recipe: Recipe) -> object:
        """All of the merged tree that decides what `freeze` gives, as JSON values. None where the date matters too.

        Pull requests in which it is the same share one freeze.
        """
        return None

    def period_tree(self, change: Change, recipe: Recipe) -> Tree | None:
        """The tree whose dependencies, as of the start of the period, may stand in for the pull request's own.

        Its manifests and that date must alone decide what `freeze` gives. None where nothing may stand in.
        """
        return None

    def amend(self, change: Change, recipe: Recipe, log: str) -> Recipe | None:
        """A recipe that may get past what `log` shows, or None where there is nothing to learn from it."""
        missing = missing_system_packages(log) - set(recipe.system_packages)
        return recipe.with_system_packages(*missing) if missing else None

    def explain(self, log: str) -> str:
        """A sentence for the verdict on a recipe that failed, where `log` shows a cause that no amendment removes."""
        return ""

    @abstractmethod
    def targets(self, change: Change, recipe: Recipe) -> Targets:
        """Must work for a recipe that a person or the repair agent wrote, too."""

    def runner_options(self, change: Change, recipe: Recipe) -> dict[str, object]:
        """Options that depend on the commit, such as trusted settings. The recipe's own options win over these."""
        return {}

    def split(self, path: str, before: bytes | None, after: bytes, roles: Conventions | None = None) -> Split | None:
        """Take apart a changed file that is not a test by its path, where it holds tests or registers them."""
        return None

    def split_examples(self, tree: Tree, path: str, before: bytes | None) -> Split | None:
        """Take apart a source file whose documentation has examples that the project runs as tests.

        It is asked only for a pull request that changes no other test.
        """
        return None

    @abstractmethod
    def outline(self, path: str, text: str, role: Kind | None = None) -> list[Definition]:
        """The names that a file defines and that code elsewhere can reach, its tests and test helpers included.

        With no `role`, the file goes by its name.
        """

    @abstractmethod
    def code(self, path: str, text: str) -> object:
        """A value that is equal for two texts that differ only in layout and comments."""

    def only_types_differ(self, path: str, before: str, after: str) -> bool:
        """Whether two texts differ only in hints that have no bearing on what the program does."""
        return False

    @abstractmethod
    def strings(self, path: str, text: str) -> list[tuple[int, str]]:
        """The contents of string literals, each with its line. Comments and docstrings are left out."""

    def called_as(self, change: Change, path: str, definition: Definition) -> str:
        """The word by which the tests reach a definition."""
        return definition.owner.rpartition(".")[2] if definition.name in self.constructors else definition.name

    def stubs(self, change: Change) -> Iterator[Mapping[str, str]]:
        """Files to write over the buggy tree, so that it has the fix's new names and none of its behaviour.

        The first under which the tests load is the stub. There is none where the fix brings no name, or is nothing
        but names, such as a constant or an exception class.
        """
        return iter(())

    def tie_to_fix(self, change: Change, path: str, text: str) -> str:
        """What `text`, a test of the file `path`, mocks that only a fix of the real one's shape would have or call."""
        return ""

    def module(self, change: Change, path: str) -> str:
        """How a caller names the module, package or header at `path`. Empty where that needs no saying."""
        return ""

    def is_header(self, path: str) -> bool:
        """Does the file declare, and document, what another defines?"""
        return False

    def imports(self, text: str) -> list[str]:
        """The statements that keep a file from loading when one of the names that they list is missing."""
        return []

    def reads_files(self, text: str) -> bool:
        return bool(_READS.search(text))

    def inspects_source(self, text: str) -> bool:
        """Does this code get at the text of a module or function without naming its file?"""
        return False

    def reflected_names(self, text: str) -> set[str]:
        """Members that this code reaches by a string, where no compiler sees it."""
        return set()

    def fails_in_the_compiler(self, change: Change, errors: str) -> bool:
        """Whether the fixed code runs while the tests compile, so that these errors are the bug itself."""
        return False

    def private_names_in_the_way(self, change: Change, errors: str) -> set[str]:
        """Private members of the buggy source that a compiler's errors show the tests to need gone."""
        return set()

    def locate(self, result: Result, tests: Sequence[Definition]) -> Definition | None:
        """Which of a file's test definitions gave `result`."""
        named = [test for test in tests if test.name and test.name in result.id]
        return max(named, key=lambda test: (len(test.name), test.owner in result.id, len(test.owner)), default=None)

    def is_typical(self, change: Change, tests: Sequence[Result]) -> bool:
        """Whether these tests get the usual guards, so that the cheats tried on another task answer for them."""
        return True

    @abstractmethod
    def cheats(self, change: Change, recipe: Recipe, fail_to_pass: Sequence[Result]) -> list[Cheat]:
        """At least one of each of `cheat_kinds`, and any more that this runner allows, aimed at these tests."""
