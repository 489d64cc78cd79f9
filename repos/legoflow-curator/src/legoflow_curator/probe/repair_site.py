"""All that the repair agent may do: run a command in the pull request's container, and try a recipe."""

import uuid
from contextlib import AbstractContextManager

from legoflow_curator.domain.outcome import Halt
from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.environments.context import BuildContext
from legoflow_curator.probe.search import Search
from legoflow_curator.probe.selection import without_fail_to_pass
from legoflow_curator.sandbox.container import Container, ExecResult
from legoflow_curator.sources.change import Change
from legoflow_curator.tasks.results import observations

_BARE = Recipe.model_construct(runner="")


class RepairSite:
    def __init__(self, search: Search) -> None:
        self._search = search
        self._container: Container | None = None

    @property
    def change(self) -> Change:
        return self._search.builder.change

    @property
    def tried(self) -> list[Recipe]:
        return self._search.tried

    def run(self, command: str, timeout: float, recipe: Recipe | None = None) -> ExecResult:
        """As root, with the network, in a copy of the merged tree. Nothing done here reaches a task.

        It has the toolchain of `recipe`, or of the first that was tried, if that much can be built.
        """
        self._container = self._container or self._start(recipe or next(iter(self.tried), _BARE))
        return self._container.run(["bash", "-c", command], cwd="/app/src", timeout=timeout)

    def attempt(self, recipe: Recipe) -> str:
        """Build `recipe` from nothing and probe it. Raises `Halt` unless some test tells the fix from the bug."""
        probe = self._search.attempt(recipe)
        selection = probe.selection
        if not selection.fail_to_pass:
            failure = without_fail_to_pass(probe.results)
            raise Halt(failure.reason, failure.detail, observations(probe.results.after[0]))
        return f"{len(selection.fail_to_pass)} fail-to-pass and {len(selection.pass_to_pass)} pass-to-pass tests."

    def waiting(self) -> AbstractContextManager[None]:
        """For time spent behind another pull request's repair."""
        return self._search.builder.clock.waiting()

    def close(self) -> None:
        if self._container:
            self._container.close()

    def _start(self, recipe: Recipe) -> Container:
        try:
            return self._checkout(recipe)
        except Halt as failure:
            if failure.is_error:
                raise
            return self._checkout(_BARE)

    def _checkout(self, recipe: Recipe) -> Container:
        builder = self._search.builder
        context = BuildContext(
            self._search.folder / uuid.uuid4().hex,
            self.change,
            recipe,
            builder.base_image,
            builder.engine.facts.platform,
        )
        return builder.checkout(context, builder.toolchain(context), self.change.merged)
