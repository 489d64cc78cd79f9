"""The `harbor run` that commands suggest, written so that it runs as printed on this machine."""

from collections.abc import Sequence
from pathlib import Path

from legoflow_curator.cli.common import command_line, program, shown
from legoflow_curator.domain.outcome import Halt
from legoflow_curator.workspace import Workspace

OPEN_COPY = "open_swe_tasks"


def harbor_run(workspace: Workspace, folder: Path, sources: Sequence[Path], *, closed: bool, images: str = "") -> str:
    """Runs the tasks of `folder`, which `publish` finds when it is given `sources` and the options `images`."""
    harbor = program("harbor")
    if not closed or harbor_can_close(workspace):
        return f"{harbor} run -p {shown(folder)} -a oracle"
    copy = shown(workspace.artifacts / OPEN_COPY)
    options = "".join(f" --source {shown(source)}" for source in sources) + images
    publish = f"{command_line(workspace)} publish{options} --solver-network open --output-dir {copy} --no-dashboard"
    # A task that `publish` refuses is no reason not to run the others.
    return f"{publish}; {harbor} run -p {copy} -a oracle"


def harbor_can_close(workspace: Workspace) -> bool:
    """Stock Harbor pulls two images to close a network, and refuses a closed task where it cannot."""
    from legoflow_curator.sandbox.base_image import built_without_registry
    from legoflow_curator.sandbox.engine import Engine

    try:
        return not built_without_registry(Engine.connect().client, workspace.settings.machine.base_image)
    except Halt:
        return True
