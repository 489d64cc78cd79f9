"""Which of the pull requests that were asked for still need work, and in what order."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from itertools import batched, chain, zip_longest

from legoflow_curator.environments.saved import saved_recipes
from legoflow_curator.outcome import LOST_TO_ENVIRONMENT, Reason, Status
from legoflow_curator.runs.shelf import Shelf
from legoflow_curator.sources.model import PullRef

_BY_LIMITS = (Reason.TOO_LARGE, Reason.TOO_SMALL, Reason.NO_ISSUE)
_OPEN = (Status.PENDING, Status.RUNNING, Status.ERROR)


@dataclass(frozen=True)
class Plan:
    todo: list[PullRef]
    done: int


def conditions(shelf: Shelf, repository: str, reason: str | None) -> str | None:
    """For a verdict that other settings might overturn, the settings that it was reached under."""
    if reason in _BY_LIMITS:
        return " ".join(f"{name}={value}" for name, value in asdict(shelf.options.limits).items())
    if reason in LOST_TO_ENVIRONMENT:
        recipes = ",".join(recipe.key for recipe in saved_recipes(shelf.workspace, repository))
        return f"model={uses_model(shelf)} recipes={recipes}"
    return None


def uses_model(shelf: Shelf) -> bool:
    return shelf.workspace.settings.llm_api.cc_provider_mode != "none"


def make_plan(refs: Sequence[PullRef], shelf: Shelf) -> Plan:
    wanted = {ref.task_id: ref for ref in refs}
    statuses = shelf.ledger.statuses()
    shelf.ledger.enqueue((ref for task, ref in wanted.items() if task not in statuses), shelf.options.language)
    present = {name for folder in shelf.folders() if folder.is_dir() for name in os.listdir(folder)}
    again = _overturnable(shelf)
    todo = []
    for task, ref in wanted.items():
        status = statuses.get(task, Status.PENDING)
        lost = status in (Status.VERIFIED, Status.NEEDS_INSTRUCTION) and task not in present
        if shelf.options.force or lost or status in _OPEN or task in again:
            todo.append(ref)
    return Plan(interleave(todo, shelf.options.cap), len(wanted) - len(todo))


def _overturnable(shelf: Shelf) -> set[str]:
    ledger = shelf.ledger
    current = cache(lambda repository, reason: conditions(shelf, repository, reason))
    rows = [*ledger.conditions(Status.SKIPPED, _BY_LIMITS), *ledger.conditions(Status.REJECTED, LOST_TO_ENVIRONMENT)]
    again = {task for task, repository, reason, recorded in rows if recorded != current(repository, reason)}
    again |= {row[0] for row in ledger.conditions(Status.SKIPPED, [Reason.BENCHMARK_OVERLAP])}
    if uses_model(shelf):
        again |= {outcome.task_id for outcome in ledger.outcomes(Status.NEEDS_INSTRUCTION)}
    if shelf.options.rewrite_instructions:
        verified = ledger.outcomes(Status.VERIFIED)
        again |= {outcome.task_id for outcome in verified if outcome.evidence.get("instruction_source") == "extracted"}
    return again


def interleave(refs: Iterable[PullRef], cap: int | None) -> list[PullRef]:
    """A repository's pull requests run together while its layers are warm. Under a cap they take turns, in batches
    small enough that every repository gets one."""
    groups: dict[str, list[PullRef]] = defaultdict(list)
    for ref in refs:
        groups[ref.repository.lower()].append(ref)
    if cap is None:
        return list(chain.from_iterable(groups.values()))
    size = max(cap // max(len(groups), 1), 1)
    turns = zip_longest(*(batched(group, size) for group in groups.values()), fillvalue=())
    return [ref for turn in turns for batch in turn for ref in batch]
