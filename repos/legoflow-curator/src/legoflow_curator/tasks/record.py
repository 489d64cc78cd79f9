"""record.json.gz: what a task was made from, so that any gate can run on it with no clone and no second probe."""

import gzip
import json
import zlib
from dataclasses import asdict, dataclass
from typing import Any

from legoflow_curator.domain.brief import Material
from legoflow_curator.domain.outcome import BrokenTask
from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.domain.selection import Selection
from legoflow_curator.files import MB, write_atomic
from legoflow_curator.grader.report import Report
from legoflow_curator.tasks.digests import digest_of, part_digests
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.results import Repeats, Scope, TestResults

FORMAT_VERSION = 1
_LARGEST = 512 * MB
_LISTS = ("changed_targets", "unrun", "idle", "too_slow", "wavered_elsewhere")


@dataclass(frozen=True)
class Record:
    recipe: Recipe
    results: TestResults
    selection: Selection
    material: Material
    graded_files: str = ""
    """A digest of the tests and the fix, which `write_record` takes."""

    def describes(self, task: TaskDir) -> bool:
        return self.graded_files == _graded_files(task)


def write_record(task: TaskDir, record: Record) -> None:
    """It is the record of the tests and the fix as they now are."""
    results, selection = record.results, record.selection
    data = {
        "format_version": FORMAT_VERSION,
        "graded_files": _graded_files(task),
        "recipe": record.recipe.model_dump(mode="json"),
        "results": asdict(results, dict_factory=_without_logs),
        "fail_to_pass": sorted(selection.fail_to_pass),
        "pass_to_pass": sorted(selection.pass_to_pass),
        "blocked": sorted(selection.blocked),
        "dropped": selection.dropped,
        "material": record.material.model_dump(),
    }
    write_atomic(task.record, gzip.compress(json.dumps(data, default=str).encode(), 6, mtime=0))


def read_record(task: TaskDir) -> Record:
    try:
        with gzip.open(task.record) as stream:
            data = json.loads(stream.read(_LARGEST))
        if data["format_version"] > FORMAT_VERSION:
            raise BrokenTask(f"{task.id}: {task.record.name} was written by a newer Curator. Upgrade Curator.")
        return _record(data)
    except (OSError, EOFError, zlib.error, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        remedy = "Remove it and run `validate` on the task, which makes it again."
        raise BrokenTask(f"{task.id}: {task.record.name} cannot be read. {remedy}") from error


def _without_logs(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: value for name, value in fields if name not in ("log", "unreached")}


def _record(data: dict[str, Any]) -> Record:
    fail_to_pass, pass_to_pass, blocked = (frozenset(data[key]) for key in ("fail_to_pass", "pass_to_pass", "blocked"))
    return Record(
        Recipe.model_validate(data["recipe"]),
        _results(data["results"]),
        Selection(fail_to_pass, pass_to_pass, data["dropped"], blocked),
        Material.model_validate(data["material"]),
        data["graded_files"],
    )


def _results(data: dict[str, Any]) -> TestResults:
    parsed: dict[str, Any] = {
        **{name: tuple(data.get(name, ())) for name in _LISTS},
        "repeats": tuple(Repeats(**_runs(repeats)) for repeats in data["repeats"]),
        "stub": data["stub"] and Report.from_dict(data["stub"]),
    }
    return TestResults(**data | _runs(data) | parsed)


def _runs(data: dict[str, Any]) -> dict[str, Any]:
    scope = Scope(**{name: tuple(values) for name, values in data["scope"].items()})
    return {"scope": scope, **{side: tuple(map(Report.from_dict, data[side])) for side in ("after", "before")}}


def _graded_files(task: TaskDir) -> str:
    return digest_of(part_digests(task), (task.tests.name, task.solution.name))
