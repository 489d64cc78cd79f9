"""What each gate said of each task, and the sum over a site's tasks."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from legoflow_curator.domain.selection import LEFT_OUT
from legoflow_curator.gates.registry import GATES
from legoflow_curator.tasks.evidence import Evidence, Verdict

_PASSED = "Passed"
_WORDS = {Verdict.PASS: _PASSED, Verdict.WAIT: "Waits", Verdict.FAIL: "Failed", Verdict.UNKNOWN: "Could not tell"}
_IDLE, _NOT_RUN = "Had nothing to try", "Not run"


@dataclass(frozen=True)
class Outcomes:
    gates: dict[str, str]
    left_out: Counter[str]
    """How many tests are not graded, by the reason's code."""

    @classmethod
    def of(cls, evidence: Evidence) -> "Outcomes":
        names = dict.fromkeys([*(gate.name for gate in GATES), *evidence.gates])
        codes = Counter(reason.partition(" ")[0] for reason in evidence.dropped_tests.values())
        return cls({name: _outcome(name, evidence) for name in names}, codes)

    def open_gates(self) -> dict[str, str]:
        return {name: word for name, word in self.gates.items() if word not in (_PASSED, _IDLE)}


def _outcome(name: str, evidence: Evidence) -> str:
    if (result := evidence.gates.get(name)) is None:
        # Format 1 holds findings and no verdicts.
        return _PASSED if evidence.format_version == 1 and name in evidence.checks else _NOT_RUN
    found = evidence.checks.get(name)
    is_idle = result.verdict is Verdict.PASS and isinstance(found, dict) and "skipped" in found
    return _IDLE if is_idle else _WORDS[result.verdict]


def sum_up(tasks: Iterable[tuple[str, Outcomes]]) -> dict[str, Any]:
    """The tasks that did not plainly pass a gate are named."""
    gates: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    tests: Counter[str] = Counter()
    affected: Counter[str] = Counter()
    for task, outcomes in tasks:
        for gate, word in outcomes.gates.items():
            gates[gate][word].append(task)
        tests.update(outcomes.left_out)
        affected.update(outcomes.left_out.keys())
    return {
        "outcomes": [word for word in (*_WORDS.values(), _IDLE, _NOT_RUN) if any(word in by for by in gates.values())],
        "gates": [
            {
                "name": gate,
                "counts": {word: len(names) for word, names in by.items()},
                "named": {word: names for word, names in by.items() if word != _PASSED},
            }
            for gate, by in gates.items()
        ],
        "left_out": [
            {"code": code, "meaning": LEFT_OUT.get(code), "tests": count, "tasks": affected[code]}
            for code, count in tests.most_common()
        ],
    }
