"""repositories.jsonl: what became of each repository. It is the report, and what a stopped collection resumes from."""

import hashlib
import json
import threading
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from legoflow_curator.collection.pool import append, make_appendable
from legoflow_curator.config.collection import Collection
from legoflow_curator.sources.collected import FORMAT_VERSION, read_records

JOURNAL_NAME = "repositories.jsonl"
SCAN_FOUND_NOTHING = "no-qualifying-pr"


@dataclass
class Visit:
    repository: str
    scope: str
    """The language searched for, or the languages wanted from a listed repository."""
    reason: str | None = None
    """Why the repository was dropped."""
    detail: str = ""
    failed: bool = False
    """It could not be read, so the next collection tries it again."""
    kept: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    """Its pull requests that did not qualify, by reason."""


_VISIT = TypeAdapter(Visit)


class Journal:
    """Holds the visits made under the present settings. With other filters a repository deserves another look."""

    def __init__(self, folder: Path, settings: Collection) -> None:
        self.path = folder / JOURNAL_NAME
        deciding = settings.model_dump_json(include={"filters", "max_prs_per_repo", "max_prs_scanned_per_repo"})
        self._settings = hashlib.sha256(deciding.encode()).hexdigest()[:12]
        self._lock = threading.Lock()
        self._visits: dict[tuple[str, str], Visit] = {}
        for _, _, record in read_records(self.path):
            if record.get("settings") == self._settings:
                # A line that makes no sense costs only a second look at its repository.
                with suppress(ValidationError):
                    self._hold(_VISIT.validate_python(record))
        make_appendable(self.path)

    def get(self, repository: str, scope: str) -> Visit | None:
        return self._visits.get((repository.lower(), scope))

    def record(self, visit: Visit) -> None:
        with self._lock:
            if visit != self.get(visit.repository, visit.scope):
                entry = {"format_version": FORMAT_VERSION, "settings": self._settings, **vars(visit)}
                append(self.path, [json.dumps(entry)])
                self._hold(visit)

    def _hold(self, visit: Visit) -> None:
        self._visits[visit.repository.lower(), visit.scope] = visit
