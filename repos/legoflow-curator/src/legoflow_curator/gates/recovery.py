"""The record of a task whose tests or fix were edited, or that has none. Its graded tests stay as they are."""

import json
from contextlib import closing, suppress
from dataclasses import replace

from legoflow_curator.clock import Clock
from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.domain.pull import PullRequest
from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.domain.selection import Selection
from legoflow_curator.gates.candidate import Candidate
from legoflow_curator.grader.spec import Spec
from legoflow_curator.instructions.briefing import gather
from legoflow_curator.languages import suite_of
from legoflow_curator.languages.locator import Locator
from legoflow_curator.probe.causes import try_stubs
from legoflow_curator.probe.definitions import new_definitions
from legoflow_curator.probe.fairness import Fairness
from legoflow_curator.probe.sides import Sides
from legoflow_curator.probe.touched import Touched
from legoflow_curator.sources.change import Change
from legoflow_curator.tasks.evidence import usable_evidence
from legoflow_curator.tasks.metadata import PASTED_TESTS
from legoflow_curator.tasks.record import Record, read_record, write_record
from legoflow_curator.tasks.results import Scope, TestResults
from legoflow_curator.tasks.tests_folder import read_expected

_STEERING = ("runner", "runner_options", "workdir", "env", "regenerate", "rebuild")


def ensure_record(candidate: Candidate) -> None:
    task = candidate.task
    earlier = candidate.record if task.record.exists() else None
    if not (earlier and earlier.describes(task)):
        write_record(task, _recover(candidate, earlier))
        candidate.record = read_record(task)


def _recover(candidate: Candidate, earlier: Record | None) -> Record:
    """From its files, its image and Harbor's trials."""
    task, spec = candidate.task, Spec.from_json(candidate.task.spec.read_text())
    before, after = (candidate.trial(agent).report for agent in ("nop", "oracle"))
    if before is None or after is None:
        raise Halt(Reason.HARBOR, "A trial left no report of its tests.")
    recipe, change = origins(candidate, earlier)
    locator = Locator(change)
    targets, expected = suite_of(change, recipe).targets(change, recipe), read_expected(task)
    scope = Scope(tuple(spec.targets), tuple(spec.skip))
    changed = tuple(target for target in targets.changed if target in spec.targets)
    touched = Touched(locator).among(list(after.results.values()), changed, before)
    whole = len({*targets.changed, *targets.others, *spec.targets})
    results = TestResults(scope, changed, (after,), (before,), touched, loose=spec.loose, suite_targets=whole)
    failing = results.with_fix(frozenset([*expected.fail_to_pass, *expected.blocked]))
    with closing(candidate.tester) as tester:
        stub = try_stubs(Sides(tester, task.fix_patch.read_bytes(), Clock()), change, results, failing)[1]
    results = replace(results, stub=stub)
    dropped = evidence.dropped_tests if (evidence := usable_evidence(task)) else {}
    fail_to_pass, pass_to_pass = frozenset(expected.fail_to_pass), frozenset(expected.pass_to_pass)
    selection = Selection(fail_to_pass, pass_to_pass, dropped, frozenset(expected.blocked))
    return Record(recipe, results, selection, gather(Fairness(locator, results, new_definitions(change)), selection))


def origins(candidate: Candidate, earlier: Record | None = None) -> tuple[Recipe, Change]:
    """The task itself tells only the part of its recipe that steers the tests. The rest is in its Dockerfile."""
    spec = Spec.from_json(candidate.task.spec.read_text())
    recipe = earlier.recipe if earlier else Recipe.model_validate({name: getattr(spec, name) for name in _STEERING})
    return recipe, replace(candidate.change, pr=earlier.material.brief.pr if earlier else _pull_request(candidate))


def _pull_request(candidate: Candidate) -> PullRequest:
    """Format 1 kept its text in the workspace. Failing that, the instruction has it, above the tests that it pasted."""
    pr, task = candidate.change.pr, candidate.task
    for path in candidate.state.glob(f"*/briefs/{task.id}.json") if candidate.state else ():
        with suppress(OSError, ValueError, LookupError, TypeError):
            stored = PullRequest.model_validate(json.loads(path.read_bytes())["pr"])
            if stored.merge_commit == pr.merge_commit:
                return stored
    title, _, body = task.instruction_text().partition(PASTED_TESTS)[0].partition("\n")
    return pr.model_copy(update={"title": title.lstrip("# "), "body": body.strip()})
