"""<language>_prs.jsonl: each collected pull request's context, so that `create` need not ask for it again."""

import json
import threading
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, AwareDatetime, Field, ValidationError

from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.domain.pull import PullRequest
from legoflow_curator.files import MB, user_lines
from legoflow_curator.sources.locate import is_owner_name
from legoflow_curator.sources.pool_index import PoolIndex, stamp_of
from legoflow_curator.sources.redaction import excerpt

FORMAT_VERSION = 1
SUFFIX = "_prs.jsonl"
LONGEST_LINE = 16 * MB

CommitId = Annotated[str, Field(pattern=r"^([0-9a-f]{40}|[0-9a-f]{64})$")]


def _in_utc(moment: datetime) -> datetime:
    try:
        return moment.astimezone(UTC)
    except OverflowError as error:
        raise ValueError(error) from error


class Collected(PullRequest):
    format_version: int = FORMAT_VERSION
    base_commit: CommitId
    merge_commit: CommitId
    merged_at: Annotated[AwareDatetime, AfterValidator(_in_utc)]
    language: str
    location: str | None = None
    """The git URL or the path, from the workspace where it lies in it. None for a repository on GitHub."""
    github_id: int | None = None
    """The repository's, by which it is known under another name."""
    stars: int | None = None
    files: tuple[str, ...] = ()
    base_branch: str | None = None
    """The branch that it was merged into. Only GitHub tells."""
    repository_kilobytes: int | None = None
    """What a clone takes, by GitHub's figure."""

    def pull_request(self) -> PullRequest:
        return PullRequest(**{name: getattr(self, name) for name in PullRequest.model_fields})


class Line(NamedTuple):
    number: int
    offset: int
    """Where it starts, if the file is as `collect` writes it."""
    text: str
    record: dict[str, Any]


class CollectedFile:
    """A record is read and checked when it is asked for, so that a large pool opens quickly and takes little memory."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._texts: dict[int, str] = {}
        """The lines that are not at their offsets, since an editor saved the file in another way."""
        self.index = PoolIndex.stored(path) or self._indexed()

    def ids(self) -> list[str]:
        """As an id file lists them."""
        records = (line.record for line in read_records(self.path, FORMAT_VERSION))
        return [f"{record['repository']}:pr-{record['number']}" for record in records]

    def get(self, identifier: str) -> Collected | None:
        with suppress(OSError, ValidationError):
            if (record := self._read(identifier)) is None or record.task_id == identifier:
                return record
        # Either the line is damaged, or the file was edited after it was opened.
        self.index = self._indexed()
        try:
            return self._read(identifier)
        except ValidationError as error:
            fault, offset = error.errors()[0], self.index.offset(identifier)
            number = next(line.number for line in read_records(self.path, FORMAT_VERSION) if line.offset == offset)
            cause = f"{'.'.join(map(str, fault['loc'])) or 'its text'}: {fault['msg']}"
            raise _damaged(self.path, number, cause) from error

    def _read(self, identifier: str) -> Collected | None:
        if (offset := self.index.offset(identifier)) is None:
            return None
        with self.path.open("rb") as raw:
            raw.seek(offset)
            return Collected.model_validate_json(self._texts.get(offset) or raw.readline())

    def _indexed(self) -> PoolIndex:
        index, self._texts = PoolIndex(stamp=stamp_of(self.path)), {}
        lines = read_records(self.path, FORMAT_VERSION)
        if (first := next(lines, None)) is None:
            return index
        with self.path.open("rb") as raw:
            for position, offset, text, record in chain([first], lines):
                try:
                    repository, number = record["repository"], int(record["number"])
                    is_known = index.holding(repository) is not None
                except (KeyError, AttributeError, TypeError, ValueError, OverflowError) as error:
                    raise _damaged(self.path, position, "it names no repository and number") from error
                if not is_known and not is_owner_name(repository):
                    raise _damaged(self.path, position, "its repository is not an owner/name")
                index.add(repository, number, offset, record)
                raw.seek(offset)
                if raw.read(len(encoded := text.encode())) != encoded:
                    self._texts[offset] = text
        return index


class CollectedFolders:
    """Thread-safe. Files are opened only as far as needed, starting with the one that belongs to `ids_file`."""

    def __init__(self, pools: Path, ids_file: Path | None = None) -> None:
        folders = [ids_file.resolve().parent, pools] if ids_file else [pools]
        paths = dict.fromkeys(path for folder in folders for path in sorted(folder.glob(f"*{SUFFIX}")))
        own = ids_file.name.replace("_pr_ids.txt", SUFFIX) if ids_file else None
        self._paths = sorted(paths, key=lambda path: path.name != own)
        self._files: dict[Path, CollectedFile] = {}
        self._lock = threading.Lock()

    def get(self, identifier: str) -> Collected | None:
        with self._lock:
            for path in self._paths:
                if path not in self._files:
                    self._files[path] = CollectedFile(path)
                if record := self._files[path].get(identifier):
                    return record
        return None


def read_records(path: Path, newest: int) -> Iterator[Line]:
    """The lines in formats up to `newest`. One with no format is another tool's."""
    versions = [str(version) for version in range(1, newest + 1)]
    end = 0
    for position, line in enumerate(user_lines(path, LONGEST_LINE) if path.exists() else (), start=1):
        offset, end = end, end + len(line.encode())
        if line.isspace():
            continue
        try:
            record = json.loads(line)
        except json.JSONDecodeError as error:
            if is_torn(line):
                return
            raise _damaged(path, position, "it is not JSON") from error
        except RecursionError as error:
            raise _damaged(path, position, "it is nested too deeply") from error
        except ValueError as error:
            raise _damaged(path, position, "it holds a number that is too long") from error
        if not isinstance(record, dict):
            raise _damaged(path, position, "it is not a JSON object")
        if (version := record.get("format_version")) is None:
            continue
        if not isinstance(version, int | float | str):
            raise _damaged(path, position, "its format_version is not a number")
        if str(version).removesuffix(".0") not in versions:
            raise UsageError(
                f"{path}, line {position}, has format {excerpt(repr(version))}. Upgrade Curator to read it."
            )
        yield Line(position, offset, line, record)


def is_torn(line: str) -> bool:
    """Whether the collector is still writing this line, or was killed while it did."""
    if line.endswith("\n"):
        return False
    try:
        json.loads(line)
    except json.JSONDecodeError:
        return True
    return False


def _damaged(path: Path, position: int, cause: str) -> UsageError:
    return UsageError(f"{path}, line {position}: {cause}. Mend the line, or delete it and run `collect --refresh`.")
