"""Which earlier samples bind a new one."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from legoflow_curator.dataset.pool import Item
from legoflow_curator.dataset.request import Request
from legoflow_curator.dataset.sides import SAMPLE_NAME, Pin, SplitRule, read_pin
from legoflow_curator.domain.outcome import UsageError


def find_pins(
    request: Request, given: Sequence[Path], output: Path, known: Sequence[Item]
) -> tuple[Request, list[Pin]]:
    """Those that were given, and the sample at `output` if the same rule split it.

    A request that names no split takes that of the first pin.
    """
    pins = [read_pin(path, known) for path in given]
    if by_date := next((pin for pin in pins if pin.rule.is_by_date_alone), None):
        remedy = f"Leave out --pin, and give --test-after {by_date.rule.test_after} to keep its sides."
        raise UsageError(f"{by_date.path} is split by date alone, so it pins no repository. {remedy}")
    if pins and not request.is_split:
        request = replace(request, test_fraction=pins[0].rule.test_fraction, test_after=pins[0].rule.test_after)
    if pins and not request.test_fraction:
        raise UsageError("--pin keeps a split by repository. Add --test-fraction.")
    if request.test_fraction and (earlier := _earlier(output / SAMPLE_NAME, known)):
        rule = SplitRule(seed=request.seed, test_fraction=request.test_fraction, test_after=request.test_after)
        if earlier.rule == rule and all(pin.path.resolve() != earlier.path.resolve() for pin in pins):
            pins.append(earlier)
    return request, pins


def _earlier(path: Path, known: Sequence[Item]) -> Pin | None:
    """Whatever else lies there is for `Output` to refuse or to set aside."""
    try:
        return read_pin(path, known)
    except UsageError:
        return None
