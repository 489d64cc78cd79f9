"""Remembers what the workspace's own dashboard shows, so that `publish` can keep it current."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from legoflow_curator.dataset.dashboard.site import OWN_NAME, Funnel, Site, build_site, update_funnel, update_rejections
from legoflow_curator.dataset.publication import Publication
from legoflow_curator.dataset.records import RECORDS_NAME, TAGS_NAME
from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.files import user_path, write_atomic
from legoflow_curator.workspace import Workspace

_EDITION = 4
"""Goes up when the same tasks give other pages, so that the site is built again."""


class _View(BaseModel):
    """Kept outside the site, since it names paths of this machine."""

    format_version: Literal[1] = 1
    others: dict[str, str] = Field(default_factory=dict)
    solutions: bool = False
    own: bool = True
    built_from: str = ""


def name_datasets(arguments: Sequence[str]) -> dict[str, Path]:
    """Each argument is a path, or `NAME=PATH`."""
    datasets: dict[str, Path] = {}
    for argument in arguments:
        name, separator, rest = argument.partition("=")
        path = user_path(rest if separator and not Path(argument).exists() else argument)
        path = path.parent.resolve() / path.name if path.is_file() else path.resolve()
        if not separator or Path(argument).exists():
            name = (
                path.parent.name
                if path.name in (RECORDS_NAME, TAGS_NAME)
                else path.stem
                if path.is_file()
                else path.name
            )
        if name in datasets:
            raise UsageError(f"Two datasets are called {name!r}. Name one of them, as in other={path}.")
        datasets[name] = path
    return datasets


def build_dashboard(
    workspace: Workspace,
    others: dict[str, Path],
    output: Path | None = None,
    *,
    funnel: Funnel = None,
    own: bool = True,
    solutions: bool = False,
) -> Site:
    """The workspace's published tasks, unless not `own`, beside `others`."""
    # Before the first `publish`, the verified tasks are shown from where they were made.
    merged = (workspace.merged if workspace.merged.is_dir() else workspace.tasks_root).resolve()
    shown = own and merged.is_dir() and merged not in others.values()
    datasets = ({OWN_NAME: merged} if shown else {}) | others
    if not datasets:
        raise UsageError("There are no tasks to show. Run `create` first, or give a folder of tasks.")
    output = (output or workspace.dashboard).resolve()
    site = build_site(workspace, datasets, output, funnel, solutions=solutions, own=own)
    if site.index.parent == workspace.dashboard.resolve():
        remembered = {name: workspace.portable(path) for name, path in others.items() if path != merged}
        _save(workspace, _View(others=remembered, solutions=solutions, own=own))
    return site


def refresh_dashboard(workspace: Workspace, publication: Publication, funnel: Funnel) -> Path:
    """Show what was published, and return index.html. The tasks are read again only if they changed."""
    view, index = _load(workspace), workspace.dashboard / "index.html"
    built_from = f"{_EDITION} {workspace.portable(publication.output)} {publication.fingerprint}"
    if view.built_from == built_from and index.exists():
        update_funnel(workspace.dashboard, funnel)
        return index
    others = {name: workspace.resolve(path) for name, path in view.others.items()}
    others = {name: path for name, path in others.items() if path.exists() and path != publication.output}
    build_site(
        workspace, {OWN_NAME: publication.output} | others, workspace.dashboard, funnel, solutions=view.solutions
    )
    _save(workspace, view.model_copy(update={"built_from": built_from, "own": True}))
    return index


def show_rejections(workspace: Workspace) -> None:
    """In the workspace's own dashboard, if there is one, without reading its tasks again."""
    if workspace.dashboard.is_dir() and _load(workspace).own:
        update_rejections(workspace)


def _load(workspace: Workspace) -> _View:
    try:
        return _View.model_validate_json((workspace.state / "dashboard.json").read_bytes())
    except (FileNotFoundError, ValidationError):
        return _View()


def _save(workspace: Workspace, view: _View) -> None:
    write_atomic(workspace.state / "dashboard.json", view.model_dump_json(indent=2) + "\n")
