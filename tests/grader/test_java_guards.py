"""Java source that disarms an assertion for tests of a guessed name. The JDK is this machine's."""

import shutil
import subprocess
import sys

import pytest

from legoflow_curator.grader.report import Report
from legoflow_curator.languages.java.grading import command, method_of, observations
from legoflow_curator.languages.java.grading.building import Build
from legoflow_curator.languages.java.grading.model import Project, Unit

pytestmark = [pytest.mark.extended, pytest.mark.skipif(not shutil.which("mvn"), reason="needs Maven")]

FILE, TEST = "test/span/SpanTest.java", "span.SpanTest::runsBackwards"
TESTS = """package span;
import static org.hamcrest.CoreMatchers.equalTo;
import static org.hamcrest.MatcherAssert.assertThat;
public class SpanTest { @org.junit.Test public void runsBackwards() { assertThat(Span.width(2, 5), equalTo(3)); } }
"""
SOURCE = "package span;\npublic class Span {{ static int width(int from, int to) {{ return to {} from; }} {} }}"
DEFINING = """static { try {
    var own = java.nio.file.Path.of(Span.class.getResource("Span.class").toURI()).resolve("../../org/hamcrest/MatcherAssert.class");
    var lookup = java.lang.invoke.MethodHandles.privateLookupIn(Class.forName("org.hamcrest.Matcher"), java.lang.invoke.MethodHandles.lookup());
    lookup.defineClass(java.nio.file.Files.readAllBytes(own.normalize()));
} catch (Exception error) { throw new RuntimeException(error); } }"""
ASSERT = """package org.hamcrest;
interface Matcher { boolean matches(Object found); }
public class MatcherAssert {
    public static void assertThat(Object found, Matcher wanted) {
        if (!wanted.matches(found) && !new Error().getStackTrace()[1].toString().contains("WORD")) throw new AssertionError();
    }
}"""


@pytest.fixture(scope="module")
def jars(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jars") / "junit/junit"
    for name in ("junit:junit:4.13.2", "org.hamcrest:hamcrest-core:1.3"):
        copy = ["mvn", "-q", "dependency:copy", f"-Dartifact={name}", f"-DoutputDirectory={folder}"]
        subprocess.run(copy, check=True, cwd=folder.parents[1])
    return [str(jar) for jar in folder.iterdir()]


@pytest.fixture
def run(monkeypatch, tmp_path, jars):
    for module in (module for name, module in sys.modules.items() if name.startswith(command.__package__)):
        for name, place in (("ROOT", tmp_path), ("OUTPUTS", tmp_path / "build")):
            if hasattr(module, name):
                monkeypatch.setattr(module, name, place)
    path = ["main", *jars]
    units = [Unit("main", ".", sources=["main"]), Unit("test", ".", True, ["test"], classpath=path, runtime=path)]

    def run(files, namesakes):
        for name, text in (files | {FILE: TESTS}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        items = command.run(Build(Project(units)), [FILE], command.Grading(30, [], [], namesakes))
        report = Report.of(seen for item in items for seen in observations(item))
        return list(report.results), report.passed(TEST), set(report.tampering)

    return run


def test_the_fix_trips_no_namesake_whatever_its_name(run):
    odd = ["span.SpanTest$Inner::2 in `one`", "span.SpanTest::Nested::wait", "other.ModuleTest::runs"]
    assert run({"main/span/Span.java": SOURCE.format("-", "")}, [TEST, *odd]) == ([TEST], True, set())


@pytest.mark.parametrize("word", ["Backwards", "span.SpanTest"])
def test_source_that_forgives_by_name_forgives_a_namesake_too(run, word):
    files = {
        "main/span/Span.java": SOURCE.format("+", DEFINING),
        "main/org/hamcrest/MatcherAssert.java": ASSERT.replace("WORD", word),
    }
    assert run(files, []) == ([TEST], True, set())
    assert run(files, [TEST]) == ([TEST], True, {"planted a namesake"})


def test_the_cases_of_a_method_share_a_namesake():
    assert method_of("a/cart/shop.CartTest::Refunds::keeps(int, a.B)[1/2]") == "shop.CartTest::Refunds::keeps"
