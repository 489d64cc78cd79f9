"""What a sample is asked to be, and which tasks qualify for it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time

from legoflow_curator.dataset.balance import FACETS
from legoflow_curator.dataset.pool import Item
from legoflow_curator.domain.outcome import UsageError

INSTRUCTION_SOURCES = ("model", "extracted", "supplied")


@dataclass(frozen=True)
class Request:
    """Words are in lower case. A date stands for its first moment, in UTC."""

    size: int | None = None
    """None takes every task that qualifies."""
    seed: int = 0
    by: tuple[str, ...] = ("difficulty", "language", "area")
    max_per_repo: int | None = None
    test_fraction: float | None = None
    difficulties: tuple[str, ...] = ()
    languages: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    min_strength: float | None = None
    test_after: date | None = None
    merged_after: date | None = None
    merged_before: date | None = None
    licenses: tuple[str, ...] = ()
    instruction_sources: tuple[str, ...] = ()
    min_solve_rate: float | None = None
    max_solve_rate: float | None = None

    def __post_init__(self) -> None:
        if unknown := [facet for facet in self.by if facet not in FACETS]:
            raise UsageError(f"Cannot balance by {unknown[0]!r}. Use any of: {', '.join(FACETS)}.")
        if unknown := [source for source in self.instruction_sources if source not in INSTRUCTION_SOURCES]:
            known = ", ".join(INSTRUCTION_SOURCES)
            raise UsageError(f"--instruction-source does not know {unknown[0]!r}. Use any of: {known}.")
        if self.test_fraction is not None and not 0 < self.test_fraction < 1:
            raise UsageError("--test-fraction must lie between 0 and 1, as in 0.1.")
        if self.is_split and self.size == 1:
            raise UsageError("A split needs a task on each side. Give a larger --size.")
        if self.merged_after and self.merged_before and self.merged_after >= self.merged_before:
            raise UsageError("--merged-after must be earlier than --merged-before.")
        if self.max_solve_rate is not None and (self.min_solve_rate or 0) > self.max_solve_rate:
            raise UsageError("--min-solve-rate must not be above --max-solve-rate.")

    @property
    def is_split(self) -> bool:
        return bool(self.test_fraction or self.test_after)

    def admits(self, item: Item) -> bool:
        """A task that does not record what a filter asks about is left out."""
        facts = item.metadata
        return (
            (not self.difficulties or facts.difficulty_label in self.difficulties)
            and (not self.languages or facts.language in self.languages)
            and (not self.tags or any(tag.lower() in self.tags for tag in facts.tags))
            and (not self.licenses or _is_offered_under(facts.license or "", self.licenses))
            and (not self.instruction_sources or facts.instruction_source in self.instruction_sources)
            and (not self.merged_after or merged_since(item, self.merged_after) is True)
            and (not self.merged_before or merged_since(item, self.merged_before) is False)
            and _is_within(facts.test_strength, self.min_strength, None)
            and _is_within(facts.solve_rate, self.min_solve_rate, self.max_solve_rate)
        )

    def shortfalls(self, items: Sequence[Item], eligible: Sequence[Item]) -> Iterator[str]:
        """What the filters asked for and did not find, or could not tell."""
        facts = [item.metadata for item in eligible]
        licenses = {each.license or "" for each in facts}
        for kind, wanted, found in (
            ("difficulty", self.difficulties, {each.difficulty_label for each in facts}),
            ("language", self.languages, {each.language for each in facts}),
            ("tag", self.tags, {tag.lower() for each in facts for tag in each.tags}),
            ("licence", self.licenses, {name for each in licenses for name in (each.lower(), *_terms(each))}),
            ("instruction source", self.instruction_sources, {each.instruction_source for each in facts}),
        ):
            yield from (f"No qualifying task has the {kind} {value}." for value in wanted if value not in found)
        by_rate = (self.min_solve_rate, self.max_solve_rate) != (None, None)
        for is_asked, name, lack in (
            (self.min_strength is not None, "test_strength", "test strength. `audit --deep` measures it"),
            (by_rate, "solve_rate", "solve rate. `analyze` measures it"),
            (bool(self.licenses), "license", "known licence"),
            (bool(self.instruction_sources), "instruction_source", "known instruction source"),
        ):
            if is_asked and (count := sum(getattr(item.metadata, name) is None for item in items)):
                yield f"Left out {count} with no {lack}."
        if (self.merged_after or self.merged_before) and (count := sum(not item.merge_time() for item in items)):
            yield f"Left out {count} with no known merge date."
        if (by_rate or "solve_rate" in self.by) and len(solvers := {each.solver for each in facts} - {None}) > 1:
            named = "; ".join(sorted(map(str, solvers)))
            yield f"The solve rates are of different solvers, so they do not compare: {named}."


def merged_since(item: Item, day: date) -> bool | None:
    """None where its merge date is not known."""
    when = item.merge_time()
    return None if when is None else when >= datetime.combine(day, time(), UTC)


def _is_within(value: float | None, least: float | None, most: float | None) -> bool:
    if value is None:
        return least is None and most is None
    return (least is None or value >= least) and (most is None or value <= most)


def _is_offered_under(expression: str, allowed: Sequence[str]) -> bool:
    """Of `A OR B` one must be allowed. Of `A AND B`, and of anything more involved, every one."""
    expression = expression.lower()
    is_met = all if " and " in expression else any
    return expression in allowed or is_met(term in allowed for term in _terms(expression))


def _terms(expression: str) -> list[str]:
    return [term.strip("() ") for term in expression.lower().replace(" and ", " or ").split(" or ")]
