"""Finds the build that a change belongs to, and the versions of the tools that it asks for."""

import posixpath
import re
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from pathlib import PurePosixPath

from legoflow_curator.languages.java import SUFFIXES, modules
from legoflow_curator.languages.java.provision.tools import MAVEN
from legoflow_curator.languages.java.targets import changed_targets
from legoflow_curator.sources.change import Change
from legoflow_curator.sources.git import Tree

JDKS = {
    8: date(2014, 3, 18),
    11: date(2018, 9, 25),
    17: date(2021, 9, 14),
    21: date(2023, 9, 19),
    25: date(2025, 9, 16),
}
# Libraries that rewrite bytecode, and the projects that pin them, take long to catch up with a JDK.
_SETTLED = timedelta(days=730)
_GRADLES = {
    5: date(2018, 11, 26),
    6: date(2019, 11, 8),
    7: date(2021, 4, 9),
    8: date(2023, 2, 13),
    9: date(2025, 7, 31),
}
_MAVENS = {"3.5": date(2017, 4, 7), "3.6": date(2018, 11, 1), "3.8": date(2021, 4, 4), MAVEN: date(2023, 1, 31)}
_FIRST_GRADLE_ON = {17: (7, 3), 21: (8, 5), 25: (9, 1)}
_GRADLE_RUNS_ON = {5: (8, 11), 6: (8, 11), 7: (8, 17), 8: (8, 21), 9: (17, 25)}
_BUILD_FILES = {"maven": ("pom.xml",), "gradle": ("build.gradle", "build.gradle.kts")}
_SETTINGS = ("settings.gradle", "settings.gradle.kts")
_LEVEL = re.compile(
    r"<(?:maven\.compiler\.)?(?:release|source|target|testRelease|testSource|java\.version)>\s*(?:1\.)?(\d+)\s*<"
    r"|(?:JavaLanguageVersion\.of\(|jvmToolchain\(|(?:(?<![=<>!])=|Compatibility\(?)\s*(?:\w+\.)?VERSION_(?:1_)?"
    r"|Compatibility\s*=\s*[\"']?(?:1\.)?|release(?:\.set\(|\s*=\s*))(\d+)\b"
)
_GENERATOR = re.compile(
    r"(?:antlr\d?|protobuf|javacc|jflex|jaxb\d?|avro|modello|scala)-maven-plugin|<compilerPlugins>"
    r"|maven-(?:antlr|jaxb\d?|javacc)-plugin|[\"'](?:antlr|com\.google\.protobuf)[\"']"
)
_GRADLE_FILE = re.compile(r"\.gradle(\.kts)?$|\.versions\.toml$|(^|/)(buildSrc|build-logic)/.*\.(kt|groovy)$")


@dataclass(frozen=True)
class Build:
    tree: Tree
    tool: str
    root: str
    merged_on: date
    modules: tuple[str, ...] = ()
    """Those that are built, with what they need. Empty stands for all."""

    @cached_property
    def files(self) -> list[str]:
        """Its build files, but for those that are test data."""
        name = re.compile(r"(^|/)pom\.xml$") if self.tool == "maven" else _GRADLE_FILE
        files = [path for path in self.tree if name.search(path) and PurePosixPath(path).is_relative_to(self.root)]
        self.tree.preload(files)
        data = "src/" if self.tool == "maven" else "src/(?!main/(kotlin|groovy|java)/)"
        return [path for path in files if not re.search(data, path.removeprefix(self.root))]

    @cached_property
    def related_files(self) -> list[str]:
        return modules.related(self.tree, self.root, self.modules, self.files)

    @cached_property
    def _text(self) -> str:
        text = "\n".join(map(self.tree.text, self.related_files))
        # A profile that asks for a newer JDK is one that such a JDK turns on.
        return re.sub(r"(?s)<!--.*?-->|<profiles>.*?</profiles>", "", text)

    @property
    def generates_code(self) -> bool:
        return bool(_GENERATOR.search(re.sub(r"(?s)<pluginManagement>.*?</pluginManagement>", "", self._text)))

    def version(self, jdk: int) -> str:
        """The wrapper's, else that of the time, or the first after it that runs on `jdk`."""
        if self.tool == "gradle":
            first = _FIRST_GRADLE_ON.get(jdk, ())
            is_early = len(self._gradle) > 1 and self._gradle[:1] == first[:1] and self._gradle < first
            return ".".join(map(str, first if is_early else self._gradle))
        asked = re.search(r"apache-maven-(3\.\d+)\.", self._text_of(".mvn/wrapper/maven-wrapper.properties"))
        if asked and asked[1] in _MAVENS:
            return asked[1]
        day = max(self.merged_on, JDKS[jdk])
        return max((version for version, since in _MAVENS.items() if since <= day), default=min(_MAVENS))

    @property
    def too_old(self) -> str:
        """The oldest Gradle that there is, where the build is from before it."""
        return f"Gradle {min(_GRADLES)}" if self.tool == "gradle" and self._asked_gradle < (min(_GRADLES),) else ""

    @cached_property
    def _gradle(self) -> tuple[int, ...]:
        """Gradle breaks builds between major versions."""
        return (min(_GRADLES), 0) if self.too_old else min(self._asked_gradle, (max(_GRADLES), 99))

    @cached_property
    def _asked_gradle(self) -> tuple[int, ...]:
        asked = re.search(r"gradle-(\d+)\.(\d+)", self._text_of("gradle/wrapper/gradle-wrapper.properties"))
        current = max((major for major, day in _GRADLES.items() if day <= self.merged_on), default=0)
        return tuple(map(int, asked.groups())) if asked else (current,)

    def _text_of(self, path: str) -> str:
        return self.tree.text(posixpath.normpath(f"{self.root}/{path}"))

    @cached_property
    def jdks(self) -> list[int]:
        """The one of its time, then older ones, then newer ones."""
        oldest, newest = _GRADLE_RUNS_ON[self._gradle[0]] if self.tool == "gradle" else (min(JDKS), max(JDKS))
        levels = [int(first or second) for first, second in _LEVEL.findall(self._text)]
        needed = max([oldest, *(level for level in levels if level <= max(JDKS))])
        usable = [jdk for jdk in JDKS if needed <= jdk <= newest] or [newest]
        settled = [jdk for jdk in usable if JDKS[jdk] + _SETTLED <= self.merged_on]
        return [*reversed(settled), *(jdk for jdk in usable if jdk not in settled)]


def find_builds(change: Change) -> list[Build]:
    """The builds that hold the changed tests. Where a project has both, Maven's comes first: it starts faster."""
    paths = [path for path in change.tests.paths if path.endswith((*SUFFIXES, ".groovy", ".scala"))] or list(
        change.source_paths
    )
    folders = [str(folder) for folder in PurePosixPath(paths[0]).parents] if paths else ["."]
    roots = {"maven": _maven_root(change.merged, folders), "gradle": _gradle_root(change.merged, folders)}
    day = change.pr.merged_at.date()
    return [Build(change.merged, tool, root, day, _modules(change, root)) for tool, root in roots.items() if root]


def _modules(change: Change, root: str) -> tuple[str, ...]:
    sources = (path for path in change.source_paths if path.endswith(SUFFIXES))
    return modules.chosen(change.merged, root, [*changed_targets(change, root), *sources])


def _holding(tree: Tree, folders: list[str], names: tuple[str, ...]) -> list[str]:
    return [folder for folder in folders if any(str(PurePosixPath(folder, name)) in tree for name in names)]


def _maven_root(tree: Tree, folders: list[str]) -> str:
    """The nearest module, or the outermost one that lists it."""
    root = ""
    for folder in _holding(tree, folders, _BUILD_FILES["maven"]):
        listed = re.findall(r"<module>\s*(.*?)\s*</module>", tree.text(str(PurePosixPath(folder, "pom.xml"))))
        if not root or root in {posixpath.normpath(f"{folder}/{name.removesuffix('pom.xml')}") for name in listed}:
            root = folder
    return root


def _gradle_root(tree: Tree, folders: list[str]) -> str:
    return next(iter(_holding(tree, folders, _SETTINGS) or _holding(tree, folders, _BUILD_FILES["gradle"])), "")
