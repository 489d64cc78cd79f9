"""`recipe`: what was tried for a pull request, and one more try by a person or a subagent."""

import sys
import threading
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from shutil import rmtree
from typing import TYPE_CHECKING, Any

from filelock import FileLock

from legoflow_curator.domain.limits import Limits
from legoflow_curator.domain.options import Options
from legoflow_curator.domain.outcome import MAY_BE_MENDED, Halt, Status, UsageError
from legoflow_curator.domain.pull import PullRef
from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.environments.saved import read_recipe, recipe_lock, save_recipe
from legoflow_curator.files import MB, read_user_text
from legoflow_curator.probe.attempts import Tried, read_attempts
from legoflow_curator.runs.explain import explain
from legoflow_curator.runs.ledger import Ledger
from legoflow_curator.user_yaml import yaml_documents
from legoflow_curator.workspace import Workspace

if TYPE_CHECKING:
    from legoflow_curator.probe.repair_site import RepairSite

_COMMAND_SECONDS = 300
_MERGED = ("env", "build_env", "files")


def losses(workspace: Workspace) -> list[dict[str, Any]]:
    """The repositories that lost pull requests to their environment, those that lost the most first."""
    lost = defaultdict(list)
    with Ledger.if_any(workspace.state) as ledger:
        if ledger is None:
            return []
        for status in (Status.REJECTED, Status.ERROR):
            for task, repository, reason, _ in ledger.conditions(status, MAY_BE_MENDED):
                lost[repository].append((int(task.rpartition("-")[2]), task, reason))
    rows = ((name, len(tasks), *max(tasks)[1:]) for name, tasks in lost.items())
    ordered = sorted(rows, key=lambda row: (-row[1], row[0]))
    return [dict(zip(("repository", "lost", "task_id", "reason"), row, strict=True)) for row in ordered]


@dataclass(frozen=True)
class Mending:
    workspace: Workspace
    spelling: str
    clones: Path | None
    say: Callable[[str], None]

    @cached_property
    def known(self) -> dict[str, Any]:
        return explain(self.workspace, self.spelling)

    @cached_property
    def tried(self) -> list[Tried]:
        log = self.workspace.resolve(self.known["log"] or "")
        return read_attempts(log.read_text(errors="replace")) if log.is_file() else []

    def read(self, file: Path) -> Recipe:
        """With `from: N`, the file holds only what differs from the Nth recipe that was tried."""
        documents = list(yaml_documents(read_user_text(file, 10 * MB), file))
        if len(documents) != 1:
            raise UsageError(f"{file} must hold one recipe, and has {len(documents)}. Try them one at a time.")
        given = documents[0]
        if isinstance(given, dict) and "from" in given:
            number = str(given.pop("from"))
            if not (number.isdecimal() and 1 <= int(number) <= len(self.tried)):
                raise UsageError(f"{file}: `from` must be the number of one of the {len(self.tried)} recipes tried.")
            base = self.tried[int(number) - 1].recipe.model_dump(mode="json", exclude_defaults=True)
            both = (key for key in _MERGED if isinstance(given.get(key), dict))
            given = base | given | {key: base.get(key, {}) | given[key] for key in both}
        return read_recipe(given, str(file))

    def attempt(self, recipe: Recipe) -> dict[str, Any]:
        """It is saved if the changed tests tell the fix from the bug under it. Trouble is raised."""
        with self._site() as site:
            try:
                summary = site.attempt(recipe)
            except Halt as failure:
                if failure.is_outage:
                    raise
                return {"passed": False, "reason": failure.reason, "detail": failure.detail, "log": failure.log}
        repository = self.known["repository"]
        self.workspace.recipes.mkdir(parents=True, exist_ok=True)
        with FileLock(recipe_lock(self.workspace, repository)):
            path = save_recipe(self.workspace, repository, recipe, f"It works for pull request {self.known['number']}.")
        return {"passed": True, "detail": summary, "saved": self.workspace.portable(path)}

    def run(self, command: str) -> dict[str, Any]:
        with self._site() as site:
            done = site.run(command, _COMMAND_SECONDS, self.tried[0].recipe if self.tried else None)
        return {"exit_status": done.code, "output": done.output}

    @contextmanager
    def _site(self) -> Iterator["RepairSite"]:
        from legoflow_curator.runs.local import make_pipeline
        from legoflow_curator.sandbox.labelled import labelled_containers
        from legoflow_curator.sources.resolver import Sources

        known, workspace = self.known, self.workspace
        earlier = known["evidence"].get("clones")
        sources = Sources(workspace, self.clones or (workspace.resolve(earlier) if earlier else None))
        ref = PullRef(known["repository"], known["number"], None if self.clones else known["evidence"].get("location"))
        with ExitStack() as stack:
            folder = workspace.state / "repairs" / uuid.uuid4().hex
            stack.callback(rmtree, folder, ignore_errors=True)
            labels = stack.enter_context(labelled_containers())
            # It has passed the limits of the run that tried it.
            options = Options(limits=Limits(max_files=sys.maxsize, max_lines=sys.maxsize))
            pipeline = make_pipeline(workspace, options, sources, None, labels, threading.Event(), self.say)
            yield stack.enter_context(pipeline.repair_site(ref, folder))
