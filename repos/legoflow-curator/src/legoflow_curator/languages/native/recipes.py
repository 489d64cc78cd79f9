"""Detects the build system of a commit, and learns from a failed attempt."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.grader import paths
from legoflow_curator.languages.native import options
from legoflow_curator.languages.native.grading.buildfiles import is_build_file
from legoflow_curator.languages.native.grading.model import UNIT
from legoflow_curator.languages.native.options import read
from legoflow_curator.sources.change import Change
from legoflow_curator.sources.git import Tree
from legoflow_curator.templating import render

PACKAGES = (
    *("build-essential", "cmake", "ninja-build", "meson", "autoconf", "automake", "libtool", "pkg-config"),
    *("libcmocka-dev", "libgtest-dev", "libgmock-dev", "catch2", "doctest-dev"),
)
"""One set for every project, so that all tasks share one layer."""
_DEBIAN_VERSIONS = {"cmake": (3, 25), "meson": (1, 0)}
_MARKS = {
    "cmake": ("CMakeLists.txt",),
    "meson": ("meson.build",),
    "autotools": ("Makefile.am",),
    "make": ("GNUmakefile", "makefile", "Makefile"),
}
_ALIASES = {"googletest": {"gtest", "gmock"}, "openssl": {"ssl"}, "xz": {"lzma"}, "zlib": {"zlib1g"}}
_FETCHES = re.compile(r"(?i)Failed to (clone|download)|Build step for \S+ failed|could not resolve host")
_DECLARES = re.compile(r"(?i)FetchContent_Declare\s*\(\s*([\w+.-]+)([^)]*)")
_FRAMEWORKS = re.compile(r"(?i)[/:](google/googletest|catchorg/Catch2|(doctest|onqtam)/doctest|cmocka/cmocka)\b")
_FROM_DEBIAN = "-DFETCHCONTENT_TRY_FIND_PACKAGE_MODE=ALWAYS -DFETCHCONTENT_SOURCE_DIR_GOOGLETEST=/usr/src/googletest"
_NEW_STANDARD = "-DCMAKE_CXX_STANDARD=23"
_UNDEFINED = " -fsanitize=undefined -fno-sanitize-recover=undefined"
_SIGNAL_STACK = re.compile(r"size of array .altStackMem.|non-.constexpr. function .long int sysconf")
"""Catch2 and doctest from before 2021 take the size of a signal stack for a constant, which glibc 2.34 ended."""
_NO_SIGNALS = "-DCATCH_CONFIG_NO_POSIX_SIGNALS -DDOCTEST_CONFIG_NO_POSIX_SIGNALS"
_CMAKE = "cmake -S ."
_CUSTOM = re.compile(r"(?i)add_custom_command\s*\(\s*OUTPUT|\bBYPRODUCTS\b|\b(custom_target|generator)\s*\(")


def detect(change: Change) -> Iterator[Recipe]:
    """Every build system that is there, those that mention tests first."""
    tree = change.merged
    common = PurePosixPath(posixpath.commonpath([posixpath.dirname(path) for path in change.source_paths]))
    for workdir in map(str, [*reversed(common.parents), common]):
        present = [system for system, names in _MARKS.items() if any(read(tree, workdir, name) for name in names)]
        for system in sorted(present, key=lambda system: not _mentions_tests(tree, workdir, system)):
            for recipe in _BUILDERS[system](change, workdir):
                yield without_project(change, _regenerating(change, recipe))
    # The tests may have a makefile that nothing above them calls.
    for home in sorted({posixpath.dirname(path) for path in change.tests.paths if UNIT.fullmatch(path)} - {""})[:1]:
        if not common.is_relative_to(home):
            yield from (without_project(change, recipe) for recipe in _make(change, home))


def for_scripts(change: Change, detected: Sequence[Recipe]) -> Recipe | None:
    """One that builds every program, in the tree where the build system has a choice."""
    if read(change.merged, ".", "Makefile") and all(recipe.runner == "make" for recipe in detected):
        detected = [without_project(change, Recipe(runner="make", system_packages=PACKAGES))]
    if not detected:
        return None
    first = next((recipe for recipe in detected if "build_dir" in recipe.runner_options), detected[0])
    everything = "make -j2" if first.runner in ("make", "autotools") else f"ninja -C {paths.BUILD} -j2"
    again = render("languages/native/templates/headers.sh.j2").splitlines() if first.runner == "make" else []
    homes = [posixpath.dirname(p) for p in change.merged if p.endswith("/Makefile") and change.project.is_test(p)]
    # These make the programs and modules that the scripts load.
    helpers = [f"make -s -k -j2 -C {shlex.quote(f'{paths.SOURCE}/{home}')} || true" for home in homes[:3] if again]
    steps = {"build": (*first.build, everything, *helpers), "rebuild": (*first.rebuild, *again, everything, *helpers)}
    # A makefile adds these to its own flags, or has no use for them.
    return first.model_copy(update=steps | {"env": {"CFLAGS": "-O0 -w -g0", "CXXFLAGS": "-O0 -w -g0"}})


def _regenerating(change: Change, recipe: Recipe) -> Recipe:
    if recipe.runner not in ("cmake", "meson"):
        return recipe
    files = [path for path in change.merged if is_build_file(path)]
    change.merged.preload(files)
    if not any(_CUSTOM.search(change.merged.text(path)) for path in files):
        return recipe
    script = render("languages/native/templates/generated.sh.j2", paths=paths)
    return recipe.model_copy(update={"rebuild": tuple(script.splitlines())})


def _mentions_tests(tree: Tree, workdir: str, system: str) -> bool:
    return any(re.search(r"(?im)^[^#\n]*(test|^check\b)", read(tree, workdir, name)) for name in _MARKS[system])


def _recipe(runner: str, workdir: str, template: str, toolchain: tuple[str, ...] = (), **values: object) -> Recipe:
    script = render(f"languages/native/templates/{template}.sh.j2", paths=paths, **values)
    build = tuple(script.splitlines())
    return Recipe(runner=runner, workdir=workdir, system_packages=PACKAGES, toolchain=toolchain, build=build)


def _newer(tool: str, asked: re.Match[str] | None) -> tuple[str, ...]:
    """conda-forge's build of a tool, where the project asks for more than Debian has."""
    version = (int(asked[1]), int(asked[2])) if asked else (0, 0)
    return (f"{tool}={version[0]}.{version[1]}",) if version > _DEBIAN_VERSIONS[tool] else ()


def _cmake(change: Change, workdir: str) -> Iterator[Recipe]:
    text = read(change.merged, workdir, "CMakeLists.txt")
    toolchain = _newer("cmake", re.search(r"(?i)cmake_minimum_required\s*\(\s*VERSION\s+(\d+)\.(\d+)", text))
    switches = options.cmake_options(change.merged, workdir)
    standard = [_NEW_STANDARD] if options.needs_new_standard(change) else []
    flags = _UNDEFINED if options.concerns_undefined_behaviour(change) else ""
    if standard or flags:
        yield _recipe("cmake", workdir, "cmake", toolchain, options=[*switches, *standard], flags=flags)
    yield _recipe("cmake", workdir, "cmake", toolchain, options=switches, flags="")
    if asked := options.cmake_options_of_ci(change, workdir):
        yield _recipe("cmake", workdir, "cmake", toolchain, options=[*switches, *asked], flags="")


def _meson(change: Change, workdir: str) -> Iterator[Recipe]:
    asked = re.search(r"meson_version\s*:\s*'[>= ]*(\d+)\.(\d+)", read(change.merged, workdir, "meson.build"))
    yield _recipe(
        "meson", workdir, "meson", _newer("meson", asked), options=options.meson_options(change.merged, workdir)
    )


def _autotools(change: Change, workdir: str) -> Iterator[Recipe]:
    switches = [*options.configure_options_of_ci(change), *options.configure_options(change.merged, workdir)]
    yield _recipe("autotools", workdir, "autotools", options=switches, in_tree=False, bootstrap="")
    scripts = (name for name in ("autogen.sh", "bootstrap", "bootstrap.sh") if read(change.merged, workdir, name))
    in_tree = _recipe("autotools", workdir, "autotools", options=switches, in_tree=True, bootstrap=next(scripts, ""))
    yield in_tree.model_copy(update={"runner_options": {"build_dir": str(paths.SOURCE / workdir)}})


def _make(change: Change, workdir: str) -> Iterator[Recipe]:
    text = "\n".join(read(change.merged, workdir, name) for name in _MARKS["make"])
    goals = {goal for names in re.findall(r"(?m)^([\w -]+)::?(?!=)", text) for goal in names.split()}
    for goal in (goal for goal in ("check", "test", "tests", "run-tests", "unittest") if goal in goals):
        yield Recipe(runner="make", workdir=workdir, system_packages=PACKAGES, runner_options={"goal": goal})


_BUILDERS = {"cmake": _cmake, "meson": _meson, "autotools": _autotools, "make": _make}


def without_project(change: Change, recipe: Recipe) -> Recipe:
    """Debian's release of the project itself may hold the fix."""
    declared = re.findall(r"(?i)\b(?:project|AC_INIT)\s*\(\s*[\"'\[]?([\w+-]+)", _top_build_text(change, recipe))
    own = {_essence(name) for name in (change.pr.repository.rpartition("/")[2], *declared)}
    own |= {_essence(alias) for name in own for alias in _ALIASES.get(name, ())}
    packages = tuple(sorted(package for package in recipe.system_packages if _essence(package) not in own))
    return recipe.model_copy(update={"system_packages": packages})


def _top_build_text(change: Change, recipe: Recipe) -> str:
    folder = posixpath.normpath(recipe.workdir).removeprefix(".")
    return "\n".join(
        change.merged.text(p) for p in change.merged if posixpath.dirname(p) == folder and is_build_file(p)
    )


def _essence(name: str) -> str:
    return re.sub(r"^lib|(-all|-openssl)?-dev$|[\W\d_]", "", name.lower())


def amend(change: Change, recipe: Recipe, log: str) -> Recipe:
    """`recipe` itself where the log teaches nothing new."""
    return next((better for better in _amendments(change, recipe, log) if better != recipe), recipe)


def _amendments(change: Change, recipe: Recipe, log: str) -> Iterator[Recipe]:
    if _SIGNAL_STACK.search(log) and _NO_SIGNALS not in (flags := recipe.env.get("CXXFLAGS", "")):
        yield recipe.model_copy(update={"env": recipe.env | {"CXXFLAGS": f"{flags} {_NO_SIGNALS}".strip()}})
    if _FETCHES.search(log) and _fetches_only_frameworks(change, recipe, log):
        yield _with_cmake_option(recipe, _FROM_DEBIAN)
    # A project may name the switch that does without what it cannot find.
    for name in re.findall(r"(?:[Dd]isable|[Tt]urn off)\s+([A-Z]\w*_\w+)", log.partition("CMake Error")[2])[:1]:
        build = tuple(line.replace(f"-D{name}=ON", f"-D{name}=OFF") for line in recipe.build)
        yield _with_cmake_option(recipe.model_copy(update={"build": build}), f"-D{name}=OFF")
    if re.search(r"only available (with|from) .?(-std=)?[cC]\+\+2", log):
        yield _with_cmake_option(recipe, _NEW_STANDARD)
    if re.search(r"undefined reference to|Uninstantiated", log) and change.language == "cpp":
        # A test file that was left out may hold a helper of the others.
        yield recipe.model_copy(update={"runner_options": recipe.runner_options | {"whole": True}})


def _fetches_only_frameworks(change: Change, recipe: Recipe, log: str) -> bool:
    """Debian's package of the same name may stand in for a test framework, and never for a library or a fork."""
    files = [path for path in change.merged if path.endswith(("CMakeLists.txt", ".cmake"))]
    change.merged.preload(files)
    declared = _DECLARES.findall(re.sub(r"#.*", "", "\n".join(map(change.merged.text, files))))
    # The option that swaps one applies to all, so it is enough that another is named in the log or is installed.
    others = [name for name, arguments in declared if not _FRAMEWORKS.search(arguments)]
    installed = {"googletest", *map(_essence, recipe.system_packages)}
    return not any(_essence(name) in installed or re.search(rf"(?i)\b{re.escape(name)}\b", log) for name in others)


def _with_cmake_option(recipe: Recipe, option: str) -> Recipe:
    build = (line if option in line else line.replace(_CMAKE, f"{_CMAKE} {option}", 1) for line in recipe.build)
    return recipe.model_copy(update={"build": tuple(build)})
