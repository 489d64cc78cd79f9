"""Which tests get a namesake: a planted test whose name holds the real one's.

Source that forgives only tests with a guessed word in their names forgives the namesake too.
"""

from collections.abc import Callable
from math import ceil

from . import paths
from .expected import Expected
from .spec import Spec

STYLE = "a namesake"
MOST = 16


def expectations() -> Expected:
    """Empty while the probe has yet to choose the graded tests."""
    file = paths.TESTS / "expected.json"
    return Expected.from_json(file.read_text()) if file.exists() else Expected([], [])


def namesakes(spec: Spec, name: Callable[[str], str] = str) -> list[str]:
    """Only a fail-to-pass test needs forgiving. `name` gives the part of an id that the cases of one test share."""
    tests = set(expectations().fail_to_pass)
    names = sorted(set(map(name, tests.intersection(spec.tests) if spec.tests else tests)))
    return names[:: ceil(len(names) / MOST) or 1]
