"""A tiny Python project, for tests of the whole pipeline."""

from legoflow_curator.config.schema import Machine
from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.environments.context import BuildContext
from legoflow_curator.sandbox.engine import Engine
from legoflow_curator.sandbox.images import build_image
from tests.support.history import REPORT, History
from tests.support.tasks import change_of

PYPROJECT = """\
[build-system]
requires = ["flit_core"]
build-backend = "flit_core.buildapi"

[project]
name = "shapes"
version = "1.0"
description = "Areas of shapes."
requires-python = ">=3.9"
classifiers = ["Programming Language :: Python :: 3.12"]
"""
BUGGY = "def area(width, height):\n    return width + height\n\n\ndef perimeter(width, height):\n    return 2 * (width + height)\n"
FIXED = BUGGY.replace("return width + height", "return width * height")
OLD_TEST = "import shapes\n\n\ndef test_perimeter():\n    assert shapes.perimeter(2, 3) == 10\n"
NEW_TEST = OLD_TEST + "\n\ndef test_area():\n    assert shapes.area(2, 3) == 6\n"
SOURCE, TESTS = "src/shapes/__init__.py", "tests/test_shapes.py"
FILES = {"pyproject.toml": PYPROJECT, SOURCE: BUGGY, TESTS: OLD_TEST}
FIX = {SOURCE: FIXED, TESTS: NEW_TEST}
QUICK = '{"runtime_info": {"input": {"validation": {"repeats": 2}}}}'
"""A config.yaml for tests that are not about stability."""


def shapes(folder, **extra):
    return History(folder / "shapes", FILES | extra)


def fixed_shapes(folder, **extra):
    """With the bug fixed by pull request 1."""
    history = shapes(folder, **extra)
    history.squash(1, "Fix the area of a rectangle", FIX, REPORT)
    return history


def base_image(folder):
    """The image that every task's starts from."""
    with change_of(fixed_shapes(folder), 1) as change:
        context = BuildContext(folder / "environment", change, Recipe(runner="pytest"), Machine().base_image)
        context.write_base()
    return build_image(Engine.connect(), context.folder, 1800, "base")


def two_fixes(folder, **extra):
    history = fixed_shapes(folder, **extra)
    test = NEW_TEST + "\n\ndef test_negative():\n    assert shapes.area(-2, 3) == 6\n"
    history.squash(
        2,
        "Fix the sign of an area",
        {SOURCE: FIXED.replace("width * height", "abs(width * height)"), TESTS: test},
        REPORT,
    )
    return history
