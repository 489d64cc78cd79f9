"""Options and printing that the commands share."""

import functools
import inspect
import json
import os
import shlex
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

from legoflow_curator.cli.terminal import SafeConsole
from legoflow_curator.workspace import Workspace

JsonFlag = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]
StateDir = Annotated[Path | None, typer.Option(metavar="DIR", help="The ledger's folder, in place of artifacts/state.")]
PruneBatch = Annotated[
    int, typer.Option(min=0, show_default=False, help="Remove Curator's spent images after every N. 0 is never.")
]
JobsDir = Annotated[Path | None, typer.Option(file_okay=False, help="Keep Harbor's trial folders there.")]
TimeoutMultiplier = Annotated[
    float, typer.Option(min=0.01, max=1000, show_default=False, help="Scale the time limits in task.toml.")
]


def open_workspace(context: typer.Context, state_dir: Path | None = None) -> Workspace:
    return Workspace.open(context.obj, state_dir)


def console(*, stderr: bool = False) -> Console:
    """Markup is off, so that users' text stays text."""
    return SafeConsole(stderr=stderr)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, default=str))


def command_line(workspace: Workspace) -> str:
    """As the user would type it. The launcher says what it was called as, since the engine may not be on PATH."""
    launcher = os.environ.get("CURATOR_COMMAND")
    name = shlex.quote(launcher) if launcher else program("legoflow-curator")
    return name if workspace.root == Path.cwd() else f"{name} --workspace {shown(workspace.root)}"


def next_line(workspace: Workspace, step: dict[str, Any]) -> str:
    """The last line is the command alone, so that it can be pasted."""
    because = step["because"]
    return f"{because[0].upper()}{because[1:]}.\nNext: {command_line(workspace)} {step['command']}"


def program(name: str) -> str:
    """How a shell reaches one of the programs of Curator's own environment, which is seldom on PATH."""
    ours = Path(sys.executable).with_name(name)
    return name if shutil.which(name) == str(ours) or not ours.exists() else shlex.quote(str(ours))


def shown(path: Path) -> str:
    """A path for the user to read, or to paste into a shell."""
    return shlex.quote(str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path))


def with_options(group: type) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the fields of the dataclass `group` as options. It receives them as its argument `shared`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        fields = inspect.signature(group).parameters
        own = [parameter for parameter in inspect.signature(command).parameters.values() if parameter.name != "shared"]

        @functools.wraps(command)
        def wrapper(**values: Any) -> None:
            command(shared=group(**{name: values.pop(name) for name in fields if name in values}), **values)

        parameters = [*own, *fields.values()]
        wrapper.__dict__["__signature__"] = inspect.Signature(parameters)
        wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return wrapper

    return decorate
