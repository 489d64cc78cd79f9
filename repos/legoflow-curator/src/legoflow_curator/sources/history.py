"""Finds the merged pull requests in a git history, and the commits that each one spans."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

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
    graph: Graph = field(compare=False, repr=False)
    on_default: bool = True
    doubtful: bool = False
    """The number is probably an issue's. Such a commit is given to whoever asks for it, but is not listed."""

    @property
    def is_certain(self) -> bool:
        return self.claim.explicit or self.tip.committer == _HOST_COMMITTER

    @property
    def base(self) -> str:
        return self.commits[0].parents[0]

    @property
    def tip(self) -> Commit:
        return self.commits[-1]

    @property
    def written(self) -> Commit:
        """The contributor's last commit. A merge commit's author is whoever merged it."""
        return self.graph.commits[self.tip.parents[1]] if self.tip.is_merge else self.tip

    def branch(self) -> Iterator[Commit]:
        """The commits that a merge brought in, newest first, without the merges among them."""
        merged = self.graph.between(self.base, self.tip.parents[1]) if self.tip.is_merge else ()
        return (commit for commit in merged if not commit.is_merge)


def scan(repo: Repo, repository: str) -> dict[int, Landing]:
    """Each number's landing, newest first. Where several commits claim a number, the likeliest has it."""
    graph = Graph.read(repo)
    claims = {commit.id: claim for commit in graph.commits.values() if commit.parents and (claim := claim_of(commit))}
    judge = _Judge(graph, claims, repository)
    found: dict[int, Landing] = {}
    for landing in sorted(_claimed(graph, claims), key=judge.rank):
        if landing.claim.number not in found and not judge.is_inside_another(landing):
            on_default = judge.places[landing.tip.id].on_default
            found[landing.claim.number] = replace(landing, on_default=on_default, doubtful=judge.cites_issue(landing))
    found |= _rebased(repo, graph, judge.places, found)
    return dict(sorted(found.items(), key=lambda item: graph.positions[item[1].tip.id]))


def _claimed(graph: Graph, claims: dict[str, Claim]) -> Iterator[Landing]:
    """Oldest first. Consecutive commits that claim one number and arrived together are one rebase."""
    runs: dict[str, list[Commit]] = {}
    for name in reversed(claims):
        commit, claim = graph.commits[name], claims[name]
        parent = commit.parents[0]
        joins = parent in runs and claims[parent].number == claim.number and _continues(runs[parent][-1], commit, claim)
        runs[name] = [*runs.pop(parent), commit] if joins else [commit]
    return (Landing(claims[run[0].id], tuple(run), graph) for run in runs.values())


def _continues(earlier: Commit, later: Commit, claim: Claim) -> bool:
    if earlier.is_merge or later.is_merge or earlier.committer != later.committer or _is_revert(later):
        return False
    return claim.explicit or abs(later.time - earlier.time) <= _ONE_PUSH_SECONDS


def _is_revert(commit: Commit) -> bool:
    return commit.subject.lower().startswith("revert")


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

    def is_inside_another(self, landing: Landing) -> bool:
        """A commit on a contributor's branch that cites an issue, or a merge made in their fork."""
        tip = landing.tip
        if not self.places[tip.id].nested:
            return False
        if tip.is_merge:
            return self._heads.get(landing.claim.number, tip.parents[1]) != tip.parents[1]
        return not landing.is_certain

    def cites_issue(self, landing: Landing) -> bool:
        number = landing.claim.number
        if landing.is_certain or number in self._heads:
            return False
        return number <= self._heads_known_up_to or number in closed_issues(landing.tip.body, self._repository)

    def rank(self, landing: Landing) -> tuple[int, ...]:
        """Lower is likelier."""
        claim, tip = landing.claim, landing.tip
        place = self.places[tip.id]
        return (
            self._heads.get(claim.number) not in tip.parents[1:],
            claim.repository.lower() not in ("", self._repository),
            _is_revert(tip),
            not place.on_default,
            place.nested,
            not landing.is_certain,
            # A host gives a number out again only after a project moves. People repeat one in follow-ups.
            -tip.time if landing.is_certain else tip.time,
        )


def _rebased(repo: Repo, graph: Graph, places: dict[str, Place], found: dict[int, Landing]) -> dict[int, Landing]:
    """Rebase merges, which no message announces: a pull request's head has a copy on a branch."""
    heads = {n: head for n, head in graph.pull_heads.items() if n not in found or not found[n].is_certain}
    if not heads or not graph.tips:
        return {}
    originals = Graph(read_commits(repo, [*heads.values(), f"^{graph.tips[0]}"]), [], {})
    owners = {commit.id: n for n, landing in found.items() if not landing.doubtful for commit in landing.commits}
    copies = {
        commit.fingerprint: commit
        for commit in graph.commits.values()
        if len(commit.parents) == 1 and places[commit.id] == Place(on_default=True, nested=False)
    }
    matches = []
    for number, head in heads.items():
        own = [commit for commit in originals.first_parents(head) if not commit.is_merge]
        copy = copies.get(own[0].fingerprint) if own else None
        # A head that is newer than its twin is a backport of it.
        if copy and copy.time >= own[0].time:
            matches.append((copy, number, {commit.fingerprint for commit in own}))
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
            rebased[number] = Landing(Claim(number, claim.title if claim else run[0].subject), tuple(run), graph)
    return rebased
