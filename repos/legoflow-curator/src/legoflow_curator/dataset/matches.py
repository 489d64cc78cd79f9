"""The ways in which a task matches a benchmark, or another task, each with its evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from legoflow_curator.dataset.benchmark_store import Patches
from legoflow_curator.dataset.exclusions import POOL
from legoflow_curator.dataset.fingerprints import Fingerprint, fingerprint, shared_files
from legoflow_curator.dataset.parallel import spread
from legoflow_curator.dataset.pool import Item
from legoflow_curator.dataset.similarity import Likeness, find_alike, find_repeats
from legoflow_curator.domain.outcome import BrokenTask
from legoflow_curator.domain.pull import task_id
from legoflow_curator.files import MB

LARGEST_PATCH = 8 * MB

type Kind = Literal["same-pr", "near-duplicate", "same-repository"]


@dataclass(frozen=True)
class Match:
    task_id: str
    kind: Kind
    benchmark: str
    other: str
    evidence: str
    similarity: float | None = None


def in_merge_order(items: Sequence[Item]) -> list[Item]:
    """Of tasks that repeat each other, the first merged is kept. One whose date is not known comes last."""
    last = datetime.max.replace(tzinfo=UTC)
    return sorted(items, key=lambda item: (item.merge_time() or last, item.id))


def read_patches(items: Sequence[Item]) -> tuple[Patches, dict[str, str]]:
    """The fingerprints, and the cause for each task whose patch cannot be read."""
    results = list(zip((item.id for item in items), spread(_fingerprint_or_fault, items), strict=True))
    patches = [(name, result) for name, result in results if isinstance(result, Fingerprint) and result]
    return patches, {name: result for name, result in results if isinstance(result, str)}


def _fingerprint_or_fault(item: Item) -> Fingerprint | str:
    try:
        # Harbor's benchmark adapters keep the patch inside solve.sh.
        patch = item.patch() or item.solve_script()
    except BrokenTask as error:
        return str(error)
    if len(patch) > LARGEST_PATCH:
        return f"{item.id}: its patch is over the limit of {LARGEST_PATCH:,} characters. Take out its generated files."
    return fingerprint(patch)


def pull_ids(item: Item) -> list[str]:
    facts = item.metadata
    pull = [task_id(facts.repository, facts.pr_number)] if facts.repository and facts.pr_number else []
    # A bare row number names nothing outside its own file.
    return pull if item.id.isdigit() else [*pull, item.id.lower()]


def same_pulls(items: Sequence[Item], name: str, benchmark: Sequence[Item]) -> Iterator[Match]:
    known = {identifier: other.id for other in benchmark for identifier in pull_ids(other)}
    for item in items:
        if other := next((known[identifier] for identifier in pull_ids(item) if identifier in known), None):
            yield Match(item.id, "same-pr", name, other, f"The benchmark {name} holds this pull request as {other}.")


def same_repositories(items: Sequence[Item], name: str, benchmark: Sequence[Item]) -> Iterator[Match]:
    known = {other.metadata.repository.lower(): other.id for other in benchmark if other.metadata.repository}
    for item in items:
        if other := known.get((item.metadata.repository or "").lower()):
            evidence = f"The benchmark {name} uses the repository {item.metadata.repository}, as in {other}."
            yield Match(item.id, "same-repository", name, other, evidence)


def near_duplicates(ours: Patches, name: str, theirs: Patches, threshold: float) -> list[Match]:
    found = find_alike([patch for _, patch in ours], [patch for _, patch in theirs], threshold)
    return [_duplicate(ours[position], name, theirs[like.other], like) for position, like in found.items()]


def repeats(patches: Patches, threshold: float, settled: int = 0) -> list[Match]:
    found = find_repeats([patch for _, patch in patches], threshold, settled)
    return [_duplicate(patches[position], POOL, patches[like.other], like) for position, like in found.items()]


def _duplicate(ours: tuple[str, Fingerprint], name: str, theirs: tuple[str, Fingerprint], like: Likeness) -> Match:
    files = shared_files(ours[1], theirs[1])
    where = f"; both change {', '.join(files[:3])}" if files else ""
    evidence = (
        f"Its patch is {like.similarity:.0%} the same as that of {theirs[0]} in {name} "
        f"({like.shared} shared token runs, {like.containment:.0%} of the smaller patch{where})."
    )
    return Match(ours[0], "near-duplicate", name, theirs[0], evidence, round(like.similarity, 3))
