"""A repository's branches as a graph, and the pull request heads that its clone holds."""

import heapq
import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import cached_property

from legoflow_curator.sources.commits import Commit, read_commits
from legoflow_curator.sources.git import Repo

_PULL_REF = re.compile(r"refs/(?:pull|merge-requests)/(\d+)/head")
_USUAL_DEFAULTS = ("refs/remotes/upstream/HEAD", "refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master")


@dataclass(frozen=True, slots=True)
class Place:
    on_default: bool
    nested: bool
    """Reached only through the branch of some pull request."""


@dataclass(frozen=True)
class Graph:
    commits: dict[str, Commit]
    """Everything on a branch, newest first. No commit comes before one of its children."""
    tips: list[str]
    """The default branch comes first."""
    pull_heads: dict[int, str]

    @classmethod
    def read(cls, repo: Repo) -> "Graph":
        listing = repo.text("for-each-ref", "--format=%(refname) %(objectname)")
        refs = dict(line.split(" ") for line in listing.split("\n") if line)
        head = [repo.text("rev-parse", "HEAD").strip()] if repo.has_commit("HEAD") else []
        usual = [refs[name] for name in _USUAL_DEFAULTS if name in refs]
        # In a working copy, HEAD is whatever its owner is busy with.
        first = usual + head if (repo.path / ".git").exists() else head + usual
        branches = [commit for name, commit in refs.items() if name.startswith(("refs/heads/", "refs/remotes/"))]
        tips = list(dict.fromkeys(first + branches))
        pulls = {int(match[1]): commit for name, commit in refs.items() if (match := _PULL_REF.fullmatch(name))}
        return cls(read_commits(repo, tips), tips, pulls)

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.commits)}

    def between(self, base: str, tip: str) -> Iterator[Commit]:
        """What `git log base..tip` lists. The walk ends where the branch forked."""
        own, seen = {tip} - {base}, {tip, base}
        queue = sorted((self.positions[name], name) for name in seen)
        while own:
            commit = self.commits[heapq.heappop(queue)[1]]
            unseen = set(commit.parents) - seen
            seen |= unseen
            for parent in unseen:
                heapq.heappush(queue, (self.positions[parent], parent))
            if commit.id in own:
                own.remove(commit.id)
                own |= unseen
                yield commit
            else:
                own.difference_update(commit.parents)

    def first_parents(self, start: str) -> Iterator[Commit]:
        commit = self.commits.get(start)
        while commit:
            yield commit
            commit = self.commits.get(commit.parents[0]) if commit.parents else None

    def places(self, pull_merges: Container[str]) -> dict[str, Place]:
        """How each commit came to be on a branch. A side branch belongs to the oldest merge that reaches it."""
        places: dict[str, Place] = {}
        stack = [(tip, Place(tip == self.tips[0], nested=False)) for tip in reversed(self.tips)]
        while stack:
            start, place = stack.pop()
            for commit in self.first_parents(start):
                if commit.id in places:
                    break
                places[commit.id] = place
                side = Place(place.on_default, nested=True) if commit.id in pull_merges else place
                stack += [(parent, side) for parent in commit.parents[1:]]
        return places
