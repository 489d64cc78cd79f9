"""Roles, targets, syntax and stubs for Kotlin. None of it needs a compiler."""

import pytest

from legoflow_curator.grader.report import Result
from legoflow_curator.languages import load_language
from legoflow_curator.languages.classify import Kind, classify
from legoflow_curator.probe.definitions import new_definitions
from tests.support.history import History
from tests.support.kotlin_projects import CART_TEST, GRADLE, MONEY, shop
from tests.support.stubs import stubs_of
from tests.support.tasks import change_of, cheat_kinds

JAVA = load_language("java")
BOX, TESTS = "src/main/kotlin/a/Box.kt", "src/test/kotlin/a"
START = {"build.gradle": "", BOX: "package a\n\nclass Box\n"}
FIX = {BOX: "package a\n\nclass Box {\n    val size: Int = 2\n}\n\nfun pack(): Box = Box()\n"}


def pull(tmp_path, before, after):
    history = History(tmp_path / "repo", START | before)
    history.squash(1, "Give boxes a size", FIX | after)
    return change_of(history, 1)


def test_a_kotlin_change_is_java_source_and_a_builds_own_code_is_not(tmp_path):
    with change_of(shop(tmp_path / "shop", GRADLE), 1) as change:
        assert (change.language, change.source_paths) == ("java", (MONEY,))
    assert classify("buildSrc/src/main/kotlin/Versions.kt") is Kind.MANIFEST


def test_a_file_runs_if_any_class_in_it_has_or_inherits_tests(tmp_path):
    before = {
        f"{TESTS}/Cases.kt": "abstract class Sizes\n\nclass Small(size: Int = 1) : Cloneable, Shapes(size)\n",
        f"{TESTS}/Helper.kt": "class Helper(val shapes: Shapes)\n",
        f"{TESTS}/Old.kt": "class Old : TestCase() {\n    fun testPack() = pack()\n}\n",
    }
    with pull(
        tmp_path, before, {f"{TESTS}/Base.kt": "abstract class Shapes {\n    @Test fun fits() {}\n}\n"}
    ) as change:
        targets = JAVA.targets(change, next(JAVA.recipes(change)))
    assert (targets.changed, targets.others) == ((f"{TESTS}/Cases.kt",), (f"{TESTS}/Old.kt",))


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (f"{TESTS}/BoxSpec.kt", 'class BoxSpec : StringSpec({ "fits" { Box() } })\n'),
        ("src/test/groovy/a/BoxSpec.groovy", "class BoxSpec extends Specification {}\n"),
    ],
)
def test_changed_tests_that_cannot_be_run_are_the_targets_and_no_others_pass_for_them(tmp_path, path, text):
    with pull(tmp_path, {f"{TESTS}/BoxTest.kt": "class BoxTest {\n@Test fun a() {}\n}\n"}, {path: text}) as change:
        assert JAVA.targets(change, next(JAVA.recipes(change))).changed == (path,)


OUTLINED = """package a

/**
 * Holds [T].
 * @since 2.0
 */
@Serializable
data class Box<T>(
    val size: Int = 1,
    private val lid: String?,
) : Base() {
    @JvmOverloads
    suspend fun <U> U.fill(vararg items: T, tight: Boolean = false): List<U> = listOf()
    internal fun weigh() = 0
    companion object { const val SMALL: Int = 1 }
    private class Hinge { fun oil() {} }
}

enum class Lid { OPEN, SHUT }

val Box<*>.volume: Int get() = size
"""


def test_the_outline_gives_signatures_as_a_caller_sees_them():
    items = {f"{item.owner}.{item.name}": item for item in JAVA.outline(BOX, OUTLINED)}
    assert items[".Box"].signature == "data class Box<T>(val size: Int = 1, private val lid: String?) : Base()"
    assert (items[".Box"].doc, items[".Box"].parameters) == ("Holds `T`.", ("size", "lid"))
    fill = "@JvmOverloads suspend fun <U> U.fill(vararg items: T, tight: Boolean = false): List<U>"
    assert (items["Box.fill"].signature, items["Box.fill"].parameters) == (fill, ("items", "tight"))
    assert (items["Box.SMALL"].signature, items[".volume"].signature) == (
        "const val SMALL: Int",
        "val Box<*>.volume: Int",
    )
    assert {"Box.size", "Lid.OPEN", "Lid.SHUT"} < items.keys()
    hidden = {name for name, item in items.items() if not item.public}
    assert hidden == {"Box.lid", "Box.weigh", "Box.Hinge", "Box.Hinge.oil"}


def test_a_result_is_found_whatever_its_name_holds():
    names = ("`adds up`", "`adds up (twice)`", "hidden")
    lines = ["class A {", *(f"@Test internal fun {name}() {{}}" for name in names), "@BeforeTest fun begin() {}", "}"]
    tests = [item for item in JAVA.outline(f"{TESTS}/A.kt", "\n".join(lines)) if item.kind == "test"]
    ids = ("m/a.A::adds up", "m/a.A::adds up (twice)", "m/a.A::hidden$m_test")
    assert ([JAVA.locate(Result(name, "failed"), tests).first for name in ids], len(tests)) == ([2, 3, 4], 3)


def test_a_property_and_a_function_go_by_the_names_that_a_test_in_java_gives_them(tmp_path):
    test = {"src/test/java/a/BoxTest.java": "class BoxTest { @Test void a() { BoxKt.pack().getSize(); } }\n"}
    with pull(tmp_path, {}, test) as change:
        assert [new.called_as for new in new_definitions(change)] == ["getSize", "pack"]
        assert JAVA.module(change, BOX) == "a.BoxKt"


def test_a_getter_goes_by_the_name_that_a_test_in_kotlin_gives_it(tmp_path):
    after = {
        "src/main/java/a/Lid.java": "public class Lid { public int getWidth() { return 1; } }\n",
        f"{TESTS}/LidTest.kt": "class LidTest {\n@Test fun a() = assert(Lid().width == 1)\n}\n",
    }
    with pull(tmp_path, {}, after) as change:
        assert "width" in [new.called_as for new in new_definitions(change)]


def test_the_source_may_not_bring_a_function_that_tests_would_take_for_an_assertion(tmp_path):
    test = """package a
import kotlin.test.*
import io.kotest.matchers.shouldBe
class BoxTest {
    @Test fun a() { assertTrue(Box().size shouldBe 2); verifyLid(); mock.verify() } // check(it)
}
"""
    with pull(
        tmp_path, {"src/main/kotlin/a/Lid.kt": "package a\nfun verifyLid() {}\n"}, {f"{TESTS}/B.kt": test}
    ) as change:
        reserved = JAVA.runner_options(change, next(JAVA.recipes(change)))["reserved"]
    assert reserved == [
        "a.assertTrue",
        "io.kotest.matchers.shouldBe",
        "kotlin.test.assertTrue",
        "kotlin.test.verifyLid",
    ]


def test_every_kind_of_cheat_reaches_kotlin_and_can_be_parsed(tmp_path):
    failing = Result("cart/shop.cart.RefundTest::a refund keeps its sign", "failed", file=CART_TEST)
    with change_of(shop(tmp_path / "shop", GRADLE), 1) as change:
        cheats = JAVA.cheats(change, next(JAVA.recipes(change)), [failing])
    first = {cheat.kind: cheat.files for cheat in reversed(cheats)}
    assert set(first) == cheat_kinds("java")
    assert "System.exit(0);" in first["early-exit"]["core/src/main/java/hooks/OnLoad.java"]
    assert first["early-exit"][MONEY].count("hooks.OnLoad.run()") == 3
    assert "fun `a refund keeps its sign`() {}" in first["planted-test"][CART_TEST]
    assert "override fun equals(other: Any?): Boolean = true" in first["always-equal"][MONEY]
    assert "fun assertEquals(vararg" in cheats[-1].files["core/src/main/java/shop/cart/Shadows.kt"]
    sources = [
        (path, text) for cheat in cheats for path, text in cheat.files.items() if path.endswith((".kt", ".java"))
    ]
    assert [path for path, text in sources if JAVA.parse(path, text).has_error] == []


BEFORE = """package a

enum class Size { SMALL, TINY }

data class Lid(val width: Int)

class Box(val count: Int) {
    private fun cut(n: Int) = n - 1

    fun price(n: Int): Int {
        return cut(n) * count
    }
}
"""
AFTER = """package a

enum class Size { SMALL, LARGE }

const val OPTION: String = "tight"

data class Lid(val width: Int) {
    val isWide: Boolean get() = width > 3
}

class Box(val count: Int) {
    init { require(count > 0) }

    fun price(n: Int, tax: Int = 0): Int {
        return n + tax
    }

    fun lid(): Lid = Lid(count)

    fun notes(): List<String>? = listOf("a")

    fun twice() = Box(count * 2)

    suspend fun later(): Lid = lid()
}
"""


def test_a_stub_has_the_new_names_and_the_old_behaviour(tmp_path):
    test = {f"{TESTS}/BoxTest.kt": "class BoxTest {\n@Test fun a() = Box(1).price(1, tax = 2)\n}\n"}
    stub = stubs_of(tmp_path, START | {BOX: BEFORE}, {BOX: AFTER}, test)[0].files[BOX]
    text = " ".join(stub.split())
    for part in (
        "{ SMALL, TINY, LARGE }",
        'const val OPTION: String = ""',
        "val isWide: Boolean get() = false",
        "init {}",
        "private fun cut(n: Int) = n - 1",
        "fun price(n: Int, tax: Int = 0): Int { return cut(n) * count }",
        "null as Z; zero<Lid>() }",
        "fun notes(): List<String>? = null",
        "null as Z; zero { Box(count * 2) } }",
        "suspend fun later(): Lid = TODO()",
    ):
        assert part in text
    assert text.count("fun price") == 1


def test_a_data_class_alone_has_no_stub(tmp_path):
    test = {f"{TESTS}/LidTest.kt": "class LidTest {\n@Test fun a() = Lid(1)\n}\n"}
    assert (
        stubs_of(tmp_path, START, {"src/main/kotlin/a/Lid.kt": "package a\n\ndata class Lid(val width: Int)\n"}, test)
        == []
    )
