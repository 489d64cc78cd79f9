"""What the descriptions of Maven and Gradle projects have in common."""

import os
import re
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from legoflow_curator.languages.java.grading.model import ROOT, Project
from legoflow_curator.languages.java.provision.artifacts import Artifact

_PAIRED = ("--add-exports", "--add-modules")
_SHAPES_CLASSES = re.compile(r"-parameters|--enable-preview|-A.+|-proc:none|-XDignore\.symbol\.file|--add-(exp|mod).+")
_KOTLIN_SETTINGS = {
    "jvmTarget": "-jvm-target",
    "languageVersion": "-language-version",
    "apiVersion": "-api-version",
    "jvmDefault": "-jvm-default",
    "moduleName": "-module-name",
}
_KOTLIN_LINTER = re.compile(r"-Werror|-Wextra|-progressive|-Xprogressive|-Xexplicit-api.*|-Xwarning-level.*")
_UNUSABLE = re.compile(r"[$@]\{|/tmp/provision|^-javaagent:")


@dataclass(frozen=True)
class Frozen:
    project: Project
    artifacts: set[Artifact]
    own: set[str]
    """`group:name` of each of the project's modules."""


@dataclass(frozen=True)
class Pins:
    """Collects the jars of every class path."""

    artifacts: set[Artifact] = field(default_factory=set)

    def classpath(self, entries: Iterable[Artifact | str]) -> list[str]:
        usable = [entry for entry in entries if isinstance(entry, str) or entry.is_jar]
        self.artifacts.update(entry for entry in usable if isinstance(entry, Artifact))
        return list(dict.fromkeys(entry if isinstance(entry, str) else entry.installed for entry in usable))


def relative(path: str) -> str:
    return os.path.relpath(ROOT / path, ROOT)


@cache
def jdk_version() -> int:
    done = subprocess.run(["javac", "-version"], capture_output=True, text=True, check=True)
    return int(re.findall(r"javac (?:1\.)?(\d+)", done.stdout + done.stderr)[0])


def compiler_options(release: str, source: str, encoding: str, given: Sequence[str], jdk: int) -> list[str]:
    """The options that shape the classes. Linters are left out, since a warning is no reason to fail a solver."""
    kept = [item for before, item in zip(["", *given], given, strict=False) if _is_kept(before, item)]
    options = ["-encoding", encoding or "UTF-8", *kept]
    if asked := re.fullmatch(r"(?:1\.)?(\d+)", release or source):
        oldest = 8 if jdk >= 20 else 7 if jdk >= 12 else 6
        level = str(max(int(asked[1]), oldest))
        options += ["--release", level] if release and jdk > 8 else ["-source", level, "-target", level]
    return options


def _is_kept(before: str, option: str) -> bool:
    return before in _PAIRED or bool(_SHAPES_CLASSES.fullmatch(option))


def kotlin_options(settings: Mapping[str, str], given: Sequence[str]) -> list[str]:
    """`settings` has the names that both build tools use. As for javac, linters are left out."""
    options = [item for name, flag in _KOTLIN_SETTINGS.items() if settings.get(name) for item in (flag, settings[name])]
    options += ["-java-parameters"] * (settings.get("javaParameters") == "true")
    return [*options, *(option for option in given if not _KOTLIN_LINTER.fullmatch(option))]


def jvm_arguments(given: Iterable[str]) -> list[str]:
    """Without agents, and without what a plugin was to fill in: both are nearly always for measuring coverage."""
    return [argument for argument in given if not _UNUSABLE.search(argument)]
