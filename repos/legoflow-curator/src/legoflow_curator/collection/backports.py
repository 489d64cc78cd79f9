"""Finds the pull requests that repeat, on another branch, a change that the repository has already."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import timedelta

from legoflow_curator.collection.filters import Candidate, Entry

WINDOW = timedelta(days=30)

type _Shape = tuple[int, int, int]


def marking_backports(entries: Iterable[Entry]) -> Iterator[Entry]:
    """`entries` are newest first, and a backport is newer than its original. So one that is not for the default
    branch is passed on only once all that was merged within `WINDOW` of it has been seen."""
    originals: dict[_Shape, list[Candidate]] = defaultdict(list)
    held: deque[tuple[int, Candidate]] = deque()

    def release() -> Entry:
        number, candidate = held.popleft()
        alike = originals[_shape(candidate)]
        near = (other for other in alike if abs(other.merged_at - candidate.merged_at) <= WINDOW)
        if any(other.on_default or other.base_branch != candidate.base_branch for other in near):
            return number, replace(candidate, is_backport=True)
        alike.append(candidate)
        return number, candidate

    for entry in entries:
        if entry and not entry[1].on_default:
            held.append(entry)
        else:
            if entry:
                originals[_shape(entry[1])].append(entry[1])
            yield entry
        while entry and held and held[0][1].merged_at - entry[1].merged_at > WINDOW:
            yield release()
    while held:
        yield release()


def _shape(candidate: Candidate) -> _Shape:
    return hash(frozenset(candidate.paths)), candidate.additions, candidate.deletions
