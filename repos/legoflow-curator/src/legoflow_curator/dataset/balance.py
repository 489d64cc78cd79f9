"""Seeded choices that keep facets level: which tasks to draw, and which repositories to hold out."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import islice

from legoflow_curator.dataset.pool import Item

FACETS = {
    "difficulty": "difficulty_label",
    "language": "language",
    "area": "area",
    "topic": "topic",
    "bug_class": "bug_class",
    "category": "category",
}
MISSING = "(missing)"
_CANDIDATES = 64

type Tree = dict[str, Tree] | list[Item]


def facet_value(item: Item, facet: str) -> str:
    return getattr(item.metadata, FACETS[facet]) or MISSING


def repository_of(item: Item) -> str:
    """A task with no known repository is a group of its own."""
    return (item.metadata.repository or item.id).lower()


def _rank(seed: int, name: str) -> bytes:
    """A shuffle that depends on neither the order of the pool nor the version of Python."""
    return hashlib.sha256(f"{seed}:{name}".encode(errors="replace")).digest()


def draw(items: Sequence[Item], size: int, facets: Sequence[str], cap: int | None, seed: int) -> list[Item]:
    """Each pick takes, facet by facet, the value that has been drawn least. An earlier facet is kept more level."""
    tree = _grow(sorted(items, key=lambda item: _rank(seed, item.id)), facets)
    drawn: list[Counter[str]] = [Counter() for _ in facets]
    used: Counter[str] = Counter()

    def take(node: Tree, depth: int) -> Item | None:
        while node:
            if isinstance(node, list):
                item = node.pop()
                if cap is None or used[repository_of(item)] < cap:
                    return item
                continue
            value = min(node, key=drawn[depth].__getitem__)
            # Putting the branch back last makes ties take turns, so that two facets do not move in step.
            branch = node.pop(value)
            if found := take(branch, depth + 1):
                node[value] = branch
                drawn[depth][value] += 1
                return found
        return None

    chosen: list[Item] = []
    while len(chosen) < size and (item := take(tree, 0)):
        chosen.append(item)
        used[repository_of(item)] += 1
    return chosen


def _grow(items: list[Item], facets: Sequence[str]) -> Tree:
    if not facets:
        return items
    groups = defaultdict(list)
    for item in items:
        groups[facet_value(item, facets[0])].append(item)
    return {value: _grow(group, facets[1:]) for value, group in groups.items()}


def hold_out(items: Sequence[Item], size: int, facets: Sequence[str], seed: int) -> set[str]:
    """Repositories whose tasks come close to `size` together, and resemble the whole. One is always left."""
    groups: dict[str, list[Item]] = defaultdict(list)
    for item in sorted(items, key=lambda item: _rank(seed, repository_of(item))):
        groups[repository_of(item)].append(item)
    traits = {name: Counter((f, facet_value(i, f)) for i in group for f in facets) for name, group in groups.items()}
    whole = Counter((facet, facet_value(item, facet)) for item in items for facet in facets)
    taken: Counter[tuple[str, str]] = Counter()
    held: set[str] = set()

    def overlap(name: str) -> float:
        return sum(count * taken[trait] / whole[trait] for trait, count in traits[name].items()) / len(groups[name])

    while size > 0 and len(groups) > 1:
        fitting = list(islice((name for name in groups if len(groups[name]) <= size), _CANDIDATES))
        name = min(fitting, key=overlap) if fitting else min(groups, key=lambda name: len(groups[name]))
        if held and len(groups[name]) >= 2 * size:
            break
        held.add(name)
        taken.update(traits[name])
        size -= len(groups.pop(name))
    return held
