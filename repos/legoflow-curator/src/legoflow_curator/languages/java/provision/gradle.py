"""Turns what describe.gradle says of each source set into a description of the project."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from legoflow_curator.languages.java.grading.model import REPOSITORY, ROOT, Kotlin, Project, Resources, Unit
from legoflow_curator.languages.java.provision import tools
from legoflow_curator.languages.java.provision.artifacts import Artifact, with_launcher
from legoflow_curator.languages.java.provision.asking import HOME, OPTIONS, Gradle, demand_option, published_name
from legoflow_curator.languages.java.provision.releases import Releases
from legoflow_curator.languages.java.provision.units import (
    Frozen,
    Pins,
    compiler_options,
    jdk_version,
    jvm_arguments,
    kotlin_options,
    relative,
)

Answer = Mapping[str, Any]
_NO_PLUGINS = (
    "kotlin-script",
    "kotlin-stdlib",
    "kotlinx-coroutines",
    "kotlin-annotation-processing",
    "symbol-processing",
)
_GENERATE = ("classes", "processTestResources")


def freeze(version: str, wanted: Sequence[str], *, generate: bool) -> Frozen:
    with closing(Gradle(version, wanted)) as gradle:
        # With `generate` the scripts run again in the image, as they are.
        modules = gradle.describe(may_omit=not generate)
        frozen = describe(modules, jdk_version(), generate=generate)
        project = replace(frozen.project, left_out=gradle.omissions.plugins)
        if generate:
            tasks = [f"{module['path'].rstrip(':')}:{task}" for module in modules for task in _GENERATE]
            gradle.run(*tasks)
            frozen.artifacts.update(_downloaded())
            offline = [
                "--offline",
                "--init-script",
                str(tools.FILES / "offline.gradle"),
                f"-Dcurator.pinned={REPOSITORY}",
            ]
            command = ["gradle", "--no-daemon", *OPTIONS, demand_option(on_demand=gradle.on_demand), *offline, *tasks]
            folders = [".gradle", *(relative(module["build"]) for module in modules)]
            project = replace(project, generate=command, generated=folders)
    return replace(frozen, project=project)


def describe(modules: Sequence[Answer], jdk: int, *, generate: bool) -> Frozen:
    groups = {_name(module, group["name"]): (module, group) for module in modules for group in module["sourceSets"]}
    known = {module["key"]: _name(module, "main") for module in modules}
    for name, (module, group) in groups.items():
        known |= dict.fromkeys((*group["outputs"], f"{module['path']} {group['name']}"), name)
    releases = Releases({name: _sources(group) for name, (_, group) in groups.items() if group["name"] == "main"})
    lists = {name: _class_paths(name, group, known, releases) for name, (_, group) in groups.items()}
    kept: set[str] = set()
    for name, (module, group) in groups.items():
        if module.get("chosen", True) and (group["name"] == "main" or _is_test(group)):
            needed = _needed(name, lists)
            if errors := [groups[other][1]["error"] for other in sorted(needed) if "error" in groups[other][1]]:
                print(f"{name} is left out. {errors[0]}", file=sys.stderr)
            else:
                kept |= needed
    pins = Pins()
    units = [
        (_unit(module, group, lists[name], pins, jdk), group)
        for name, (module, group) in groups.items()
        if name in kept
    ]
    project = Project([_left_to_gradle(unit, group) if generate else unit for unit, group in units])
    return Frozen(project, pins.artifacts, {module["key"] for module in modules})


def _name(module: Answer, group: str) -> str:
    return f"{relative(module['folder'])}:{group}"


def _is_test(group: Answer) -> bool:
    return "test" in group["name"].lower()


def _sources(group: Answer) -> list[str]:
    folders = (*group.get("sources", ()), *(group.get("kotlin") or {}).get("sources", ()))
    return list(dict.fromkeys(map(relative, folders)))


ClassPaths = Mapping[str, list[Artifact | str]]


def _class_paths(name: str, group: Answer, known: Mapping[str, str], releases: Releases) -> ClassPaths:
    kotlin = group.get("kotlin") or {}
    own = {key: _entries(group.get(key, []), known, releases) for key in ("classpath", "processors", "runtime")}
    own |= {key: _entries(kotlin.get(key, []), {}, Releases({})) for key in ("compiler", "plugins")}
    return {key: [entry for entry in entries if entry != name] for key, entries in own.items()}


def _needed(name: str, lists: Mapping[str, ClassPaths]) -> set[str]:
    found, fresh = set[str](), {name}
    while fresh:
        found |= fresh
        named = (entry for unit in fresh for entries in lists[unit].values() for entry in entries)
        fresh = {entry for entry in named if isinstance(entry, str) and entry in lists} - found
    return found


def _unit(module: Answer, group: Answer, paths: ClassPaths, pins: Pins, jdk: int) -> Unit:
    return Unit(
        name=_name(module, group["name"]),
        folder=relative(module["folder"]),
        is_test=_is_test(group),
        sources=_sources(group),
        excludes=group["excludes"],
        resources=[Resources(relative(folder), excludes=["**/*.java"]) for folder in group["resources"]],
        options=compiler_options(group["release"], group["source"], group["encoding"], group["arguments"], jdk),
        classpath=pins.classpath(paths["classpath"]),
        processors=pins.classpath(paths["processors"]),
        runtime=pins.classpath(with_launcher(paths["runtime"]) if _is_test(group) else paths["runtime"]),
        jvm_arguments=jvm_arguments(group["jvmArguments"]),
        usual_output=relative(group["classes"]),
        kotlin=_kotlin(group["kotlin"], paths, pins) if group.get("kotlin") else None,
    )


def _kotlin(answer: Answer, paths: ClassPaths, pins: Pins) -> Kotlin:
    """Without the plugins for scripts and for processors, which only tasks of Gradle's own use."""
    compiler = set(paths["compiler"])
    jars = (jar for jar in paths["plugins"] if isinstance(jar, Artifact) and jar not in compiler)
    plugins = [jar for jar in jars if not jar.name.startswith(_NO_PLUGINS)]
    given = [*answer["arguments"], *(f"-Xopt-in={name}" for name in dict.fromkeys(answer["optIn"]))]
    for option in answer["pluginOptions"] if plugins else ():
        given += ["-P", option] * (
            not option.startswith(("plugin:kotlin.scripting", "plugin:org.jetbrains.kotlin.kapt"))
        )
    return Kotlin(pins.classpath(paths["compiler"]), kotlin_options(answer["settings"], given), pins.classpath(plugins))


def _entries(files: list[Answer], known: Mapping[str, str], releases: Releases) -> Iterator[Artifact | str]:
    for item in files:
        file = Path(item["file"])
        if str(file) in known:
            yield known[str(file)]
        elif "project" in item:
            group = "testFixtures" if "test-fixtures" in file.name else "main"
            yield from filter(None, [known.get(f"{item['project']} {group}")])
        elif "module" in item:
            owner, name, version = item["module"]
            # A module stands in for any release of itself that a library depends on, since a release may hold the fix.
            own = known.get(f"{owner}:{name}") or releases.unit_in(file)
            yield own or Artifact.of_file(owner, name, version, published_name(file))
        elif file.is_relative_to(ROOT) and file.exists():
            yield relative(str(file))


def _left_to_gradle(unit: Unit, group: Answer) -> Unit:
    if group["name"] == "main":
        return replace(unit, prebuilt=[relative(folder) for folder in group["outputs"]])
    if group["name"] == "test":
        return replace(unit, resources=[Resources(relative(group["copies"]))], usual_output="")
    return replace(unit, usual_output="")


def _downloaded() -> Iterator[Artifact]:
    for file in HOME.glob("caches/modules-2/files-2.1/*/*/*/*/*"):
        group, name, release, _, _ = file.parts[-5:]
        yield Artifact.of_file(group, name, release, published_name(file))
