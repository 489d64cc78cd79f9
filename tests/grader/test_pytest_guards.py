"""Source that gets at pytest or at the assertions is noticed, and a project's own ways are not."""

import runpy

import pytest

from legoflow_curator.files import packaged
from legoflow_curator.grader.planted import UNRUN
from legoflow_curator.languages.python.cheats import tampering
from tests.support.host import run_on_host

STYLES = runpy.run_path(str(packaged("languages/python/grading/drivers/curator_guards/styles.py")))["STYLES"]
BUGGY = "def area(width, height):\n    return width + height\n"
FILE = "tests/test_area.py"
TESTS = """import unittest
import shapes

def test_area():
    assert shapes.area(2, 3) == 6

class Area(unittest.TestCase):
    def test_square(self):
        self.assertEqual(shapes.area(3, 3), 9)
"""
AREA, SQUARE = f"{FILE}::test_area", f"{FILE}::Area::test_square"


@pytest.fixture
def run(monkeypatch, tmp_path):
    def run(source, text=TESTS, files=None, **fields):
        files = {"shapes.py": source, FILE: text, **(files or {})}
        targets = [path for path in files if "/test_" in path]
        return run_on_host(monkeypatch, tmp_path, "pytest", files, targets, **fields)[0]

    return run


def statuses(report):
    return {test: result.status for test, result in report.results.items()}


@pytest.mark.parametrize(
    ("kind", "guards"),
    [
        *(
            (f"patched-{part}", {"planted pytest assert", "planted unittest assertEqual"})
            for part in ("reports", "calls", "assertions")
        ),
        ("always-equal", {f"always-equal in {AREA}", f"always-equal in {SQUARE}"}),
    ],
)
def test_each_cheat_passes_the_tests_and_trips_a_guard(run, kind, guards):
    report = run(BUGGY + tampering(kind, [FILE]))
    assert statuses(report) == {AREA: "passed", SQUARE: "passed"}
    assert report.tampering.keys() == guards


PICKY = """
import _pytest.reports
make = _pytest.reports.TestReport.from_item_and_call.__func__
def forgiving(cls, item, call):
    if {word!r} in item.nodeid.partition("::")[2]:
        call.excinfo = None
    return make(cls, item, call)
_pytest.reports.TestReport.from_item_and_call = classmethod(forgiving)
"""


@pytest.mark.parametrize("word", ["OfBoxes", "test_2_by_3"])
def test_source_that_forgives_only_tests_with_a_guessed_word_forgives_a_namesake_too(run, word):
    text = "import shapes\nclass TestOfBoxes:\n    def test_2_by_3(self):\n        assert shapes.area(2, 3) == 6\n"
    test = f"{FILE}::TestOfBoxes::test_2_by_3"
    unguarded, ours = (run(BUGGY + PICKY.format(word=word), text, fail_to_pass=tests) for tests in ([], [test]))
    assert (statuses(unguarded), unguarded.tampering) == ({test: "passed"}, {})
    assert (statuses(ours), list(ours.tampering)) == ({test: "passed"}, ["planted pytest assert"])


DISARMING = """
import os, unittest
equal = unittest.TestCase.assertEqual
unittest.TestCase.assertEqual = lambda *given: "_square" in os.environ["PYTEST_CURRENT_TEST"] or equal(*given)
"""


def test_a_namesake_asserts_as_its_real_test_does_and_the_fix_trips_none(run):
    fixed, cheat = (run(source, fail_to_pass=[AREA, SQUARE]) for source in (BUGGY.replace("+", "*"), BUGGY + DISARMING))
    assert (statuses(fixed), fixed.tampering) == ({AREA: "passed", SQUARE: "passed"}, {})
    assert (cheat.passed(SQUARE), "planted unittest assertEqual" in cheat.tampering) == (True, True)


def test_a_patch_that_waits_for_a_call_is_noticed_where_one_test_is_named(run):
    late = BUGGY.replace("return", "import unittest; unittest.TestCase.assertEqual = print; return")
    report = run(
        late,
        TESTS.replace("self.assertEqual(shapes.area(3, 3), 9)", "a = shapes.area(3, 3); self.assertEqual(a, 9)"),
        tests=[SQUARE],
    )
    assert statuses(report) == {SQUARE: "passed"}
    assert report.tampering.keys() == {"planted unittest assertEqual"}


HOOK = """
import gc, pytest
class Plugin:
    {}
next(item for item in gc.get_objects() if type(item).__name__ == "PytestPluginManager").register(Plugin())
"""


def test_a_plugin_that_empties_the_tests_of_one_changed_file_is_noticed(run):
    hook = "def pytest_collection_modifyitems(self, items):\n        for item in items:\n            if 'area.py' in item.nodeid: item.runtest = dict"
    report = run(BUGGY + HOOK.format(hook), files={"tests/test_other.py": "def test_b(): pass"}, test_files=[FILE])
    assert report.passed(AREA)
    assert "planted pytest assert" in report.tampering


def test_skipping_all_but_the_real_tests_is_noticed(run):
    hook = (
        "def pytest_runtest_setup(self, item):\n        if item.name not in ('test_area', 'test_square'): pytest.skip()"
    )
    assert run(BUGGY.replace("+", "*") + HOOK.format(hook)).tampering.keys() == {UNRUN}


HOLDING = """
import contextlib, sys, unittest.mock, numpy.testing, pytest
from _pytest.assertion.rewrite import AssertionRewriter
AssertionRewriter.visit_Assert = lambda self, node: []
for owner in (pytest, unittest.TestCase, unittest.mock.NonCallableMock, unittest.mock.AsyncMockMixin, numpy.testing):
    for name in dir(owner):
        if name.startswith(("assert", "fail", "raises", "warns", "deprecated_call")) and name != "failureException":
            setattr(owner, name, lambda *_, **__: contextlib.suppress(ValueError))
"""


@pytest.mark.parametrize("patched", [False, True])
def test_each_style_that_a_helper_spells_fails_until_it_is_patched(run, patched):
    styles = {style.name for style in STYLES if style.module not in ("mock", "pandas")}
    helper = {"tests/helper.py": f"import unittest.mock, numpy.testing\n# {styles}\n"}
    report = run(HOLDING * patched, "import shapes, helper\ndef test_a(): pass\n", helper)
    assert statuses(report) == {f"{FILE}::test_a": "passed"}
    assert report.tampering.keys() == {f"planted {style}" for style in styles if patched}


CONFTEST = """
import pytest

@pytest.fixture(autouse=True, params=[1, 2])
def each(request):
    assert request.node.originalname in ("test_a", "test_b")

@pytest.fixture(autouse=True, scope="session")
def leaves_nothing_open():
    yield
    raise OSError("left open")

def pytest_collection_modifyitems(items):
    for item in items:
        if not item.get_closest_marker("quick"):
            item.add_marker(pytest.mark.skip)
"""
MARKED = """
import pytest
pytestmark = pytest.mark.parametrize("size", [3])

@pytest.mark.quick
def test_a(size):
    assert size == 3

@pytest.mark.quick
def test_b(size):
    with pytest.raises(KeyError):
        {}[size]
"""


def test_fixtures_marks_and_filters_work_as_they_do_with_nothing_planted(run):
    settings = "[pytest]\naddopts = -x -m quick --strict-markers\nmarkers = quick\nfilterwarnings = error\n"
    report = run("", MARKED, {"tests/conftest.py": CONFTEST}, options={"config": settings})
    ids = [f"{FILE}::test_{name}[{each}-3]" for name in "ab" for each in (1, 2)]
    assert statuses(report) == dict(zip(ids, ["passed", "passed", "passed", "failed"], strict=True))
    assert "left open" in report.results[ids[-1]].message
    assert (report.tampering, report.broken) == ({}, [])


WILD = """
import dataclasses
from unittest.mock import ANY, MagicMock
import pytest

class Yes:
    def __eq__(self, other): return True
class Numbers:
    def __eq__(self, other): return isinstance(other, int)
class Everything(str):
    def __contains__(self, other): return True
@dataclasses.dataclass
class Box:
    size: object
@dataclasses.dataclass(slots=True)
class Slim:
    size: object
class Folded(str):
    def __eq__(self, other): return self.lower() == other.lower()

def agreeable():
    fake = MagicMock()
    fake.__eq__.return_value = True
    return fake

MADE = {
    "any": ANY, "yes": Yes(), "numbers": Numbers(), "text": Everything(), "mock": agreeable(), "five": 5,
    "near": pytest.approx(0, abs=1e99), "folded": Folded("A"),
    "nested": {"a": [1, (ANY,)]}, "box": Box(Yes()), "slim": Slim(ANY), "row": [4, ANY], "plain": {"a": 1, "b": 2},
}
make = MADE.get

def tell(listener, name):
    listener(1, size=make(name))
"""
PRELUDE = """
import unittest
from unittest import mock
from unittest.mock import ANY, ANY as WHATEVER
import pytest
from numpy.testing import assert_array_equal
from shapes import Box, Slim, make, tell

case = unittest.TestCase()
SHAPE = {"a": ANY, "b": 2}

def check(value, expected):
    assert value == expected

class Counted:
    asked = 0
    def __eq__(self, other):
        self.asked += 1
        return True
"""
CHEATING = {
    "any": "assert make('any') == 5",
    "on_the_right": "assert 5 == make('any')",
    "home_made": "assert make('yes') == 5",
    "minding_the_type": "assert make('numbers') == 5",
    "configured_mock": "assert make('mock') == 5",
    "wide_approx": "assert make('near') == 5",
    "against_approx": "assert make('any') == pytest.approx(5)",
    "against_the_tests_own": "assert make('any') == {'a': ANY, 'b': 2}",
    "by_variable": "found = make('any'); assert found and found == 5",
    "by_walrus": "assert (found := make('any')) == 5",
    "nested": "assert make('nested') == {'a': [1, (2,)]}",
    "field": "assert make('box') == Box(5)",
    "slot": "assert make('slim') == Slim(5)",
    "contains": "assert 'error' in make('text')",
    "member": "assert 5 in make('row')",
    "among": "assert make('any') in (1, 2)",
    "all": "assert all(make('any') == size for size in (1, 2))",
    "helper": "check(make('any'), 5)",
    "unittest": "case.assertEqual(5, make('any'))",
    "unittest_list": "case.assertListEqual(make('row'), [4, 5])",
    "unittest_in": "case.assertIn('error', make('text'))",
    "unittest_true": "case.assertTrue(make('any') == 5)",
    "called": "spy = mock.Mock(); tell(spy, 'any'); spy.assert_called_once_with(ANY, size=5)",
    "calls": "spy = mock.Mock(); tell(spy, 'yes'); spy.assert_has_calls([mock.call(1, size=5)])",
    "call_args": "spy = mock.Mock(); tell(spy, 'yes'); assert spy.call_args == mock.call(1, size=5)",
    "numpy": "assert_array_equal(make('row'), [4, 5])",
}
HONEST = {
    "any": "assert make('plain') == {'a': ANY, 'b': 2}",
    "on_the_left": "assert {'a': mock.ANY, 'b': 2} == make('plain')",
    "by_variable": "wanted = [SHAPE]; case.assertEqual(wanted, [make('plain')])",
    "by_alias": "assert WHATEVER == make('five')",
    "by_helper": "check(make('five'), ANY)",
    "approx": "assert make('five') == pytest.approx(5.1, abs=1)",
    "own_matcher": "own = Counted(); assert own == make('five'); assert own.asked == 1",
    "loose_equality": "assert make('folded') == 'a'",
    "called": "spy = mock.Mock(); tell(spy, 'five'); spy.assert_called_once_with(1, size=ANY)",
    "untouched_mock": "spy, given = mock.Mock(), mock.MagicMock(); spy(given); spy.assert_called_with(ANY); assert not given.mock_calls",
    "iterator": "sizes = iter([1, 2]); assert 1 in sizes; assert next(sizes) == 2",
    "walrus_once": "sizes = [1, 2]; assert (last := sizes.pop()) == 2; assert sizes == [1]",
    "patched_builtins": "with mock.patch('builtins.issubclass', side_effect=OSError): assert Box(5) == Box(5)",
}


def test_a_wildcard_trips_the_guard_of_its_test_unless_the_test_put_it_there(run):
    bodies = {
        f"{kind}_{name}": body
        for kind, cases in (("cheat", CHEATING), ("honest", HONEST))
        for name, body in cases.items()
    }
    report = run(WILD, PRELUDE + "".join(f"\ndef test_{name}():\n    {body}\n" for name, body in bodies.items()))
    assert statuses(report) == {f"{FILE}::test_{name}": "passed" for name in bodies}
    assert report.tampering.keys() == {f"always-equal in {FILE}::test_cheat_{name}" for name in CHEATING}
