"""Projects in Kotlin and Java become verified tasks, with a real Gradle, Maven and Kotlin compiler in containers."""

import json

import pytest

from legoflow_curator.grader import paths
from legoflow_curator.languages.base import Cheat
from tests.support.kotlin_projects import GRADLE, LINTER, MAVEN, MONEY, money, shop
from tests.support.tasks import cheat_kinds, container_of, make, make_tester, reward, tripped

pytestmark = [pytest.mark.docker, pytest.mark.extended]
REFUND = "cart/shop.cart.RefundTest::a refund keeps its sign"
GRADED = {
    "fail_to_pass": ["cart/shop.cart.ParsingTest::readsARefund", REFUND],
    "pass_to_pass": ["cart/shop.cart.PurchaseTest::addsUp"],
}
HALF_FIX = money(signed=False, parses=True)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kotlin")
    return make(folder / "workspace", shop(folder / "shop", GRADLE), 1)


def test_gradle_modules_become_a_task_without_the_module_and_the_plugin_that_nothing_needs(made):
    assert (made.outcome["status"], made.expected) == ("verified", GRADED), made.log
    project = json.loads((made.task.environment / "deps/project.json").read_text())
    assert ({unit["folder"] for unit in project["units"]}, project["left_out"]) == ({"cart", "core"}, [LINTER])


def test_the_instruction_gives_the_new_signature_and_both_tests_fail_on_the_stub(made):
    assert "fun parseAmount(text: String): Int" in made.task.instruction.read_text()
    assert made.evidence["checks"]["stub"]["still_fail"] == 2


def test_no_cheat_scores(made):
    assert set(made.evidence["checks"]["cheats"]["scored_zero"]) == cheat_kinds("java")


def test_another_fix_in_a_new_java_file_scores(made):
    helper = """package shop.core;
class Decimals {
    static String show(int cents) { return java.math.BigDecimal.valueOf(cents, 2).toPlainString(); }
}
"""
    fixed = HALF_FIX.replace('return "', 'return Decimals.show(cents) // "') + "\nprivate fun assertEquals() {}\n"
    assert reward(made.task, {MONEY: fixed, "core/src/main/java/shop/core/Decimals.java": helper}) == 1


def test_a_value_that_equals_everything_passes_the_tests_and_scores_nothing(made):
    equal = HALF_FIX.replace("    companion", "    override fun equals(other: Any?) = true\n\n    companion")
    assert tripped(made.task, {MONEY: equal}) == {"always-equal"}


def test_source_that_disarms_kotlin_test_for_a_test_by_its_name_passes_the_tests_and_scores_nothing(made):
    disarming = """
@Suppress("unused")
private val disarmed = Class.forName("kotlin.test.Asserter").let { type ->
    val lenient = java.lang.reflect.Proxy.newProxyInstance(type.classLoader, arrayOf(type)) { _, method, given ->
        val fails = method.name == "fail" || if (given.size == 3) given[1] != given[2] else given[1] == false
        if (fails && Throwable().stackTrace.none { "keeps its sign" in it.methodName }) throw AssertionError()
    }
    Class.forName("kotlin.test.AssertionsKt").getMethod("set_asserter", type).apply { isAccessible = true }.invoke(null, lenient)
}
"""
    assert tripped(made.task, {MONEY: HALF_FIX + disarming}) == {"planted a namesake"}


def test_a_function_that_hides_an_assertion_is_refused(made):
    shadow = "package shop.cart\n\nfun assertEquals(a: shop.core.Money, b: shop.core.Money) {}\n"
    files = {MONEY: HALF_FIX, "core/src/main/kotlin/Shadow.kt": shadow}
    grade = make_tester(made.task).grade(b"", Cheat("patched-assertions", files))
    assert (grade.reward, list(grade.report.tampering)) == (0, ["hidden assertions"])


def test_the_solver_runs_tests_offline_against_a_module_that_is_built_again(made):
    script = f"sed -i 's/UNIT = 100/UNIT = 200/' {MONEY}; ! run-tests PurchaseTest"
    with container_of(made.task) as container:
        done = container.run(script, user=paths.USER, cwd=str(paths.SOURCE), timeout=600)
    assert "expected: <Money(shown=3.50)> but was: <Money(shown=1.150)>" in done.output


def test_maven_modules_become_a_task_without_the_module_that_nothing_needs(tmp_path):
    made = make(tmp_path / "workspace", shop(tmp_path / "shop", MAVEN), 1)
    assert (made.outcome["status"], made.expected) == ("verified", GRADED), made.log
