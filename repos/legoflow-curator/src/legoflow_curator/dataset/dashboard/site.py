"""Writes the site. Its data are scripts, because a page opened from a file may not fetch."""

import json
import re
import shutil
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Any

from filelock import FileLock

from legoflow_curator.dataset.dashboard.outcomes import Outcomes, sum_up
from legoflow_curator.dataset.dashboard.pages import describe
from legoflow_curator.dataset.parallel import spread
from legoflow_curator.dataset.pool import Item, load_pool
from legoflow_curator.dataset.rejections import load_rejections
from legoflow_curator.domain.outcome import BrokenTask, UsageError
from legoflow_curator.files import packaged, write_atomic
from legoflow_curator.tasks.manifest import MANIFEST_NAME
from legoflow_curator.templating import render
from legoflow_curator.workspace import Workspace

OWN_NAME = "Curator"
_SHARD = 100
_INLINE_TESTS = 200
"""A task with more tests has their names in a script of its own, so that a shard stays small."""
_GENERATOR = b'<meta name="generator" content="legoflow-curator">'
_BUILD = re.compile(r"curator-[0-9a-f]{12}")

type Funnel = dict[str, Any] | None
"""The figures of the workspace's runs, or None where it has had none."""


@dataclass(frozen=True)
class Site:
    index: Path
    counts: dict[str, int]
    """The number of tasks in each dataset."""
    problems: list[str]


def build_site(
    workspace: Workspace,
    datasets: dict[str, Path],
    output: Path,
    funnel: Funnel,
    *,
    solutions: bool = False,
    own: bool = True,
) -> Site:
    """A build goes to a new folder and index.html then turns to it, so that a reader never sees a mix of two."""
    index = output / "index.html"
    if output.is_file() or (index.exists() and _GENERATOR not in index.read_bytes()):
        raise UsageError(f"{index if index.exists() else output} is not Curator's. Give --output another folder.")
    pools = {name: load_pool(path, may_be_empty=_is_growing(workspace, path)) for name, path in datasets.items()}
    problems = [problem for pool in pools.values() for problem in pool.problems]
    entries = [(number, item) for number, pool in enumerate(pools.values()) for item in pool.items]
    rejections = load_rejections(workspace).listing() if own else []
    output.mkdir(parents=True, exist_ok=True)
    with FileLock(output / ".lock"):
        build = output / f"curator-{uuid.uuid4().hex[:12]}"
        shutil.copytree(packaged("dataset/dashboard/assets"), build, copy_function=shutil.copyfile)
        (build / "tasks").mkdir()
        shards = list(enumerate(batched(entries, _SHARD)))
        written = spread(partial(_write_shard, build / "tasks", solutions), shards, weight=_SHARD)
        rows = [row for shard_rows, _, _ in written for row in shard_rows]
        problems += [problem for _, _, shard_problems in written for problem in shard_problems]
        columns = {name: [row[name] for row in rows] for name in (rows[0] if rows else ())}
        about = {"built_at": datetime.now(UTC).isoformat(timespec="seconds"), "left_out": len(problems)}
        about["own"] = list(pools).index(OWN_NAME) if OWN_NAME in pools else None
        catalog = {"format_version": 1, "datasets": list(pools), "shard": _SHARD, "columns": columns, **about}
        write_atomic(build / "catalog.js", _script("catalog", catalog))
        write_atomic(build / "gates.js", _script("gates", sum_up(pair for _, pairs, _ in written for pair in pairs)))
        _write_funnel(build, funnel)
        write_atomic(build / "rejections.js", _script("rejections", rejections))
        write_atomic(index, render("dataset/dashboard/index.html.j2", build=build.name))
        for earlier in _builds(output):
            if earlier != build:
                shutil.rmtree(earlier)
    return Site(index, {name: columns.get("dataset", []).count(n) for n, name in enumerate(pools)}, problems)


def _is_growing(workspace: Workspace, path: Path) -> bool:
    return (path / MANIFEST_NAME).exists() or path == workspace.tasks_root.resolve()


def update_funnel(output: Path, funnel: Funnel) -> None:
    """The funnel moves even when no task does."""
    with FileLock(output / ".lock"):
        for build in _builds(output):
            _write_funnel(build, funnel)


def update_rejections(workspace: Workspace) -> None:
    with FileLock(workspace.dashboard / ".lock"):
        for build in _builds(workspace.dashboard):
            write_atomic(build / "rejections.js", _script("rejections", load_rejections(workspace).listing()))


def _write_funnel(build: Path, funnel: Funnel) -> None:
    """What it says of single pull requests may be long, so a page loads that only when it shows it."""
    figures = dict(funnel or {})
    write_atomic(build / "pulls.js", _script("pulls", figures.pop("pulls", {"by_reason": {}, "seconds": {}})))
    write_atomic(build / "funnel.js", _script("funnel", figures or None))


def _builds(output: Path) -> list[Path]:
    return [folder for folder in output.iterdir() if _BUILD.fullmatch(folder.name)]


def _write_shard(
    folder: Path, solutions: bool, shard: tuple[int, Sequence[tuple[int, Item]]]
) -> tuple[list[dict[str, Any]], list[tuple[str, Outcomes]], list[str]]:
    """Write the pages of one run of tasks, and return their rows, what their gates said, and problems."""
    number, entries = shard
    rows, pages, judged, problems = [], {}, [], []
    for position, (dataset, item) in enumerate(entries, start=number * _SHARD):
        try:
            row, pages[position], outcomes = describe(item, solutions=solutions)
        except BrokenTask as error:
            problems.append(str(error))
            continue
        rows.append(row | {"dataset": dataset, "page": position})
        judged += [(item.id, outcomes)] if outcomes else []
        if sum(len(group["names"]) for group in pages[position]["tests"]) > _INLINE_TESTS:
            (folder / f"{position}-tests.js").write_text(
                _script(f"tasks/{position}-tests", pages[position].pop("tests"))
            )
    (folder / f"{number}.js").write_text(_script(f"tasks/{number}", pages))
    return rows, judged, problems


def _script(name: str, value: object) -> str:
    """`name` is the script's path in the build, less `.js`. A browser parses JSON in a string faster than code."""
    return f"curatorData[{name!r}] = JSON.parse({json.dumps(json.dumps(value, separators=(',', ':')))});\n"
