"""What the site says about one task."""

from collections import defaultdict
from typing import Any

from legoflow_curator.dataset.admission import BY_CURATOR, standing_of
from legoflow_curator.dataset.balance import solve_band
from legoflow_curator.dataset.dashboard.findings import finding_lines
from legoflow_curator.dataset.dashboard.outcomes import Outcomes
from legoflow_curator.dataset.pool import Item
from legoflow_curator.domain.outcome import BrokenTask
from legoflow_curator.domain.selection import LEFT_OUT
from legoflow_curator.gates.standing import Standing
from legoflow_curator.tasks.difficulty import DIMENSIONS, Difficulty, score_record, score_task
from legoflow_curator.tasks.evidence import Evidence, read_evidence
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.metadata import Metadata
from legoflow_curator.tasks.rewards import reward_kind

_TITLE_LENGTH = 140
_TEXT_LENGTH = 200_000
_PROVENANCE = ("pr_number", "base_commit", "merge_commit", "merged_at", "license", "instruction_source", "tagged_by")
_WITH_EVIDENCE = BY_CURATOR | {Standing.WEAK, Standing.UNVERIFIED}
"""That of an edited task is of other files."""
_NOT_VERIFIED = {
    Standing.EDITED: "No: changed since",
    Standing.UNVERIFIED: "No: has not passed its gates",
    Standing.WEAK: "No: needs more tests",
    Standing.FOREIGN: "Not by Curator",
}


def describe(item: Item, *, solutions: bool) -> tuple[dict[str, Any], dict[str, Any], Outcomes | None]:
    """The task's row in the list, its page, and what its gates said. A value that is not known is None."""
    facts, instruction, standing = _with_difficulty(item), item.instruction(), standing_of(item)
    row: dict[str, Any] = {
        "id": item.id,
        "title": _title(instruction),
        "score": facts.difficulty_score,
        "difficulty": facts.difficulty_label,
        "strength": facts.test_strength,
        **{name: getattr(facts, name) for name in ("language", "area", "topic", "bug_class", "category", "repository")},
    }
    row["other_tags"] = " ".join(tag for tag in facts.tags if tag not in row.values())
    row["solved"] = None if facts.solve_rate is None else solve_band(facts.solve_rate)
    row["reward_varies"] = int(facts.reward_varies)
    task = item.source if isinstance(item.source, TaskDir) and standing in _WITH_EVIDENCE else None
    evidence = read_evidence(task) if task else None
    outcomes = Outcomes.of(evidence) if evidence else None
    solving = {"rate": facts.solve_rate, "trials": facts.solve_trials, "solver": facts.solver}
    page = {
        "instruction": _clip(instruction),
        "tags": facts.tags,
        "provenance": {name: getattr(facts, name) for name in _PROVENANCE},
        "dimensions": facts.dimensions and dict(zip(DIMENSIONS, facts.dimensions, strict=True)),
        "tests": _graded(item) + (_left_out(evidence, solutions) if evidence else []),
        "reward": (reward_kind(task) or "binary") if task else None,
        "evidence": evidence and outcomes and _checks(evidence, outcomes, solutions),
        "solving": None if facts.solve_rate is None else solving,
        "not_verified": _NOT_VERIFIED.get(standing),
    }
    if solutions:
        page |= {"patch": _clip(item.patch()), "test_patch": _clip(item.test_patch())}
    return row, page, outcomes


def _with_difficulty(item: Item) -> Metadata:
    """What the task does not store is worked out, but dimensions are never shown for a score that they do not give."""
    facts = item.metadata
    if facts.dimensions or not (found := _difficulty(item)) or facts.difficulty_score not in (None, found.score):
        return facts
    return facts.scored(found)


def _difficulty(item: Item) -> Difficulty | None:
    if not isinstance(item.source, TaskDir):
        return score_record(item.instruction(), item.patch(), item.test_patch()) if item.patch() else None
    try:
        return score_task(item.source)
    except BrokenTask:
        # Other makers' tasks need not have a fix.patch.
        return None


def _title(instruction: str) -> str | None:
    title = instruction.lstrip("\ufeff# \t\r\n").partition("\n")[0].strip()
    return (title if len(title) <= _TITLE_LENGTH else f"{title[:_TITLE_LENGTH]}…") or None


def _clip(text: str) -> str:
    return text if len(text) <= _TEXT_LENGTH else f"{text[:_TEXT_LENGTH]}\n… (cut short for this page)"


def _graded(item: Item) -> list[dict[str, Any]]:
    groups = zip(("Fail to pass", "Pass to pass"), item.graded_tests() or (), strict=False)
    return [{"title": title, "names": names} for title, names in groups]


def _left_out(evidence: Evidence, solutions: bool) -> list[dict[str, Any]]:
    """After its code, a reason may name something of the fix."""
    groups = defaultdict(list)
    for test, reason in sorted(evidence.dropped_tests.items()):
        code, _, detail = reason.partition(" ")
        groups[code].append(f"{test} ({detail})" if detail and solutions else test)
    return [{"title": f"Not graded: {code}", "note": LEFT_OUT.get(code), "names": groups[code]} for code in groups]


def _checks(evidence: Evidence, outcomes: Outcomes, solutions: bool) -> dict[str, Any]:
    rewards = {
        name: {"reward": n} for name in ("nop", "oracle") if isinstance(n := evidence.checks.get(name), int | float)
    }
    checks = {name: finding_lines(found, solutions=solutions) for name, found in (evidence.checks | rewards).items()}
    for name, word in outcomes.open_gates().items():
        reason = result.reason if (result := evidence.gates.get(name)) else None
        checks[name] = [f"{word} ({reason})" if reason else word, *checks.get(name, ())]
    return {"verified_at": evidence.verified_at.isoformat(), "checks": checks}
