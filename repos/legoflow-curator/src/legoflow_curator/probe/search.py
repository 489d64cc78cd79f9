"""Finds a recipe under which a pull request's tests tell the fix from the bug."""

import re
import shutil
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pydantic import ValidationError

from legoflow_curator.domain.outcome import REPAIRABLE, Halt, Reason
from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.domain.selection import Selection
from legoflow_curator.environments.builder import Builder, Environment
from legoflow_curator.environments.period import Moment, own_moment, shared_moment
from legoflow_curator.files import write_atomic
from legoflow_curator.languages import detection, load_language
from legoflow_curator.languages.locator import Locator
from legoflow_curator.probe import attempts
from legoflow_curator.probe.prober import Prober
from legoflow_curator.probe.selection import select, without_fail_to_pass
from legoflow_curator.sandbox.images import discard_image
from legoflow_curator.sources import submodules
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.results import TestResults, observations

MOST_ATTEMPTS = 8
_ABSENT = r"(?i:no such|not found|not exist|missing|cannot|can.t|does not contain|error|failed|empty)"
_POOR = 0.2
"""A recipe under which more than this share of the changed files' tests fail with the fix is suspect."""


@dataclass(frozen=True)
class Probe:
    """A recipe's image, and what the tests showed in it."""

    environment: Environment
    results: TestResults

    @cached_property
    def selection(self) -> Selection:
        return select(self.results)

    @cached_property
    def is_telling(self) -> bool:
        """Whether the changed tests ran, so that a lack of fail-to-pass tests is no fault of the recipe."""
        return (
            bool(self.selection.fail_to_pass) or without_fail_to_pass(self.results).reason is not Reason.RUNNER_FAILED
        )

    @property
    def worth(self) -> tuple[int, bool]:
        return len(self.selection.fail_to_pass), self.is_telling


@dataclass
class Search:
    builder: Builder
    prober: Prober
    locator: Locator
    folder: Path
    """Each attempt gets a task folder of its own in here."""
    memory: Path
    """What this repository's other pull requests learnt: for a detected recipe, the one that worked in its place."""
    reuse: bool = True
    """Whether recipes of earlier pull requests and runs may be tried."""
    tried: list[Recipe] = field(default_factory=list)
    images: set[str] = field(default_factory=set)
    log: list[str] = field(default_factory=list)
    probes: dict[str, Probe] = field(default_factory=dict)
    failures: dict[str, Halt] = field(default_factory=dict)
    _builds: int = 0
    _unshared: bool = False
    _seen: dict[tuple[str, str], Probe | Halt] = field(default_factory=dict)

    def attempt(self, recipe: Recipe) -> Probe:
        """Build from nothing, and probe. The period's dependencies serve for as long as the tests agree with them."""
        if recipe.key in self.probes:
            return self.probes[recipe.key]
        if recipe.key in self.failures:
            raise self.failures[recipe.key]
        self.tried.append(recipe)
        self.log.append(attempts.heading(len(self.tried), recipe))
        self.builder.clock.note(f"Recipe {len(self.tried)}: {', '.join([*recipe.toolchain, recipe.runner])}")
        change, probe = self.builder.change, None
        try:
            self.prober.targets(recipe)
            # Once that has not helped, it would only double the cost of each further recipe.
            if self.reuse and not self._unshared and (shared := shared_moment(change, recipe)):
                probe = self._shared(recipe, shared)
                self._unshared = probe is None
            probe = self.probes[recipe.key] = probe or self._probe(recipe, own_moment(change))
        except Halt as failure:
            self.log.append(attempts.ending(failure))
            self.builder.clock.note(f"{failure.detail}\n{failure.log[-1500:]}")
            self.failures[recipe.key] = failure
            raise
        if not probe.selection.fail_to_pass:
            self.log.append(attempts.ending(without_fail_to_pass(probe.results)))
        self.log += ["--- With the fix", probe.results.after[0].log, "--- Without it", probe.results.before[0].log]
        return probe

    def _shared(self, recipe: Recipe, moment: Moment) -> Probe | None:
        """None where the pull request's own dependencies might show something else."""
        try:
            probe = self._probe(recipe, moment)
        except Halt as failure:
            if failure.is_error:
                raise
            # What is missing from the recipe is as missing on any other day.
            if detection.amend(self.builder.change, recipe, failure.log):
                raise
            return None
        failed = (result for result in probe.results.after[0].results.values() if result.status == "failed")
        agree = not any(probe.results.touched.get(result.id) == "code" for result in failed)
        return probe if probe.selection.fail_to_pass and agree and not self._is_poor(probe) else None

    def _probe(self, recipe: Recipe, moment: Moment) -> Probe:
        """Two moments often give one image, whose tests then run once."""
        self._builds += 1
        task = TaskDir(self.folder / str(self._builds) / self.builder.change.pr.task_id)
        try:
            self.builder.clock.enter("environment")
            environment = self.builder.build(recipe, task.environment, moment)
            self.images.add(environment.image)
            if (key := (recipe.key, environment.image)) not in self._seen:
                self.builder.clock.enter("probe")
                try:
                    self._seen[key] = Probe(environment, self.prober.probe(environment, task))
                except Halt as failure:
                    self._seen[key] = failure
            if isinstance(found := self._seen[key], Halt):
                raise found
        except Halt:
            shutil.rmtree(task.root, ignore_errors=True)
            raise
        return found

    def run(self, saved: Iterable[Recipe]) -> Probe:
        """Try the saved recipes, then one that worked nearby, then the detected one and its variants."""
        change = self.builder.change
        detected, refusal = self._detect()
        note = self.memory / f"{detected[0].key}.json" if detected else None
        queue = deque([*saved, *_recall(note if self.reuse else None), *detected])
        best: Probe | None = None
        seen: list[Recipe] = []
        while queue and len(seen) < MOST_ATTEMPTS:
            if (recipe := queue.popleft()) in seen:
                continue
            seen.append(recipe)
            probe, lessons = self._try(recipe, has_good_one=bool(best and best.selection.fail_to_pass))
            if probe and (best is None or probe.worth > best.worth):
                best = probe
            amended = detection.amend(change, recipe, lessons) if lessons else None
            if amended and amended not in seen:
                queue.appendleft(amended)
            elif (best and best.selection.fail_to_pass) or not lessons:
                break
        if best is None or not best.selection.fail_to_pass:
            verdict = refusal if refusal and not best else self._verdict(best)
            raise self._explained(verdict) if verdict.reason in REPAIRABLE else verdict
        self._remember(note, best.environment.recipe, detected)
        return best

    def remove_images(self) -> None:
        """A task's own layers rebuild in seconds. The shared ones stay."""
        for image in self.images:
            discard_image(self.builder.engine, image)

    def _detect(self) -> tuple[list[Recipe], Halt | None]:
        """A language may refuse to guess a recipe. That is the verdict only if no saved one works."""
        try:
            return detection.detect(self.builder.change), None
        except Halt as refusal:
            if refusal.is_error:
                raise
            return [], refusal

    def _try(self, recipe: Recipe, *, has_good_one: bool) -> tuple[Probe | None, str]:
        """The probe if there was one, and a log if a better recipe might show more."""
        try:
            probe = self.attempt(recipe)
        except Halt as failure:
            ran_out = failure.reason in (Reason.TIMEOUT, Reason.RESOURCE_LIMIT)
            if has_good_one and ran_out:
                return None, ""
            # Tests may hang for want of a service, or under another toolchain than their own. But not twice.
            again = sum(other.reason is failure.reason for other in self.failures.values()) > 1
            if failure.is_outage or (ran_out and (again or failure.reason is Reason.RESOURCE_LIMIT)):
                raise
            self.builder.clock.left()
            return None, f"{failure.detail}\n{failure.log}"
        return probe, observations(probe.results.after[0]) if self._may_hide_tests(probe) else ""

    def _is_poor(self, probe: Probe) -> bool:
        run, changed = probe.results.after[0], probe.results.changed_targets
        statuses = [result.status for result in run.results.values() if result.target in (*changed, "")]
        return (
            any(map(run.breakage, changed))
            or "passed" not in statuses
            or statuses.count("failed") > _POOR * len(statuses)
        )

    def _may_hide_tests(self, probe: Probe) -> bool:
        run, changed = probe.results.after[0], (*probe.results.changed_targets, "")
        if self._is_poor(probe) or not probe.is_telling:
            return True
        unpassed = (result for result in run.results.values() if result.target in changed and result.status != "passed")
        return any((located := self.locator.locate(result)) and self.locator.is_touched(located) for result in unpassed)

    def _remember(self, note: Path | None, winner: Recipe, detected: list[Recipe]) -> None:
        # A variant that won only because it suits this one's tests would be a poor first choice for others.
        if note and winner != detected[0] and (winner not in detected or detected[0].key not in self.probes):
            write_atomic(note, winner.model_dump_json(indent=2))

    def _explained(self, verdict: Halt) -> Halt:
        """With the causes that no other recipe would remove."""
        change = self.builder.change
        language = load_language(change.language)
        oldest = language.too_old(change)
        age = oldest and f"The commit is older than {oldest}, the oldest that Curator can test with."
        causes = [cause for cause in (language.explain("\n".join(self.log)), age) if cause]
        return Halt(verdict.reason, " ".join([verdict.detail, *causes]), verdict.log) if causes else verdict

    def _verdict(self, best: Probe | None) -> Halt:
        if best and not any(map(best.results.after[0].breakage, best.results.changed_targets)):
            return without_fail_to_pass(best.results)
        if best:
            compiles = all(breakage.kind != "compile" for breakage in best.results.after[0].broken)
            reason = Reason.RUNNER_FAILED if compiles else Reason.BUILD_FAILED
            return Halt(reason, "Changed tests cannot run, even with the fix.", observations(best.results.after[0]))
        if not self.failures:
            return Halt(Reason.NO_RECIPE, "No build system or test runner that Curator knows was found.")
        failures = list(self.failures.values())
        # One that was refused before anything was built has no log, and says the least.
        first = min(failures, key=lambda failure: (failure.reason is not Reason.TIMEOUT, not failure.log))
        absent = submodules.missing(self.builder.change.merged, self.builder.change.submodules)
        if needed := [
            path
            for path in absent
            if re.search(rf"{re.escape(path)}\b.*{_ABSENT}|{_ABSENT}.*{re.escape(path)}\b", first.log)
        ]:
            return Halt(Reason.SUBMODULE, f"The build needs the submodule {needed[0]}, which cannot be had.", first.log)
        return first


def _recall(note: Path | None) -> list[Recipe]:
    try:
        return [Recipe.model_validate_json(note.read_bytes())] if note else []
    except (FileNotFoundError, ValidationError):
        return []
