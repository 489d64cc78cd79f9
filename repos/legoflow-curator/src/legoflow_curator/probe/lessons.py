"""What a repository's earlier pull requests showed of its unchanged tests."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.files import write_atomic
from legoflow_curator.probe.selection import UNSTABLE, select
from legoflow_curator.sources.change import Change, period_start
from legoflow_curator.tasks.results import TestResults


class Known(BaseModel, frozen=True):
    format_version: Literal[1] = 1
    wavered: frozenset[str] = frozenset()
    slow: frozenset[str] = frozenset()
    """Ids of tests."""
    broken: frozenset[str] = frozenset()
    """Targets that ran no test, each with a digest of its text, the recipe and the period, lest it be mended since."""
    differing: frozenset[str] = frozenset()
    """Unchanged targets that once gave other results without a fix than with it."""

    def __or__(self, other: "Known") -> "Known":
        names = ("wavered", "slow", "broken", "differing")
        return self.model_copy(update={name: getattr(self, name) | getattr(other, name) for name in names})


def read_known(path: Path) -> Known:
    """It is only a cache."""
    with suppress(FileNotFoundError, ValidationError):
        return Known.model_validate_json(path.read_bytes())
    return Known()


def add_known(path: Path, more: Known) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if (known := read_known(path)) != known | more:
            write_atomic(path, (known | more).model_dump_json())


@dataclass(frozen=True)
class Lessons:
    path: Path
    change: Change

    def known(self) -> Known:
        return read_known(self.path)

    def sound(self, targets: Iterable[str], recipe: Recipe) -> tuple[str, ...]:
        broken = self.known().broken
        return tuple(target for target in targets if self._mark(target, recipe) not in broken)

    def learn(self, results: TestResults, recipe: Recipe) -> None:
        selection, ran = select(results), results.after[0].results
        differs = {*selection.fail_to_pass, *selection.blocked, *(t for ids in results.loose.values() for t in ids)}
        more = Known(
            wavered=frozenset(test for test, why in selection.dropped.items() if why == UNSTABLE),
            slow=frozenset(results.too_slow),
            broken=frozenset(self._mark(target, recipe) for target in results.idle),
            differing=frozenset(ran[test].target for test in differs & ran.keys()) - set(results.changed_targets),
        )
        add_known(self.path, more)

    def _mark(self, target: str, recipe: Recipe) -> str:
        entry = self.change.merged.entries.get(target)
        facts = (entry.blob if entry else self.change.pr.task_id, recipe.key, period_start(self.change.pr.merged_at))
        return f"{target} {hashlib.sha256(repr(facts).encode()).hexdigest()[:12]}"
