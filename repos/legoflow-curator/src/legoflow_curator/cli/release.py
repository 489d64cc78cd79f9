"""`release`: freeze a dataset under a name, list the releases, or check one."""

from pathlib import Path
from typing import Annotated, Any

import typer

from legoflow_curator.cli.common import JsonFlag, console, open_workspace, print_json, shown
from legoflow_curator.cli.selection import print_selection
from legoflow_curator.dataset.rejections import load_rejections
from legoflow_curator.dataset.releases.checking import faults
from legoflow_curator.dataset.releases.making import Order, make_release
from legoflow_curator.dataset.releases.record import Release
from legoflow_curator.dataset.releases.shelf import Shelf, parse_reference
from legoflow_curator.dataset.selection import select
from legoflow_curator.domain.outcome import UsageError


def release(
    context: typer.Context,
    name: Annotated[str | None, typer.Argument(help="As in acme/swe@1.0. With none, list the releases.")] = None,
    path: Annotated[Path | None, typer.Argument(help="Tasks, or a sample. The default is the merged folder.")] = None,
    description: Annotated[str, typer.Option(help="For the card and Harbor's manifest.")] = "",
    since: Annotated[
        str | None, typer.Option(metavar="RELEASE", help="The name or folder to compare with, in place of the last.")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Make nothing. Tell whether this release, or folder, is as it was made.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Freeze a dataset under a name, or check a release."""
    workspace = open_workspace(context)
    shelf = Shelf(workspace)
    if (check or not name) and (path or description or since or (check and not name)):
        raise UsageError("Write `release NAME@VERSION [PATH]` to make one, or `release --check RELEASE` to check one.")
    if not name:
        _list(shelf, as_json)
    elif check:
        _check(shelf, name, as_json)
    else:
        source = path or workspace.merged
        order = Order(*parse_reference(name), source, description.strip(), shelf.find(since) if since else None)
        chosen = select(workspace, source)
        made = make_release(shelf, order, chosen)
        report = _summary(made.release) | chosen.report()
        report |= {"output": made.folder, "new": made.is_new, "not_verified_by_curator": made.foreign}
        if as_json:
            print_json(report)
        else:
            print_selection(report)
            console().print(_line(made.release))
            console().print(f"{'Wrote' if made.is_new else 'It is the same as before, in'} {shown(made.folder)}")


def _list(shelf: Shelf, as_json: bool) -> None:
    releases = shelf.releases()
    if as_json:
        folders = (shelf.folder(each.name, each.version) for each in releases)
        places = ({"output": folder if folder.exists() else None} for folder in folders)
        print_json({"releases": [_summary(each) | place for each, place in zip(releases, places, strict=True)]})
    else:
        console().print("\n".join(map(_line, releases)) or "There is no release yet. `release NAME@VERSION` makes one.")


def _check(shelf: Shelf, given: str, as_json: bool) -> None:
    folder, found = shelf.copy_of(given)
    problems = list(faults(folder, found))
    if (made := shelf.original(found)) and made != found:
        problems.append(f"release.json: is not the one that this workspace released as {found.reference}.")
    rejected = sorted(filter(load_rejections(shelf.workspace).of_task, found.tasks))
    if as_json:
        print_json(_summary(found) | {"output": folder, "problems": problems, "rejected_since": rejected})
    else:
        verdict = "has changed since it was released" if problems else "is as it was released"
        console().print("\n".join([*problems, _line(found), f"{shown(folder)} {verdict}."]))
        if rejected:
            console().print(f"Rejected since, and left out of the next release: {', '.join(rejected)}")
    raise typer.Exit(1 if problems else 0)


def _summary(found: Release) -> dict[str, Any]:
    splits = {name: {"tasks": len(split.tasks), "digest": split.digest} for name, split in found.splits.items()}
    return found.model_dump(include={"name", "version", "released_at", "changes"}, mode="json") | {"splits": splits}


def _line(found: Release) -> str:
    counts = ", ".join(f"{name} {len(split.tasks):,}" for name, split in found.splits.items())
    line = f"{found.reference}  {found.released_at:%Y-%m-%d}  tasks: {counts}"
    if changes := found.changes:
        news = ", ".join(f"{len(getattr(changes, kind)):,} {kind}" for kind in ("added", "removed", "changed"))
        return f"{line}  since {changes.since}: {news}"
    return line
