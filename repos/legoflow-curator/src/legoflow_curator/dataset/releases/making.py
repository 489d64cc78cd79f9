"""Makes a release. It appears whole or not at all, and nothing replaces it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from legoflow_curator import ownership
from legoflow_curator.dataset.card import card_values
from legoflow_curator.dataset.harbor_tasks import admitted_tasks, folders_of, split_folder, write_folder
from legoflow_curator.dataset.output import scratch_beside
from legoflow_curator.dataset.parallel import spread
from legoflow_curator.dataset.releases.checking import faults, loose_files
from legoflow_curator.dataset.releases.harbor_manifest import harbor_digest, write_manifest
from legoflow_curator.dataset.releases.record import Release, ReleasedTask, Split, part_digests
from legoflow_curator.dataset.releases.shelf import Shelf
from legoflow_curator.dataset.selection import TEST, TRAIN, WHOLE, Exported, Selection
from legoflow_curator.dataset.sides import SAMPLE_NAME, Sides, SplitRule, joined, read_pin, sides_of
from legoflow_curator.dataset.splitting import families, on_both_sides
from legoflow_curator.domain.outcome import BrokenTask, UsageError
from legoflow_curator.domain.wording import a_few
from legoflow_curator.gates.standing import Standing, standing
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.released import RELEASE_NAME
from legoflow_curator.templating import render


@dataclass(frozen=True)
class Order:
    name: str
    version: str
    source: Path
    description: str = ""
    since: Release | None = None
    """In place of the last release of this name."""


@dataclass(frozen=True)
class Made:
    release: Release
    folder: Path
    is_new: bool
    foreign: list[str]


def make_release(shelf: Shelf, order: Order, chosen: Selection) -> Made:
    """The same tasks under the same name give the same release again, so a second run is harmless."""
    problems = list(chosen.problems)
    tasks = {name: admitted_tasks(items, problems) for name, items in chosen.splits.items()}
    if problems:
        remedy = "A release cannot be mended later, so nothing was released. Mend, unlist or `reject` each of these:"
        raise UsageError("\n".join([remedy, *problems]))
    folder = shelf.folder(order.name, order.version)
    with shelf.locked(), scratch_beside(folder) as scratch:
        earlier = shelf.releases(order.name)
        same = next((each for each in earlier if each.version == order.version), None)
        earlier = [*earlier[: earlier.index(same) if same else None], *filter(None, [order.since])]
        rule, sides = _sides(shelf, order, chosen, earlier)
        staged = scratch / folder.name
        release = _fill(staged, order, tasks, shelf).model_copy(update={"request": rule, "sides": sides})
        release.changes = release.since(earlier[-1]) if earlier else None
        if same and (same.tasks, same.description) != (release.tasks, release.description):
            raise UsageError(f"{same.reference} is taken, and a release never changes. Give a new version.")
        release = _seal(staged, same or release, tasks)
        if same and folder.exists():
            if fault := next(faults(folder, same), None):
                remedy = "Move it away, and this command makes it again."
                raise UsageError(f"{folder} has changed since it was released. {fault} {remedy}")
        elif fault := next(faults(staged, release), None):
            raise UsageError(f"{release.reference} cannot be made again to the byte. {fault} Give a new version.")
        else:
            ownership.replace(ownership.Claim(folder), staged, remedy="Move it away, or give a new version.")
        shelf.remember(release)
    foreign = [each.item.id for split in tasks.values() for each in split if not each.is_verified]
    return Made(release, folder, same is None, foreign)


def _sides(shelf: Shelf, order: Order, chosen: Selection, earlier: Sequence[Release]) -> tuple[SplitRule, Sides]:
    """Refuses a split in which a model that was trained on one release would be tested on what it has seen."""
    if WHOLE in chosen.splits:
        return SplitRule(), {}
    items = chosen.items
    has_record = any((order.source / name).exists() for name in (SAMPLE_NAME, RELEASE_NAME))
    pin = read_pin(order.source, items) if has_record else None
    rule, now = pin.rule if pin else SplitRule(), sides_of(chosen.splits)
    if rule.is_by_date_alone:
        now = {}
    elif mixed := on_both_sides(now, families(items, now)):
        raise UsageError(f"{a_few(mixed)}: on both sides of {order.source}. Split it with `sample --test-fraction`.")
    for before in earlier:
        moved = [item.id for item in items if (task := before.tasks.get(item.id)) and _cross(task.split, item.split)]
        if moved := moved or _moved(before.sides, now, families(items, joined([before.sides, now]))):
            record = shelf.record_of(before) or RELEASE_NAME
            keep = f"--pin {record}" if before.sides else f"--test-after {before.request.test_after}"
            remedy = f"Run `sample {keep}` to keep the sides, or release under another name."
            raise UsageError(f"{a_few(moved)}: on the other side in {before.reference}. {remedy}")
    return rule, joined([*(before.sides for before in earlier), now]) if now else {}


def _moved(before: Sides, now: Sides, family: Mapping[str, str]) -> list[str]:
    """A family that was on both sides has been trained on, and so belongs to train."""
    was = {family[name]: side for side in (TEST, TRAIN) for name in before.get(side, {})}
    return [name for side, names in now.items() for name in names if was.get(family[name], side) != side]


def _cross(first: str, second: str) -> bool:
    return {first, second} == {TRAIN, TEST}


def _fill(folder: Path, order: Order, exported: Mapping[str, list[Exported]], shelf: Shelf) -> Release:
    folder.mkdir()
    network, splits, tasks = shelf.workspace.settings.validation.solver_network, {}, dict[str, ReleasedTask]()
    for split, some in exported.items():
        place, sources = split_folder(folder, split), sorted(folders_of(some), key=lambda task: task.id)
        copies = write_folder(sources, place, network)
        found = dict(zip(copies, spread(_digests, list(zip(sources, copies, strict=True))), strict=True))
        name = order.name if split == WHOLE else f"{order.name}-{split}"
        digests = {copy: digest for copy, (digest, _) in found.items()}
        whole = write_manifest(place, name, order.version, order.description, digests)
        splits[split] = Split(digest=whole, tasks=[copy.id for copy in copies])
        tasks |= {copy.id: ReleasedTask(split=split, digest=one, parts=parts) for copy, (one, parts) in found.items()}
    about = {"name": order.name, "version": order.version, "description": order.description}
    return Release.model_validate(about | {"released_at": datetime.now(UTC), "splits": splits, "tasks": tasks})


def _digests(pair: tuple[TaskDir, TaskDir]) -> tuple[str, dict[str, str]]:
    """The copy is judged too, so that a change made while it was copied is not sealed in."""
    source, copy = pair
    if (found := standing(copy)) is not standing(source) or found in (Standing.EDITED, Standing.UNVERIFIED):
        raise BrokenTask(f"{copy.id}: changed while it was copied. Run `release` again.")
    return harbor_digest(copy), part_digests(copy.root)


def _seal(folder: Path, release: Release, exported: Mapping[str, list[Exported]]) -> Release:
    """Write the card, and last the record, after which the tasks refuse every edit."""
    card = render("dataset/releases/card.md.j2", release=release, **card_values(exported))
    (folder / "README.md").write_bytes(card.encode())
    release = release.model_copy(update={"files": release.files or loose_files(folder, release)})
    (folder / RELEASE_NAME).write_bytes(f"{release.model_dump_json(indent=1)}\n".encode())
    return release
