"""Reads SWE-bench records from JSONL, JSON or Parquet, and pull requests from id lists. The suffix says which."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from legoflow_curator.dataset.jsonl import filled_lines, parse_json, read_jsonl
from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.files import MB, read_user_text
from legoflow_curator.sources.ids import id_fault, parse_id, without_comment
from legoflow_curator.sources.redaction import excerpt

type Record = dict[str, Any]

RECORDS_NAME, TAGS_NAME = "tasks.jsonl", "tags.jsonl"
LARGEST_JSON = 128 * MB
_LONGEST_ID = 1000
_INSTANCE_ID = re.compile(r"([\w.-]+?)__([\w.-]+)-(\d{1,10})")


def split_instance_id(identifier: str) -> tuple[str, int] | None:
    """The repository and the number in `owner__repo-123`."""
    match = _INSTANCE_ID.fullmatch(identifier)
    return (f"{match[1]}/{match[2]}", int(match[3])) if match else None


def read_records(path: Path, problems: list[str]) -> Iterator[Record]:
    """Each record that has an `instance_id`. A bad line goes to `problems`."""
    suffix = path.suffix.lower()
    if suffix in (".gz", ".zip", ".zst", ".xz", ".bz2"):
        raise UsageError(f"{path} is compressed. Unpack it first.")
    read = {".jsonl": _jsonl, ".ndjson": _jsonl, ".json": _json, ".parquet": _parquet}.get(suffix, _id_list)
    for place, value in read(path):
        if isinstance(value, str):
            problems.append(f"{path}, {place}: {value}")
        elif identifier := instance_id(value):
            yield value | {"instance_id": identifier}
        else:
            problems.append(f"{path}, {place}: give the record an instance_id, of at most {_LONGEST_ID:,} characters.")


def instance_id(record: object) -> str:
    """Empty for what is not a record with a usable id."""
    value = record.get("instance_id") if isinstance(record, dict) else None
    identifier = str(value).strip() if type(value) in (str, int) else ""
    return identifier if len(identifier) <= _LONGEST_ID else ""


def _parquet(path: Path) -> Iterator[tuple[str, Record | str]]:
    import pyarrow.parquet

    try:
        batches = pyarrow.parquet.ParquetFile(path).iter_batches(batch_size=256)
        for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), start=1):
            yield f"row {number}", row
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise UsageError(f"{path} is a damaged Parquet file ({error}). Download it again.") from error


def _jsonl(path: Path) -> Iterator[tuple[str, Record | str]]:
    return ((f"line {line.number}", line.fault or _from_json(line.value)) for line in read_jsonl(path))


def _json(path: Path) -> Iterator[tuple[str, Record | str]]:
    try:
        whole = parse_json(read_user_text(path, LARGEST_JSON), "Write one array, or name a JSONL file *.jsonl.")
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from None
    for number, value in enumerate(whole if isinstance(whole, list) else [whole], start=1):
        yield f"record {number}", _from_json(value)


def _id_list(path: Path) -> Iterator[tuple[str, Record | str]]:
    return ((f"line {number}", _id_line(without_comment(text))) for number, text in filled_lines(path))


def _from_json(value: object) -> Record | str:
    if isinstance(value, str):
        return _id_line(value)
    if isinstance(value, dict):
        return value
    return "not a JSON object. Write one object a line, or name a JSON array's file *.json."


def _id_line(line: str) -> Record | str:
    if len(line) <= _LONGEST_ID:
        if split_instance_id(identifier := line.strip("\"',; \t\xa0")):
            return {"instance_id": identifier}
        if pull := parse_id(line):
            return {"instance_id": pull.task_id, "repo": pull.repository, "pull_number": pull.number}
    start = line[:_LONGEST_ID]
    return (
        f"{excerpt(start, longest=80)!r} {id_fault(start)}. Write owner__repo-123, owner/repo#123 or its URL. "
        "The name of a file of records ends in .jsonl, .json or .parquet."
    )
