"""From what a build tool says to a description of the project.

tests/data/java/gradle-*.json are what describe.gradle wrote under Gradle 8.11 for tests/support/java_projects.py.
"""

import json
import zipfile
from pathlib import Path

import pytest

from legoflow_curator.languages.java.provision import gradle, maven, units
from legoflow_curator.languages.java.provision.artifacts import Artifact, with_launcher
from legoflow_curator.languages.java.provision.asking import published_name
from legoflow_curator.languages.java.provision.pom import Pom
from legoflow_curator.languages.java.provision.releases import Releases
from legoflow_curator.languages.java.provision.tools import nearest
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


@pytest.mark.parametrize(
    ("wanted", "chosen"), [("6", "6.10.0"), ("6.1", "6.1.1"), ("6.7", "6.8.2"), ("6.11", "6.10.0"), ("4.10", "")]
)
def test_the_nearest_release_of_a_build_tool_is_taken_within_its_major_version(wanted, chosen):
    assert nearest(wanted, ["5.6.4", "6.1.0", "6.1.1", "6.10.0", "6.8.2", "7.0.0"]) == chosen


def test_a_file_that_gradle_renames_is_pinned_by_its_name_in_the_repository(tmp_path):
    metadata = {"variants": [{"files": [{"name": "b-jvm-2.jar", "url": "b-2.jar"}]}]}
    (tmp_path / "digest").mkdir()
    (tmp_path / "digest/b-2.module").write_text(json.dumps(metadata))
    assert published_name(tmp_path / "other/b-jvm-2.jar") == "b-2.jar"


@pytest.mark.parametrize(("classes", "unit"), [(("Box", "Box$Lid", "Cart", "Gone"), "core"), (("Box", "X", "Y"), "")])
def test_a_release_under_another_name_is_known_by_its_classes(tmp_path, classes, unit):
    (tmp_path / "Box.java").write_text("package a;\nclass Box {}\n")
    (tmp_path / "More.kt").write_text("package a\nclass Cart\n")
    with zipfile.ZipFile(tmp_path / "b.jar", "w") as jar:
        for name in classes:
            jar.writestr(f"a/{name}.class", "")
    assert Releases({"core": [str(tmp_path)]}).unit_in(tmp_path / "b.jar") == unit


def test_only_what_the_chosen_projects_need_is_kept_and_a_source_set_that_fails_stops_no_other():
    cart, core = (json.loads(file.read_text()) for file in sorted(DATA.glob("gradle-*.json")))
    cart["sourceSets"].append({"name": "integrationTest", "outputs": [], "error": "Could not find a:b:1."})
    frozen = gradle.describe([cart, core | {"chosen": False}], 17, generate=False)
    assert [unit.name for unit in frozen.project.units] == ["cart:main", "cart:test", "core:main"]


def test_mavens_templates_are_sources_with_the_values_that_they_use(tmp_path, monkeypatch):
    for module in (maven, units):
        monkeypatch.setattr(module, "ROOT", tmp_path)
    (tmp_path / "Version.java").write_text('class Version { String it = "${project.version}"; }')
    run = f"<goals><goal>filter-sources</goal></goals><configuration><sourceDirectory>{tmp_path}</sourceDirectory></configuration>"
    plugin = f"<plugin><artifactId>templating-maven-plugin</artifactId><executions><e>{run}</e></executions></plugin>"
    pom = Pom(f"<project><version>2.1</version><build><plugins>{plugin}</plugins></build></project>", ".")
    (templates,) = maven.describe([pom], 17, generate=False).project.unit(".:main").templates
    assert templates.replacements == {"${project.version}": "2.1"}
