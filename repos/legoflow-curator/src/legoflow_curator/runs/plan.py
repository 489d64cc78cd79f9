"""Which of the pull requests that were asked for still need work, and in what order."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Set
from dataclasses import asdict, dataclass
from functools import cache
from itertools import batched, chain, zip_longest

from legoflow_curator.domain.outcome import LOST_TO_ENVIRONMENT, UNDECIDED, WAITING, Reason, Status
from legoflow_curator.domain.pull import PullRef
from legoflow_curator.environments.saved import saved_recipes
from legoflow_curator.runs.outdated import outdated_tasks
from legoflow_curator.runs.store import TaskStore

_BY_LIMITS = (Reason.TOO_LARGE, Reason.TOO_SMALL, Reason.NO_ISSUE)
_STORED = (Status.VERIFIED, *WAITING)
_ENDED = tuple(status for status in Status if status not in (*UNDECIDED, *_STORED))


@dataclass(frozen=True)
class Plan:
    todo: list[PullRef]
    done: int


def conditions(store: TaskStore, repository: str, reason: str | None) -> str | None:
    """For a verdict that other settings might overturn, the settings that it was reached under."""
    if reason in _BY_LIMITS:
        return " ".join(f"{name}={value}" for name, value in asdict(store.options.limits).items())
    if reason in (*LOST_TO_ENVIRONMENT, Reason.SUBMODULE):
        recipes = ",".join(recipe.key for recipe in saved_recipes(store.workspace, repository))
        return f"model={uses_model(store)} recipes={recipes if store.options.reuse_recipes else 'unused'}"
    return None


def uses_model(store: TaskStore) -> bool:
    return store.workspace.settings.llm_api.cc_provider_mode != "none"


def make_plan(
    wanted: Mapping[str, PullRef],
    store: TaskStore,
    *,
    forget: Set[str] = frozenset(),
    enqueue: bool = True,
    share: int | None = None,
) -> Plan:
    """Those in `forget` count as never tried. `share` is this run's part of the goal."""
    ledger = store.ledger
    ended, stored, still_open = (set(ledger.task_ids(*statuses)) for statuses in (_ENDED, _STORED, UNDECIDED))
    present = {name for folder in store.folders() if folder.is_dir() for name in os.listdir(folder)}
    done = set() if store.options.force else ended | (stored & present)
    done -= _overturnable(store) | forget
    todo = {task: ref for task, ref in wanted.items() if task not in done}
    new = (ref for task, ref in todo.items() if not (task in still_open or task in ended or task in stored))
    if enqueue:
        ledger.enqueue(new, store.options.language)
    cap = min((limit for limit in (store.options.cap, share) if limit is not None), default=None)
    return Plan(interleave(todo.values(), cap), len(wanted) - len(todo))


def _overturnable(store: TaskStore) -> set[str]:
    ledger = store.ledger
    current = cache(lambda repository, reason: conditions(store, repository, reason))
    skips = ledger.conditions(Status.SKIPPED, (*_BY_LIMITS, Reason.SUBMODULE))
    rows = [*skips, *ledger.conditions(Status.REJECTED, LOST_TO_ENVIRONMENT)]
    again = {task for task, repository, reason, recorded in rows if recorded != current(repository, reason)}
    again |= {row[0] for row in ledger.conditions(Status.SKIPPED, [Reason.BENCHMARK_OVERLAP])}
    # The first release took running out of time for a verdict.
    again |= {row[0] for row in ledger.conditions(Status.REJECTED, [Reason.TIMEOUT])}
    again.update(*outdated_tasks(store.workspace, ledger).values())
    if uses_model(store):
        again.update(ledger.task_ids(*WAITING))
    if store.options.rewrite_instructions:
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
