"""What `create` and `farm` print at their end: the funnel, and the next command to run."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from legoflow_curator.outcome import Status
from legoflow_curator.runs.options import Options
from legoflow_curator.runs.records import Tally
from legoflow_curator.runs.run import Summary
from legoflow_curator.runs.status import funnel_lines
from legoflow_curator.workspace import Workspace


def ending_lines(
    workspace: Workspace, options: Options, summary: Summary, tallies: list[Tally], ids: Sequence[str]
) -> list[str]:
    seen = {tally.status for tally in tallies}
    curator = _command(workspace)
    state = f" --state-dir {_shown(workspace.state_override)}" if workspace.state_override else ""
    lines = ["", *funnel_lines(tallies), ""]
    if summary.notes:
        lines.append(summary.notes)
    if Status.NEEDS_INSTRUCTION in seen and workspace.settings.llm_api.cc_provider_mode == "none":
        lines.append("Tasks that need an instruction are kept. Configure a model and run again to finish them.")
    if seen & {Status.SKIPPED, Status.REJECTED, Status.ERROR, Status.NEEDS_INSTRUCTION}:
        lines.append(f"For the evidence on one: {curator} why {ids[0] if len(ids) == 1 else 'TASK_ID'}{state}")
    if Status.VERIFIED in seen:
        lines.append(f"The tasks are in {_shown(options.output or workspace.tasks_root)}.")
        follow_up = f"harbor run -p {_shown(options.output)} -a oracle" if options.output else f"{curator} publish"
        lines.append(f"Next: {follow_up}")
    return lines


def _command(workspace: Workspace) -> str:
    """As the user would type it. The launcher says what it was called as, since the engine may not be on PATH."""
    name = shlex.quote(os.environ.get("CURATOR_COMMAND", "legoflow-curator"))
    return name if workspace.root == Path.cwd() else f"{name} --workspace {_shown(workspace.root)}"


def _shown(path: Path) -> str:
    return shlex.quote(str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path))
