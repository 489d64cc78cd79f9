"""Draws a balanced subset of a pool, says where the pool fell short, and writes the subset as a dataset."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from legoflow_curator.dataset.admission import admit
from legoflow_curator.dataset.balance import MISSING, draw, facet_value, repository_of
from legoflow_curator.dataset.harbor_tasks import split_folder, write_folder
from legoflow_curator.dataset.pool import Item
from legoflow_curator.dataset.records import RECORDS_NAME
from legoflow_curator.dataset.request import Request
from legoflow_curator.dataset.selection import TEST, TRAIN, WHOLE
from legoflow_curator.dataset.sides import SAMPLE_NAME, Sides, joined, sides_of
from legoflow_curator.dataset.splitting import Splitter
from legoflow_curator.domain.outcome import BrokenTask, UsageError
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.network import SolverNetwork

_NAMED = 6
_REDRAWS = 20


@dataclass(frozen=True)
class Sample:
    request: Request
    splits: dict[str, list[Item]]
    """`all`, or `train` and `test`."""
    sides: Sides
    """Of a split by repository. Those that were pinned are handed on, whether or not they were drawn."""
    shortfalls: list[str]
    problems: list[str]
    foreign: list[str]
    """The records, and other makers' tasks: Curator did not verify them."""

    def report(self) -> dict[str, Any]:
        splits = {
            name: {
                "tasks": [item.id for item in items],
                "repositories": len({repository_of(item) for item in items}),
                "counts": {facet: dict(sorted(_tally(items, facet).items())) for facet in self.request.by},
            }
            for name, items in self.splits.items()
        }
        return {
            "format_version": 1,
            "request": asdict(self.request),
            "splits": splits,
            "sides": self.sides,
            "shortfalls": self.shortfalls,
            "not_verified_by_curator": self.foreign,
        }


def take_sample(
    items: Sequence[Item], request: Request, known: Sequence[Item] = (), pins: Sequence[Sides] = ()
) -> Sample:
    """`known` is the pool that `items` were taken from, where that is larger."""
    eligible = [item for item in items if request.admits(item)]
    shortfalls, drawer, pinned = list(request.shortfalls(items, eligible)), _Drawer(request), joined(pins)
    if request.is_split and eligible:
        splitter = Splitter(request, known or items, pinned)
        offered = splitter.split(eligible, shortfalls)
        splits = _draw_sides(offered, drawer, shortfalls)
        if empty := next((side for side, some in splits.items() if not some), None):
            sound = [item for item in eligible if item.id not in drawer.faults]
            raise splitter.empty_side(empty, sound, [*shortfalls, *list(drawer.faults.values())[:1]])
        eligible = [*offered[TRAIN], *offered[TEST]]
    else:
        splits = {WHOLE: drawer.draw(eligible, request.size or len(eligible))}
    chosen = sorted((item for split in splits.values() for item in split), key=lambda item: item.id)
    if not chosen:
        causes = " ".join([*shortfalls, *list(drawer.faults.values())[:1]])
        raise UsageError(f"No task meets the request. Loosen it, or give another pool. {causes}".strip())
    if request.size:
        shortfalls += _draw_shortfalls(eligible, chosen, request.size, request)
    sides = joined([pinned, sides_of(splits)]) if request.test_fraction else {}
    foreign = [item.id for item in chosen if not drawer.verified[item.id]]
    return Sample(request, splits, sides, shortfalls, list(drawer.faults.values()), foreign)


@dataclass
class _Drawer:
    """Only what is drawn is checked against its evidence, since a check reads the whole task."""

    request: Request
    verified: dict[str, bool] = field(default_factory=dict)
    """Whether Curator verified each task that may be handed on."""
    faults: dict[str, str] = field(default_factory=dict)
    """Why each of the others was put back."""

    def draw(self, eligible: Sequence[Item], size: int) -> list[Item]:
        while True:
            sound = [item for item in eligible if item.id not in self.faults]
            drawn = draw(sound, size, self.request.by, self.request.max_per_repo, self.request.seed)
            self._check(drawn)
            if all(item.id in self.verified for item in drawn):
                return sorted(drawn, key=lambda item: item.id)
            if len(self.faults) > max(_REDRAWS, len(self.verified)):
                # A pool that is mostly unsound would be drawn from again for every few of its tasks.
                self._check(sound)

    def _check(self, items: list[Item]) -> None:
        for item in items:
            if item.id not in self.verified and item.id not in self.faults:
                try:
                    self.verified[item.id] = admit(item)
                except BrokenTask as error:
                    self.faults[item.id] = str(error)


def _draw_sides(offered: dict[str, list[Item]], drawer: _Drawer, shortfalls: list[str]) -> dict[str, list[Item]]:
    """Each side is balanced by itself. Where one runs out, the other fills in."""
    total, request = len(offered[TRAIN]) + len(offered[TEST]), drawer.request
    size, share = request.size or total, request.test_fraction or len(offered[TEST]) / max(total, 1)
    test = drawer.draw(offered[TEST], max(1, min(round(size * share), size - 1)))
    train = drawer.draw(offered[TRAIN], size - len(test))
    if len(train) + len(test) < size:
        test = drawer.draw(offered[TEST], size - len(train))
    if request.test_fraction and train and test and len(test) != (wanted := max(1, round(len(train + test) * share))):
        shortfalls.append(f"The test split has {len(test)} instead of {wanted}, since a repository keeps to one side.")
    return {TRAIN: train, TEST: test}


def _draw_shortfalls(eligible: list[Item], chosen: list[Item], size: int, request: Request) -> Iterator[str]:
    if len(chosen) < size:
        capped = request.max_per_repo and len(chosen) < len(eligible)
        cap = f", and at most {request.max_per_repo} may come from one repository" if capped else ""
        yield f"Drew {len(chosen)} of {size}: {len(eligible)} qualify{cap}."
    for facet in request.by:
        available, got = _tally(eligible, facet), _tally(chosen, facet)
        share = len(chosen) // len(available)
        short = [
            f"{value} has {got[value]} (of {available[value]} in the pool)"
            for value in sorted(available)
            if got[value] < share and value != MISSING
        ]
        if short:
            more = f", and {len(short) - _NAMED} more" if len(short) > _NAMED else ""
            yield f"An even share by {facet} is {share}, but {', '.join(short[:_NAMED])}{more}."


def _tally(items: Sequence[Item], facet: str) -> Counter[str]:
    return Counter(facet_value(item, facet) for item in items)


def write_sample(sample: Sample, folder: Path, network: SolverNetwork = "closed") -> None:
    """Tasks are copied and listed in a manifest. Records go to tasks.jsonl."""
    for name, items in sample.splits.items():
        target = split_folder(folder, name)
        target.mkdir(exist_ok=True)
        if tasks := [item.source for item in items if isinstance(item.source, TaskDir)]:
            write_folder(tasks, target, network)
        if records := [item.source for item in items if not isinstance(item.source, TaskDir)]:
            (target / RECORDS_NAME).write_text("".join(json.dumps(record, default=str) + "\n" for record in records))
    (folder / SAMPLE_NAME).write_text(json.dumps(sample.report(), indent=2, default=str) + "\n")
