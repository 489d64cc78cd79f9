"""From what a build tool says to a description of the project.

tests/data/java/gradle-*.json are what describe.gradle wrote under Gradle 8.11 for tests/support/java_projects.py.
"""

import json
from pathlib import Path

import pytest

from legoflow_curator.languages.java.provision import gradle, maven
from legoflow_curator.languages.java.provision.artifacts import Artifact, with_launcher
from legoflow_curator.languages.java.provision.pom import Pom
from legoflow_curator.languages.java.provision.units import compiler_options

DATA = Path(__file__).parent.parent / "data/java"


def test_gradle_projects_become_units_that_name_each_other():
    modules = [json.loads(file.read_text()) for file in sorted(DATA.glob("gradle-*.json"))]
    frozen = gradle.describe(modules, 17, generate=False)
    unit = frozen.project.owner("cart/src/test/java/shop/cart/CartTest.java")
    assert [entry for entry in unit.runtime if not entry.endswith(".jar")] == ["cart:main", "core:main"]
    assert unit.options[-2:] == ["--release", "11"]
    assert "-Dshop.currency=EUR" in unit.jvm_arguments
    assert Artifact("org.junit.platform", "junit-platform-launcher", "1.10.2") in frozen.artifacts


def test_a_release_of_the_project_is_never_pinned_even_when_a_library_needs_it():
    build = "".join(
        f"<{tag}>/app/src/{tag}</{tag}>"
        for tag in ("sourceDirectory", "testSourceDirectory", "outputDirectory", "testOutputDirectory")
    )
    xml = f"<project><groupId>shop</groupId><artifactId>core</artifactId><build>{build}</build></project>"
    listing = "/app/src\nother:checker:2::jar:test\nshop:core:9.0::jar:test\n"
    frozen = maven.describe([Pom(xml, listing)], 17, generate=False)
    assert frozen.artifacts == {Artifact("other", "checker", "2")}
    assert frozen.project.unit(".:test").runtime == [".:main", Artifact("other", "checker", "2").installed]


@pytest.mark.parametrize(
    ("release", "source", "given", "jdk", "expected"),
    [
        ("8", "", [], 8, ["-source", "8", "-target", "8"]),
        ("", "1.6", [], 21, ["-source", "8", "-target", "8"]),
        ("", "${unset}", ["-Werror", "-Xlint:all", "-parameters"], 17, ["-parameters"]),
        ("", "", ["--add-exports", "a/b=ALL-UNNAMED", "-Xplugin:X"], 17, ["--add-exports", "a/b=ALL-UNNAMED"]),
    ],
)
def test_compiler_options_fit_the_jdk_and_leave_linters_out(release, source, given, jdk, expected):
    assert compiler_options(release, source, "", given, jdk) == ["-encoding", "UTF-8", *expected]


def test_junit_3_is_launched_by_junit_4():
    assert with_launcher([Artifact("junit", "junit", "3.8.2")])[0] == Artifact("junit", "junit", "4.13.2")


@pytest.mark.parametrize(
    ("file", "path"),
    [("b-1-jre-tests.jar", "x/y/b/1-jre/b-1-jre-tests.jar"), ("b-1-android.jar", "x/y/b/1-android/b-1-android.jar")],
)
def test_a_downloaded_file_is_pinned_where_the_repository_keeps_it(file, path):
    assert Artifact.of_file("x.y", "b", "1-jre", file).path == path
