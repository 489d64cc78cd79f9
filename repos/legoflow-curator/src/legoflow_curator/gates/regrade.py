"""Chooses anew the graded tests of a task that is made already."""

from collections.abc import Mapping
from contextlib import closing

import tomlkit

from legoflow_curator import ownership
from legoflow_curator.clock import Clock
from legoflow_curator.config.schema import Validation
from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.files import write_atomic
from legoflow_curator.gates.candidate import Candidate
from legoflow_curator.gates.recovery import origins
from legoflow_curator.gates.registry import INSTRUCTION, gates_without
from legoflow_curator.gates.stage import Draft
from legoflow_curator.grader.spec import Spec
from legoflow_curator.instructions import extracted
from legoflow_curator.languages import suite_of
from legoflow_curator.languages.locator import Locator
from legoflow_curator.probe.definitions import new_definitions
from legoflow_curator.probe.prober import Prober
from legoflow_curator.probe.selection import select
from legoflow_curator.tasks.assemble import GRADER_SECONDS, Allowance, write_graded
from legoflow_curator.tasks.layout import SET_ASIDE, TaskDir
from legoflow_curator.tasks.metadata import edit_toml, has_pasted_tests
from legoflow_curator.tasks.record import Record, read_record, write_record
from legoflow_curator.tasks.results import TestResults


def needs_regrading(candidate: Candidate) -> bool:
    """Format 1 took too few tests, and every failure for the bug's. Lists that may have been edited stay."""
    return candidate.as_made and not candidate.task.record.exists()


def regrade(candidate: Candidate, settings: Validation, clock: Clock, log: list[str]) -> Candidate:
    """For a copy that has today's grader. It probes in the task's own image, and takes it through the gates that rest
    on the tests. Raises `Halt` where the task does not pass."""
    (recipe, change), shows_tests = origins(candidate), has_pasted_tests(candidate.task)
    locator = Locator(change)
    results = probe_again(candidate, locator, recipe, settings, clock)
    choose_again(candidate, locator, recipe, results, {}, clock, log)
    if shows_tests:
        write_atomic(candidate.task.instruction, extracted.describe(candidate.record.material).instruction)
    return candidate


def probe_again(
    candidate: Candidate, locator: Locator, recipe: Recipe, settings: Validation, clock: Clock
) -> TestResults:
    targets = suite_of(locator.change, recipe).targets(locator.change, recipe)
    with closing(candidate.tester) as tester, clock.counting("tests"):
        return Prober(candidate.engine, locator, clock, settings).compare(
            tester, candidate.task.fix_patch.read_bytes(), targets
        )


def left_out(record: Record) -> dict[str, str]:
    """The tests that their results alone would have had graded, each with the reason why it is not."""
    ungraded = select(record.results).graded - record.selection.graded
    return {test: record.selection.dropped.get(test, "removed") for test in ungraded}


def choose_again(
    candidate: Candidate,
    locator: Locator,
    recipe: Recipe,
    results: TestResults,
    without: Mapping[str, str],
    clock: Clock,
    log: list[str],
) -> Candidate:
    """Select from these results, and run the gates that rest on the tests. Raises `Halt` where one objects."""
    task = candidate.task
    earlier = round(Spec.from_json(task.spec.read_text()).timeout)

    def render(record: Record) -> Candidate:
        write_graded(task, record, max(earlier, Allowance.measured(record.results.runs_with_fix, 0, 0).test_seconds))
        _fit_verifier(task)
        write_record(task, record)
        candidate.record, candidate.trial_outcomes = read_record(task), {}
        return candidate

    draft = Draft(locator, new_definitions(locator.change), recipe, results, render, without)
    return draft.pass_gates(draft.assemble(), gates_without(INSTRUCTION), clock, log)


def take_graded(task: TaskDir, copy: TaskDir) -> None:
    """Give a task the graded tests of its copy, and the instruction that no longer shows them."""
    if task.instruction_text() != copy.instruction_text():
        ownership.set_aside(task.instruction, task.root.parent / SET_ASIDE / task.id)
        write_atomic(task.instruction, copy.instruction.read_bytes())
    if (task.spec.read_bytes(), task.expected.read_bytes()) != (copy.spec.read_bytes(), copy.expected.read_bytes()):
        write_atomic(task.spec, copy.spec.read_bytes())
        write_atomic(task.expected, copy.expected.read_bytes())
        _fit_verifier(task)


def _fit_verifier(task: TaskDir) -> None:
    seconds = round(Spec.from_json(task.spec.read_text()).timeout) + GRADER_SECONDS

    def change(document: tomlkit.TOMLDocument) -> None:
        document.setdefault("verifier", {})["timeout_sec"] = seconds

    edit_toml(task, change)
