"""Puts each task on the train or the test side, by a rule in which the rest of the pool has no say.

A family is a repository and its forks: all that share a name or a root commit.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from legoflow_curator.dataset.balance import rank, repository_of
from legoflow_curator.dataset.pool import Item
from legoflow_curator.dataset.request import Request, merged_since
from legoflow_curator.dataset.selection import TEST, TRAIN
from legoflow_curator.dataset.sides import Sides
from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.domain.wording import a_few

_SEEDS_TRIED = 50


def families(items: Sequence[Item], sides: Sides) -> dict[str, str]:
    """For each repository, what stands for its family.

    That is the root commit, which a new fork does not change. But a repository that has a task with no root commit
    stood for itself before any other task recorded one, and goes on doing so.
    """
    from scipy.cluster.hierarchy import DisjointSet

    links = {(repository_of(item), (item.metadata.root_commit or "").lower()) for item in items}
    rootless = {name for name, root in links if not root}
    links |= {(name, root) for side in sides.values() for name, roots in side.items() for root in (*roots, "")}
    groups = DisjointSet(("name", name) for name, _ in links)
    for name, root in links:
        if root:
            groups.add(("root", root))
            groups.merge(("name", name), ("root", root))
    found: dict[str, str] = {}
    for group in groups.subsets():
        names, roots = ({value for kind, value in group if kind == wanted} for wanted in ("name", "root"))
        found |= dict.fromkeys(names, min(names & rootless or roots or names))
    return found


def on_both_sides(sides: Sides, family: dict[str, str]) -> list[str]:
    """The repositories of the test side that are, or have a fork, on the train side."""
    trained_on = {family[name] for name in sides.get(TRAIN, {})}
    return [name for name in sides.get(TEST, {}) if family[name] in trained_on]


@dataclass
class Splitter:
    request: Request
    known: Sequence[Item]
    """The whole pool, so that no filter or rejection moves a task."""
    pinned: Sides = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._family = families(self.known, self.pinned) if self.request.test_fraction else {}
        # Where a family was on both sides, a model has seen it.
        pinned = self.pinned if self._family else {}
        self._pins = {self._family[name]: side for side in (TEST, TRAIN) for name in pinned.get(side, {})}
        self._spoilt = set(on_both_sides(pinned, self._family))

    def split(self, items: Sequence[Item], shortfalls: list[str]) -> dict[str, list[Item]]:
        """A task with no side is left out, and `shortfalls` says why."""
        placed: dict[str, list[Item]] = defaultdict(list)
        for item in items:
            placed[self._place(item, self.request.seed)].append(item)
        splits = {side: placed.pop(side, []) for side in (TRAIN, TEST)}
        shortfalls += [f"Left out {len(some)} {why}." for why, some in placed.items()]
        shortfalls += self._notes([*splits[TRAIN], *splits[TEST]])
        return splits

    def _place(self, item: Item, seed: int) -> str:
        """Its side, or why it has none."""
        fraction, day, name = self.request.test_fraction, self.request.test_after, repository_of(item)
        sides = set()
        if fraction:
            if not item.metadata.repository:
                return "with no known repository, which could leak across the split"
            if name in self._spoilt:
                return f"of {name}, which is pinned to the test side while it or a fork is pinned to train"
            family = self._family[name]
            is_held_out = int.from_bytes(rank(seed, f"side:{family}")[:8]) < fraction * 2**64
            sides.add(self._pins.get(family) or (TEST if is_held_out else TRAIN))
        if day:
            if (is_later := merged_since(item, day)) is None:
                return "with no known merge date, which could leak across the split"
            sides.add(TEST if is_later else TRAIN)
        return (
            sides.pop() if len(sides) == 1 else "whose repository is on one side and whose merge date is on the other"
        )

    def _notes(self, items: Sequence[Item]) -> Iterator[str]:
        rooted = {repository_of(item) for item in self.known if item.metadata.root_commit}
        if self._family and (names := sorted(set(map(repository_of, items)) - rooted)):
            yield f"No task records the root commit of {a_few(names)}, so a fork of one counts as another repository."

    def empty_side(self, side: str, items: Sequence[Item], shortfalls: Sequence[str]) -> UsageError:
        """The refusal, with a way out that is known to work where there is one. `items` are those that qualify."""
        return UsageError(" ".join([f"The {side} side would be empty.", self._remedy(items), *shortfalls]))

    def _remedy(self, items: Sequence[Item]) -> str:
        fraction = self.request.test_fraction
        if fraction and len({self._family[repository_of(item)] for item in items}) < 2:
            return "A split needs two repositories that are not forks of each other. Split by --test-after instead."
        if fraction:
            # One task of each repository and side of the date answers for the others.
            by_date = Splitter(replace(self.request, test_fraction=None), self.known)
            alike = defaultdict(list)
            for item in items:
                alike[repository_of(item), self.request.test_after and by_date._place(item, 0)].append(item)
            options = []
            for seed in range(_SEEDS_TRIED):
                counts: Counter[str] = Counter()
                for some in alike.values():
                    counts[self._place(some[0], seed)] += len(some)
                if counts[TRAIN] and counts[TEST]:
                    options.append((abs(counts[TEST] - fraction * len(items)), seed, counts[TEST]))
            if options:
                _, seed, count = min(options)
                return f"Sides are drawn by repository, and there are few. --seed {seed} puts {count} in test."
        days = sorted(f"{when:%Y-%m-%d}" for item in items if (when := item.merge_time()))
        if self.request.test_after and days:
            return f"The tasks were merged from {days[0]} to {days[-1]}. Give another --test-after."
        return "Give another --test-fraction or --pin, or a larger pool."
