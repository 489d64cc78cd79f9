"""Tests that no solver could pass, and what an instruction must say. The reports are written out, so no Docker."""

import pytest

from legoflow_curator.domain.outcome import Halt
from legoflow_curator.grader.report import Breakage, Report, Result
from legoflow_curator.languages.locator import Locator
from legoflow_curator.probe.definitions import new_definitions
from legoflow_curator.probe.fairness import Fairness
from legoflow_curator.tasks.results import Scope, TestResults
from tests.support.history import History
from tests.support.shapes import FILES, FIXED, SOURCE, shapes
from tests.support.tasks import change_of

FILE = "tests/test_new.py"
ADDED = """

def _checked(depth):
    if depth < 0:
        raise ValueError("depth must not be negative")
    return depth


def volume(width, height, depth):
    return area(width, height) * _checked(depth)


def surface(width, height):
    return 2 * area(width, height)
"""


def judged(folder, header, tests, load_error=None, kind="load", added=ADDED, earlier=""):
    """The fair selection and its demands, where each of `tests` fails before the fix and passes after it."""
    text = header + "".join(f"\n\ndef test_{name}():\n    {body}\n" for name, body in tests.items())
    history = shapes(folder, **{SOURCE: FILES[SOURCE] + earlier})
    history.squash(1, "Add volumes", {SOURCE: FIXED + added, FILE: text, "README.md": "Volumes.\n"})

    def run(status):
        return [Report.of(Result(f"{FILE}::test_{name}", status, target=FILE, file=FILE) for name in tests)]

    before = [Report.of([Breakage(kind, load_error, FILE)])] if load_error else run("failed")
    with change_of(history, 1) as change:
        touched = dict.fromkeys(run("passed")[0].results, "code")
        results = TestResults(Scope((FILE,)), (FILE,), run("passed"), before, touched)
        fairness = Fairness(Locator(change), results, new_definitions(change))
        selection = fairness.fair_selection()
        return selection, fairness.demands(selection)


def test_a_new_name_and_an_exact_message_are_demanded_and_a_private_name_is_not_graded(tmp_path):
    tests = {
        "negative": 'pytest.raises(ValueError, shapes.volume, 1, 1, -1).match("must not be negative")',
        "helper": "assert shapes._checked(1) == 1",
    }
    selection, demands = judged(tmp_path, "import pytest\nimport shapes\n", tests)
    assert selection.dropped == {f"{FILE}::test_helper": "private-name _checked"}
    assert (demands.names, demands.messages) == (("volume",), ("must not be negative",))


@pytest.mark.parametrize(
    "body",
    [
        f'assert "width * height" in open("{SOURCE}").read()',
        'assert "*" in inspect.getsource(shapes.area)',
        'assert "*" in getsource(shapes.area)',
        'assert "width * height" in Path(shapes.__file__).read_text()',
        'assert "Volumes" in Path("README.md").read_text()',
    ],
)
def test_a_test_that_reads_the_changed_text_is_not_graded(tmp_path, body):
    with pytest.raises(Halt, match="reads-source"):
        judged(tmp_path, "import shapes\n", {"text": body})


def test_a_mock_that_needs_one_import_style_is_not_graded(tmp_path):
    added = "\nfrom time import sleep\n\n\ndef rest():\n    sleep(1)\n"
    tests = {"pause": 'mock.patch("shapes.sleep").start(), shapes.rest()', "area": "assert shapes.area(2, 3) == 6"}
    selection, _ = judged(tmp_path, "from unittest import mock\nimport shapes\n", tests, added=added)
    assert selection.dropped == {f"{FILE}::test_pause": "tied-to-fix shapes.sleep"}


def test_a_private_import_that_the_error_does_not_reach_spoils_its_whole_file(tmp_path):
    header = "from shapes import volume\nfrom shapes import _checked\n"
    tests = {"volume": "assert volume(1, 2, 3) == 6", "helper": "assert _checked(1) == 1"}
    with pytest.raises(Halt, match="private-name _checked"):
        judged(tmp_path, header, tests, "ImportError: cannot import name 'volume'")


def test_every_new_name_that_the_file_imports_is_demanded(tmp_path):
    header = "from shapes import volume\nfrom shapes import (\n    surface,\n)\n"
    tests = {"volume": "assert volume(1, 2, 3) == 6"}
    assert judged(tmp_path, header, tests, "ImportError: cannot import name 'volume'")[1].names == ("surface", "volume")


@pytest.mark.parametrize(("error", "fair"), [("undefined: volume", True), ("undefined: something_else", False)])
def test_tests_that_do_not_compile_have_failed_only_if_the_fix_is_what_they_lack(tmp_path, error, fair):
    tests = {"volume": "assert shapes.volume(1, 2, 3) == 6"}
    if fair:
        assert judged(tmp_path, "import shapes\n", tests, error, "compile")[0].fail_to_pass == {f"{FILE}::test_volume"}
    else:
        with pytest.raises(Halt) as halt:
            judged(tmp_path, "import shapes\n", tests, error, "compile")
        assert (halt.value.reason, halt.value.reason.status, halt.value.log) == ("broken-before-fix", "rejected", error)


@pytest.mark.parametrize("missing", ["acme", "shapes.solids"])
def test_tests_that_lack_a_dependency_which_the_fix_drops_show_no_bug(tmp_path, missing):
    manifest = "[project]\nname = 'shapes'\ndependencies = [{}]\n".format
    history = History(tmp_path / "shapes", FILES | {"pyproject.toml": manifest("'acme>=1'")})
    test = "import shapes\n\n\ndef test_area():\n    assert shapes.area(2, 3) == 6\n"
    history.squash(1, "Fix", {SOURCE: FIXED, FILE: test, "pyproject.toml": manifest("")})
    after = Report.of([Result(name := f"{FILE}::test_area", "passed", FILE, file=FILE)])
    before = Report.of([Breakage("load", f"ModuleNotFoundError: No module named '{missing}'", FILE)])
    results = TestResults(Scope((FILE,)), (FILE,), (after,), (before,), {name: "code"})
    with change_of(history, 1) as change:
        fairness = Fairness(Locator(change), results, new_definitions(change))
        if missing == "acme":
            with pytest.raises(Halt, match="does not load without acme"):
                fairness.fair_selection()
        else:
            assert fairness.fair_selection().fail_to_pass == {name}


@pytest.mark.parametrize(("visibility", "dropped"), [("", ["private-name length"]), ("pub ", [])])
def test_a_test_that_compiles_only_once_a_private_field_is_gone_is_not_graded(tmp_path, visibility, dropped):
    def source(field, value):
        test = f"#[cfg(test)]\nmod tests {{\n#[test]\nfn size() {{ super::Word {{ text: 1{value} }}.size(); }}\n}}\n"
        return f"pub struct Word {{ text: u8{field} }}\nimpl Word {{\npub fn size(&self) -> u8 {{ {len(field)} }}\n}}\n{test}"

    manifest = '[package]\nname = "words"\nversion = "1.0.0"\n'
    before = {"Cargo.toml": manifest, "src/lib.rs": source(f", {visibility}length: u8", ", length: 1")}
    history = History(tmp_path / "words", before)
    history.squash(
        1, "Give a word's true size", {"src/lib.rs": source("", ""), "tests/size.rs": "#[test]\nfn size() {}\n"}
    )
    inline, apart = "src/lib.rs::tests::size", "tests/size.rs::size"
    error = "error[E0063]: missing field `length` in initializer of `Word`"

    def result(test, status):
        return Result(test, status, target=test.partition(":")[0], file=test.partition(":")[0])

    after = Report.of([result(inline, "passed"), result(apart, "passed")])
    buggy = Report.of([Breakage("compile", error, "src/lib.rs"), result(apart, "failed")])
    stub = Report.of([result(inline, "failed"), result(apart, "failed")])
    targets = ("src/lib.rs", "tests/size.rs")
    with change_of(history, 1) as change:
        results = TestResults(
            Scope(targets), targets, [after], [buggy], dict.fromkeys(after.results, "code"), stub=stub
        )
        selection = Fairness(Locator(change), results, new_definitions(change)).fair_selection()
    assert list(selection.dropped.values()) == dropped


@pytest.mark.parametrize(
    ("inner", "name"),
    [("def _grid(size{}):\n    return size", "_grid"), ("class _Grid:\n    def __init__(self, size{}): ...", "_Grid")],
)
def test_a_call_of_a_private_name_that_gains_a_parameter_is_not_graded(tmp_path, inner, name):
    tests = {"area": "assert shapes.area(2, 3) == 6", "inner": f"assert shapes.{name}(1, True)"}
    earlier, added = (f"\n\n{inner.format(more)}\n" for more in ("", ", exact"))
    selection = judged(tmp_path, "import shapes\n", tests, added=added, earlier=earlier)[0]
    assert selection.dropped == {f"{FILE}::test_inner": f"private-name {name}"}
