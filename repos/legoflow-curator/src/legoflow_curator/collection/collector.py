"""Fills the pools: from a search for each language, or from the listed repositories."""

import math
import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

from legoflow_curator.collection.bands import band_of, star_bands
from legoflow_curator.collection.filters import repository_fault
from legoflow_curator.collection.journal import SCAN_FOUND_NOTHING, UNREADABLE, Journal, Visit
from legoflow_curator.collection.origins import GitHubOrigin, HistoryOrigin, Origin
from legoflow_curator.collection.pool import Pool
from legoflow_curator.collection.request import Request
from legoflow_curator.collection.sieve import Sieve
from legoflow_curator.dataset.exclusions import load_exclusions
from legoflow_curator.domain.languages import LANGUAGES
from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.sources.collected import Collected
from legoflow_curator.sources.github.api import GitHub
from legoflow_curator.sources.github.client import Client, Patience
from legoflow_curator.sources.github.errors import NoToken, NotVisible
from legoflow_curator.sources.github.nodes import Repository
from legoflow_curator.sources.local_clones import note_local_clone
from legoflow_curator.sources.locate import Location
from legoflow_curator.sources.resolver import Sources

REPORT_VERSION = 1
_THREADS = 8
_FAILURES_IN_A_ROW = 5


class Collector:
    """The caller holds the output folder's lock. A repository is on disk before the next is begun."""

    def __init__(
        self, request: Request, say: Callable[[str], None], patience: Patience | None = None, *, progress: bool = True
    ) -> None:
        self._request, self._settings, self._say = request, request.settings, say
        self._progress = say if progress else lambda line: None
        self._github = GitHub(Client(request.host, patience, say))
        self._sources = Sources(request.workspace, request.clones)
        self._exclusions = load_exclusions(request.workspace)
        self._journal = Journal(request.folder, self._settings)
        self._pools = {name: Pool(request.folder, name) for name in self._settings.languages}
        self._visits: list[Visit] = []
        self._resumed: list[Visit] = []
        self._unread: list[str] = []
        self._faults: list[str] = []
        self._held_back_by: dict[str, int] = {}
        self._noting_clone = threading.Lock()
        self._failures = 0
        self._halted = threading.Event()

    def run(self) -> dict[str, Any]:
        listed = self._request.listed[: self._settings.max_candidate_repos]
        if len(listed) < len(self._request.listed):
            self._say(f"Looking at only the first {len(listed)} repositories: max_candidate_repos.")
        work = [partial(self._take_listed, location) for location in listed]
        work = work or [partial(self._search, language) for language in self._settings.languages]
        with ThreadPoolExecutor(_THREADS) as threads:
            list(threads.map(self._attempt, work))
        for pool in self._pools.values():
            pool.store_index()
        return self._report()

    def _attempt(self, step: Callable[[], None]) -> None:
        try:
            if not self._halted.is_set():
                step()
        except Halt as error:
            self._faults.append(str(error))
            if isinstance(error, NoToken):
                self._halted.set()

    def _search(self, language: str) -> None:
        """The band with the fewest picks goes next, so the spread holds across a resume and when a band runs dry."""
        pool, filters = self._pools[language], self._settings.filters
        bands = star_bands(self._github, LANGUAGES[language], filters)
        picks = {} if self._request.refresh else pool.stars()
        taken = Counter(band_of(stars, filters) for stars in picks.values())
        finished = self._finish(language, picks)
        seen = len(finished)
        while bands and len(picks) < self._settings.repo_num and not self._halted.is_set():
            if seen >= (self._settings.max_candidate_repos or math.inf):
                self._say(f"{language}: stopped after looking at {seen} repositories: max_candidate_repos.")
                break
            band = min(bands, key=taken.__getitem__)
            if (repository := next(bands[band], None)) is None:
                del bands[band]
            elif repository.name_with_owner.lower() not in finished:
                seen += 1
                name = self._take_found(repository, language)
                if name and name not in picks:
                    picks[name] = repository.stargazer_count
                    taken[band] += 1
        if len(picks) >= (cap := self._settings.repo_num):
            self._held_back_by["repo_num"] = cap
            self._say(f"{language}: the search stopped at the cap of {cap:,} repositories. --repo-num raises it.")

    def _finish(self, language: str, picks: Mapping[str, int | None]) -> set[str]:
        """Go back to the picks that may have more to give, since a search with a full pool would not."""
        pool, cap = self._pools[language], self._settings.max_prs_per_repo
        # Only GitHub gives stars, so a pick with none was read from history, and no search found it.
        found = (visit for visit in self._journal.superseded(language) if picks.get(visit.pooled_name) is not None)
        with_room = [visit for visit in found if len(pool.numbers(visit.pooled_name)) < cap]
        visits = [*self._journal.unfinished(language), *with_room]
        names = [visit.repository for visit in visits if visit.pooled_name in picks]
        for name in takewhile(lambda _: not self._halted.is_set(), names):
            self._visit(name, [language], partial(self._origin, Location(name)))
        return {name.lower() for name in names}

    def _take_found(self, repository: Repository, language: str) -> str | None:
        """The name under which it takes one of the `repo_num` places, if it does."""
        name = repository.name_with_owner
        if fault := repository_fault(repository, LANGUAGES[language], self._settings.filters):
            self._note(Visit(name, language, fault))
            return None
        earlier = self._journal.get(name, language)
        visit = self._visit(name, [language], lambda: GitHubOrigin(self._github, repository))
        # Its place is kept for the next run. If it fails then too, another may have it.
        place_kept = visit.failed and not (earlier and earlier.failed)
        return visit.pooled_name if visit.kept or place_kept else None

    def _take_listed(self, location: Location) -> None:
        local = location.path is not None or self._request.clones is not None
        self._visit(location.repository, self._settings.languages, partial(self._origin, location), always=local)

    def _origin(self, location: Location) -> Origin:
        host = self._request.host
        address = self._request.workspace.portable(location.path) if location.path else location.url
        if host.tokens and not self._request.clones and host.serves(location.address):
            self._note_clone(location.repository, None)
            return GitHubOrigin(self._github, self._github.repository(location.repository), address)
        repo = self._sources.updated(location)
        self._note_clone(location.repository, repo.path if location.path or self._request.clones else None)
        return HistoryOrigin(location.repository, repo, address)

    def _note_clone(self, repository: str, path: Path | None) -> None:
        with self._noting_clone:
            folder = self._request.workspace.portable(path) if path else None
            note_local_clone(self._request.folder, repository, folder)

    def _visit(self, name: str, languages: Sequence[str], origin: Callable[[], Origin], always: bool = False) -> Visit:
        visit = Visit(name, ",".join(sorted(languages)))
        if earlier := self._journal.get(name, visit.scope):
            visit.pooled_as = earlier.pooled_as
        if earlier and self._stands(earlier) and not (always or self._request.refresh):
            self._resumed.append(earlier)
            self._progress(f"{self._sentence(earlier)} Done earlier.")
            return earlier
        if sentence := self._exclusions.of_repository(name):
            visit.reason, visit.detail = Reason.BENCHMARK_OVERLAP.value, sentence
        else:
            self._scan(visit, origin, languages)
        # GitHub never gives the diff of some very large pull requests, which must not fail every run.
        known_gap = earlier and 0 < visit.dropped[UNREADABLE] <= earlier.dropped[UNREADABLE]
        if visit.failed and not known_gap:
            self._unread.append(f"{name}: {visit.detail}")
        self._note(visit)
        self._progress(self._sentence(visit))
        return visit

    def _sentence(self, visit: Visit) -> str:
        outcome = f"{visit.reason}. {visit.detail}".rstrip(". ") if visit.reason else f"{visit.kept} kept"
        reasons = ", ".join(f"{count} {reason}" for reason, count in (+visit.dropped).most_common())
        text = f"{visit.repository}: {outcome} ({visit.dropped.total()} PRs dropped{reasons and f': {reasons}'})."
        if visit.kept >= (cap := self._settings.max_prs_per_repo):
            text += f" Stopped at the cap of {cap:,} PRs for a repository. --max-prs-per-repo raises it."
        return text

    def _stands(self, visit: Visit) -> bool:
        """Only a finished scan is worth not repeating, and only while all its picks are still in the pools."""
        pools = [self._pools[language] for language in visit.scope.split(",")]
        held = sum(len(pool.numbers(visit.pooled_name)) for pool in pools) >= max(visit.kept, 1)
        return not visit.failed and (visit.reason == SCAN_FOUND_NOTHING or (visit.reason is None and held))

    def _scan(self, visit: Visit, origin: Callable[[], Origin], languages: Sequence[str]) -> None:
        try:
            sieve = Sieve(origin(), languages, self._settings, self._exclusions, partial(self._midway, visit))
            if fault := sieve.origin.fault(self._settings.filters):
                visit.reason = fault
                return
            sieve.run()
        except NoToken:
            raise
        except Halt as error:
            gone = isinstance(error, NotVisible)
            visit.reason, visit.detail = "not-found" if gone else error.reason.value, str(error)
            # A search may name a repository that has just been deleted. A listed one is the user's to mend.
            visit.failed = not gone or bool(self._request.listed)
            self._count_failure(error.reason is Reason.GITHUB and not gone)
            return
        self._count_failure(False)
        if not self._request.folder.is_dir():
            self._halted.set()
            raise Halt(Reason.SOURCE, f"{self._request.folder} was moved. Collect again in the workspace's new place.")
        if sieve.scanned >= (cap := self._settings.max_prs_scanned_per_repo):
            self._progress(f"{visit.repository}: stopped at the cap of {cap:,} PRs read (max_prs_scanned_per_repo).")
        self._save(visit, sieve)
        visit.dropped = sieve.dropped
        if unread := visit.dropped[UNREADABLE]:
            visit.failed, visit.detail = True, f"GitHub could not give {unread} of its pull requests. Run again later."
        if not visit.kept:
            visit.reason = Reason.GITHUB.value if unread else SCAN_FOUND_NOTHING

    def _midway(self, visit: Visit, sieve: Sieve) -> None:
        # On GitHub any one record may show that the repository was renamed, so all wait for the last.
        if sieve.origin.from_history and self._request.folder.is_dir():
            self._save(visit, sieve)
        total = min(sieve.origin.total, self._settings.max_prs_scanned_per_repo)
        self._progress(f"{visit.repository}: {sieve.scanned:,} of {total:,} PRs read, {sieve.kept:,} kept so far.")

    def _save(self, visit: Visit, sieve: Sieve) -> None:
        records = sieve.take()
        if not sieve.origin.from_history:
            records = self._under_pooled_name(records, visit.repository)
        for language in sieve.languages:
            self._pools[language].add([record for record in records if record.language == language])
        if records and records[0].repository.lower() != visit.repository.lower():
            visit.pooled_as = records[0].repository
        visit.kept += len(records)

    def _under_pooled_name(self, records: list[Collected], asked_for: str) -> list[Collected]:
        """A repository that was renamed keeps the name that it has in the pools, and so its task ids."""
        pools = self._pools.values()
        known = (name for record in records for pool in pools if (name := pool.name_of(record)))
        name = next(known, asked_for if any(pool.numbers(asked_for) for pool in pools) else None)
        if not records or name is None or name.lower() == records[0].repository.lower():
            return records
        location = records[0].location or self._request.host.clone_url(records[0].repository)
        return [record.model_copy(update={"repository": name, "location": location}) for record in records]

    def _count_failure(self, failed: bool) -> None:
        self._failures = self._failures + 1 if failed else 0
        if self._failures >= _FAILURES_IN_A_ROW:
            self._faults.append(f"GitHub failed for {_FAILURES_IN_A_ROW} repositories in a row, so collection stopped.")
            self._halted.set()

    def _note(self, visit: Visit) -> None:
        self._visits.append(visit)
        self._journal.record(visit)

    def _report(self) -> dict[str, Any]:
        visits, cap = [*self._visits, *self._resumed], self._settings.max_prs_per_repo
        within_repositories = {"max_prs_per_repo": cap} if any(visit.kept >= cap for visit in visits) else {}
        return {
            "format_version": REPORT_VERSION,
            "pools": {
                name: {"prs": p.size, "added": p.added, "repositories": len(p.stars()), "ids": str(p.ids_path)}
                for name, p in self._pools.items()
            },
            "repositories": {
                visit.pooled_as or visit.repository: {
                    "kept": visit.kept,
                    "dropped": dict(+visit.dropped),
                    "reason": visit.reason,
                }
                for visit in sorted(visits, key=lambda visit: visit.repository.lower())
                if visit.kept or self._request.listed
            },
            "held_back_by": self._held_back_by or within_repositories,
            "done_earlier": len(self._resumed),
            "dropped_repositories": dict(Counter(visit.reason for visit in visits if visit.reason).most_common()),
            "dropped_prs": dict(sum((visit.dropped for visit in visits), Counter[str]()).most_common()),
            "requests": self._github.client.requests,
            "points": self._github.client.points,
            "journal": str(self._journal.path),
            "faults": [*self._unread, *dict.fromkeys(self._faults)],
        }
