"""Goes through one repository's pull requests, cheap filters first, until it has enough."""

from collections import Counter
from collections.abc import Callable
from collections.abc import Collection as Group
from dataclasses import dataclass, field
from itertools import islice

from legoflow_curator.collection.backports import marking_backports
from legoflow_curator.collection.filters import Candidate, change_fault, license_fault, pool_language, text_fault
from legoflow_curator.collection.journal import NO_MERGE_COMMIT, UNREADABLE
from legoflow_curator.collection.origins import Origin
from legoflow_curator.config.collection import Collection
from legoflow_curator.dataset.exclusions import Exclusions
from legoflow_curator.domain.languages import LANGUAGES
from legoflow_curator.domain.outcome import Reason
from legoflow_curator.domain.pull import PullRequest
from legoflow_curator.sources.collected import Collected
from legoflow_curator.sources.github.api import CONTEXT_BATCH

STRIDE = 1000


@dataclass
class Sieve:
    origin: Origin
    languages: Group[str]
    settings: Collection
    exclusions: Exclusions
    midway: Callable[["Sieve"], None]
    """Called after each `STRIDE` of pull requests."""
    kept: int = 0
    untaken: list[Collected] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    scanned: int = 0

    def run(self) -> None:
        likely: dict[int, Candidate] = {}
        reserve: dict[int, Candidate] = {}
        seen: set[int] = set()
        newest = islice(self.origin.candidates(self.settings.filters), self.settings.max_prs_scanned_per_repo)
        for entry in marking_backports(newest):
            self.scanned += 1
            if entry is None:
                self.dropped[UNREADABLE] += 1
            elif entry[0] not in seen:
                number, candidate = entry
                seen.add(number)
                if fault := self._fault(number, candidate):
                    self.dropped[fault] += 1
                else:
                    (likely if candidate.has_test_file else reserve)[number] = candidate
            if len(likely) >= min(CONTEXT_BATCH, self._room):
                self._admit(likely)
            if not self._room:
                break
            if self.scanned % STRIDE == 0:
                self.midway(self)
        self._admit(likely)
        while reserve and self._room:
            self._admit(reserve)
            if reserve and self._room:
                self.midway(self)
        self.dropped += Counter({Reason.NO_TESTS.value: len(reserve)})

    def take(self) -> list[Collected]:
        """Those that were kept since the last call."""
        records, self.untaken = self.untaken, []
        return records

    @property
    def _room(self) -> int:
        return self.settings.max_prs_per_repo - self.kept

    def _fault(self, number: int, candidate: Candidate) -> str | None:
        if fault := change_fault(candidate, self.settings.filters):
            return fault
        language = pool_language(candidate.paths, self.origin.sizes)
        # No path shows inline tests. Such pull requests fill the room that is left.
        if not candidate.has_test_file and not LANGUAGES[language].profile.inline_tests:
            return Reason.NO_TESTS.value
        if language not in self.languages:
            return "other-language"
        return Reason.BENCHMARK_OVERLAP.value if self.exclusions.of_pull(self.origin.name, number) else None

    def _admit(self, waiting: dict[int, Candidate]) -> None:
        """Fetch the context of a stride of those waiting, as far as there is room, and take them off the list."""
        origin, filters, stride = self.origin, self.settings.filters, iter(list(islice(waiting, STRIDE)))
        while numbers := list(islice(stride, min(CONTEXT_BATCH, self._room))):
            pulls = origin.pulls(numbers)
            for number in numbers:
                candidate, pull = waiting.pop(number), pulls.get(number)
                if pull is None:
                    self.dropped[NO_MERGE_COMMIT if number in pulls else UNREADABLE] += 1
                elif fault := license_fault(pull.license, filters) or text_fault(
                    pull, filters, from_history=origin.from_history
                ):
                    self.dropped[fault] += 1
                else:
                    self.untaken.append(self._record(pull, candidate))
                    self.kept += 1

    def _record(self, pull: PullRequest, candidate: Candidate) -> Collected:
        return Collected(
            **dict(pull),
            language=pool_language(candidate.paths, self.origin.sizes),
            location=self.origin.location,
            github_id=self.origin.github_id,
            stars=self.origin.stars,
            files=tuple(path.encode(errors="replace").decode() for path in candidate.paths),
            base_branch=candidate.base_branch,
            repository_kilobytes=self.origin.kilobytes,
        )
