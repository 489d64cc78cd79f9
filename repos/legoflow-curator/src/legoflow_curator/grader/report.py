"""What one run of the tests showed."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

MAX_MESSAGE = 4_000
MAX_BREAKAGE = 20_000
_SEVERITY = ("passed", "skipped", "failed")


@dataclass(frozen=True)
class Result:
    id: str
    """Whole, distinct, and the same in every run."""
    status: Literal["passed", "skipped", "failed"]
    """An expected failure counts as skipped."""
    target: str = ""
    """The entry of `Spec.targets` that it came from."""
    seconds: float = 0.0
    message: str = ""
    file: str = ""
    """The file that defines it, from the repository's root, where the runner tells."""


@dataclass(frozen=True)
class Breakage:
    """Why some tests gave no result at all."""

    kind: Literal["compile", "load", "crash", "timeout"]
    message: str
    target: str = ""
    """Empty when it hit every target."""


@dataclass(frozen=True)
class Tampering:
    """A sign that the code under test has got at the runner or the assertions."""

    guard: str
    """What noticed it. It has this name in every run, so that one which the project's own code trips can be excused."""
    message: str


@dataclass(frozen=True)
class Unreached:
    """Tests for which there was no time, of targets that were begun."""

    tests: Sequence[str]


Observation = Result | Breakage | Tampering | Unreached


@dataclass(frozen=True)
class Report:
    results: dict[str, Result]
    broken: list[Breakage]
    log: str = ""
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    peak_mb: int = 0
    tampering: dict[str, str] = field(default_factory=dict)
    """A message for each guard that was tripped."""
    unreached: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, items: Iterable[Observation]) -> "Report":
        """Among results with one id, the worst wins."""
        results: dict[str, Result] = {}
        broken, tampering, unreached = [], {}, list[str]()
        for item in items:
            if isinstance(item, Tampering):
                tampering[item.guard] = clip(item.message, MAX_MESSAGE)
            elif isinstance(item, Unreached):
                unreached += item.tests
            elif isinstance(item, Breakage):
                broken.append(replace(item, message=clip(item.message, MAX_BREAKAGE)))
            elif item.id not in results or _SEVERITY.index(item.status) > _SEVERITY.index(results[item.id].status):
                results[item.id] = replace(item, message=clip(item.message, MAX_MESSAGE))
        return cls(results, broken, tampering=tampering, unreached=unreached)

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Report":
        """Keys that only the graders of older tasks write are left out."""
        known = {item.name for item in fields(Result)}
        results = {
            test: Result(**{key: result[key] for key in known & result.keys()})
            for test, result in data["results"].items()
        }
        return cls(**{**data, "results": results, "broken": [Breakage(**item) for item in data["broken"]]})

    def status(self, test: str) -> str:
        return self.results[test].status if test in self.results else "missing"

    def passed(self, test: str) -> bool:
        return self.status(test) == "passed"

    def renamed(self, loose: Mapping[str, Sequence[str]]) -> "Report":
        """Tests that match a pattern take its ids, in order, provided that there are as many of them."""
        ids: dict[str, str] = {}
        for pattern, tests in loose.items():
            found = list(filter(re.compile(pattern, re.DOTALL).fullmatch, self.results))
            if len(found) == len(tests) and set(found) != set(tests):
                ids.update(zip(found, tests, strict=True))
        results = (replace(result, id=ids.get(test, test)) for test, result in self.results.items())
        return replace(self, results={result.id: result for result in results}) if ids else self

    def breakage(self, target: str) -> Breakage | None:
        """What kept `target` from running, if anything did."""
        own = next((item for item in self.broken if item.target == target), None)
        return own or next((item for item in self.broken if not item.target), None)


def clip(text: str, limit: int) -> str:
    """Keep the start and the end, since the cause of a failure may be at either."""
    return text if len(text) <= limit else f"{text[: limit // 2]}\n[...]\n{text[-(limit // 2) :]}"
