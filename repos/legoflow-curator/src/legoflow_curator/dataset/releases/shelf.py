"""A workspace's releases. A copy of each record is kept, so that a name stays taken after its folder has moved on."""

import re
from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock

from legoflow_curator.dataset.releases.record import Release, read_release
from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.files import user_path, write_atomic
from legoflow_curator.tasks.released import RELEASE_NAME
from legoflow_curator.workspace import Workspace

_WORD = r"[a-z0-9][a-z0-9._-]{0,79}"
_REFERENCE = re.compile(rf"(?:({_WORD})/)?({_WORD})@({_WORD})")
_OUR_ORGANISATION = "curator"


def parse_reference(text: str) -> tuple[str, str]:
    """Harbor's `org/name` and the version, in lower case, since some file systems know no other."""
    match = _REFERENCE.fullmatch(text.strip().lower())
    if not match or ".." in text:
        raise UsageError(
            f"{text[:200]!r} cannot name a release. Write NAME@VERSION or ORG/NAME@VERSION, as in acme/swe@1.0, "
            "with up to 80 letters, digits, dots, hyphens and underscores in each part."
        )
    return f"{match[1] or _OUR_ORGANISATION}/{match[2]}", match[3]


@dataclass(frozen=True)
class Shelf:
    workspace: Workspace

    @property
    def root(self) -> Path:
        return self.workspace.artifacts / "releases"

    @property
    def _records(self) -> Path:
        return self.workspace.state / "releases"

    def locked(self) -> BaseFileLock:
        self._records.mkdir(parents=True, exist_ok=True)
        return FileLock(self._records / ".lock")

    def folder(self, name: str, version: str) -> Path:
        return self.root / name / version

    def releases(self, name: str = "*/*") -> list[Release]:
        """Oldest first."""
        in_place = self.root.glob(f"{name}/[!.]*/{RELEASE_NAME}")
        paths = {path.parent.relative_to(self.root): path for path in in_place}
        kept = self._records.glob(f"{name}/[!.]*.json")
        paths |= {path.with_suffix("").relative_to(self._records): path for path in kept}
        return sorted(map(read_release, paths.values()), key=lambda release: release.released_at)

    def find(self, given: str) -> Release:
        """By its path, or by its name here, even if its folder has gone."""
        path = self._locate(given)
        if not path.exists() and "@" in given and (kept := self._record(*parse_reference(given))).exists():
            return read_release(kept)
        return read_release(path)

    def copy_of(self, given: str) -> tuple[Path, Release]:
        """The folder of this path or name, and the record that lies in it."""
        path = self._locate(given).resolve()
        return path.parent if path.is_file() else path, read_release(path)

    def original(self, release: Release) -> Release | None:
        """What this workspace released under that name."""
        kept = self._record(*parse_reference(release.reference))
        return read_release(kept) if kept.exists() else None

    def record_of(self, release: Release) -> Path | None:
        """Where it can be read, if it is this workspace's."""
        places = (
            self.folder(release.name, release.version) / RELEASE_NAME,
            self._record(release.name, release.version),
        )
        return next((path for path in places if path.exists()), None)

    def remember(self, release: Release) -> None:
        write_atomic(self._record(release.name, release.version), release.model_dump_json())

    def _record(self, name: str, version: str) -> Path:
        return self._records / name / f"{version}.json"

    def _locate(self, given: str) -> Path:
        path = user_path(given)
        return path if path.exists() or "@" not in path.name else self.folder(*parse_reference(given))
