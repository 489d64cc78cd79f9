"""Options and printing that the commands share."""

import json
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from legoflow_curator.workspace import Workspace

JsonFlag = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]
StateDir = Annotated[Path | None, typer.Option(help="The folder of the ledger, in place of artifacts/state.")]


def open_workspace(context: typer.Context, state_dir: Path | None = None) -> Workspace:
    return Workspace.open(context.obj, state_dir)


def console(*, stderr: bool = False) -> Console:
    """Markup is off, so that users' text stays text."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, default=str))
