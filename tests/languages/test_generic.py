"""The generic runner's reading of TAP, its planted copies, and when it refuses."""

import pytest

from legoflow_curator.domain.outcome import Halt
from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.languages import suite_of
from legoflow_curator.languages.generic.grading.tap import read_tap
from tests.support.history import REPORT
from tests.support.shapes import FIXED, SOURCE, shapes
from tests.support.tasks import change_of


def test_tap_gives_a_test_for_each_point_and_grades_none_with_a_directive():
    text = "TAP version 13\nok 1 - one\nnot ok 2 two\n# got 5\n    ok 1 - inner\nok 3 # SKIP no\nnot ok 4 - four # TODO\n1..4\n"
    cases, whole = read_tap(text)
    assert [(case.name, case.status) for case in cases] == [
        ("one", "passed"),
        ("two", "failed"),
        ("3", "skipped"),
        ("four", "skipped"),
    ]
    assert whole and "got 5" in cases[1].message


@pytest.mark.parametrize("text", ["ok 1\n", "1..2\nok 1\n", "1..1\nok 1\nBail out!\n", "1..1\nok 1\n1..1\n"])
def test_tap_that_misses_its_plan_is_not_whole(text):
    assert not read_tap(text)[1]


@pytest.fixture
def change(tmp_path):
    history = shapes(
        tmp_path, **{"tests/area.sh": "area 2 2\n", "tests/area.out": "4\n", "tests/side.sh": "", "run": ""}
    )
    script = "area 2 2\n# 1 more\narea 2 3 | grep 6 || exit 1\nshow | grep 'six' 2>&1\nexit 0\n"
    history.squash(1, "Fix the area", {SOURCE: FIXED, "tests/area.sh": script, "tests/area.out": "4\n6\n"}, REPORT)
    with change_of(history, 1) as made:
        yield made


def test_a_planted_copy_differs_in_what_the_new_lines_expect(change):
    recipe = Recipe(runner="command", runner_options={"command": "./run {stem}", "files": ["tests/*.sh"]})
    suite = suite_of(change, recipe)
    assert (suite.targets(change, recipe).changed, suite.targets(change, recipe).others) == (
        ("tests/area.sh",),
        ("tests/side.sh",),
    )
    wrong = {
        "tests/area.out": "4\n7\n",
        "tests/area.sh": "area 2 2\n# 1 more\narea 2 3 | grep 7 || exit 1\nshow | grep 'siz' 2>&1\nexit 0\n",
    }
    options = suite.runner_options(change, recipe)
    first, second = options["planted"]["tests/area.sh"]
    assert (options["drivers"], first) == (["run"], wrong)
    assert "area 2 4 | grep 6" in second["tests/area.sh"]


@pytest.mark.parametrize("command", ["sh 'run' {stem}", "echo \\'\n./run {stem}", "x=$(./run {stem}) # it's 1"])
def test_the_driver_is_found_however_the_command_is_quoted(change, command):
    recipe = Recipe(runner="command", runner_options={"command": command, "files": ["tests/*.sh"]})
    assert suite_of(change, recipe).runner_options(change, recipe)["drivers"] == ["run"]


def test_wrong_options_are_named(change):
    recipe = Recipe(runner="command", runner_options={"command": "x", "report": "xml"})
    with pytest.raises(Halt, match=r"report: .*files: Field required"):
        suite_of(change, recipe).targets(change, recipe)
