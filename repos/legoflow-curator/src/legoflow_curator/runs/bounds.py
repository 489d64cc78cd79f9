"""What ends a language's work before its pool does: its cap, its skip lists and the workspace's goal."""

import argparse
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from legoflow_curator.dataset.exclusions import load_exclusions
from legoflow_curator.dataset.rejections import load_rejections
from legoflow_curator.domain.options import Options
from legoflow_curator.domain.pull import task_id
from legoflow_curator.runs.asked import Asked, read_asked
from legoflow_curator.runs.writers import holding_places
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.manifest import Manifest
from legoflow_curator.workspace import Workspace


@dataclass(frozen=True)
class Bounds:
    options: Options
    skip_files: list[str]


def bounds_of(workspace: Workspace, language: str, arguments: Sequence[str]) -> Bounds:
    """Those of a worker that gets these options of `create`. A bad value is for the worker to refuse."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--max-pr", nargs="?", default=workspace.settings.language(language).params.max_verified_tasks)
    parser.add_argument("--output", nargs="?", type=workspace.resolve)
    parser.add_argument("--skip-pr-files", "--skip-list", nargs="*", action="extend", default=[])
    given, _ = parser.parse_known_args(
        [re.sub(r"^--[^=]+", lambda name: name[0].replace("_", "-"), word) for word in arguments]
    )
    cap = int(given.max_pr) if str(given.max_pr).isdecimal() else None
    skip_files = [str(workspace.resolve(name)) for names in given.skip_pr_files for name in names.split(",")]
    return Bounds(Options(given.output, language, cap=cap), skip_files)


def room_under_cap(workspace: Workspace, options: Options, *, count_waiting: bool = True) -> float:
    """How many more tasks the cap allows, with those counted that the plugin's writers are about to finish."""
    if options.cap is None:
        return float("inf")
    own = [workspace.tasks_folder(options.language)] if options.language else workspace.tasks_folders()
    folders = [options.output] if options.output else own
    listed = {task for folder in folders for task in Manifest(folder).own_ids()}
    if count_waiting:
        listed |= {task.name for task in holding_places(workspace, read_asked(workspace)) if task.parent in folders}
    if options.cap_repository:
        prefix = task_id(options.cap_repository, 0).removesuffix("-0")
        listed = {task for task in listed if task.rpartition("-")[0] == prefix}
    return options.cap - len(listed)


def towards_goal(workspace: Workspace, asked: Asked) -> set[str]:
    """The listed tasks, but for those that `publish` leaves out: another maker's, a benchmark's, a rejected one."""
    outputs = (bounds_of(workspace, *worker).options.output for worker in asked.workers.items())
    folders: set[Path] = {*workspace.tasks_folders(), *filter(None, outputs)}
    ours = {name for folder in folders for name in Manifest(folder).ids() if TaskDir(folder / name).evidence.exists()}
    exclusions, rejections = load_exclusions(workspace), load_rejections(workspace)
    return {name for name in ours if not (exclusions.of_task(name) or rejections.of_task(name))}


def placed_under_goal(workspace: Workspace, asked: Asked) -> set[str]:
    """Those, and the waiting tasks that the plugin's writers are about to finish."""
    return towards_goal(workspace, asked) | {task.name for task in holding_places(workspace, asked)}


def room_under_goal(workspace: Workspace, asked: Asked, *, count_waiting: bool = True) -> float:
    counted = placed_under_goal if count_waiting else towards_goal
    return float("inf") if asked.goal is None else asked.goal - len(counted(workspace, asked))
