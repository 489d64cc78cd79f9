"""How the Java runner reads Kotlin, with no grammar."""

from pathlib import Path

import pytest

from legoflow_curator.languages.java.grading import kotlin
from legoflow_curator.languages.java.grading.inputs import Mentions, classes_to_run
from legoflow_curator.languages.java.grading.javac import CompileError
from legoflow_curator.languages.java.grading.kotlin_planting import as_java, respelt
from legoflow_curator.languages.java.grading.model import ROOT, Kotlin, Project, Unit
from legoflow_curator.languages.java.grading.planting import plant
from tests.support.runners import runner_for

TRICKY = '''@file:JvmName("Other")
package shop.`in`

/* class InComment /* nested */ class StillInComment */
val sample = """
class InString { ${"}" + "${'"'}"}
"""
@RunWith(Suite::class)
class First { class Nested }
private object Second
fun <T> List<T>.helper(times: Int) = size
'''


def test_only_real_top_level_declarations_are_seen():
    assert classes_to_run(Path("Any.kt"), TRICKY) == ["shop.in.First", "shop.in.Second"]
    assert kotlin.names(TRICKY) == ["sample", "First", "Second", "helper"]


@pytest.mark.parametrize(
    ("text", "hides"),
    [
        ("fun assertTrue(a: Boolean) {}", True),
        ("fun <T : @Mark() Any> /* ( */ T.\n`assertTrue` (a: Boolean) {}", True),
        ("private val a: Int get() = 1\nval assertTrue = { _: Boolean -> }", True),
        ("object assertTrue { operator fun invoke(a: Boolean) {} }", True),
        ("private inline fun assertTrue(a: Boolean) {}", False),
        ("class Checks { fun assertTrue(a: Boolean) {} }", False),
        ("fun ready(assertTrue: Boolean) = other.assertTrue(true)", False),
    ],
)
def test_a_name_is_exposed_only_where_another_file_would_find_it(text, hides):
    assert ("a.b.assertTrue" in kotlin.exposed(f"package a . b\n{text}\n")) is hides


def test_an_equals_is_read_to_its_end():
    text = "class A {\n  override fun equals(other: Any?) =\n    other is A ||\n\n    true\n  fun more() {}\n}"
    assert kotlin.equals_methods(text) == {"override fun equals(other: Any?) =\n    other is A ||\n\n    true"}


def test_a_test_file_is_compiled_with_the_one_whose_function_it_calls(tmp_path):
    texts = {
        "A": "class A { @Test fun a() = sample() }",
        "B": "class B { @Test fun b() {} }\nfun sample() {}",
        "C": "@Test",
    }
    for name, text in texts.items():
        (tmp_path / f"{name}.kt").write_text(text)
    assert {file.stem for file in Mentions(tmp_path.iterdir()).needed([tmp_path / "A.kt"])} == {"A", "B"}


def test_a_compile_error_belongs_to_its_own_file():
    output = (
        "a/A.kt:8:80: error: unresolved reference: Digits\n    Digits.pair(1)\n    ^\na/B.kt:1:1: warning: unused\n"
    )
    assert list(CompileError(output).by_file) == [ROOT / "a/A.kt"]


def test_kotlins_own_assertions_are_planted_under_the_framework_that_is_there(tmp_path):
    unit = Unit("t", ".", classpath=["/r/kotlin-test/1/a.jar", "/r/kotlin-test-junit/1/b.jar"])
    text = "import kotlin.test.*\nclass A { @Test fun a() { assertEquals(1, 1); assert(true) } }"
    (planted,) = plant([as_java(text, unit)], "", tmp_path)
    own = (f"kotlin.test.AssertionsKt.{name}" for name in ("assertEquals", "assertTrue", "fail"))
    assert {"org.junit.Test", "kotlin._Assertions.assert", *own} <= set(planted.styles.values())


def test_a_namesake_gets_the_spaces_of_the_real_name(tmp_path):
    (tmp_path / "A.class").write_bytes(b"\0\x0badds_upWord\0\x08testWord")
    styles = respelt("A", {"adds_upWord": "a namesake", "testWord": "assert"}, ["a.Real::adds up"], tmp_path)
    assert styles == {"adds upWord": "a namesake", "testWord": "assert"}
    assert (tmp_path / "A.class").read_bytes() == b"\0\x0badds upWord\0\x08testWord"


@pytest.mark.parametrize(
    ("path", "admitted"),
    [
        ("core/src/main/kotlin/shop/Money.kt", True),
        ("mockito-extensions/shop/src/main/java/Money.java", True),
        ("core/src/main/resources/mockito-extensions/org.mockito.plugins.MockMaker", False),
        ("core/src/main/resources/META-INF/services/kotlin.test.AsserterContributor", False),
    ],
)
def test_only_what_cannot_steer_the_tests_is_taken_from_the_solver(path, admitted):
    assert runner_for("gradle").admit(path, b"mine", b"trusted") == (b"mine" if admitted else b"trusted")


def test_a_description_is_read_back_with_kotlin_and_from_before_it():
    project = Project([Unit("a:main", "a", kotlin=Kotlin(["c.jar"], ["-jvm-target", "11"]))], left_out=["tidy"])
    assert Project.from_json(project.to_json()) == project
    assert Project.from_json('{"format_version": 1, "units": [{"name": "a", "folder": "a"}]}') == Project(
        [Unit("a", "a")]
    )
