"""Keeps the merged folder equal to the verified tasks. A pass may be repeated, raced or killed at any point."""

import errno
import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import batched
from pathlib import Path

from legoflow_curator.dataset.choices import Choices
from legoflow_curator.dataset.copies import Changes, make_copy, mark_weak
from legoflow_curator.dataset.exclusions import load_exclusions
from legoflow_curator.dataset.listings import Made, Source, read_listings, same_task, stamp_of
from legoflow_curator.dataset.merged import MergedFolder
from legoflow_curator.dataset.parallel import spread
from legoflow_curator.dataset.prebuilt.shipments import Shipped, Shipping
from legoflow_curator.dataset.publication import Publication, count_tasks
from legoflow_curator.dataset.receipts import Receipt
from legoflow_curator.dataset.rejections import load_rejections
from legoflow_curator.dataset.screened import screen_offers
from legoflow_curator.dataset.screening import screening_notices
from legoflow_curator.domain.outcome import BrokenTask, Halt, Reason
from legoflow_curator.gates.standing import Standing, standing
from legoflow_curator.tasks.digests import graded_digest, part_digests
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.manifest import Manifest
from legoflow_curator.tasks.metadata import upgrade_metadata
from legoflow_curator.tasks.network import SolverNetwork
from legoflow_curator.tasks.rewards import RewardKind
from legoflow_curator.workspace import Workspace

_BATCH = 500
"""How many copies are listed at once, and so how many a kill can cost."""
_NAMED = 5


def set_aside_sentence(path: Path) -> str:
    return f"`publish` could not make the earlier {path.name} again, so it is kept in {path}."


def publish_tasks(
    workspace: Workspace,
    output: Path | None = None,
    *,
    force: bool = False,
    solver_network: SolverNetwork | None = None,
    reward: RewardKind | None = None,
    sources: Sequence[Path] = (),
    made: Made | None = None,
    weak: Made | None = None,
    chosen: Mapping[str, object] | None = None,
    shipping: Shipping | None = None,
) -> Publication:
    """One pass over the workspace's task folders and `sources`. Trouble with one task is reported, not raised.

    `chosen` has new values for the folder's `Choices`. Where images are missing, a second pass follows their sending.
    """
    merged = MergedFolder((output or workspace.merged).resolve())
    # Bad arguments are refused before the folder is made. What is listed is read again under its lock.
    if not merged.private.is_dir():
        read_listings(workspace, sources, made or {}, merged.folder, weak or {})
        merged.choices(chosen or {})

    def one_pass(shipped: Shipped) -> _Pass:
        with _disk_errors(merged.folder), merged.opened():
            listings = read_listings(workspace, sources, made or {}, merged.folder, weak or {})
            choices = merged.choices(chosen or {})
            network = merged.network(solver_network, workspace.settings.validation.solver_network)
            kept = choices.model_dump(include={"agents", "solver_timeout", "solver_user", "fail_fast"})
            changes = Changes(network=network, reward=merged.reward(reward), destination=choices.destination, **kept)
            images = choices.registry or (choices.image_dir and os.path.normpath(merged.folder / choices.image_dir))
            result = Publication(merged.folder, network, changes.reward, images=images, refused=listings.faults, **kept)
            (done := _Pass(workspace, merged, listings.tasks, choices, changes, force, result, shipped)).run(made or {})
        return done

    first = one_pass(Shipped())
    if not first.awaiting:
        return first.result
    from legoflow_curator.dataset.prebuilt.shipping import ship

    # This may take hours, so the folder is not locked meanwhile.
    last = one_pass(ship(workspace, merged.folder, first.choices, [*first.awaiting.values()], shipping or Shipping()))
    last.result.follow(first.result)
    return last.result


@dataclass(frozen=True)
class _Offer:
    """A listed task, as it was when it was judged."""

    task: TaskDir
    stamp: str
    standing: Standing


@dataclass(frozen=True)
class _Pass:
    workspace: Workspace
    merged: MergedFolder
    offered: dict[str, Source]
    choices: Choices
    changes: Changes
    force: bool
    result: Publication
    shipped: Shipped
    awaiting: dict[str, TaskDir] = field(default_factory=dict)
    """The tasks that want an image which `shipped` does not have."""

    def run(self, made: Made) -> None:
        rejected, excluded = load_rejections(self.workspace).of_task, load_exclusions(self.workspace).of_task
        names = {*self.offered, *self.merged.receipts}
        self.result.excluded = {name: why for name in sorted(names) if (why := rejected(name) or excluded(name))}
        self._amend()
        self._withdraw([*self.result.excluded, *self._unlisted(self.merged.settle())])
        offers = [offer for offer in self._judged(self._stale()) if self._admits(offer)]
        matched = screen_offers(self.workspace, self.merged, {offer.task: offer.stamp for offer in offers})
        self.result.excluded |= matched
        self._withdraw(matched)
        for batch in batched((offer for offer in offers if offer.task.id not in matched), _BATCH):
            for offer in batch:
                self._copy(offer)
            self.merged.settle()
        self._report(self.merged.settle(), made)

    def _amend(self) -> None:
        for name, receipt in sorted(self.merged.receipts.items()):
            if not (receipt.changes and receipt.changes.fulfils(self.changes)) and self.merged.holds(name):
                with self._refusing(name):
                    copy, had = self.merged.task(name), receipt.changes
                    wanted = self.changes.within_reach(copy, foreign=receipt.foreign)
                    changes = wanted.with_image_of(had)
                    if not changes.fulfils(wanted):
                        # Until its new image is there, it keeps the old one, and still takes the other changes.
                        changes = self._with_image(copy, wanted) or changes
                    if changes != had and name in self.merged.receipts:
                        self.merged.amend(name, changes)
                        self.result.updated.append(name)

    def _with_image(self, task: TaskDir, wanted: Changes) -> Changes | None:
        """None where the task awaits its image, or is refused for it."""
        self.awaiting.pop(task.id, None)
        if not wanted.destination:
            return wanted
        shipment = self.shipped.shipments.get(task.id)
        if shipment is None or shipment.digest != graded_digest(task):
            self.awaiting[task.id] = task
        elif shipment.image:
            return wanted.model_copy(
                update={"image": shipment.image, "image_of": part_digests(task)[task.environment.name]}
            )
        else:
            self._withdraw([task.id])
            self._refuse(task.id, f"{task.id}: its image failed a gate. {shipment.fault} --force tries it again.")
        return None

    def _unlisted(self, published: set[str]) -> Iterator[str]:
        """A copy whose source is gone is the only one, and stays unless it was itself unlisted."""
        ids = cache(lambda source: set(Manifest(self.merged.folder / source).ids()))
        for name, receipt in self.merged.receipts.items():
            if name in self.offered:
                continue
            if name not in published:
                yield name
            elif not self.merged.has_source(name):
                if not receipt.orphaned:
                    self.merged.record(name, receipt.model_copy(update={"orphaned": True}))
            elif name not in ids(receipt.source):
                yield name

    def _withdraw(self, names: Iterable[str]) -> None:
        ours = sorted(self.merged.receipts.keys() & set(names))
        for name in ours:
            self.awaiting.pop(name, None)
        self.result.withdrawn += [name for name in ours if self.merged.holds(name)]
        self.merged.withdraw(ours)

    def _stale(self) -> Iterator[TaskDir]:
        names = sorted(self.offered.keys() - self.result.excluded.keys())
        stamps = spread(stamp_of, [os.path.join(self.offered[name].folder, name) for name in names])
        for name, stamp in zip(names, stamps, strict=True):
            receipt, source = self.merged.receipts.get(name), self.offered[name]
            current = stamp and receipt and (receipt.source, receipt.stamp) == (source.key, stamp)
            if self.force or not (current and self.merged.holds(name)):
                yield TaskDir(source.folder / name)

    def _judged(self, stale: Iterable[TaskDir]) -> Iterator[_Offer]:
        tasks = list(stale)
        for task, offer in zip(tasks, spread(_judge, tasks), strict=True):
            if isinstance(offer, str):
                self._refuse(task.id, offer)
            else:
                yield offer

    def _admits(self, offer: _Offer) -> bool:
        task, name, source = offer.task, offer.task.id, self.offered[offer.task.id]
        receipt = self.merged.receipts.get(name) if self.merged.holds(name) else None
        match offer.standing:
            case Standing.OUTDATED if receipt:
                seen = {"source": source.key, "stamp": offer.stamp, "outdated": True}
                self.merged.record(name, receipt.model_copy(update=seen))
            case Standing.OUTDATED:
                self._refuse(name, f"{name}: predates some of today's gates. Run `validate {source.folder}`.")
            case Standing.EDITED:
                self._refuse(name, f"{name}: changed after it was verified. Run `validate {task.root}`.")
            case Standing.WEAK if not source.weak:
                self._withdraw([name])
                self._refuse(name, f"{name}: listed, but needs tests. Unlist it; `--include-weak` takes such tasks.")
            case Standing.UNVERIFIED:
                self._withdraw([name])
                self._refuse(name, f"{name}: listed, but has not passed its gates. Run `validate {task.root}`.")
            case Standing.FOREIGN if not self._is_named(name):
                # An earlier release published these as verified.
                self._withdraw([name] if receipt and receipt.foreign and receipt.source == source.key else [])
                remedy = f"`publish --source {source.folder}` takes such tasks, marked as not verified by it."
                self._refuse(name, f"{name}: Curator did not make it. {remedy}")
            case _ if self.merged.holds(name) and not (
                receipt or self.force or same_task(task, self.merged.task(name))
            ):
                remedy = "--force moves it aside and publishes the task."
                self._refuse(name, f"{name}: {self.merged.folder / name} was not put there by `publish`. {remedy}")
            case _:
                return True
        return False

    def _is_named(self, name: str) -> bool:
        """Whether `--source` names the task's folder, or did when the task was published."""
        source, receipt = self.offered[name], self.merged.receipts.get(name, Receipt())
        return source.named or (receipt.named and receipt.foreign and receipt.source == source.key)

    def _copy(self, offer: _Offer) -> None:
        name, foreign = offer.task.id, offer.standing is Standing.FOREIGN
        replaces = name in self.merged.receipts and self.merged.holds(name)
        with self._refusing(name), self.merged.staging() as staging:
            changes = self._with_image(offer.task, self.changes.within_reach(offer.task, foreign=foreign))
            if changes is None:
                return
            copy = make_copy(offer.task, Path(staging), changes, foreign=foreign)
            if weak := offer.standing is Standing.WEAK:
                mark_weak(copy)
            # The copy is judged too, so that a change made meanwhile cannot slip through.
            if standing(copy) is not offer.standing:
                raise BrokenTask(f"{name}: changed while it was copied. Run `publish` again.")
            source, named = self.offered[name].key, self._is_named(name)
            receipt = Receipt(
                source=source, stamp=offer.stamp, changes=changes, foreign=foreign, named=named, weak=weak
            )
            if name not in self.merged.receipts and same_task(offer.task, self.merged.task(name)):
                self.merged.take_over(offer.task, receipt)
            self.merged.put(copy, receipt)
            (self.result.updated if replaces else self.result.added).append(name)

    @contextmanager
    def _refusing(self, name: str) -> Iterator[None]:
        try:
            with _disk_errors(self.merged.folder):
                yield
        except (BrokenTask, OSError) as error:
            self._refuse(name, _sentence(name, error))

    def _refuse(self, name: str, sentence: str) -> None:
        stays = name in self.merged.receipts and self.merged.holds(name)
        self.result.refused[name] = sentence.rstrip(".") + (". The earlier copy stays." if stays else ".")

    def _report(self, published: set[str], made: Made) -> None:
        result = self.result
        receipts = {name: self.merged.receipts[name] for name in sorted(published & self.merged.receipts.keys())}
        result.updated = sorted(set(result.updated) - set(result.withdrawn))
        result.total, result.set_aside = len(published), self.merged.set_aside
        result.unverified = sum(receipt.foreign for receipt in receipts.values())
        result.weak = sum(receipt.weak for receipt in receipts.values())
        if result.reward == "fraction":
            partial = {name for name, each in receipts.items() if each.changes and each.changes.reward == "fraction"}
            result.without_fraction = sorted(published - partial)
        taken = [receipt.changes for receipt in receipts.values() if receipt.changes]
        result.prebuilt = sum(bool(each.image) and each.destination == self.changes.destination for each in taken)
        result.sent, result.sent_bytes = sorted(self.shipped.sent), self.shipped.sent_bytes
        late = "They changed or arrived while images were sent."
        result.awaiting_image = {name: self.shipped.troubles.get(name, late) for name in sorted(self.awaiting)}
        stamps = [*(receipt.stamp for receipt in receipts.values()), *(each.image for each in taken if each.image)]
        state = [self.changes.model_dump_json(), *sorted(published), *stamps]
        result.fingerprint = hashlib.sha256("\n".join(state).encode()).hexdigest()
        result.notices += self._notices(published, made)

    def _notices(self, published: set[str], made: Made) -> Iterator[str]:
        receipts, result = self.merged.receipts, self.result
        yield from screening_notices(self.workspace)
        for source in sorted({each.source for each in receipts.values() if each.outdated and not each.orphaned}):
            folder = (self.merged.folder / source).resolve()
            yield f"Tasks in {folder} predate some of today's gates. Their copies stay. Run `validate {folder}`."
        if kept := result.without_fraction:
            yield (
                f"No partial credit in {count_tasks(len(kept))}, whose grader cannot give it and scores as before: "
                f"{_some(kept)}. If an earlier Curator made a task, `validate` gives it today's grader. "
                "Another tool's keeps its own."
            )
        for cause in dict.fromkeys(result.awaiting_image.values()):
            names = [name for name, its in result.awaiting_image.items() if its == cause]
            yield f"No image for {_some(names)}. {cause} The next `publish` goes on from here."
        if result.images and result.unverified:
            yield f"No image for {count_tasks(result.unverified)} of other tools, which keep their own environments."
        for name in sorted(receipts.keys() - published - result.refused.keys()):
            yield f"{name} was unlisted in {self.merged.folder}, and stays so. --force copies and lists it again."
        for folder, ids in made.items():
            missing = set(ids) - published - self.offered.keys() - result.excluded.keys()
            if listed := missing and missing.intersection(Manifest(folder).ids()):
                yield f"Not published: {count_tasks(len(listed))} in {folder}. Add `--source {folder}`."
            if gone := [name for name in missing if not (folder / name).exists()]:
                remedy = "Give --source the folder's new place."
                yield f"Not published: {count_tasks(len(gone))} gone from {folder}. {remedy}"


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED} more" if names[_NAMED:] else "")


def _judge(task: TaskDir) -> _Offer | str:
    """Or a sentence on why the task cannot be judged."""
    if not task.root.is_dir():
        return f"{task.id}: listed, but missing from {task.root.parent}. Run `create --force`, or unlist it."
    try:
        # Where the source is read-only, only its copy is upgraded.
        with suppress(OSError):
            upgrade_metadata(task)
        offer = _Offer(task, stamp_of(str(task.root)), standing(task))
        if offer.standing is Standing.FOREIGN and "steps" not in task.read_toml() and not task.instruction.is_file():
            return f"{task.id}: has no instruction.md, so it is not a task. Unlist it in {task.root.parent}."
    except (BrokenTask, OSError) as error:
        return _sentence(task.id, error)
    return offer


def _sentence(name: str, error: BrokenTask | OSError) -> str:
    if isinstance(error, OSError):
        return f"{name}: cannot be copied: {error.strerror or error}. Check {error.filename or 'its files'}."
    return str(error)


@contextmanager
def _disk_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        remedy = "Free some space and run `publish` again; no task was lost."
        raise Halt(Reason.DISK, f"The disk that holds {folder} is full. {remedy}") from error
