"""The `legoflow-curator` command: the table of its subcommands, and the one outer error handler."""

import contextlib
import functools
import gc
import inspect
import io
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

from legoflow_curator.cli.arguments import checked
from legoflow_curator.cli.command import Command
from legoflow_curator.cli.terminal import plain_streams, visible
from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.files import user_path
from legoflow_curator.gitignore import keep_out_of_git
from legoflow_curator.workspace import Workspace

# Each command is the function of its own name in the given module of this package.
COMMANDS = {
    "init": "init",
    "check": "check",
    "setup": "setup",
    "collect": "collect",
    "create": "create",
    "farm": "create",
    "start": "jobs",
    "stop": "jobs",
    "aggregate": "jobs",
    "status": "status",
    "why": "status",
    "brief": "writing",
    "describe": "writing",
    "writers": "writing",
    "recipe": "recipe",
    "grade": "grade",
    "validate": "validate",
    "score": "score",
    "tag": "tag",
    "publish": "publish",
    "recheck": "recheck",
    "audit": "audit",
    "analyze": "analyze",
    "dashboard": "dashboard",
    "sample": "sample",
    "decontaminate": "decontaminate",
    "export": "export",
    "reject": "reject",
    "release": "release",
    "proxy": "proxy",
    "params": "params",
    "archive": "archive",
    "clean": "clean",
}
# These start a workspace, or fill it for hours, so git must ignore it before they begin.
_MAKE_A_WORKSPACE = ("init", "collect", "create", "farm")
# These change what index.yaml counts, and do not write it themselves.
_CHANGE_THE_COUNTS = ("validate", "recheck", "audit", "decontaminate", "reject")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"legoflow-curator {version('legoflow-curator')}")
        raise typer.Exit


def _root(
    context: typer.Context,
    workspace: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder that holds config.yaml and artifacts/.")
    ] = Path(),
    version: Annotated[
        bool, typer.Option("--version", "-V", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Turn merged pull requests into verified Harbor tasks."""
    context.obj = user_path(workspace)


def _guarded(name: str, command: Callable[..., None]) -> Callable[..., None]:
    """What holds for every command: checked arguments, harmless output, and a workspace that git ignores."""

    @functools.wraps(command)
    def run(**given: Any) -> None:
        values = {key: checked(key, value) for key, value in given.items()}
        with plain_streams(), contextlib.ExitStack() as afterwards:
            if "context" in given and not given.get("dry_run"):
                root = given["context"].obj
                keep_out_of_git(root, make=name in _MAKE_A_WORKSPACE)
                afterwards.callback(keep_out_of_git, root)
                if name in _CHANGE_THE_COUNTS:
                    afterwards.callback(_refresh_index, root)
            command(**values)

    return run


def _refresh_index(root: Path) -> None:
    from legoflow_curator.runs.index import look

    with contextlib.suppress(UsageError):
        if (workspace := Workspace.open(root)).index.exists():
            look(workspace)


def build_app(arguments: list[str]) -> typer.Typer:
    """Load only the command that `arguments` name, so that quick commands start quickly."""
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        # Any option may be spelt with underscores.
        context_settings={"token_normalize_func": lambda word: word.replace("_", "-")},
    )
    app.callback()(_root)
    words = arguments[2:] if arguments[:1] == ["--workspace"] else arguments
    first = next((word for word in words if not word.startswith("--workspace=")), None)
    for name in [first] if first in COMMANDS else COMMANDS:
        command = getattr(import_module(f"legoflow_curator.cli.{COMMANDS[name]}"), name)
        app.command(name, cls=Command, short_help=inspect.getdoc(command))(_guarded(name, command))
    return app


def main() -> None:
    # At Python's default of 700, the collector runs again and again during imports and while long lists are read.
    gc.set_threshold(50_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A title in any script must print under any locale.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        build_app(sys.argv[1:])(prog_name="legoflow-curator")
    except Exception as error:
        from legoflow_curator.cli.errors import report

        text, status = report(error)
        print(visible(text), file=sys.stderr)
        sys.exit(status)
