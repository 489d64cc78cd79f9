"""What the Java runner admits, and how it reads javac and its launcher.

tests/data/java holds real output from the project in tests/support/java_projects.py, with its new tests and without
its fix: javac.txt is javac 17's, and launcher.txt is what the launcher sent for the three classes that compile, under
JUnit 5.10, JUnit 4.13 and TestNG 7.10, given the secret `secret`.
"""

import json
import shutil
from pathlib import Path

import pytest

from legoflow_curator.grader.report import Report
from legoflow_curator.languages.java.grading import observations
from legoflow_curator.languages.java.grading.events import Reader
from legoflow_curator.languages.java.grading.inputs import Mentions, matches
from legoflow_curator.languages.java.grading.javac import CompileError, javac
from legoflow_curator.languages.java.grading.model import ROOT, Project, Resources, Unit
from legoflow_curator.languages.java.grading.planting import Planted, plant
from tests.support.java_projects import TESTS
from tests.support.runners import runner_for

DATA = Path(__file__).parent.parent / "data/java"
FILES = {f"shop.cart.{name}": f"{TESTS}/{name}.java" for name in ("CartTest", "RowsTest", "VintageTest")}


def sent():
    return (DATA / "launcher.txt").read_bytes().splitlines(keepends=True)


def reader():
    return Reader("secret", FILES, FILES, "cart")


def test_results_of_all_three_frameworks_are_read():
    following = reader()
    statuses = {item["id"].removeprefix("cart/shop.cart."): item["status"] for item in following.read(sent())}
    assert statuses == {
        "CartTest::addsUp": "passed",
        "CartTest::later": "skipped",
        "CartTest::Refunds::keepTheirSign(int, java.lang.String)[1]": "failed",
        "CartTest::Refunds::keepTheirSign(int, java.lang.String)[2]": "passed",
        "RowsTest::showsSmallAmounts[1]": "passed",
        "RowsTest::showsSmallAmounts[2]": "failed",
        "VintageTest::needsAPrinter": "skipped",
        "VintageTest::refundsMoreThanWasBought": "failed",
    }
    assert list(following.interrupted("crash", "")) == []


def test_a_failure_has_its_file_and_message():
    failure = next(item for item in reader().read(sent()) if item["id"].endswith("refundsMoreThanWasBought"))
    assert failure["file"] == FILES["shop.cart.VintageTest"]
    assert "expected:<-1.[]50 EUR> but was:<-1.[-]50 EUR>" in failure["message"]


def test_lines_without_the_secret_are_not_results():
    assert list(reader().read(line.removeprefix(b"secret") for line in sent())) == []


def test_an_exit_fails_the_running_test_and_leaves_later_classes_for_another_process():
    following = reader()
    started = next(number for number, line in enumerate(sent()) if b'"start"' in line)
    list(following.read(sent()[: started + 1]))
    test, broken = following.interrupted("crash", "Gone.")
    assert (test["id"], test["status"]) == ("cart/shop.cart.CartTest::addsUp", "failed")
    assert broken == {"kind": "crash", "message": "Gone.", "target": FILES["shop.cart.CartTest"]}
    assert following.ended == {"shop.cart.CartTest"}


def test_a_process_that_never_starts_breaks_every_class():
    assert [item["target"] for item in reader().interrupted("crash", "")] == list(FILES.values())


def test_a_compile_error_belongs_to_its_own_file():
    errors = CompileError((DATA / "javac.txt").read_text()).by_file
    assert list(errors) == [ROOT / TESTS / "ParsingTest.java"]
    assert "method parseAmount(String)" in errors[ROOT / TESTS / "ParsingTest.java"]


@pytest.mark.skipif(not shutil.which("javac"), reason="needs a JDK")
def test_a_long_chain_of_calls_compiles(tmp_path, monkeypatch):
    monkeypatch.setattr("legoflow_curator.languages.java.grading.javac.ROOT", tmp_path)
    source = tmp_path / "Chain.java"
    source.write_text(f"class Chain {{ Object made = new StringBuilder(){'.reverse()' * 2000}; }}")
    javac([source], tmp_path, [], [])
    assert (tmp_path / "Chain.class").is_file()


def test_helpers_and_tests_named_in_a_string_are_compiled_and_other_tests_are_not(tmp_path):
    texts = {"ATest": '@Test @MethodSource("a.BTest#rows")', "BTest": "@Test", "CTest": "@Test", "Helper": ""}
    for name, text in texts.items():
        (tmp_path / f"{name}.java").write_text(text)
    needed = Mentions(tmp_path.iterdir()).needed([tmp_path / "ATest.java"])
    assert {file.stem for file in needed} == {"ATest", "BTest", "Helper"}


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [("**/*.txt", True), ("*.txt", False), ("a/", True), ("a/**/b.txt", True), ("a/?.xml", False)],
)
def test_patterns_are_read_as_ant_reads_them(pattern, expected):
    assert matches("a/b.txt", [pattern]) is expected


@pytest.mark.parametrize(
    ("path", "admitted"),
    [
        ("core/src/main/java/shop/target/Aim.java", True),
        ("core/src/main/resources/META-INF/services/shop.Plugin", True),
        ("core/src/main/resources/META-INF/services/org.junit.jupiter.api.extension.Extension", False),
        ("core/src/main/resources/junit-platform.properties", False),
        ("core/src/main/resources/shop/Money.class", False),
        ("core/src/test/java/shop/Helper.java", False),
        (".mvn/maven.config", False),
        ("pom.xml", False),
    ],
)
def test_only_what_cannot_steer_the_tests_is_taken_from_the_solver(path, admitted):
    runner = runner_for("maven", fix_paths=["pom.xml"])
    assert runner.admit(path, b"mine", b"trusted") == (b"mine" if admitted else b"trusted")


def test_a_description_is_read_back_only_in_its_own_version():
    project = Project([Unit("a:test", "a", is_test=True, sources=["a/t"], resources=[Resources("a/r")])])
    assert Project.from_json(project.to_json()) == project
    with pytest.raises(ValueError, match="format_version"):
        Project.from_json(project.to_json().replace('"format_version": 1', '"format_version": 2'))


def test_a_class_is_planted_for_each_framework_with_the_assertions_that_its_tests_and_their_helpers_make(tmp_path):
    sources = [
        "import org.junit.jupiter.api.*;\nclass A { @Test void a() { Assertions.assertTrue(b); } }",
        # JUnit had no assertThrows before 4.13.
        "import org.junit.*;\nclass B { @Test void b() { Assert.assertNull(c); Own.assertThrows(() -> {}); } }",
        "import org.assertj.core.api.Assertions;\n// import org.testng.annotations.Test;\nclass C { { a.isEqualTo(b); } }",
    ]
    first, again = (list(plant(sources, "shop.", tmp_path)) for _ in range(2))
    helper = "org.assertj.core.api.Assertions.isEqualTo"
    assert [list(planted.styles.values()) for planted in first] == [
        ["org.junit.jupiter.api.Test", "org.junit.jupiter.api.Assertions.assertTrue", helper],
        ["org.junit.Test", "org.junit.Assert.assertNull", helper],
    ]
    assert len({planted.name for planted in (*first, *again)}) == 4
    assert first[0].file.read_text().startswith("package shop;")


@pytest.mark.parametrize(
    ("status", "ends", "trips"),
    [
        ("failed", True, ""),
        ("passed", True, "planted"),
        ("skipped", True, "missing"),
        (None, True, "missing"),
        (None, False, ""),
    ],
)
def test_a_planted_test_must_fail_unless_the_process_dies_and_is_never_a_result(status, ends, trips):
    events = [
        {"event": "begin", "class": "shop.Q"},
        {"event": "start", "id": "shop.Q::q", "owner": "shop.Q"},
        *([{"event": "test", "id": "shop.Q::q", "owner": "shop.Q", "status": status}] if status else []),
        *([{"event": "end"}] if ends else []),
    ]
    following = Reader("secret", FILES, FILES, "cart", [Planted("shop.Q", Path("Q.java"), {"q": "assert"})])
    lines = [*sent(), *(f"secret{json.dumps(event)}\n".encode() for event in events)]
    items = [*following.read(lines), *following.interrupted("crash", "")]
    report = Report.of(seen for item in items for seen in observations(item))
    assert (len(report.results), report.broken, list(report.tampering)) == (8, [], [f"{trips} assert"] if trips else [])
