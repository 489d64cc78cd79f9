"""What is left out of a Gradle build when a plugin cannot be fetched. The failures are worded as Gradle 6 to 8 do."""

import pytest

from legoflow_curator.languages import load_language
from legoflow_curator.languages.java.grading.model import LEFT_OUT
from legoflow_curator.languages.java.provision.plugins import Omissions
from legoflow_curator.languages.java.provision.scripts import without_statements

SCRIPT = """import tidy.Rules
allprojects {
    version = "1 } ${'}'}" // {
    tidy {
        target '**/*.java',
            'b' /* } */
    }
    if (strict) {
        check()
    }
    else {
        skip()
    }
    tasks.named('a')
        .configure { }
}
"""


def lines_kept(text):
    return [number for number, line in enumerate(text.split("\n"), 1) if line.split("/*")[0].split("//")[0].strip()]


@pytest.mark.parametrize(
    ("line", "gone"),
    [(1, [1]), (3, [3]), (4, [4, 5, 6, 7]), (6, [5, 6]), (8, [*range(8, 14)]), (12, [12]), (15, [14, 15])],
)
def test_the_innermost_statement_on_a_line_goes_whole(line, gone):
    assert lines_kept(without_statements(SCRIPT, [line], groovy=True)) == [n for n in range(1, 17) if n not in gone]


def failure(script, line, cause):
    return f"FAILURE: Build failed.\n\n* Where:\nBuild file '{script}' line: {line}\n\n* What went wrong:\n{cause}\n"


def unknown(script, line, plugin):
    return failure(
        script, line, f"Plugin [id: '{plugin}', version: '1.0'] was not found in any of the following sources:"
    )


@pytest.mark.parametrize("request_", ['id("a.tidy") version "1.0"', "alias(libs.plugins.tidy.up)"])
def test_a_plugin_goes_alone_though_gradle_blames_the_whole_list_and_then_its_uses_go(tmp_path, request_):
    script = tmp_path / "build.gradle.kts"
    script.write_text(f'plugins {{\n  kotlin("jvm")\n  {request_}\n}}\ntidy {{\n  all()\n}}\ngroup = "a"\n')
    (tmp_path / "gradle").mkdir()
    (tmp_path / "gradle/libs.versions.toml").write_text('[plugins]\ntidy-up = { id = "a.tidy" }\nb = "a.tidy.b:1"\n')
    omissions = Omissions(tmp_path)
    assert omissions.adapt(unknown(script, 1, "a.tidy"))
    assert omissions.adapt(f"e: file://{script}:5:1: Unresolved reference: tidy\ne: file://{script}:6:3: Unresolved")
    assert (script.read_text().split(), omissions.plugins) == (
        ["plugins", "{", 'kotlin("jvm")', "}", "group", "=", '"a"'],
        ["a.tidy"],
    )


def test_a_failure_with_every_plugin_there_is_the_builds_own(tmp_path):
    (script := tmp_path / "build.gradle").write_text("explode()\n")
    assert not Omissions(tmp_path).adapt(failure(script, 1, "Could not find method explode()"))
    assert script.read_text() == "explode()\n"


def test_a_library_of_plugins_goes_with_whatever_it_lacks_and_only_once(tmp_path):
    output = """> Could not resolve all artifacts for configuration ':classpath'.
   > Could not find a:tidy:1.0.
     Required by:
         project :
   > Could not find b:markdown:2.0.
     Required by:
         project : > c:docs:1.0 > c:core:1.0
"""
    omissions = Omissions(tmp_path)
    assert (omissions.adapt(output), omissions.libraries, omissions.adapt(output)) == (
        True,
        ["a:tidy", "c:docs"],
        False,
    )


@pytest.mark.parametrize(("name", "goes_on"), [("Versions.kt", True), ("conventions.gradle.kts", False)])
def test_a_builds_helper_code_does_without_kotlin_dsl_and_plugins_in_scripts_do_not(tmp_path, name, goes_on):
    (tmp_path / "src/main/kotlin").mkdir(parents=True)
    (tmp_path / "src/main/kotlin" / name).touch()
    (script := tmp_path / "build.gradle.kts").write_text("plugins {\n  `kotlin-dsl`\n}\n")
    omissions = Omissions(tmp_path)
    assert omissions.adapt(unknown(script, 1, "org.gradle.kotlin.kotlin-dsl")) is goes_on
    assert ('kotlin("jvm")' in script.read_text(), omissions.plugins) == (goes_on, ["org.gradle.kotlin.kotlin-dsl"])


def test_the_verdict_names_the_plugins():
    assert load_language("java").explain(f"a\n{LEFT_OUT}a.tidy, b:c\nb") == f"{LEFT_OUT}a.tidy, b:c."
