"""repositories.jsonl: what became of each repository. It is the report, and what a stopped collection resumes from."""

import hashlib
import json
import threading
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from legoflow_curator.collection.pool import append, make_appendable
from legoflow_curator.config.collection import Collection
from legoflow_curator.sources.collected import read_records

JOURNAL_NAME = "repositories.jsonl"
FORMAT_VERSION = 2
SCAN_FOUND_NOTHING = "no-qualifying-pr"
UNREADABLE = "unreadable"
NO_MERGE_COMMIT = "no-merge-commit"


@dataclass
class Visit:
    repository: str
    scope: str
    """The language searched for, or the languages wanted from a listed repository."""
    reason: str | None = None
    """Why the repository was dropped."""
    detail: str = ""
    failed: bool = False
    """It could not be read, or not all of it, so the next collection tries it again."""
    kept: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    """Its pull requests that did not qualify, by reason."""
    pooled_as: str | None = None
    """The name that its pull requests have in the pools, where that is another."""

    @property
    def pooled_name(self) -> str:
        return (self.pooled_as or self.repository).lower()


_VISIT = TypeAdapter(Visit)


def _read_visit(record: dict[str, Any]) -> Visit:
    visit = _VISIT.validate_python(record)
    if float(record["format_version"]) == 1:
        # Format 1 wrote these down as final even where a fault of GitHub's had caused them.
        saw_none = visit.reason == SCAN_FOUND_NOTHING and not visit.dropped
        visit.failed |= saw_none or bool(visit.dropped[UNREADABLE] or visit.dropped[NO_MERGE_COMMIT])
    return visit


class Journal:
    """Holds the visits made under the present settings. With other filters a repository deserves another look."""

    def __init__(self, folder: Path, settings: Collection) -> None:
        self.path = folder / JOURNAL_NAME
        deciding = settings.model_dump_json(include={"filters", "max_prs_per_repo", "max_prs_scanned_per_repo"})
        self._settings = hashlib.sha256(deciding.encode()).hexdigest()[:12]
        self._lock = threading.Lock()
        self._visits: dict[tuple[str, str], Visit] = {}
        self._former: dict[tuple[str, str], Visit] = {}
        for *_, record in read_records(self.path, FORMAT_VERSION):
            # A line that makes no sense costs only a second look at its repository.
            with suppress(ValidationError):
                visit = _read_visit(record)
                held = self._visits if record.get("settings") == self._settings else self._former
                held[visit.repository.lower(), visit.scope] = visit
        make_appendable(self.path)

    def get(self, repository: str, scope: str) -> Visit | None:
        return self._visits.get((repository.lower(), scope))

    def unfinished(self, scope: str) -> list[Visit]:
        with self._lock:
            return [visit for visit in self._visits.values() if visit.failed and visit.scope == scope]

    def superseded(self, scope: str) -> list[Visit]:
        """The visits that were made only under other settings."""
        with self._lock:
            return [visit for key, visit in self._former.items() if visit.scope == scope and key not in self._visits]

    def record(self, visit: Visit) -> None:
        with self._lock:
            if visit != self.get(visit.repository, visit.scope):
                entry = {"format_version": FORMAT_VERSION, "settings": self._settings, **vars(visit)}
                append(self.path, [json.dumps(entry)])
                self._hold(visit)

    def _hold(self, visit: Visit) -> None:
        self._visits[visit.repository.lower(), visit.scope] = visit
