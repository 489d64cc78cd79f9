"""Tasks as SWE-bench records, in JSONL or Parquet."""

import json
from collections.abc import Iterable, Iterator
from itertools import batched, chain
from pathlib import Path
from typing import Literal

from legoflow_curator.dataset.admission import admit
from legoflow_curator.dataset.pool import Item
from legoflow_curator.dataset.records import Record
from legoflow_curator.dataset.selection import Exported, nothing_left
from legoflow_curator.dataset.swebench import HARNESS_COLUMNS, harness_fields
from legoflow_curator.domain.outcome import BrokenTask
from legoflow_curator.tasks.layout import TaskDir

type FileFormat = Literal["jsonl", "parquet"]

FORMAT_VERSION = 1
_SWE_BENCH = (
    *("instance_id", "repo", "base_commit", "patch", "test_patch", "problem_statement", "hints_text", "created_at"),
    *("version", "FAIL_TO_PASS", "PASS_TO_PASS", "environment_setup_commit"),
)
_LABELS = (
    *("merge_commit", "root_commit", "license", "language", "category", "difficulty_label", "instruction_source"),
    "tagged_by",
)
COLUMNS = dict.fromkeys((*_SWE_BENCH, *_LABELS, "split", *HARNESS_COLUMNS), "string") | {
    "tags": "list",
    "pull_number": "int64",
    "difficulty_score": "float64",
    "test_strength": "float64",
    "format_version": "int64",
}
"""Each column's type. An unknown text is empty, as in SWE-bench, and an unknown number is null."""


def to_record(item: Item) -> Record:
    """Raises `BrokenTask` for a task that would give an unusable record."""
    facts, tests = item.metadata, item.graded_tests()
    texts = {"patch": item.patch(), "test_patch": item.test_patch(), "problem_statement": item.instruction()}
    needed = {
        "fix": texts["patch"],
        "instruction": texts["problem_statement"],
        "fail-to-pass tests": tests and tests[0],
    }
    lacking = [name for name, value in (needed | {"base commit": facts.base_commit}).items() if not value]
    if lacking or not tests:
        raise BrokenTask(f"{item.id}: a SWE-bench record needs what this task lacks: {', '.join(lacking)}.")
    if unencodable := next((name for name, text in texts.items() if not _is_unicode(text)), None):
        raise BrokenTask(f"{item.id}: its {unencodable} is not UTF-8, which a record cannot hold. Use the Harbor task.")
    if facts.pr_number and abs(facts.pr_number) >= 2**63:
        raise BrokenTask(f"{item.id}: no pull request has the number {facts.pr_number:.3g}. Correct it.")
    given = {} if isinstance(item.source, TaskDir) else item.source
    values = texts | {
        "instance_id": item.id,
        "repo": facts.repository or "",
        "base_commit": facts.base_commit,
        "hints_text": str(given.get("hints_text") or ""),
        "created_at": facts.merged_at or "",
        "version": str(given.get("version") or ""),
        "FAIL_TO_PASS": json.dumps(tests[0]),
        "PASS_TO_PASS": json.dumps(tests[1]),
        "environment_setup_commit": str(given.get("environment_setup_commit") or facts.base_commit),
        **{name: getattr(facts, name) or "" for name in _LABELS},
        "split": item.split or str(given.get("split") or ""),
        "tags": list(facts.tags),
        "pull_number": facts.pr_number,
        "difficulty_score": facts.difficulty_score,
        "test_strength": facts.test_strength,
        "format_version": FORMAT_VERSION,
        **{name: str(given.get(name) or "") for name in HARNESS_COLUMNS},
        **(harness_fields(item.source, tests) if isinstance(item.source, TaskDir) else {}),
    }
    return {name: values[name] for name in COLUMNS}


def _is_unicode(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def export_file(items: Iterable[Item], path: Path, form: FileFormat, problems: list[str]) -> list[Exported]:
    """Write the records, a few at a time, and return the items that gave one."""
    exported: list[Exported] = []

    def records() -> Iterator[Record]:
        for item in items:
            try:
                is_verified = admit(item)
                yield to_record(item)
                exported.append(Exported(item, is_verified))
            except BrokenTask as error:
                problems.append(str(error))

    stream = records()
    if (first := next(stream, None)) is None:
        raise nothing_left(problems)
    path.parent.mkdir(parents=True, exist_ok=True)
    (_write_jsonl if form == "jsonl" else _write_parquet)(chain([first], stream), path)
    return exported


def _write_jsonl(records: Iterable[Record], path: Path) -> None:
    # ASCII only: SWE-bench's loader would break a line at a raw U+2028.
    with path.open("w", encoding="ascii") as stream:
        stream.writelines(json.dumps(record) + "\n" for record in records)


def _write_parquet(records: Iterable[Record], path: Path) -> None:
    import pyarrow.parquet

    strings = pyarrow.list_(pyarrow.string())
    schema = pyarrow.schema([(name, strings if kind == "list" else kind) for name, kind in COLUMNS.items()])
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        for batch in batched(records, 1000):
            writer.write_table(pyarrow.Table.from_pylist(list(batch), schema))
