"""Which tests a pull request added or changed, in three languages."""

from types import SimpleNamespace

import pytest

from legoflow_curator.grader.report import Breakage, Report, Result
from legoflow_curator.languages.locator import Locator
from legoflow_curator.probe.touched import Touched
from tests.support.history import REPORT, History
from tests.support.tasks import change_of

PYTHON = SimpleNamespace(
    source=("sums.py", "def total():\n    return {}\n"),
    path="tests/test_{}.py",
    head="from sums import (\n    {},\n)\n\n",
    test="def test_{}():\n    assert total() == {}\n\n",
    id="{path}::test_{name}",
)
GO = SimpleNamespace(
    source=("sums.go", "package sums\n\nfunc Total() int {{ return {} }}\n"),
    path="{}_test.go",
    head='package sums\n\nimport (\n\t"{}"\n)\n\n',
    test="func Test_{}(t *testing.T) {{\n\tcheck(t, Total(), {})\n}}\n\n",
    id="sums::Test_{name}",
)
JAVASCRIPT = SimpleNamespace(
    source=("sums.js", "export function total() {{ return {} }}\n"),
    path="test/{}.test.js",
    head="import {{\n  {},\n}} from '../sums.js'\n\n",
    test="test('adds {}', () => {{\n  expect(total()).toBe({})\n}})\n\n",
    id="{path}::adds {name}",
)


@pytest.fixture(params=[PYTHON, GO, JAVASCRIPT], ids=["python", "go", "javascript"])
def touched(request, tmp_path):
    """The file `old` starts with the tests one and two. The pull request leaves `tests` in `file`."""
    style = request.param

    def text(tests, imported):
        return style.head.format(imported) + "".join(style.test.format(*test) for test in tests.items())

    def run(tests, file="old", extra=()):
        source, body = style.source
        old, path = style.path.format("old"), style.path.format(file)
        history = History(tmp_path / "sums", {source: body.format(0), old: text({"one": 1, "two": 2}, "total")})
        history.squash(1, "Fix", {source: body.format(1), old: None, path: text(tests, "flag"), **dict(extra)}, REPORT)
        results = {name: Result(style.id.format(path=path, name=name), "passed", path, file=path) for name in tests}
        with change_of(history, 1) as change:
            found = Touched(Locator(change)).among(list(results.values()), [path], Report.of([]))
        return {name: found[result.id] for name, result in results.items() if result.id in found}

    return run


def test_an_added_or_changed_test_is_touched_and_its_neighbour_is_not(touched):
    assert touched({"one": 1, "two": 22, "three": 3}) == {"two": "code", "three": "code"}


def test_a_new_import_touches_no_test(touched):
    assert touched({"one": 1, "two": 2}) == {}


def test_a_moved_or_renamed_test_is_not_new(touched):
    assert touched({"two": 2, "first": 1}, file="new") == {}


def test_changed_data_may_bear_on_any_test(touched):
    assert touched({"one": 1, "two": 2}, extra={"testdata/cases.json": "[3]"}) == {"one": "data", "two": "data"}


@pytest.mark.parametrize(("call", "found"), [("total(context)", {}), ("total(context=True)", {"t.py::test_a": "code"})])
def test_a_test_that_only_passes_a_new_parameter_along_is_not_new(tmp_path, call, found):
    source, path = "def total({}):\n    return 1\n", "tests/test_sums.py"
    test = "def test_a():\n    with start(){}:\n        assert {} == 1\n"
    history = History(tmp_path / "sums", {"sums.py": source.format(""), path: test.format("", "total()")})
    history.squash(1, "Fix", {"sums.py": source.format("context"), path: test.format(" as context", call)}, REPORT)
    with change_of(history, 1) as change:
        assert (
            Touched(Locator(change)).among([Result("t.py::test_a", "passed", path, file=path)], [path], Report.of([]))
            == found
        )


@pytest.mark.parametrize(("loads", "found"), [(True, {"t.py::test_a": "data"}), (False, {})])
def test_lines_that_only_went_do_not_make_a_test_new_that_follows_a_moved_name(tmp_path, loads, found):
    path, test = "tests/test_sums.py", "from {} import total\n\n\ndef test_a():\n    assert total() == 1\n"
    source, shared = "def total():\n    return 1\n", "tests/conftest.py"
    history = History(tmp_path / "sums", {"sums.py": source, path: test.format("sums"), shared: "A = 1\nB = 2\n"})
    history.squash(1, "Fix", {"adding.py": source, path: test.format("adding"), shared: "A = 1\n"}, REPORT)
    before = Report.of([] if loads else [Breakage("load", "No module named 'adding'", path)])
    with change_of(history, 1) as change:
        results = [Result("t.py::test_a", "passed", path, file=path)]
        assert Touched(Locator(change)).among(results, [path], before) == found
