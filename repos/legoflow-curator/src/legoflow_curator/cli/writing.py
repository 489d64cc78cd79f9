"""`brief`, `describe` and `writers`: the one way in for whoever finishes a task."""

import json
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from legoflow_curator.cli.common import JsonFlag, StateDir, command_line, open_workspace, print_json
from legoflow_curator.domain.outcome import WAITING, Status, UsageError
from legoflow_curator.domain.roles import Role
from legoflow_curator.runs.asked import asking, read_asked
from legoflow_curator.runs.desk import Desk
from legoflow_curator.runs.explain import explain, task_id_of
from legoflow_curator.runs.index import look
from legoflow_curator.runs.ledger import Ledger
from legoflow_curator.runs.outdated import outdated_tasks
from legoflow_curator.runs.writers import EVERY_REPOSITORY, why_off
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.metadata import has_pasted_tests
from legoflow_curator.templating import render
from legoflow_curator.workspace import Workspace

if TYPE_CHECKING:
    from legoflow_curator.runs.describing import Describing, Handed

RoleOption = Annotated[Role | None, typer.Option(help="For a subagent, whose answer is JSON and goes to a reviewer.")]


def brief(
    context: typer.Context,
    task_id: Annotated[
        str | None, typer.Argument(help="With none, list what waits, or claim the next for --role.")
    ] = None,
    role: RoleOption = None,
    state_dir: StateDir = None,
    as_json: JsonFlag = False,
) -> None:
    """Print what a writer needs for a task, which is never the fix."""
    workspace, claim = open_workspace(context, state_dir), None
    if task_id is None and role is None:
        _print_waiting(workspace, as_json)
        return
    if task_id is None and role:
        with Ledger.if_any(workspace.state) as ledger:
            task_id, claim = Desk(workspace, ledger, read_asked(workspace)).take(role) or (None, None)
    if task_id is None:
        text = f"No task is ready for a {role}." + " Run `writers on` first." * (not read_asked(workspace).writers)
        print(json.dumps({"task_id": None, "text": text}) if as_json else text)
        return
    from legoflow_curator.writing.answers import SCHEMAS

    describing = _describing(workspace, task_id)
    with closing(describing.ledger):
        asked = describing.brief(role)
    facts = {
        "task_id": describing.task_id,
        "role": asked.role,
        "claim": claim,
        "schema": SCHEMAS[asked.role].model_json_schema(),
    }
    text = render("writing/templates/brief.md.j2", **facts, asked=asked, is_person=role is None)
    command = f"{command_line(workspace)} describe {describing.task_id} --file FILE"
    command += f" --role {role}" * bool(role) + f" --claim {claim}" * bool(claim)
    if as_json:
        print_json(facts | {"text": text, "hand_in": command})
    else:
        print(f"{text}\nHand it in with: {command}")


def describe(
    context: typer.Context,
    task_id: Annotated[str, typer.Argument(help="A task that waits, or a verified one.")],
    file: Annotated[Path, typer.Option(help="The instruction in Markdown, or JSON as `brief` shows.")],
    role: RoleOption = None,
    claim: Annotated[str | None, typer.Option(metavar="TOKEN", help="As `brief --role` gave it.")] = None,
    state_dir: StateDir = None,
    as_json: JsonFlag = False,
) -> None:
    """Hand in a task's instruction, or another role's answer."""
    from legoflow_curator.writing.supplied import read_answer

    workspace, author = open_workspace(context, state_dir), role or Role.WRITER
    answer, describing = read_answer(file, role), _describing(workspace, task_id)
    with closing(describing.ledger):
        desk = Desk(workspace, describing.ledger, read_asked(workspace))
        if claim:
            desk.renew(describing.task_id, author, claim)
        handed = describing.hand_in((author, answer))
        # What a reviewer finds goes to the author, and is no refusal of the review.
        findings = [] if role is Role.REVIEWER else handed.findings
        may_retry = bool(findings) and handed.wants is author
        if not may_retry:
            desk.release(describing.task_id)
    outcome, step = handed.outcome, look(workspace)["next"]
    passed = not findings and (role is not None or outcome.status not in (Status.REJECTED, *WAITING))
    text = _verdict(handed, findings, may_retry=may_retry)
    if as_json:
        facts = {"task_id": outcome.task_id, "status": outcome.status, "reason": outcome.reason, "wants": handed.wants}
        print_json(facts | {"passed": passed, "findings": findings, "may_retry": may_retry, "text": text, "next": step})
    else:
        print(text)
    raise typer.Exit(int(not passed))


def writers(
    context: typer.Context,
    switch: Annotated[Literal["on", "off"] | None, typer.Argument(help="With neither, only report.")] = None,
    allow: Annotated[
        list[str] | None,
        typer.Option(
            metavar="REPO", help=f"Send its code though it is not known to be public. Or `{EVERY_REPOSITORY}`."
        ),
    ] = None,
    withhold: Annotated[
        list[str] | None, typer.Option(metavar="REPO", help="Do not send it, and stop asking. Its tasks wait.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Turn the plugin's subagents on or off, and show their work."""
    workspace = open_workspace(context)
    allowed, withheld = ({name.lower() for name in names or ()} for names in (allow, withhold))
    if wrong := next((name for name in sorted(allowed - {EVERY_REPOSITORY} | withheld) if name.count("/") != 1), None):
        raise UsageError(f"Give owner/name, as `writers` lists it, or --allow {EVERY_REPOSITORY}, not {wrong!r}.")
    if switch or allowed or withheld:
        with asking(workspace) as asked:
            asked.writers = switch == "on" and not why_off(workspace) if switch else asked.writers
            asked.may_send = [] if switch == "off" else sorted({*asked.may_send, *allowed} - withheld)
            asked.withheld = [] if switch == "off" else sorted({*asked.withheld} - allowed | withheld)
    report = look(workspace)
    if as_json:
        print_json(report["writers"] | {"next": report["next"]})
        return
    state = report["writers"]
    print(f"Writers are {'on' if state['on'] else 'off'}{f': {off}' if (off := state.get('off_because')) else ''}.")
    for name, count in state["ready"].items():
        print(f"Ready for a {name}: {count:,}.")
    if state["not_public"]:
        print(f"Not known to be public, so give --allow or --withhold: {', '.join(state['not_public'])}.")


def _describing(workspace: Workspace, spelling: str) -> "Describing":
    from legoflow_curator.runs.describing import Describing

    if not Ledger.exists(workspace.state):
        explain(workspace, spelling)
    return Describing(
        workspace, Ledger(workspace.state), task_id_of(spelling), lambda line: print(line, file=sys.stderr)
    )


def _verdict(handed: "Handed", findings: list[str], *, may_retry: bool) -> str:
    outcome = handed.outcome
    if findings:
        ending = "Change that, and hand it in again." if may_retry else "That was the last try."
        return "\n".join([f"The answer for {outcome.task_id} is refused.", *(f"- {each}" for each in findings), ending])
    state = f"{outcome.task_id} is {outcome.status}{f' ({outcome.reason})' if outcome.reason else ''}."
    if handed.findings and handed.wants:
        return f"The answer is taken, and its findings go to a {handed.wants}."
    if handed.wants is Role.REVIEWER or (handed.wants is Role.HARD_CODER and outcome.status is not Status.NEEDS_TESTS):
        return f"The answer is taken, and goes to a {handed.wants}."
    return f"The answer is taken. {state} {outcome.detail}".strip()


def _print_waiting(workspace: Workspace, as_json: bool) -> None:
    rows: list[dict[str, Any]] = []
    with Ledger.if_any(workspace.state) as ledger:
        for outcome in (outcome for status in WAITING for outcome in (ledger.outcomes(status) if ledger else ())):
            rows.append({"task_id": outcome.task_id, "status": outcome.status, "reason": outcome.reason})
        for folder, names in (outdated_tasks(workspace, ledger) if ledger else {}).items():
            old = (name for name in sorted(names) if has_pasted_tests(TaskDir(folder / name)))
            rows += [{"task_id": name, "status": Status.VERIFIED, "reason": "shows-hidden-tests"} for name in old]
    if as_json:
        print_json({"tasks": rows})
        return
    for row in rows:
        print(f"{row['task_id']}  {row['status']} ({row['reason']})")
    print(f"Next: {command_line(workspace)} brief {rows[0]['task_id']}" if rows else "No task waits for a writer.")
