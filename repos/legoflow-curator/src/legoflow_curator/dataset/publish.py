"""Keeps the merged folder equal to the verified tasks. A pass may be repeated, raced or killed at any point."""

import errno
import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import batched
from pathlib import Path

from legoflow_curator.dataset.copies import Changes, make_copy, mark_weak
from legoflow_curator.dataset.exclusions import load_exclusions
from legoflow_curator.dataset.listings import Made, Source, read_listings, same_task, stamp_of
from legoflow_curator.dataset.merged import MergedFolder
from legoflow_curator.dataset.parallel import spread
from legoflow_curator.dataset.receipts import Receipt
from legoflow_curator.dataset.rejections import load_rejections
from legoflow_curator.dataset.screened import screen_offers
from legoflow_curator.dataset.screening import screening_notices
from legoflow_curator.domain.outcome import BrokenTask, Halt, Reason
from legoflow_curator.gates.standing import Standing, standing
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.manifest import Manifest
from legoflow_curator.tasks.metadata import upgrade_metadata
from legoflow_curator.tasks.network import SolverNetwork
from legoflow_curator.tasks.rewards import RewardKind
from legoflow_curator.workspace import Workspace

_BATCH = 500
"""How many copies are listed at once, and so how many a kill can cost."""
_NAMED = 5


@dataclass
class Publication:
    """What one pass did."""

    output: Path
    solver_network: SolverNetwork = "closed"
    reward: RewardKind = "binary"
    total: int = 0
    """The tasks that the merged folder now lists."""
    unverified: int = 0
    """Those of them that are another maker's."""
    weak: int = 0
    """Those of them that need tests."""
    without_fraction: list[str] = field(default_factory=list)
    """Those of them that score as they did, since their grader cannot give the fraction that was asked for."""
    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    withdrawn: list[str] = field(default_factory=list)
    excluded: dict[str, str] = field(default_factory=dict)
    """Left out by `reject` or `decontaminate`, each with the reason."""
    refused: dict[str, str] = field(default_factory=dict)
    """Listed but not copied, each with a sentence that names the task, the cause and the remedy."""
    notices: list[str] = field(default_factory=list)
    """What else the user should know, as sentences."""
    set_aside: list[Path] = field(default_factory=list)
    fingerprint: str = ""
    """Differs whenever the published tasks do."""

    @property
    def changed(self) -> bool:
        return bool(self.added or self.updated or self.withdrawn)

    def summary(self) -> str:
        counts = {name: len(getattr(self, name)) for name in ("added", "updated", "withdrawn", "excluded", "refused")}
        news = ", ".join(f"{count} {name}" for name, count in counts.items() if count) or "nothing new"
        foreign = f" Not verified by Curator: {self.unverified}." if self.unverified else ""
        weak = f" Not verified, since hard-coding scores: {self.weak}." if self.weak else ""
        network = " The solver's network is open." if self.solver_network == "open" else ""
        partial = self.total - len(self.without_fraction)
        reward = f" Partial credit in {_tasks(partial)}." if self.reward == "fraction" else ""
        return f"{_tasks(self.total)} in {self.output} ({news}).{foreign}{weak}{network}{reward}"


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
) -> Publication:
    """One pass over the workspace's task folders and `sources`. Trouble with one task is reported, not raised."""
    merged = MergedFolder((output or workspace.merged).resolve())
    # Bad arguments are refused before the folder is made. What is listed is read again under its lock.
    if not merged.private.is_dir():
        read_listings(workspace, sources, made or {}, merged.folder, weak or {})
    with _disk_errors(merged.folder), merged.opened():
        listings = read_listings(workspace, sources, made or {}, merged.folder, weak or {})
        network = merged.network(solver_network, workspace.settings.validation.solver_network)
        changes = Changes(network=network, reward=merged.reward(reward))
        result = Publication(merged.folder, network, changes.reward, refused=listings.faults)
        _Pass(workspace, merged, listings.tasks, changes, force, result).run(made or {})
    return result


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
    changes: Changes
    force: bool
    result: Publication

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
            if receipt.changes != self.changes and self.merged.holds(name):
                with self._refusing(name):
                    changes = self.changes.within_reach(self.merged.task(name), foreign=receipt.foreign)
                    if changes != receipt.changes:
                        self.merged.amend(name, changes)
                        self.result.updated.append(name)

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
            changes = self.changes.within_reach(offer.task, foreign=foreign)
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
        stamps = [receipt.stamp for receipt in receipts.values()]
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
            some = ", ".join(kept[:_NAMED]) + (f" and {len(kept) - _NAMED} more" if kept[_NAMED:] else "")
            yield (
                f"No partial credit in {_tasks(len(kept))}, whose grader cannot give it and scores as before: {some}. "
                "If an earlier Curator made a task, `validate` gives it today's grader. Another tool's keeps its own."
            )
        for name in sorted(receipts.keys() - published - result.refused.keys()):
            yield f"{name} was unlisted in {self.merged.folder}, and stays so. --force copies and lists it again."
        for folder, names in made.items():
            missing = set(names) - published - self.offered.keys() - result.excluded.keys()
            if listed := missing and missing.intersection(Manifest(folder).ids()):
                yield f"Not published: {_tasks(len(listed))} in {folder}. Add `--source {folder}`."
            if gone := [name for name in missing if not (folder / name).exists()]:
                yield f"Not published: {_tasks(len(gone))} gone from {folder}. Give --source the folder's new place."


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


def _tasks(count: int) -> str:
    return f"{count} task{'' if count == 1 else 's'}"
