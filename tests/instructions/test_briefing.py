"""What is gathered from a pull request, and the rule that compares an instruction's values with the tests'."""

import pytest

from legoflow_curator.instructions.examples import shows_every_case
from legoflow_curator.instructions.review import review
from tests.support.kept_tasks import record_of
from tests.support.shapes import FIXED, SOURCE, shapes

FILE = "tests/test_new.py"
TABLE = """@pytest.mark.parametrize(("side", "size"), [(12, 144), (15, 225), (44, 88)])
def test_it(side, size):
    assert shapes.area(side, side) == size
"""


def gathered(folder, test, failing, passing=(), source=FIXED, **files):
    history = shapes(folder)
    history.squash(1, "Fix", {SOURCE: source, FILE: f"import pytest\nimport shapes\n\n\n{test}", **files})
    ids = {f"{FILE}::test_it{case}": message for case, message in failing.items()}
    return record_of(history, 1, ids, [f"{FILE}::test_it{case}" for case in passing]).material


def test_only_the_failing_rows_of_a_table_need_to_be_shown(tmp_path):
    brief = gathered(tmp_path, TABLE, {"[12-144]": "", "[15-225]": ""}, ["[44-88]"]).brief
    assert shows_every_case("Sides of 12 give 144, and sides of 15 give 225.", brief)
    assert not shows_every_case("Sides of 12 give 144.", brief)
    assert not shows_every_case("Sides of 112 give 1440, and 150 gives 2250.", brief)


@pytest.mark.parametrize(
    ("check", "source"),
    [
        ("shapes.total([]) == 0", FIXED + "\n\ndef total(sizes):\n    return sum(sizes)\n"),
        ("shapes.known('hexagon')", FIXED + "\n\ndef known(name):\n    return name == 'hexagon'\n"),
    ],
)
def test_an_example_that_is_the_whole_behaviour_is_no_hard_coding(tmp_path, check, source):
    brief = gathered(tmp_path, f"def test_it():\n    assert {check}\n", {"": "AttributeError"}, source=source).brief
    assert not shows_every_case(f"`{check}` should hold.", brief)


@pytest.mark.parametrize(
    ("check", "prose", "example"),
    [
        ("shapes.kind('a') == 'string'", "It takes a string.", "`kind('a')` gives `'string'`."),
        ("shapes.area(SIDES[3], 1) == shapes.area(*SIDES[4:6])", "Sides of 3 and 4 give 6.", None),
        ("shapes.known('a')", "Take `'a'`, for one.", None),
        ("shapes.area(3, 4) == 6 + 6", "There are 3 ways.", "`area(3, 4)` gives 6 and 6."),
    ],
)
def test_a_value_that_any_text_may_hold_is_no_example(tmp_path, check, prose, example):
    brief = gathered(tmp_path, f"def test_it():\n    assert {check}\n", {"": "False"}).brief
    assert not shows_every_case(prose, brief, by_author=True)
    assert example is None or shows_every_case(example, brief)


def test_from_the_changes_author_a_third_of_a_tests_distinct_values_is_enough_however_they_are_spaced(tmp_path):
    test = "def test_it():\n    assert shapes.area('[12 x 15 in feet]', 'wide') != shapes.area(44, 88)\n"
    brief = gathered(tmp_path, test, {"": "False"}).brief
    texts = (
        "It fails on [12x15 in feet].",
        "It fails on `12 x 15 in feet`.",
        "It fails on 44.",
        "It fails on a wide one.",
    )
    assert [shows_every_case(text, brief, by_author=True) for text in texts] == [True, True, True, False]
    assert not any(shows_every_case(text, brief) for text in texts)


def test_of_the_existing_tests_those_near_the_change_are_kept_and_no_hidden_one(tmp_path):
    old = "import shapes\n" + "".join(f"\n\ndef test_{n}():\n    assert shapes.perimeter({n}, 1)\n" for n in range(900))
    history = shapes(tmp_path, **{FILE: old})
    new = old.replace("def test_600", "def test_it():\n    assert shapes.area(31, 17)\n\n\ndef test_600")
    history.squash(1, "Fix", {SOURCE: FIXED, FILE: new})
    shown = record_of(history, 1, {f"{FILE}::test_it": ""}).material.existing_tests[FILE]
    assert [part in shown for part in ("test_599", "test_601", "test_100", "area")] == [True, True, False, False]


def test_a_message_that_only_a_snapshot_holds_must_be_stated(tmp_path):
    source = FIXED + "\n\ndef check(side):\n    return f'a side of {side} is \"far too long\" to draw'\n"
    snapshot = {
        "tests/__snapshots__/test_new.ambr": '# name: test_it\n  {"said": "a side of 9 is \\"far too\n  long\\" to draw"}\n'
    }
    test = "def test_it(snapshot):\n    assert {'said': shapes.check(9)} == snapshot\n"
    brief = gathered(tmp_path, test, {"": "AttributeError"}, source=source, **snapshot).brief
    assert brief.required_messages == ('is "far too long" to draw',)


def test_of_a_message_with_a_tests_values_only_the_fixed_words_must_be_stated(tmp_path):
    source = FIXED + "\n\ndef check(a, b):\n    return f'The side {a} is far longer than {b}'\n"
    test = "def test_it():\n    assert shapes.check('x-17', 'y-23') == 'The side x-17 is far longer than y-23'\n"
    material = gathered(tmp_path, test, {"": "AttributeError"}, source=source)
    own = "`check` should compare any two sides, and say `The side top is far longer than left`."
    assert review(own, material) == []
    assert [finding.kind for finding in review(own.replace("far ", ""), material)] == ["omission"]
    assert not shows_every_case(own, material.brief)
    assert shows_every_case(own.replace("top", "x-17").replace("left", "y-23"), material.brief)


def test_the_readme_loses_its_markup_and_keeps_its_code(tmp_path):
    code = "Use `Option<side>`:\n\n```c\n#include <shapes.h>\n```"
    history = shapes(tmp_path, **{"README.md": f"<b>Shapes</b> {code}\n"})
    history.squash(1, "Fix", {SOURCE: FIXED, FILE: "import shapes\n\n\ndef test_it():\n    assert shapes.area(3, 4)\n"})
    assert record_of(history, 1, {f"{FILE}::test_it": ""}).material.brief.readme == f"Shapes {code}"


def test_a_long_source_file_is_cut_to_what_the_fix_touches_and_the_tests_call(tmp_path):
    filler = "".join(f"\n\ndef other_{n}(side):\n    return side * {n} + len('{'x' * 60}')\n" for n in range(900))
    history = shapes(
        tmp_path, **{SOURCE: f"{filler}\n\ndef area(width, height):\n    return width + height\n{filler[:9000]}\n"}
    )
    fixed = (history.path / SOURCE).read_text().replace("width + height", "width * height")
    history.squash(1, "Fix", {SOURCE: fixed, FILE: "import shapes\n\n\ndef test_it():\n    assert shapes.area(3, 4)\n"})
    shown = record_of(history, 1, {f"{FILE}::test_it": ""}).material.buggy_source[SOURCE]
    assert ("return width + height" in shown, "width * height" in shown, "other_500" in shown) == (True, False, False)
