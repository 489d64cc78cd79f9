"""A seeded draw of tasks that keeps facets level."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence

from legoflow_curator.dataset.pool import Item

FACETS = {
    "difficulty": "difficulty_label",
    "language": "language",
    "area": "area",
    "topic": "topic",
    "bug_class": "bug_class",
    "category": "category",
    "solve_rate": "solve_rate",
}
MISSING = "(missing)"

type Tree = dict[str, Tree] | list[Item]


def facet_value(item: Item, facet: str) -> str:
    value = getattr(item.metadata, FACETS[facet])
    return solve_band(value) if isinstance(value, float) else value or MISSING


def solve_band(rate: float) -> str:
    """A task that is always or never solved teaches nothing, so each of these has a band of its own."""
    if rate <= 0 or rate >= 1:
        return "never" if rate <= 0 else "always"
    # A rate is stored to four places.
    return "seldom" if rate <= 0.3334 else "sometimes" if rate < 0.6666 else "often"


def repository_of(item: Item) -> str:
    """A task with no known repository is a group of its own."""
    return (item.metadata.repository or item.id).lower()


def rank(seed: int, name: str) -> bytes:
    """A shuffle that depends on neither the order of the pool nor the version of Python."""
    return hashlib.sha256(f"{seed}:{name}".encode(errors="replace")).digest()


def draw(items: Sequence[Item], size: int, facets: Sequence[str], cap: int | None, seed: int) -> list[Item]:
    """Each pick takes, facet by facet, the value that has been drawn least. An earlier facet is kept more level."""
    tree = _grow(sorted(items, key=lambda item: rank(seed, item.id)), facets)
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
