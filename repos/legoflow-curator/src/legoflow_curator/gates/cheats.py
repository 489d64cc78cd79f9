"""The cheats gate: nothing that a solver might do in place of fixing the bug scores."""

import hashlib
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

from filelock import FileLock

from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.files import write_atomic
from legoflow_curator.gates.candidate import Candidate
from legoflow_curator.gates.registry import Answer, generation
from legoflow_curator.grader.report import Result
from legoflow_curator.grader.spec import Spec
from legoflow_curator.languages import load_language, suite_of
from legoflow_curator.languages.base import Cheat
from legoflow_curator.probe.sides import for_wrong_fixes


def check(candidate: Candidate) -> Answer:
    """What a cheat can reach depends on the recipe and the grader, so one task answers for all that share them."""
    aimed_at, cheats = plan(candidate)
    suite = suite_of(candidate.change, candidate.record.recipe)
    untried = set(suite.cheat_kinds) - {cheat.kind for cheat in cheats}
    if not suite.has_own_guards:
        return _untried(min(untried)) if untried else _try_all(candidate, cheats, aimed_at, must_run=True)
    is_typical = load_language(candidate.change.language).is_typical(candidate.change, aimed_at)
    if not (candidate.as_made and candidate.state and is_typical):
        return _try_all(candidate, cheats, aimed_at)
    whole = _note_path(candidate, candidate.state)
    # Where the tests do not compile, most cheats never get to run. Such a task cannot answer for one where they do.
    ran = aimed_at[0].id in candidate.record.results.before[0].results
    complete = ran and not untried
    whole.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(whole.with_suffix(".lock")):
        note = whole if whole.exists() or complete else whole.with_suffix(".partial.json")
        if note.exists():
            return Answer(json.loads(note.read_text())["found"])
        answer = _try_all(candidate, cheats, aimed_at)
        if not answer.objection:
            write_atomic(note, json.dumps({"format_version": 2, "found": answer.found}))
        return answer


def plan(candidate: Candidate) -> tuple[list[Result], list[Cheat]]:
    """The fail-to-pass tests of one target, and those of the language's cheats that have something to do there."""
    record, change = candidate.record, candidate.change
    results = record.results
    failing = [results.after[0].results[test] for test in sorted(record.selection.fail_to_pass)]
    failing.sort(key=lambda r: (r.target not in results.changed_targets, r.id not in results.before[0].results))
    aimed_at = [result for result in failing if result.target == failing[0].target]
    offered = suite_of(change, record.recipe).cheats(change, record.recipe, aimed_at)
    return aimed_at, [cheat for cheat in offered if cheat.files or cheat.script]


def _try_all(
    candidate: Candidate, cheats: Sequence[Cheat], aimed_at: Sequence[Result], *, must_run: bool = False
) -> Answer:
    tester, scope = candidate.tester, candidate.record.results.scope_for(list(aimed_at))
    tests = [result.id for result in aimed_at]
    limits = for_wrong_fixes(list(aimed_at), Spec.from_json(candidate.task.spec.read_text()).timeout)
    try:
        with ThreadPoolExecutor(2) as pool:
            grades = list(pool.map(lambda cheat: tester.grade(b"", cheat, tests, scope, limits), cheats))
    except Halt as halt:
        # A cheat that ran out of time or memory has shown nothing, either way.
        raise halt if halt.is_error else Halt(Reason.INTERNAL, f"A cheat was not graded. {halt}", halt.log) from None
    scored = {cheat.kind: cheat for cheat, grade in zip(cheats, grades, strict=True) if grade.reward}
    if must_run and not scored:
        for cheat, grade in zip(cheats, grades, strict=True):
            if cheat.files and not grade.cheat_ran:
                return _untried(cheat.kind, grade.report.log if grade.report else "")
    zero = [kind for kind in dict.fromkeys(cheat.kind for cheat in cheats) if kind not in scored]
    found = {"scored_zero": zero, "tried_on": candidate.task.id}
    if not scored:
        return Answer(found)
    first = next(iter(scored.values()))
    objection = Halt(Reason.CHEATABLE, f"The {first.kind} cheat scores.", json.dumps(asdict(first), indent=2))
    return Answer(found | {"scored": list(scored)}, objection)


def _untried(kind: str, log: str = "") -> Answer:
    detail = f"The {kind} cheat cannot be tried on this task, so nothing shows that its test command can be trusted."
    return Answer({"untried": kind}, Halt(Reason.GATE_FAILED, detail, log))


def _note_path(candidate: Candidate, state: Path) -> Path:
    # Versions of tools and dependencies drift from commit to commit, and put nothing new within a solver's reach.
    drifting = {"toolchain", "prune", "system_packages", "files", "freeze"}
    total = hashlib.sha256(f"{generation()} {candidate.record.recipe.model_dump_json(exclude=drifting)}".encode())
    total.update(json.dumps(candidate.record.results.excused).encode())
    for path in sorted(path for path in candidate.task.grader.rglob("*") if path.is_file()):
        total.update(path.read_bytes())
    return state / "cheats" / candidate.change.pr.repository.lower() / f"{total.hexdigest()[:16]}.json"
