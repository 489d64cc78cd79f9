"""Where one repository's merged pull requests are read from: GitHub, or git history alone."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Protocol

from legoflow_curator.collection.filters import Candidate, Entry, is_bot, license_fault
from legoflow_curator.config.collection import Filters
from legoflow_curator.domain.languages import find_language
from legoflow_curator.domain.pull import PullRequest
from legoflow_curator.languages.classify import language_of, telling_language
from legoflow_curator.sources.diffstats import diffstats
from legoflow_curator.sources.git import Repo, Tree
from legoflow_curator.sources.github.api import GitHub
from legoflow_curator.sources.github.nodes import Repository
from legoflow_curator.sources.history import scan
from legoflow_curator.sources.pulls import pull_requests


class Origin(Protocol):
    name: str
    sizes: Mapping[str, int]
    """How much of each language the repository holds."""
    location: str | None
    stars: int | None
    github_id: int | None
    kilobytes: int | None
    total: int
    """How many merged pull requests it has."""
    from_history: bool

    def fault(self, filters: Filters) -> str | None:
        """Why none of its pull requests can qualify, where that is known without reading them."""

    def candidates(self, filters: Filters) -> Iterator[Entry]:
        """Newest first."""

    def pulls(self, numbers: Sequence[int]) -> Mapping[int, PullRequest | None]:
        """The full context of candidates: None where there are no commits to name. An unreadable one is left out."""


class GitHubOrigin:
    from_history = False

    def __init__(self, github: GitHub, repository: Repository, location: str | None = None) -> None:
        self.name = repository.name_with_owner
        self.sizes: Mapping[str, int] = {
            entry.name: part.size for part in repository.sizes if (entry := find_language(part.name))
        }
        self.location = location
        self.stars: int | None = repository.stargazer_count
        self.github_id = repository.database_id
        self.kilobytes, self.total = repository.disk_usage, repository.merged_count
        self._default_branch = repository.default_branch
        self._github = github
        self._license = repository.license
        self._ids: dict[int, str] = {}

    def fault(self, filters: Filters) -> str | None:
        return license_fault(self._license, filters)

    def candidates(self, filters: Filters) -> Iterator[Entry]:
        for listing in self._github.listings(self.name, filters.max_files_changed, filters.merged_after):
            if listing is None:
                yield None
                continue
            self._ids[listing.number] = listing.id
            by_bot = listing.author is not None and (listing.author.kind == "Bot" or is_bot(listing.author.login))
            size = listing.changed_files, listing.additions, listing.deletions, [file.path for file in listing.files]
            branch = listing.base_ref_name
            yield listing.number, Candidate(listing.merged_at, by_bot, *size, branch == self._default_branch, branch)

    def pulls(self, numbers: Sequence[int]) -> dict[int, PullRequest | None]:
        return self._github.pulls(self.name, self._license, [self._ids[number] for number in numbers])


@dataclass
class HistoryOrigin:
    name: str
    repo: Repo
    location: str | None
    stars: int | None = None
    github_id: int | None = None
    kilobytes: int | None = None
    from_history: bool = True
    total: int = field(init=False)
    sizes: Mapping[str, int] = field(init=False)

    def __post_init__(self) -> None:
        self._landings = {n: landing for n, landing in scan(self.repo, self.name).items() if not landing.doubtful}
        self.total = len(self._landings)
        newest = next(iter(self._landings.values()), None)
        paths = Tree(self.repo, newest.tip.id) if newest else ()
        self.sizes = Counter(filter(None, map(language_of, telling_language(paths))))

    def fault(self, filters: Filters) -> str | None:
        """The licence may change within a history, so it is judged for each pull request."""
        return None if self._landings else "no-merged-prs"

    def candidates(self, filters: Filters) -> Iterator[Entry]:
        stats = diffstats(self.repo, ((landing.base, landing.tip.id) for landing in self._landings.values()))
        for (number, landing), stat in zip(self._landings.items(), stats, strict=True):
            by_bot = is_bot(landing.written.authorship.partition("@")[0].rpartition("+")[2])
            size = len(stat.paths), stat.additions, stat.deletions, stat.paths
            yield number, Candidate(datetime.fromtimestamp(landing.tip.time, UTC), by_bot, *size, landing.on_default)

    def pulls(self, numbers: Sequence[int]) -> dict[int, PullRequest]:
        return {pull.number: pull for pull in pull_requests(self.repo, self.name, [self._landings[n] for n in numbers])}
