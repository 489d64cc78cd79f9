"""The `[metadata]` table of task.toml: read from tasks of any age or maker, and changed without touching the rest."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from legoflow_curator.domain.languages import find_language
from legoflow_curator.domain.outcome import BrokenTask
from legoflow_curator.files import write_atomic
from legoflow_curator.tasks.difficulty import DIMENSIONS, Difficulty, label_of, score_task
from legoflow_curator.tasks.layout import FORMAT_VERSION, TaskDir
from legoflow_curator.tasks.released import is_released

PASTED_TESTS = "\n## Examples\n"
AREAS = ("backend", "frontend", "fullstack", "cli", "library", "framework")


@dataclass(frozen=True, slots=True)
class Metadata:
    """What a task says of itself. What it does not say, or says in another shape, is None."""

    difficulty_score: float | None = None
    difficulty_label: str | None = None
    category: str | None = None
    tags: tuple[str, ...] = ()
    language: str | None = None
    area: str | None = None
    topic: str | None = None
    bug_class: str | None = None
    instruction_source: str | None = None
    tagged_by: str | None = None
    repository: str | None = None
    pr_number: int | None = None
    base_commit: str | None = None
    merge_commit: str | None = None
    root_commit: str | None = None
    merged_at: str | None = None
    license: str | None = None
    test_strength: float | None = None
    solve_rate: float | None = None
    solve_trials: float | None = None
    solver: str | None = None
    reward_varies: bool = False
    dimensions: tuple[float, ...] | None = None
    """The score's `DIMENSIONS`, in their order."""
    format_version: float | None = None

    def scored(self, found: Difficulty) -> "Metadata":
        dimensions = tuple(found.dimensions.values())
        return replace(self, difficulty_score=found.score, difficulty_label=found.label, dimensions=dimensions)


def read_metadata(task: TaskDir) -> Metadata:
    config = task.read_toml()
    # An older task keeps its score in `[scoring]`.
    return parse_metadata(_table(config, "scoring") | _table(config, "metadata"))


def parse_metadata(values: Mapping[str, Any]) -> Metadata:
    """From a `[metadata]` table, or from a JSON record with the same keys."""
    listed = values.get("tags")
    tags = tuple(tag for tag in listed if isinstance(tag, str)) if isinstance(listed, list) else ()
    # Other makers' tags are free words, which have no positions.
    positional = len(tags) in (3, 4) and (tags[1] in AREAS or find_language(tags[0]) is not None)
    language, area, topic, bug_class = (*tags, None)[:4] if positional else (None,) * 4
    language = _text(values.get("language")) or language
    known = find_language(language) if language else None
    score, number = _number(values.get("difficulty_score")), _number(values.get("pr_number"))
    label = _text(values.get("difficulty_label")) or (None if score is None else label_of(score))
    plain = ("category", "instruction_source", "tagged_by", "repository", "base_commit", "merge_commit", "license")
    texts: dict[str, Any] = {name: _text(values.get(name)) for name in (*plain, "root_commit", "merged_at", "solver")}
    return Metadata(
        difficulty_score=score,
        difficulty_label=label or _text(values.get("difficulty")),
        tags=tags,
        language=known.name if known else language,
        area=area,
        topic=topic,
        bug_class=bug_class or _text(values.get("bug_class")),
        pr_number=None if number is None else int(number),
        test_strength=_number(values.get("test_strength")),
        solve_rate=_number(values.get("solve_rate")),
        solve_trials=_number(values.get("solve_trials")),
        reward_varies=values.get("reward_varies") is True,
        dimensions=_dimensions(_table(values, "difficulty_dimensions")),
        format_version=_number(values.get("format_version")),
        **texts,
    )


def update_metadata(task: TaskDir, values: Mapping[str, object]) -> None:
    """Set keys of `[metadata]`. A value of None removes its key."""
    edit_toml(task, lambda document: _set(task, document, "metadata", values))


def write_score(task: TaskDir) -> Difficulty:
    difficulty = score_task(task)
    values = {"difficulty_score": difficulty.score, "difficulty_label": difficulty.label}

    def change(document: tomlkit.TOMLDocument) -> None:
        # Stored, so that a reader of many tasks need not open their patches and tests.
        dimensions = tomlkit.inline_table()
        dimensions.update(difficulty.dimensions)
        _set(task, document, "metadata", values | {"difficulty": difficulty.label, "difficulty_dimensions": dimensions})
        if isinstance(older := document.get("scoring"), dict):
            held = difficulty.dimensions | {"difficulty": difficulty.label}
            _set(task, document, "scoring", values | {name: held[name] for name in held if name in older})

    edit_toml(task, change)
    return difficulty


def upgrade_metadata(task: TaskDir) -> None:
    """Bring a task of ours to today's format.

    Format 1 counted the grader's own files as tests in its score. Its test strength may be too high, and only new runs
    can mend that, so the figure moves to a key that nothing selects by.
    """
    metadata = task.read_toml().get("metadata", {})
    if metadata.get("format_version") == 1:
        write_score(task)
        strength = {"test_strength": None, "test_strength_format_1": metadata.get("test_strength")}
        update_metadata(task, {**strength, "format_version": FORMAT_VERSION})


def has_pasted_tests(task: TaskDir) -> bool:
    """Whether its instruction is one that format 1 extracted, and ended with hidden tests."""
    with suppress(BrokenTask):
        has_heading = not task.record.exists() and PASTED_TESTS in task.instruction_text()
        return has_heading and read_metadata(task).instruction_source == "extracted"
    return False


def edit_toml(task: TaskDir, change: Callable[[tomlkit.TOMLDocument], None]) -> None:
    """Apply `change`, keeping comments, order and line endings. A file that comes out the same is not written."""
    before = task.toml_text()
    task.parse_toml(before)
    try:
        document = tomlkit.parse(before)
    except (TOMLKitError, ValueError) as error:
        raise BrokenTask(f"{task.id}: task.toml is not valid TOML: {error}") from error
    change(document)
    if (after := document.as_string()) != before:
        if is_released(task):
            raise BrokenTask(f"{task.id}: lies in a release, which never changes. Give the workspace's own task.")
        write_atomic(task.toml, after.replace("\n", "\r\n") if b"\r\n" in task.toml.read_bytes() else after)


def _set(task: TaskDir, document: tomlkit.TOMLDocument, name: str, values: Mapping[str, object]) -> None:
    table = document.setdefault(name, tomlkit.table())
    if not isinstance(table, dict):
        raise BrokenTask(f"{task.id}: `{name}` in task.toml is not a table. Write it as [{name}].")
    for key, value in values.items():
        if value is None:
            table.pop(key, None)
        elif table.get(key) != value:
            table[key] = value


def _table(config: Mapping[str, Any], name: str) -> dict[str, Any]:
    table = config.get(name)
    return table if isinstance(table, dict) else {}


def _dimensions(table: Mapping[str, Any]) -> tuple[float, ...] | None:
    numbers = tuple(number for name in DIMENSIONS if (number := _number(table.get(name))) is not None)
    return numbers if len(numbers) == len(DIMENSIONS) else None


def _text(value: object) -> str | None:
    if hasattr(value, "isoformat"):
        return str(value.isoformat())
    return value.strip() or None if isinstance(value, str) else None


def _number(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None
