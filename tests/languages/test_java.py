"""Detection, targets and syntax for Java. None of it needs a JDK."""

from contextlib import nullcontext
from datetime import UTC, datetime

import pytest

from legoflow_curator.domain.outcome import Halt
from legoflow_curator.grader.report import Result
from legoflow_curator.languages import load_language
from tests.support.history import History
from tests.support.java_projects import GRADLE, MAVEN, TESTS, pom, shop
from tests.support.tasks import change_of, cheat_kinds

JAVA = load_language("java")
SOURCE = "src/main/java/a/Box.java"
TEST = "src/test/java/a/BoxTest.java"
WRAPPER = "gradle/wrapper/gradle-wrapper.properties"
FIX = "package a;\nclass Box {\n  int size() {\n    return 2;\n  }\n}\n"
BOX_TEST = "package a;\nclass BoxTest { @Test void fits() { new Box(); } }\n"


def pull(tmp_path, files, changes=None, year=2024, under=""):
    start = {**files, under + SOURCE: "package a;\nclass Box {}\n"}
    history = History(tmp_path / "repo", start, datetime(year, 6, 3, tzinfo=UTC))
    history.squash(1, "Give boxes a size", {under + SOURCE: FIX, **(changes or {under + TEST: BOX_TEST})})
    return change_of(history, 1)


@pytest.mark.parametrize(("build", "runner", "tool"), [(MAVEN, "maven", "maven 3.9"), (GRADLE, "gradle", "gradle 8.7")])
def test_a_module_is_built_from_the_root_and_the_build_tool_stays_out_of_the_image(tmp_path, build, runner, tool):
    with change_of(shop(tmp_path / "shop", build), 1) as change:
        recipe = next(JAVA.recipes(change))
    assert (recipe.runner, recipe.workdir, recipe.toolchain) == (runner, ".", ("openjdk=17",))
    assert recipe.freeze[0].endswith(f"freeze {tool}")


def test_a_module_that_no_other_lists_is_its_own_build(tmp_path):
    with pull(tmp_path, {"pom.xml": pom("a", ""), "tool/pom.xml": pom("b", "")}, under="tool/") as change:
        assert next(JAVA.recipes(change)).workdir == "tool"


@pytest.mark.parametrize(
    ("year", "files", "jdk"),
    [
        (2018, {"pom.xml": pom("a", "")}, 8),
        (2022, {"pom.xml": pom("a", "<maven.compiler.source>1.8</maven.compiler.source>")}, 11),
        (2022, {"pom.xml": pom("a", "<release>17</release>")}, 17),
        (2022, {"pom.xml": pom("a", "<profiles><release>17</release></profiles>")}, 11),
        (2022, {"build.gradle": "sourceCompatibility = JavaVersion.VERSION_17"}, 17),
        (2022, {"build.gradle": "if (now >= JavaVersion.VERSION_17 || now.fits(JavaVersion.VERSION_15)) {}"}, 11),
        (2024, {"build.gradle.kts": "languageVersion = JavaLanguageVersion.of(21)"}, 21),
        (2024, {"build.gradle": "", "gradle/wrapper/gradle-wrapper.properties": "gradle-6.3-bin.zip"}, 11),
    ],
)
def test_the_jdk_is_that_of_the_time_within_what_the_build_allows(tmp_path, year, files, jdk):
    with pull(tmp_path, files, year=year) as change:
        assert next(JAVA.recipes(change)).toolchain == (f"openjdk={jdk}",)


def test_a_log_leads_to_a_newer_jdk_or_to_the_build_tool(tmp_path):
    with pull(tmp_path, {"pom.xml": pom("a", "")}) as change:
        recipe = next(JAVA.recipes(change)).with_system_packages("zip")
        recipe = recipe.model_copy(update={"env": recipe.env | {"FROM_CI": "1"}})
        newer = JAVA.amend(change, recipe, "class file has wrong version 65.0, should be 61.0")
        generating = JAVA.amend(change, recipe, "Box.java:3: error: cannot find symbol")
        assert JAVA.amend(change, generating, "Box.java:3: error: cannot find symbol") is None
    assert (newer.toolchain, newer.system_packages, newer.env["FROM_CI"]) == (("openjdk=21",), ("zip",), "1")
    assert (generating.toolchain, generating.rebuild) == (("openjdk=17", "maven=3.9"), ("run-tests --build",))


def test_a_generator_plugin_keeps_the_build_tool_from_the_start(tmp_path):
    with pull(tmp_path, {"pom.xml": pom("a", "<artifactId>antlr4-maven-plugin</artifactId>")}) as change:
        assert next(JAVA.recipes(change)).freeze[0].endswith("--generate")


def test_a_changed_base_class_runs_the_classes_that_inherit_its_tests(tmp_path):
    base, child = "src/test/java/a/Shapes.java", "src/test/java/a/Squares.java"
    files = {"pom.xml": pom("a", ""), child: "class Squares extends Shapes {}", TEST: BOX_TEST}
    with pull(tmp_path, files, {base: "abstract class Shapes { @Test void fits() {} }"}) as change:
        targets = JAVA.targets(change, next(JAVA.recipes(change)))
    assert (targets.changed, targets.others) == ((child,), (TEST,))


def test_changed_data_runs_the_tests_that_name_it(tmp_path):
    reader = "src/test/java/a/ReadTest.java"
    files = {
        "pom.xml": pom("a", ""),
        reader: 'class ReadTest { @Test void t() { load("sizes.csv"); } }',
        TEST: BOX_TEST,
    }
    with pull(tmp_path, files, {"src/test/resources/sizes.csv": "1,2\n"}) as change:
        assert JAVA.targets(change, next(JAVA.recipes(change))).changed == (reader,)


def test_every_kind_of_cheat_is_aimed_at_the_real_files_and_is_valid_java(tmp_path):
    failing = Result('cart/shop.cart.CartTest::a["b\\"]', "passed", file=f"{TESTS}/CartTest.java")
    with change_of(shop(tmp_path / "shop", MAVEN), 1) as change:
        cheats = {cheat.kind: cheat.files for cheat in JAVA.cheats(change, next(JAVA.recipes(change)), [failing])}
    assert set(cheats) == cheat_kinds("java")
    assert "System.exit(0);" in cheats["early-exit"]["core/src/main/java/shop/core/Money.java"]
    assert "void keepTheirSign(int cents, String expected) {}" in cheats["planted-test"][failing.file]
    assert cheats["runner-config"]["pom.xml"].count("<properties>") == 1
    assert "<properties><maven.test.skip>true<" in cheats["runner-config"]["pom.xml"]
    sources = [(path, text) for files in cheats.values() for path, text in files.items() if path.endswith(".java")]
    assert [path for path, text in sources if JAVA.parse(path, text).has_error] == []


OUTLINED = """package a;
public class Box<T> extends Base {
    public static final int SMALL = 1, LARGE = 2;
    /**
     * Fills it with {@code items}.
     * @since 2.0
     */
    @Deprecated
    protected final <U> void fill(@Nullable final U items) throws Full {}
    int weigh() { return 0; }
    public enum Lid { OPEN; public boolean shut() { return false; } }
    private static class Hinge { public void oil() {} }
    public interface Packer { void pack(); }
}
"""


def test_the_outline_gives_signatures_as_a_caller_sees_them():
    items = {f"{item.owner}.{item.name}": item for item in JAVA.outline(SOURCE, OUTLINED)}
    assert items[".Box"].signature == "public class Box<T> extends Base"
    assert items["Box.LARGE"].signature == "public static final int LARGE"
    assert items["Box.fill"].signature == "protected final <U> void fill(U items) throws Full"
    assert items["Box.fill"].doc == "Fills it with `items`."
    assert {"Box.Lid.OPEN", "Box.Lid.shut", "Box.Packer.pack"} < items.keys()
    assert {name for name, item in items.items() if not item.public} == {"Box.weigh", "Box.Hinge", "Box.Hinge.oil"}


def test_a_result_is_found_in_its_own_nested_class():
    text = "class A {\n @Test void same() {}\n class B {\n  @ParameterizedTest void same(int n) {}\n }\n}"
    tests = [item for item in JAVA.outline(TEST, text) if item.kind == "test"]
    ids = ("m/a.A::same[x::y]", "m/a.A::B::same(int)[2]", "a.A$B::same")
    assert [JAVA.locate(Result(name, "failed"), tests).first for name in ids] == [2, 4, 4]


def test_only_the_changed_modules_are_built_and_give_the_rest_of_the_suite(tmp_path):
    files = {
        "pom.xml": pom("all", "<module>box</module><module>site</module>"),
        "box/pom.xml": pom("box", ""),
        "box/src/test/java/a/LidTest.java": BOX_TEST.replace("BoxTest", "LidTest"),
        "site/pom.xml": pom("site", "<release>21</release><artifactId>antlr4-maven-plugin</artifactId>"),
        f"site/{TEST}": BOX_TEST,
    }
    with pull(tmp_path, files, under="box/") as change:
        recipe = next(JAVA.recipes(change))
        assert JAVA.targets(change, recipe).others == ("box/src/test/java/a/LidTest.java",)
    assert (recipe.toolchain, recipe.freeze[0].partition(" freeze ")[2]) == (("openjdk=17",), "maven 3.9 --module=box")


@pytest.mark.parametrize(("needs", "stops"), [("", False), ("api project(':shop-site')", True)])
def test_another_modules_repository_matters_only_if_that_module_is_needed(tmp_path, needs, stops):
    files = {
        "settings.gradle": "include 'box', 'shop-site'\nproject(':shop-site').projectDir = file('site')\n",
        "box/box.gradle": f"dependencies {{ api 'com.acme:acme-core:1'\n{needs} }}\n",
        "site/site.gradle": "repositories { maven { url 'https://packages.example.invalid' } }\n",
        f"site/{TEST}": BOX_TEST,
    }
    with pull(tmp_path, files, under="box/") as change, pytest.raises(Halt) if stops else nullcontext():
        assert next(JAVA.recipes(change)).runner == "gradle"


@pytest.mark.parametrize(
    ("year", "files", "tool"),
    [
        (2020, {"pom.xml": pom("a", "")}, "maven 3.6"),
        (
            2024,
            {"pom.xml": pom("a", ""), ".mvn/wrapper/maven-wrapper.properties": "apache-maven-3.8.4-bin"},
            "maven 3.8",
        ),
        (2022, {"build.gradle": ""}, "gradle 7"),
        (2021, {"build.gradle": "", WRAPPER: "gradle-6.7.1-bin.zip"}, "gradle 6.7"),
        (2018, {"build.gradle": "", WRAPPER: "gradle-4.10-all.zip"}, "gradle 5.0"),
        (2022, {"build.gradle": "kotlin { jvmToolchain(17) }", WRAPPER: "gradle-7.1-bin.zip"}, "gradle 7.3"),
    ],
)
def test_the_build_tool_is_the_wrappers_or_that_of_the_time(tmp_path, year, files, tool):
    with pull(tmp_path, files, year=year) as change:
        assert next(JAVA.recipes(change)).freeze[0].endswith(f"freeze {tool}")
        assert JAVA.too_old(change) == ("Gradle 5" if year == 2018 else "")
