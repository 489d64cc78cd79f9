"""How a pull request ends: a status, a reason and the evidence."""

import errno
import traceback
from enum import StrEnum


class Status(StrEnum):
    PENDING = "pending"
    RUNNING = "running"
    VERIFIED = "verified"
    NEEDS_INSTRUCTION = "needs-instruction"
    NEEDS_TESTS = "needs-tests"
    SKIPPED = "skipped"
    REJECTED = "rejected"
    ERROR = "error"


UNDECIDED = (Status.PENDING, Status.RUNNING, Status.ERROR)
"""No verdict, so the next run takes them up."""
WAITING = (Status.NEEDS_INSTRUCTION, Status.NEEDS_TESTS)
"""The task is kept, and is listed once somebody finishes it."""


class Reason(StrEnum):
    """A fixed code for why a pull request is not a verified task. Each belongs to one status."""

    status: Status
    meaning: str
    """One sentence that holds for every pull request with this reason."""

    def __new__(cls, code: str, status: Status, meaning: str) -> "Reason":
        member = str.__new__(cls, code)
        member._value_ = code
        member.status = status
        member.meaning = meaning
        return member

    DOCS_ONLY = "docs-only", Status.SKIPPED, "It changes only documentation."
    CI_ONLY = "ci-only", Status.SKIPPED, "It changes only CI settings."
    DEPENDENCY_BUMP = "dependency-bump", Status.SKIPPED, "It changes only dependencies or version numbers."
    FORMATTING_ONLY = "formatting-only", Status.SKIPPED, "It changes only the layout or comments of the source."
    CHORE = "chore", Status.SKIPPED, "It only follows a linter, adds type hints or renames something."
    TESTS_ONLY = "tests-only", Status.SKIPPED, "It changes tests and no source."
    NO_SOURCE = "no-source", Status.SKIPPED, "It changes no source in a supported language."
    NO_TESTS = "no-tests", Status.SKIPPED, "It adds or changes no test."
    NO_ISSUE = "no-linked-issue", Status.SKIPPED, "It links no issue, and the run asked for one."
    TOO_SMALL = "too-small", Status.SKIPPED, "It changes fewer source files than the run asked for."
    TOO_LARGE = "too-large", Status.SKIPPED, "It is over a limit on the size of a change."
    SUBMODULE = "submodule", Status.SKIPPED, "It moves a submodule, or needs one that cannot be had."
    LFS = "git-lfs", Status.SKIPPED, "It changes a file that is kept in Git LFS."
    NOT_SUBSTANTIAL = "not-substantial", Status.SKIPPED, "Its writer judged the change not worth solving."
    NOT_MERGED = "not-merged", Status.SKIPPED, "It is open, or was closed without a merge."
    BENCHMARK_OVERLAP = "benchmark-overlap", Status.SKIPPED, "It matches a benchmark that is to be kept out."

    NO_RECIPE = "no-recipe", Status.REJECTED, "No known build system or test runner was found."
    DEPENDENCY_ORIGIN = "dependency-origin", Status.REJECTED, "A dependency is not from a public registry."
    INSTALL_FAILED = "install-failed", Status.REJECTED, "Its toolchain or dependencies did not install."
    BUILD_FAILED = "build-failed", Status.REJECTED, "The project or its tests did not build."
    RUNNER_FAILED = "runner-failed", Status.REJECTED, "Its tests did not run, even with the fix."
    RESOURCE_LIMIT = "resource-limit", Status.REJECTED, "Its tests ran past a limit on memory, disk or time."
    NO_FAIL_TO_PASS = "no-fail-to-pass", Status.REJECTED, "No test fails for the bug and passes with the fix."
    STUB_SCORES = "stub-scores", Status.REJECTED, "Its tests pass once the new names exist with empty bodies."
    BROKEN_BEFORE = "broken-before-fix", Status.REJECTED, "Its tests do not load, and not for lack of the fix."
    FLAKY = "flaky", Status.REJECTED, "The tests that show the bug give varying results."
    UNFAIR_TESTS = "unfair-tests", Status.REJECTED, "The tests that show the bug would fail another fix."
    INCOMPLETE = "incomplete-task", Status.REJECTED, "A file of the task is missing or does not fit the rest."
    NOP_PASSED = "nop-passed", Status.REJECTED, "Doing nothing earns a reward."
    ORACLE_FAILED = "oracle-failed", Status.REJECTED, "The real fix does not earn the whole reward."
    LEAK = "fix-in-image", Status.REJECTED, "Its image holds the fix or the hidden tests."
    CHEATABLE = "cheatable", Status.REJECTED, "A known cheat earns a reward."
    GATE_FAILED = "gate-failed", Status.REJECTED, "The finished task failed one of its checks."
    QUARANTINED = "quarantined", Status.REJECTED, "An audit found a serious flaw in the task."

    THIN_INSTRUCTION = "thin-instruction", Status.NEEDS_INSTRUCTION, "Its instruction says too little to go on."
    LEAKY_INSTRUCTION = "leaky-instruction", Status.NEEDS_INSTRUCTION, "Its instruction reveals the fix or tests."

    EXAMPLES_SCORE = "examples-score", Status.NEEDS_TESTS, "Hard-coding its instruction's examples would score."

    SOURCE = "source-unavailable", Status.ERROR, "Its repository or commits could not be read."
    PR_NOT_FOUND = "pr-not-found", Status.ERROR, "No merged pull request of that number was found."
    GITHUB = "github-unavailable", Status.ERROR, "GitHub did not answer, or refused the request."
    TIMEOUT = "timeout", Status.ERROR, "The work on it ran past a time limit."
    DOCKER = "docker-unavailable", Status.ERROR, "Docker failed or did not answer."
    DISK = "disk-full", Status.ERROR, "A disk filled up."
    REGISTRY = "registry-unavailable", Status.ERROR, "A package registry did not answer."
    HARBOR = "harbor-failed", Status.ERROR, "A trial under Harbor gave no result."
    MODEL = "model-unavailable", Status.ERROR, "The model gave no usable answer."
    BUDGET = "budget-spent", Status.ERROR, "The budget for the model ran out."
    NODE_LOST = "node-lost", Status.ERROR, "The cluster, or the node that worked on it, was lost."
    UNREADABLE = "unreadable-task", Status.ERROR, "A file of the task could not be read."
    INTERNAL = "internal-error", Status.ERROR, "Curator met an error that it did not expect."


def meaning_of(code: str | None) -> str | None:
    """None for a code that another release stored."""
    return next((reason.meaning for reason in Reason if reason == code), None)


REPAIRABLE = (Reason.NO_RECIPE, Reason.INSTALL_FAILED, Reason.BUILD_FAILED, Reason.RUNNER_FAILED)
"""The repair agent has no credentials, so in place of a private dependency it could only install a namesake."""
LOST_TO_ENVIRONMENT = (*REPAIRABLE, Reason.DEPENDENCY_ORIGIN)
"""Rejections that say nothing of the pull request, and that a better recipe may overturn."""
MAY_BE_MENDED = (*LOST_TO_ENVIRONMENT, Reason.TIMEOUT)


class Halt(Exception):
    """Ends the work on one pull request. The reason's status says whether the task is bad or we could not tell."""

    def __init__(self, reason: Reason, detail: str, log: str = "") -> None:
        super().__init__(reason, detail, log)
        self.reason = reason
        self.detail = detail
        self.log = log

    def __str__(self) -> str:
        return self.detail

    @property
    def is_error(self) -> bool:
        return self.reason.status is Status.ERROR

    @property
    def is_outage(self) -> bool:
        """An error that another recipe would meet too."""
        return self.is_error and self.reason is not Reason.TIMEOUT


class UsageError(Exception):
    """Bad usage, input or config. The message names the cause and the remedy; the exit status is 2."""


class BrokenTask(Exception):
    """One task cannot be read. Whoever works on many reports it by name and goes on."""


class Stopped(Exception):
    """The run is ending."""


def as_halt(error: Exception) -> Halt:
    """Whatever went wrong that is not a verdict is an error, so that it rejects nothing."""
    if isinstance(error, Halt):
        return error
    if isinstance(error, BrokenTask):
        return Halt(Reason.UNREADABLE, str(error))
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return Halt(Reason.DISK, "The workspace's disk is full. Free some space, and run again.")
    return Halt(Reason.INTERNAL, f"{type(error).__name__}: {error}", "".join(traceback.format_exception(error)))
