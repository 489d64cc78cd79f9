"""A dataset as the commands see it, whether it is a folder of Harbor tasks or a file of records."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from legoflow_curator.dataset.parallel import spread
from legoflow_curator.dataset.records import RECORDS_NAME, TAGS_NAME, Record, read_records, split_instance_id
from legoflow_curator.domain.outcome import BrokenTask, UsageError
from legoflow_curator.tasks.difficulty import score_task
from legoflow_curator.tasks.layout import TaskDir, read_whole
from legoflow_curator.tasks.manifest import MANIFEST_NAME, Manifest, is_task_id
from legoflow_curator.tasks.metadata import Metadata, parse_metadata, read_metadata


@dataclass(frozen=True, slots=True)
class Item:
    """One task. Its texts are read when asked for, and are empty where it has none."""

    id: str
    metadata: Metadata
    source: TaskDir | Record
    listed: bool = False
    """Whether the manifest beside the task lists it."""
    split: str = ""
    """`train` or `test`, where it was read as one side of a split."""

    def instruction(self) -> str:
        if isinstance(self.source, TaskDir):
            return self._read(self.source.instruction)
        return _field(self.source, "problem_statement")

    def patch(self) -> str:
        if isinstance(self.source, TaskDir):
            return self._read(self.source.fix_patch)
        return _field(self.source, "patch") or _field(self.source, "fix_patch")

    def test_patch(self) -> str:
        if isinstance(self.source, TaskDir):
            return self._read(self.source.test_patch)
        return _field(self.source, "test_patch")

    def solve_script(self) -> str:
        return self._read(self.source.solve_script) if isinstance(self.source, TaskDir) else ""

    def merge_time(self) -> datetime | None:
        """One that names no zone is in UTC."""
        try:
            when = datetime.fromisoformat(self.metadata.merged_at or "")
        except ValueError:
            return None
        return when if when.tzinfo else when.replace(tzinfo=UTC)

    def graded_tests(self) -> tuple[list[str], list[str]] | None:
        """The fail-to-pass and the pass-to-pass tests, or None where the task does not name them."""
        try:
            if isinstance(self.source, TaskDir):
                expected = json.loads(self._read(self.source.expected) or "{}")
                first, second = expected.get("fail_to_pass"), expected.get("pass_to_pass")
            else:
                first, second = self.source.get("FAIL_TO_PASS"), self.source.get("PASS_TO_PASS")
            return None if first is None else (_names(first), _names(second))
        except (ValueError, AttributeError, RecursionError) as error:
            raise BrokenTask(f"{self.id}: its list of graded tests cannot be read: {error}") from error

    def _read(self, path: Path) -> str:
        """Bytes that are not UTF-8 come back as lone surrogates, so that an export can tell."""
        try:
            return read_whole(self.id, path).decode(errors="surrogateescape")
        except FileNotFoundError:
            return ""
        except OSError as error:
            raise BrokenTask(f"{self.id}: cannot read {path.name}: {error.strerror}") from error


@dataclass
class Pool:
    path: Path
    items: list[Item] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """A sentence for each task or line that was left out because it is broken."""
    files: list[Path] = field(default_factory=list)
    """The files of records that were read."""


def load_pool(path: Path, *, may_be_empty: bool = False) -> Pool:
    """Where a folder has a manifest, only the tasks that it lists count."""
    if not path.exists():
        raise UsageError(f"{path} does not exist. Run `publish` first, or give a folder of tasks or a file of records.")
    pool = Pool(path.resolve())
    items: dict[str, Item] = {}
    # A link's own name says what its file holds: Hugging Face's cache links to files that are named by a hash.
    found = list(_folder(pool.path, 2, pool) if path.is_dir() else _file(path.parent.resolve() / path.name, pool))
    tasks = _tasks([each for each in found if isinstance(each, TaskDir)], pool.problems)
    for item in (*tasks, *(each for each in found if isinstance(each, Item))):
        if items.setdefault(item.id, item) != item:
            pool.problems.append(f"{item.id}: appears twice in {path}. The first is used.")
    pool.items = list(items.values())
    if not pool.items and not may_be_empty:
        cause = pool.problems[0] if pool.problems else "It holds none. Give Harbor tasks, SWE-bench records or ids."
        raise UsageError(f"No task could be read from {path}. {cause}")
    return pool


def _folder(folder: Path, depth: int, pool: Pool) -> Iterator[TaskDir | Item]:
    if TaskDir(folder).toml.exists():
        yield TaskDir(folder)
    elif (folder / MANIFEST_NAME).exists():
        for name in Manifest(folder).ids():
            if is_task_id(name) and (root := folder / name).is_dir():
                yield TaskDir(root)
            else:
                pool.problems.append(f"{name}: listed in {folder / MANIFEST_NAME}, but missing.")
    elif (folder / RECORDS_NAME).exists():
        yield from _file(folder / RECORDS_NAME, pool)
    elif TaskDir(folder).instruction.exists():
        pool.problems.append(f"{folder.name}: task.toml is missing.")
    elif depth:
        for child in sorted(child for child in folder.iterdir() if not child.name.startswith(".")):
            # A language's folder gets its manifest with its first verified task.
            if child.is_dir() and (not child.name.endswith("-cc") or (child / MANIFEST_NAME).exists()):
                yield from _folder(child, depth - 1, pool)
            elif child.suffix == ".parquet":
                yield from _file(child, pool)


def task_items(tasks: Sequence[TaskDir]) -> list[Item]:
    """An item for each task, even one whose task.toml cannot be read."""
    found = zip(tasks, spread(_metadata_or_fault, tasks), strict=True)
    return [_item(task.id, Metadata() if isinstance(facts, str) else facts, task) for task, facts in found]


def _tasks(tasks: list[TaskDir], problems: list[str]) -> Iterator[Item]:
    manifests = {folder: set(Manifest(folder).ids()) for folder in {task.root.parent for task in tasks}}
    for task, metadata in zip(tasks, spread(_metadata_or_fault, tasks), strict=True):
        if isinstance(metadata, str):
            problems.append(metadata)
        else:
            yield replace(_item(task.id, metadata, task), listed=task.id in manifests[task.root.parent])


def _metadata_or_fault(task: TaskDir) -> Metadata | str:
    """The score that format 1 stored is wrong, and reading a task never changes it, so it is worked out here."""
    try:
        facts = read_metadata(task)
        return facts.scored(score_task(task)) if facts.format_version == 1 else facts
    except BrokenTask as error:
        return str(error)


def _file(path: Path, pool: Pool) -> Iterator[Item]:
    """The tagger keeps a dataset's tags in a second file, so either of the two gives both."""
    tags: dict[str, Record] = {}
    pair = [path.with_name(RECORDS_NAME), path.with_name(TAGS_NAME)]
    if path in pair and all(half.exists() for half in pair):
        path, tags = pair[0], {record["instance_id"]: record for record in read_records(pair[1], pool.problems)}
        pool.files.append(pair[1])
    pool.files.append(path)
    for record in read_records(path, pool.problems):
        record |= tags.get(record["instance_id"], {})
        repository = _field(record, "repo")
        if repository and "/" not in repository:
            repository = f"{record['org']}/{repository}" if record.get("org") else ""
        number = record.get("pull_number", record.get("number"))
        renamed = {"repository": repository, "pr_number": number, "merged_at": record.get("created_at")}
        yield _item(record["instance_id"], parse_metadata(renamed | record), record)


def _item(identifier: str, metadata: Metadata, source: TaskDir | Record) -> Item:
    if not (metadata.repository and metadata.pr_number) and (pull := split_instance_id(identifier)):
        metadata = replace(metadata, repository=metadata.repository or pull[0], pr_number=metadata.pr_number or pull[1])
    return Item(identifier, metadata, source)


def _field(record: Record, name: str) -> str:
    value = record.get(name)
    return value if isinstance(value, str) else ""


def _names(value: object) -> list[str]:
    """SWE-bench stores a list of tests as JSON inside a string."""
    names = json.loads(value or "[]") if isinstance(value, str) else value or []
    if not isinstance(names, list):
        raise ValueError("it is not a list")
    return [str(name) for name in names]
