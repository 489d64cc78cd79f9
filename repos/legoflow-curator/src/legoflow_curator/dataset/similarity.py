"""Finds patches that make the same change, wherever the files lie and however the lines are wrapped."""

import posixpath
import re
import zlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, filterfalse, islice

from legoflow_curator.tasks.difficulty import read_changes

# Changelogs, lock files, comments and imports are alike in unrelated changes.
_PROSE_OR_LOCK = re.compile(r"\.(?:md|rst|adoc|txt|lock|sum)$|-lock\.\w+$|(?:^|/)(?:CHANGE\w*|NEWS|HISTORY)$")
_BOILERPLATE = re.compile(r"^[ \t]*(?:#\s|//|/\*|\*[\s/]|import\s|from \S+ import\s|#include|use\s).*", re.MULTILINE)
_TOKEN = re.compile(rb"[\w\x80-\xff]+|[-+*/%<>=!&|^~?]+")

_SKETCH = 12
_TINY = 12
"""With fewer shingles, a change (`return None`) is common to many projects."""
_CONTAINED_SIZE, _CONTAINED_SHARE = 30, 0.9
_SAMPLE, _COMMON = 3000, 12


@dataclass(frozen=True, slots=True)
class Fingerprint:
    shingles: "array[int]"
    """Each run of three tokens in the added code and in the removed code, hashed and sorted."""
    files: frozenset[str]


@dataclass(frozen=True, slots=True)
class Likeness:
    other: int
    shared: int
    similarity: float
    """Shared shingles over all of the two patches' shingles."""
    containment: float
    """Shared shingles over the smaller patch's."""

    def is_contained(self) -> bool:
        return self.shared >= _CONTAINED_SIZE and self.containment >= _CONTAINED_SHARE


def fingerprint(patch: str) -> Fingerprint:
    sections = [read_changes(f"diff --git {part}" if n else part) for n, part in enumerate(_sections(patch))]
    code = [section for section in sections if not all(map(_PROSE_OR_LOCK.search, section.files))]
    shingles: set[int] = set()
    for section in code:
        for sign, lines in enumerate((section.added, section.removed)):
            text = _BOILERPLATE.sub("", "\n".join(lines)).encode(errors="replace")
            # Tuples of numbers hash alike in every process, unlike strings.
            tokens = [sign, *map(zlib.crc32, _TOKEN.findall(text)), sign]
            shingles.update(map(hash, zip(tokens, tokens[1:], tokens[2:], [sign] * len(tokens), strict=False)))
    return Fingerprint(array("q", sorted(shingles)), frozenset(path for section in code for path in section.files))


def _sections(patch: str) -> list[str]:
    return f"\n{patch}".split("\ndiff --git ")


def shared_files(first: Fingerprint, second: Fingerprint) -> list[str]:
    names = {posixpath.basename(path) for path in second.files}
    return sorted(path for path in first.files if posixpath.basename(path) in names)


class Index:
    """Each patch is filed under a few of its shingles, so that only likely pairs are compared in full."""

    def __init__(self, prints: Sequence[Fingerprint]) -> None:
        self.prints = prints
        sample = prints[:: len(prints) // _SAMPLE + 1]
        seen = Counter(chain.from_iterable(each.shingles for each in sample))
        self._common = {shingle for shingle, count in seen.items() if count > _COMMON}
        self._filed: dict[int, list[int]] = defaultdict(list)
        self._needed: dict[int, int] = {}

    def add(self, position: int) -> None:
        shingles = self.prints[position].shingles
        sketch = list(islice(filterfalse(self._common.__contains__, shingles), _SKETCH))
        sketch += islice(filter(self._common.__contains__, shingles), _SKETCH - len(sketch))
        self._needed[position] = len(sketch) if len(shingles) < _TINY else _SKETCH // 4
        for shingle in sketch:
            self._filed[shingle].append(position)

    def like(self, probe: Fingerprint) -> Iterator[Likeness]:
        """The filed patches that share a fair part of their code with `probe`."""
        hits = Counter(chain.from_iterable(filter(None, map(self._filed.get, probe.shingles))))
        mine: set[int] = set()
        for position, count in hits.items():
            if count < self._needed[position]:
                continue
            other, mine = self.prints[position], mine or set(probe.shingles)
            shared, sizes = len(mine.intersection(other.shingles)), (len(mine), len(other.shingles))
            if min(sizes) >= _TINY or (shared == max(sizes) and probe.files == other.files):
                yield Likeness(position, shared, shared / (sum(sizes) - shared), shared / min(sizes))
