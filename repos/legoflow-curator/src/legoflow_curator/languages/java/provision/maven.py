"""Turns Maven's effective POMs into a description of the project."""

import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from legoflow_curator.languages.java.grading.model import REPOSITORY, ROOT, Kotlin, Project, Resources, Unit
from legoflow_curator.languages.java.provision import tools
from legoflow_curator.languages.java.provision.artifacts import Artifact, with_launcher
from legoflow_curator.languages.java.provision.pom import Pom
from legoflow_curator.languages.java.provision.units import (
    Frozen,
    Pins,
    compiler_options,
    jdk_version,
    jvm_arguments,
    kotlin_options,
    relative,
)

_CHECKS = ("enforcer", "rat", "checkstyle", "spotless.check", "license", "jacoco", "animal.sniffer", "fmt", "formatter")
_GENERATE = (*(f"-D{check}.skip" for check in _CHECKS), "-Dmaven.gitcommitid.skip", "process-test-resources")
_KOTLIN = "build/plugins/plugin[artifactId='kotlin-maven-plugin']"
_PLACEHOLDER = re.compile(r"\$\{([\w.-]+)\}|@([\w.-]+)@")


def freeze(version: str, wanted: Sequence[str], *, generate: bool) -> Frozen:
    poms = _ask(version, f"-Dcurator.modules={os.pathsep.join(str(ROOT / folder) for folder in wanted)}")
    compilers = {
        kotlin: _kotlin_compiler(version, kotlin) for kotlin in {pom.text(f"{_KOTLIN}/version") for pom in poms} - {""}
    }
    frozen = describe(poms, jdk_version(), generate=generate, compilers=compilers)
    if generate:
        tools.run_maven(version, *_generation(poms))
        frozen.artifacts.update(_downloaded())
    return frozen


def _ask(version: str, *arguments: str) -> list[Pom]:
    answers = Path(tempfile.mkdtemp(dir=tools.SCRATCH))
    tools.ask_maven(version, f"-Dcurator.describe={answers}", *arguments)
    return [Pom(file.read_text(), file.with_suffix(".txt").read_text()) for file in sorted(answers.glob("*.xml"))]


def _kotlin_compiler(version: str, kotlin: str) -> list[Artifact]:
    (pom,) = _ask(version, "--file", str(shutil.copy(tools.FILES / "kotlin.xml", tools.SCRATCH)), f"-Dkotlin={kotlin}")
    return [artifact for artifact, _ in pom.dependencies]


def _generation(poms: Sequence[Pom]) -> list[str]:
    return ["--projects", ",".join(pom.key for pom in poms), "--also-make", *_GENERATE]


def describe(
    poms: list[Pom], jdk: int, *, generate: bool, compilers: Mapping[str, list[Artifact]] | None = None
) -> Frozen:
    """`compilers` has the jars of each version of Kotlin."""
    modules = {pom.key: pom for pom in poms}
    pins = Pins()
    units: list[Unit] = []
    for pom in (pom for pom in poms if pom.text("packaging") != "pom"):
        main, test = _units(pom, modules, pins, jdk)
        if compiler := (compilers or {}).get(pom.text(f"{_KOTLIN}/version")):
            main, test = (_with_kotlin(pom, unit, pins.classpath(compiler)) for unit in (main, test))
        units += _left_to_maven(pom, main, test) if generate else (main, test)
    project = Project(units)
    if generate:
        offline = ["mvn", "--batch-mode", "--quiet", "--offline", f"-Dmaven.repo.local={REPOSITORY}"]
        folders = [relative(pom.text("build/directory")) for pom in poms]
        project = Project(units, [*offline, *_generation(poms)], generated=folders)
    return Frozen(project, pins.artifacts, set(modules))


def _units(pom: Pom, modules: Mapping[str, Pom], pins: Pins, jdk: int) -> tuple[Unit, Unit]:
    def entries(*scopes: str) -> list[Artifact | str]:
        return [_entry(artifact, modules) for artifact, scope in pom.dependencies if scope in scopes]

    name = f"{pom.folder}:main"
    main = replace(
        _unit(pom, "main", jdk),
        templates=list(_templates(pom)),
        classpath=pins.classpath(entries("compile", "provided")),
        processors=pins.classpath(entries("compile", "provided")),
        runtime=pins.classpath(entries("compile", "runtime")),
    )
    everything = [name, *entries("compile", "provided", "runtime", "test")]
    test = replace(
        _unit(pom, "test", jdk),
        classpath=pins.classpath(everything),
        processors=pins.classpath(everything),
        runtime=pins.classpath(with_launcher(everything)),
        jvm_arguments=jvm_arguments(_surefire_arguments(pom)),
        env=pom.table("surefire", "test", "environmentVariables"),
    )
    return main, test


def _entry(artifact: Artifact, modules: Mapping[str, Pom]) -> Artifact | str:
    """A module stands in for any release of itself that a library depends on, since a release may hold the fix."""
    if artifact.key not in modules or not artifact.is_jar:
        return artifact
    return f"{modules[artifact.key].folder}:{'test' if artifact.classifier == 'tests' else 'main'}"


def _unit(pom: Pom, kind: str, jdk: int) -> Unit:
    def named(name: str) -> str:
        return f"test{name[0].upper()}{name[1:]}" if kind == "test" else name

    def setting(name: str) -> str:
        keys = dict.fromkeys((named(name), name))
        values = (pom.setting("compiler", named("compile"), key, f"maven.compiler.{key}") for key in keys)
        return next(filter(None, values), "")

    given = [*pom.items("compiler", named("compile"), "compilerArgs"), *setting("compilerArgument").split()]
    given += ["-parameters"] * (setting("parameters") == "true") + ["-proc:none"] * (setting("proc") == "none")
    given += ["--enable-preview"] * (setting("enablePreview") == "true")
    encoding = setting("encoding") or pom.value("project.build.sourceEncoding")
    added = pom.added_sources("add-test-source" if kind == "test" else "add-source")
    return Unit(
        name=f"{pom.folder}:{kind}",
        folder=pom.folder,
        is_test=kind == "test",
        sources=[pom.path(folder) for folder in (pom.text(f"build/{named('sourceDirectory')}"), *added)],
        excludes=pom.items("compiler", named("compile"), named("excludes")),
        resources=list(_resources(pom, f"build/{named('resources')}/*")),
        options=compiler_options(setting("release"), setting("source"), encoding, given, jdk),
        usual_output=pom.path(pom.text(f"build/{named('outputDirectory')}")),
    )


def _with_kotlin(pom: Pom, unit: Unit, compiler: list[str]) -> Unit:
    """With `<extensions>` the plugin has no executions, and takes the usual folders."""
    homes = pom.configurations("kotlin-maven-plugin", "test-compile" if unit.is_test else "compile")
    homes += pom.root.iterfind(f"{_KOTLIN}/configuration")

    def texts(place: str) -> list[str]:
        return next(filter(None, ([(item.text or "").strip() for item in home.iterfind(place)] for home in homes)), [])

    names = ("jvmTarget", "languageVersion", "apiVersion", "javaParameters")
    settings = {name: "".join(texts(name)) or pom.value(f"kotlin.compiler.{name}") for name in names}
    settings["moduleName"] = pom.text("artifactId") + "-test" * unit.is_test
    folders = texts("sourceDirs/*") or [f"src/{'test' if unit.is_test else 'main'}/kotlin"]
    sources = list(dict.fromkeys([*unit.sources, *map(pom.path, folders)]))
    return replace(unit, sources=sources, kotlin=Kotlin(compiler, kotlin_options(settings, texts("args/*"))))


def _templates(pom: Pom) -> Iterator[Resources]:
    for configuration in pom.configurations("templating-maven-plugin", "filter-sources"):
        folder = pom.path(configuration.findtext("sourceDirectory", "src/main/java-templates").strip())
        yield Resources(folder, replacements=_replacements(pom, ROOT / folder))


def _resources(pom: Pom, place: str) -> Iterator[Resources]:
    for element in pom.root.iterfind(place):
        folder = pom.path(element.findtext("directory", ""))
        includes, excludes = ([e.text or "" for e in element.iterfind(f"{tag}/*")] for tag in ("includes", "excludes"))
        replacements = _replacements(pom, ROOT / folder) if element.findtext("filtering") == "true" else {}
        target = element.findtext("targetPath", "")
        if not Path(target).is_absolute() and ".." not in Path(target).parts:
            yield Resources(folder, target, includes, excludes, replacements)


def _replacements(pom: Pom, folder: Path) -> dict[str, str]:
    """Only the properties in use, so that a new version number does not make a new layer of dependencies."""
    texts = (file.read_text(errors="replace") for file in sorted(folder.rglob("*")) if file.is_file())
    values = {found[0]: pom.value(found[1] or found[2]) for text in texts for found in _PLACEHOLDER.finditer(text)}
    return {token: value for token, value in values.items() if value}


def _surefire_arguments(pom: Pom) -> list[str]:
    line = pom.setting("surefire", "test", "argLine", "argLine").replace("@{argLine}", pom.value("argLine"))
    properties = {"basedir": str(ROOT / pom.folder)} | pom.table("surefire", "test", "systemPropertyVariables")
    return [*shlex.split(line), *(f"-D{name}={value}" for name, value in properties.items())]


def _left_to_maven(pom: Pom, main: Unit, test: Unit) -> tuple[Unit, Unit]:
    sources = [*test.sources, f"{relative(pom.text('build/directory'))}/generated-test-sources/*"]
    return (
        replace(main, prebuilt=[main.usual_output]),
        replace(test, sources=sources, resources=[Resources(test.usual_output)], usual_output=""),
    )


def _downloaded() -> Iterator[Artifact]:
    for file in tools.LOCAL_REPOSITORY.rglob("*"):
        if file.is_file() and file.name.startswith(f"{file.parent.parent.name}-{file.parent.name}"):
            *group, name, version, _ = file.relative_to(tools.LOCAL_REPOSITORY).parts
            if file.suffix not in (".sha1", ".md5", ".lastUpdated"):
                yield Artifact.of_file(".".join(group), name, version, file.name)
