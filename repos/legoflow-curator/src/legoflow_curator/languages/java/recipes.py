"""Recipes for Java projects, and what can be learnt from their failures."""

import posixpath
import re
import shlex
from collections.abc import Iterator

from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.files import packaged
from legoflow_curator.grader import paths
from legoflow_curator.languages.java import origins
from legoflow_curator.languages.java.grading import SHIPPED
from legoflow_curator.languages.java.project import JDKS, Build, find_builds
from legoflow_curator.languages.origins import usable
from legoflow_curator.sources.change import Change

_TOOLS = "tools/legoflow_curator"
PROVISION = f"sh {paths.DEPS}/{_TOOLS}/languages/java/provision/files/provision.sh"
_DESCRIBING = re.compile(rf"{re.escape(PROVISION)} freeze maven [\d.]+( --module=\S+)*")
_MODULE = re.compile(r"""--module[= ](?:'([^']+)'|"([^"]+)"|(\S+))""")
_READ_BY_MAVEN = re.compile(r"pom[^/]*\.xml$|/\.mvn/|/src/main/[^/]*(resources|templates)[^/]*/|\.properties$")
_NEEDS_RELEASE = re.compile(
    r"(?:invalid (?:target|source) release:|release version|compatible with Java|JVM runtime version) (\d+)"
)
_NEEDS_CLASS_VERSION = re.compile(r"(?:has wrong version|\(class file version) (\d+)\.\d")
_FIRST_CLASS_VERSION = 44
_NEVER_GENERATED = re.compile(r"error: (cannot find symbol|package \S+ does not exist|unresolved reference)")


def helper_files() -> dict[str, str]:
    """`provision` and `run-tests`, laid out as in this package so that their imports hold."""
    patterns = [f"languages/java/grading/{pattern}" for pattern in SHIPPED]
    patterns += ["languages/java/provision/[!_]*.py", "languages/java/provision/files/*"]
    root = packaged(".")
    files = (file for pattern in patterns for file in sorted(root.glob(pattern)))
    return {f"{_TOOLS}/{file.relative_to(root)}": file.read_text() for file in files}


def detect(change: Change) -> Iterator[Recipe]:
    builds = usable(find_builds(change), lambda build: origins.foreign(build, generate=build.generates_code))
    for build in builds[:1]:
        yield from (_recipe(build, jdk, generate=build.generates_code) for jdk in build.jdks[:2])
        if build.generates_code:
            yield _recipe(build, build.jdks[0], generate=False)
    for build in builds[1:]:
        yield _recipe(build, build.jdks[0], generate=build.generates_code)


def modules_of(recipe: Recipe) -> list[str]:
    """Empty where the recipe freezes the whole build."""
    return ["".join(found) for found in _MODULE.findall("\n".join(recipe.freeze))]


def freeze_inputs(change: Change, recipe: Recipe) -> object:
    """Only for Maven's description. Gradle's scripts and a generator may read any file."""
    if len(recipe.freeze) != 1 or not _DESCRIBING.fullmatch(recipe.freeze[0]):
        return None
    blobs = {path: entry.blob for path, entry in change.merged.entries.items() if _READ_BY_MAVEN.search(f"/{path}")}
    # A build may switch on whether a folder exists.
    return blobs, sorted({posixpath.dirname(path) for path in change.merged})


def amend(change: Change, recipe: Recipe, log: str) -> Recipe | None:
    """A newer JDK where the log asks for one, and the build tool itself where classes are missing."""
    tools = _tools(recipe)
    for build in find_builds(change):
        choices = ((jdk, generate) for jdk in JDKS for generate in (False, True))
        for jdk, generate in (c for c in choices if _tools(_recipe(build, c[0], generate=c[1])) == tools):
            asked = [int(number) for number in _NEEDS_RELEASE.findall(log)]
            asked += [int(number) - _FIRST_CLASS_VERSION for number in _NEEDS_CLASS_VERSION.findall(log)]
            needed = next((other for other in JDKS if other >= max([jdk, *asked])), jdk)
            if needed > jdk or (not generate and _NEVER_GENERATED.search(log)):
                if origins.foreign(build, generate=generate or needed == jdk):
                    return None
                amended = _recipe(build, needed, generate=generate or needed == jdk)
                changes = amended.model_dump(include={"toolchain", "freeze", "rebuild"})
                return recipe.model_copy(update={**changes, "env": recipe.env | amended.env})
    return None


def _tools(recipe: Recipe) -> tuple[object, ...]:
    """What tells detected recipes apart, whatever has been added to them since."""
    return recipe.toolchain, recipe.freeze, recipe.workdir


def _recipe(build: Build, jdk: int, *, generate: bool) -> Recipe:
    """The build tool only describes the project. With `generate` it stays in the image, and builds the main code."""
    version = build.version(jdk)
    options = [*(f"--module={shlex.quote(module)}" for module in build.modules), *["--generate"] * generate]
    # conda-forge has only some of Gradle's minor versions.
    kept = f"maven={version}" if build.tool == "maven" else f"gradle={version.partition('.')[0]}"
    return Recipe(
        toolchain=(f"openjdk={jdk}", *[kept] * generate),
        env={"JAVA_HOME": str(paths.TOOLCHAIN if jdk == min(JDKS) else paths.TOOLCHAIN / "lib/jvm")},
        freeze=(" ".join([PROVISION, "freeze", build.tool, version, *options]),),
        install=(f"{PROVISION} install",),
        build=("run-tests --build",),
        rebuild=("run-tests --build",) if generate else (),
        workdir=build.root,
        runner=build.tool,
    )
