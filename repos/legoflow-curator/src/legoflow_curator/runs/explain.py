"""One pull request's answer: its status, the reason, the evidence and what can be done about it."""

import difflib
import os
import re
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from legoflow_curator.domain.languages import LANGUAGES
from legoflow_curator.domain.ledger import Outcome
from legoflow_curator.domain.outcome import LOST_TO_ENVIRONMENT, Reason, Status, UsageError, meaning_of
from legoflow_curator.gates.registry import generation
from legoflow_curator.runs.backlog import read_pool
from legoflow_curator.runs.ledger import Ledger
from legoflow_curator.sources.ids import parse_id
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.metadata import has_pasted_tests
from legoflow_curator.workspace import Workspace

_TAIL_BYTES, _TAIL_LINES = 4000, 25


def explain(workspace: Workspace, spelling: str) -> dict[str, Any]:
    wanted = task_id_of(spelling)
    with Ledger.if_any(workspace.state) as ledger:
        outcome = (ledger.get(wanted) if ledger else None) or _untried(workspace, wanted)
        if outcome is None:
            no_run = f"No run is recorded in {workspace.state}. Check --workspace and --state-dir, or run create."
            remedy = _suggestion(ledger, wanted) if ledger else no_run
            raise UsageError(f"{wanted} is not in the ledger, nor in a pool. {remedy}")
        if outcome.status is Status.RUNNING and not (ledger and outcome.run_id and ledger.is_alive(outcome.run_id)):
            outcome = replace(outcome, status=Status.PENDING, detail="Its run ended while working on it.")
    if outcome.status is Status.PENDING and not outcome.detail:
        outcome = replace(outcome, detail="It is waiting: no run has finished it yet.")
    tail = log_tail(workspace.resolve(outcome.log)) if outcome.log and outcome.status is not Status.VERIFIED else ""
    if outcome.status is Status.RUNNING:
        live = workspace.live_log(outcome.task_id)
        outcome, tail = replace(outcome, log=workspace.portable(live)), log_tail(live)
    return {
        **asdict(outcome),
        "meaning": meaning_of(outcome.reason),
        "log_tail": tail,
        "advice": _advice(workspace, outcome),
    }


def _untried(workspace: Workspace, task_id: str) -> Outcome | None:
    for language in LANGUAGES:
        if ref := read_pool(workspace, language).get(task_id):
            detail = f"It is waiting in the {language} pool, and has not been tried."
            return Outcome(task_id, ref.repository, ref.number, Status.PENDING, language, detail=detail)
    return None


def task_id_of(spelling: str) -> str:
    ref = parse_id(spelling.strip())
    return ref.task_id if ref else Path(spelling.strip()).name.lower()


def _suggestion(ledger: Ledger, wanted: str) -> str:
    repository, _, number = wanted.rpartition("-")
    rows = ledger.query(
        "SELECT task_id FROM prs WHERE task_id LIKE ? OR task_id LIKE ? LIMIT 500", (f"{repository}-%", f"%-{number}")
    )
    nearest = difflib.get_close_matches(wanted, [row[0] for row in rows], n=3, cutoff=0.5)
    return f"The nearest are: {', '.join(nearest)}." if nearest else "Run create on it first."


def log_tail(path: Path, lines: int = _TAIL_LINES) -> str:
    """The end of a log, without the control characters by which a repository's output could drive a terminal."""
    try:
        with path.open("rb") as stream:
            stream.seek(max(0, stream.seek(0, os.SEEK_END) - _TAIL_BYTES))
            text = stream.read().decode(errors="replace")
    except OSError:
        return ""
    return "\n".join(re.sub(r"\x1b\[[\d;]*\w|[\x00-\x08\x0b-\x1f\x7f]", "", text).splitlines()[-lines:])


def _advice(workspace: Workspace, outcome: Outcome) -> str:
    by_hand = f"Read `brief {outcome.task_id}` and give `describe` an instruction"
    if outcome.reason == Reason.SOURCE:
        return "This is no verdict on the PR. Make its repository reachable, or give a clone with --clones, and rerun."
    if outcome.reason == Reason.TIMEOUT:
        return f"This is no verdict on the PR. Run again with a higher --timeout, or see `recipe {outcome.task_id}`."
    if outcome.status is Status.ERROR:
        return "This is no verdict on the PR. Mend the cause; the next run tries it again."
    if outcome.status is Status.PENDING:
        return "The next run takes it up, unless the cap or the goal is reached first."
    if outcome.status is Status.NEEDS_INSTRUCTION:
        return f"Its tests are sound. {by_hand}, or have it written: /curator:write, or set llm_api.cc_provider_mode."
    if outcome.status is Status.NEEDS_TESTS:
        return (
            f"{by_hand} that has other examples, or have tests added: /curator:write, or set llm_api.cc_provider_mode."
        )
    if (
        outcome.status is Status.VERIFIED
        and outcome.task_dir
        and has_pasted_tests(TaskDir(workspace.resolve(outcome.task_dir)))
    ):
        return f"Its instruction shows hidden tests, so it needs rewriting. {by_hand}, or run /curator:write."
    if outcome.status is Status.VERIFIED and outcome.evidence.get("gates") != generation():
        return "It predates some of today's gates. Run `validate` on its folder, or `create` on it again."
    if outcome.reason == Reason.DEPENDENCY_ORIGIN:
        return "Put a recipe that installs it from there in recipes/. The next run then tries it again."
    if outcome.reason in LOST_TO_ENVIRONMENT:
        ways = f"Mend it with `recipe {outcome.task_id}` or /curator:repair, or configure a model"
        return f"{ways}. The next run then tries it again."
    return ""
