"""Finds the merged pull requests in a git history, and the commits that each one spans."""

from collections.abc import Iterator
from dataclasses import dataclass

from legoflow_curator.sources.claims import Claim, claim_of
from legoflow_curator.sources.commits import Commit, read_commits
from legoflow_curator.sources.git import Repo
from legoflow_curator.sources.graph import Graph, Place
from legoflow_curator.sources.messages import closed_issues

_HOST_COMMITTER = "noreply@github.com"
_ONE_PUSH_SECONDS = 3600


@dataclass(frozen=True, slots=True)
class Landing:
    """A pull request as history records it: a merge, a squash, or a run of rebased commits, oldest first."""

    claim: Claim
    commits: tuple[Commit, ...]

    @property
    def base(self) -> str:
        return self.commits[0].parents[0]

    @property
    def tip(self) -> Commit:
        return self.commits[-1]


def scan(repo: Repo, repository: str) -> dict[int, Landing]:
    """Each number's landing, newest first. Where several commits claim a number, the likeliest has it."""
    graph = Graph.read(repo)
    claims = {commit.id: claim for commit in graph.commits.values() if commit.parents and (claim := claim_of(commit))}
    judge = _Judge(graph, claims, repository)
    found: dict[int, Landing] = {}
    for landing in sorted(filter(judge.believes, _claimed(graph, claims)), key=judge.rank):
        found.setdefault(landing.claim.number, landing)
    found |= _rebased(repo, graph, judge.places, found)
    position = {name: index for index, name in enumerate(graph.commits)}
    return dict(sorted(found.items(), key=lambda item: position[item[1].tip.id]))


def _claimed(graph: Graph, claims: dict[str, Claim]) -> Iterator[Landing]:
    """Oldest first. Consecutive commits that claim one number and arrived together are one rebase."""
    runs: dict[str, list[Commit]] = {}
    for name in reversed(claims):
        commit, claim = graph.commits[name], claims[name]
        parent = commit.parents[0]
        joins = parent in runs and claims[parent].number == claim.number and _continues(runs[parent][-1], commit, claim)
        runs[name] = [*runs.pop(parent), commit] if joins else [commit]
    return (Landing(claims[run[0].id], tuple(run)) for run in runs.values())


def _continues(earlier: Commit, later: Commit, claim: Claim) -> bool:
    if earlier.is_merge or later.is_merge or later.subject.lower().startswith("revert"):
        return False
    return claim.explicit or abs(later.time - earlier.time) <= _ONE_PUSH_SECONDS


class _Judge:
    """Tells a pull request's own landing from an issue's number, a fork's merge, a backport and a revert."""

    def __init__(self, graph: Graph, claims: dict[str, Claim], repository: str) -> None:
        self.places = graph.places(claims)
        self._heads = graph.pull_heads
        self._repository = repository.lower()
        numbers = {claim.number for claim in claims.values()}
        # A clone with a few heads, fetched one by one, says nothing about the numbers that it lacks.
        holds_all_heads = 2 * len(numbers & self._heads.keys()) > len(numbers)
        self._heads_known_up_to = max(self._heads) if holds_all_heads else 0

    def believes(self, landing: Landing) -> bool:
        number, tip = landing.claim.number, landing.tip
        nested = self.places[tip.id].nested
        if tip.is_merge:
            return not nested or self._heads.get(number, tip.parents[1]) == tip.parents[1]
        if landing.claim.explicit or tip.committer == _HOST_COMMITTER:
            return True
        if number <= self._heads_known_up_to:
            return number in self._heads and not nested
        return not nested and number not in closed_issues(tip.body, self._repository)

    def rank(self, landing: Landing) -> tuple[bool, ...]:
        """Lower is likelier. Among equals the oldest wins, since a revert or a second landing comes later."""
        claim, tip = landing.claim, landing.tip
        place = self.places[tip.id]
        return (
            self._heads.get(claim.number) not in tip.parents[1:],
            claim.repository.lower() not in ("", self._repository),
            not place.on_default,
            place.nested,
            not (claim.explicit or tip.committer == _HOST_COMMITTER),
        )


def _rebased(repo: Repo, graph: Graph, places: dict[str, Place], found: dict[int, Landing]) -> dict[int, Landing]:
    """Rebase merges, which no message announces: a pull request's head has a copy on a branch."""
    heads = {n: head for n, head in graph.pull_heads.items() if n not in found or not found[n].claim.explicit}
    if not heads:
        return {}
    originals = Graph(read_commits(repo, [*heads.values(), *(f"^{tip}" for tip in graph.tips)]), [], {})
    owners = {commit.id: number for number, landing in found.items() for commit in landing.commits}
    copies = {
        commit.fingerprint: commit
        for commit in graph.commits.values()
        if len(commit.parents) == 1 and places[commit.id] == Place(on_default=True, nested=False)
    }
    matches = []
    for number, head in heads.items():
        own = [commit.fingerprint for commit in originals.first_parents(head) if not commit.is_merge]
        if own and own[0] in copies:
            matches.append((copies[own[0]], number, set(own)))
    rebased = {}
    # Oldest first, for stacked branches. Of two with the same commits, the later replaced the earlier.
    for tip, number, prints in sorted(matches, key=lambda match: (match[0].time, len(match[2]), -match[1])):
        run: list[Commit] = []
        for commit in graph.first_parents(tip.id):
            if commit.fingerprint not in prints or not commit.parents or owners.setdefault(commit.id, number) != number:
                break
            run.insert(0, commit)
        if run:
            claim = claim_of(run[0])
            rebased[number] = Landing(Claim(number, claim.title if claim else run[0].subject), tuple(run))
    return rebased
