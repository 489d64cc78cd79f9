"""What Curator asks of GitHub."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.domain.pull import PullRequest
from legoflow_curator.sources.github.client import Client
from legoflow_curator.sources.github.errors import TooHeavy
from legoflow_curator.sources.github.merges import pull_request
from legoflow_curator.sources.github.nodes import (
    Allowance,
    ChangedFile,
    Context,
    Contexts,
    HostedContext,
    Limits,
    Listing,
    Merged,
    Page,
    Repository,
    reader,
)
from legoflow_curator.sources.github.pages import paged

PAGE = 100
CONTEXT_BATCH = 25
_SEARCH_PAGE = 50
_USUAL_DEPTH = 20
_PULLS = ("repository", "pullRequests")


@dataclass(frozen=True)
class GitHub:
    client: Client

    def allowance(self) -> Allowance | None:
        return self.client.query("allowance", reader(Limits)).rate_limit

    def search(self, terms: str) -> Iterator[Repository]:
        """GitHub gives at most 1,000 results for any one search."""
        return filter(
            None, paged(self.client, "search", "", Page[Repository | None], ["search"], _SEARCH_PAGE, terms=terms)
        )

    def repository(self, name: str) -> Repository:
        return self.client.query("repository", reader(Repository, "repository"), name, **_named(name))

    def listings(self, name: str, most_files: int, since: date | None = None) -> Iterator[Listing | None]:
        """The merged pull requests, newest first, each with up to `most_files`. None stands for an unreadable one."""
        # Only the order of updates says when no later page can hold a recent merge.
        order = "UPDATED_AT" if since else "CREATED_AT"
        variables = {"files": min(most_files, PAGE), "order": order, **_named(name)}
        for listing in paged(self.client, "merged", name, Page[Listing | None], _PULLS, PAGE, **variables):
            if listing and since and listing.updated_at.date() < since:
                return
            if listing and len(listing.files) == PAGE < listing.changed_files <= most_files:
                listing = listing.model_copy(update={"files": self._files(name, listing.number)})
            yield listing

    def merged(self, name: str) -> list[Merged]:
        """Every merged pull request, the latest merge first."""
        nodes = paged(self.client, "numbers", name, Page[Merged], _PULLS, PAGE, **_named(name))
        return sorted(nodes, key=lambda node: node.merged_at, reverse=True)

    def pulls(self, name: str, license: str | None, ids: Sequence[str]) -> dict[int, PullRequest | None]:
        """By number: None for one that has no merge commit or base. One that GitHub does not give is left out."""
        found: dict[int, PullRequest | None] = {}
        for depth in (_USUAL_DEPTH, PAGE):
            contexts, ids = self._contexts(name, ids, depth), []
            for context in contexts:
                pull = pull_request(context, depth, name, license)
                if pull is None and context.merge_commit and depth < PAGE:
                    ids.append(context.id)
                else:
                    found[context.number] = pull
        return found

    def pull(self, name: str, number: int) -> tuple[PullRequest | None, int | None]:
        """With the repository's size in kilobytes."""
        read = reader(HostedContext, "repository")
        found = self.client.query("pull", read, name, number=number, depth=PAGE, **_named(name))
        if found.pull_request.merged_at is None:
            raise Halt(Reason.NOT_MERGED, f"{name}#{number} is open, or was closed without being merged.")
        return pull_request(found.pull_request, PAGE, name, found.license), found.disk_usage

    def _contexts(self, name: str, ids: Sequence[str], depth: int) -> list[Context]:
        if not ids:
            return []
        try:
            found = self.client.query("contexts", reader(Contexts), name, may_shrink=len(ids) > 1, ids=ids, depth=depth)
        except TooHeavy:
            half = len(ids) // 2
            return self._contexts(name, ids[:half], depth) + self._contexts(name, ids[half:], depth)
        return [context for context in found.nodes if context]

    def _files(self, name: str, number: int) -> tuple[ChangedFile, ...]:
        path = ("repository", "pullRequest", "files")
        return tuple(paged(self.client, "files", name, Page[ChangedFile], path, PAGE, number=number, **_named(name)))


def _named(repository: str) -> dict[str, Any]:
    owner, _, name = repository.partition("/")
    return {"owner": owner, "name": name}
