"""Who repairs a repository, and when: one agent at a time, and none where one has already failed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from legoflow_curator.domain.outcome import Halt, Reason, UsageError
from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.environments.saved import recipe_lock, recipe_stem, save_recipe, saved_recipes
from legoflow_curator.files import write_atomic
from legoflow_curator.llm.models import PrModels
from legoflow_curator.llm.quoting import clip
from legoflow_curator.llm.watch import check_stop
from legoflow_curator.probe.repair_site import RepairSite

SAME_ERA = timedelta(days=365)
"""Tooling changes within a history, so a failure speaks only for pull requests merged this near to it."""
_ENTRY_CHARACTERS = 12_000


class FailedRepair(BaseModel):
    task_id: str
    merged_at: datetime
    language: str
    model: str
    why: str
    log: str


class FailedRepairs(BaseModel):
    format_version: Literal[1] = 1
    failures: list[FailedRepair] = []


def repair(models: PrModels, site: RepairSite, failure: Halt, *, reuse: bool = True) -> Recipe | None:
    """A recipe to try, or None where the agent has failed. Raises `Halt` where nobody could tell."""
    workspace, repository = models.run.workspace, site.change.pr.repository
    while True:
        with _turn(recipe_lock(workspace, repository), site, models.run.stop):
            untried = [recipe for recipe in saved_recipes(workspace, repository) if recipe not in site.tried]
            if not (reuse and untried):
                return _send_agent(models, site, failure)
        # Outside the lock, so that all who waited build at once.
        if _builds(site, untried[-1]):
            return untried[-1]


def _builds(site: RepairSite, recipe: Recipe) -> bool:
    """What another pull request's agent found may not suit this one's tooling."""
    try:
        site.attempt(recipe)
    except Halt as failure:
        if failure.is_outage:
            raise
        return failure.reason not in (Reason.INSTALL_FAILED, Reason.BUILD_FAILED, Reason.RUNNER_FAILED)
    return True


def _send_agent(models: PrModels, site: RepairSite, failure: Halt) -> Recipe | None:
    from legoflow_curator.probe.agent import run_agent  # The SDK takes a second to import, and few runs need it.

    workspace, provider = models.run.workspace, models.run.provider
    pr, language, model = site.change.pr, site.change.language, provider.task_model
    memory = workspace.recipes / f"{recipe_stem(pr.repository)}.failed.json"
    failures = _recall(memory)
    near = (failed for failed in failures if abs(failed.merged_at - pr.merged_at) <= SAME_ERA)
    if any((failed.model, failed.language) == (model, language) for failed in near):
        return None
    log = workspace.logs / "repairs" / f"{pr.task_id}.log"
    result = run_agent(models, site, failure, lambda text: _append(log, clip(provider.redact(text), _ENTRY_CHARACTERS)))
    if isinstance(result, Recipe):
        save_recipe(workspace, pr.repository, result, f"Written by {model} for pull request {pr.number}.")
        return result
    failed = FailedRepair(
        task_id=pr.task_id,
        merged_at=pr.merged_at,
        language=language,
        model=model,
        why=result.why,
        log=workspace.portable(log),
    )
    write_atomic(memory, FailedRepairs(failures=[*failures, failed]).model_dump_json(indent=2) + "\n")
    return None


@contextmanager
def _turn(path: Path, site: RepairSite, stop: threading.Event) -> Iterator[None]:
    """The holder is bound by its own time limit, and the lock dies with its process."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path)
    with site.waiting():
        while not lock.is_locked:
            check_stop(stop)
            with suppress(Timeout):
                lock.acquire(timeout=0.5, poll_interval=0.25)
    try:
        yield
    finally:
        lock.release()


def _recall(path: Path) -> list[FailedRepair]:
    """Emptying the file forgets the failures, as deleting it does."""
    text = path.read_bytes().strip() if path.exists() else b""
    try:
        return FailedRepairs.model_validate_json(text or b"{}").failures
    except ValidationError:
        raise UsageError(f"{path} is not a list of failed repairs. Correct it, or delete it to forget them.") from None


def _append(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8", errors="backslashreplace") as stream:
        stream.write(f"{text.rstrip()}\n\n")
