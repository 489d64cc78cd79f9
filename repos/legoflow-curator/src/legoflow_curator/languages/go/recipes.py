"""Detects the module to test, and the Go release to test it with."""

import json
import posixpath
import re
import shlex
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import PurePosixPath

from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.files import packaged
from legoflow_curator.grader import paths
from legoflow_curator.languages.ci.choice import chosen_job
from legoflow_curator.languages.go import origins
from legoflow_curator.languages.go.modules import Module, all_modules, inside, is_ignored, module_of
from legoflow_curator.languages.origins import usable
from legoflow_curator.sources.change import Change

OLDEST = 13
"""The first release that takes modules from a proxy."""
_NOT_ON_CONDA = 14
_FIRST_WITH_WORKSPACES = 18
_FOR_FIRST_TAGS = 17
"""The modules of golang.org/x were first tagged in 2022, and those releases need this."""
_MOST_MODULES = 3
_ENV = {"GOMODCACHE": "/opt/modules", "GOCACHE": f"{paths.CACHE}/go", "GOTOOLCHAIN": "local", "CGO_ENABLED": "0"}
_BEFORE_1_16 = {"GOPATH": "/opt/go", "GOMODCACHE": "/opt/go/pkg/mod", "GO111MODULE": "on"}
_FIRST_WITHOUT_BUILT_LIBRARY = 20
_CGO = {"CGO_ENABLED": "1", "CC": "gcc", "CXX": "g++", "CGO_CFLAGS": "-O0", "CGO_CXXFLAGS": "-O0"}
_NEEDS_CGO = re.compile(r"build constraints exclude all Go files|CGO_ENABLED=0|requires cgo")
_LACKS_CODE = re.compile(
    r"undefined: |no required module provides package|is not in (std|GOROOT)|no matching files found"
)
_INCOMPLETE = re.compile(r"missing go\.sum entry|updates to go\.mod needed")
_IGNORES_CODE = re.compile(r"(?m)^[^#!\n]*\.go\s*$")


def detect(change: Change) -> Iterator[Recipe]:
    """On the newest release that its CI tests, or else that of its day; then on the one before, and the one after."""
    touched = Counter(m for path in change.tests.paths if (m := module_of(change.merged, path)))
    modules = [module for module, _ in touched.most_common(_MOST_MODULES)]
    modules = usable(modules, lambda module: origins.foreign(change.merged, module))
    current = release_of(change.pr.merged_at)
    tested = [number[1] for number in chosen_job(change, "go").numbers("go") if len(number) > 1]
    best = max((minor for minor in tested if minor <= current + 1), default=current)
    for minor in (best, best - 1, best + 1):
        for module in modules:
            possible = max(minor, module.go_version[1], OLDEST)
            yield _recipe(change, module, possible + (possible == _NOT_ON_CONDA))
    if not touched and not all_modules(change.merged):
        yield _before_modules(change, max(current, _FOR_FIRST_TAGS))


def _before_modules(change: Change, minor: int) -> Recipe:
    """It gets a go.mod with the releases of its day. Go takes over the pins of the tools that came before modules."""
    recipe = _recipe(change, Module(".", ""), minor)
    start = f"/usr/bin/python3 /opt/deps/adopt.py {shlex.quote(import_path(change))} && rm /opt/deps/adopt.py"
    files = {"adopt.py": packaged("languages/go/scripts/adopt.py").read_text()}
    return _completing(
        recipe.model_copy(update={"files": files, "freeze": (start, *recipe.freeze)}), "go.mod", "go.sum"
    )


def _completing(recipe: Recipe, *untracked: str) -> Recipe:
    """For a module whose manifests lack something. Go fills it in, and the task ships those that are `untracked`.

    A tracked go.sum is completed at each run, when no checksum database can be reached.
    """
    changes = {
        "env": recipe.env | {"GOFLAGS": "-mod=mod"} | ({} if untracked else {"GOSUMDB": "off"}),
        "freeze": (*recipe.freeze, *(f"touch {name} && cp {name} /opt/deps" for name in untracked)),
        "build": (*(f"cp /opt/deps/{name} ." for name in untracked), *recipe.build),
    }
    return recipe.model_copy(update=changes)


def import_path(change: Change) -> str:
    """As its own files spell it."""
    tree = change.merged
    tree.preload(sources := [path for path in tree if path.endswith(".go") and not is_ignored(path)])
    own = re.compile(rf'(?i)"([\w.-]+/{re.escape(change.pr.repository)})["/]')
    spellings = Counter(found for path in sources for found in own.findall(tree.text(path)))
    return max(spellings, key=spellings.__getitem__, default=f"github.com/{change.pr.repository}")


def release_of(moment: datetime) -> int:
    """The minor version that was the newest. Go is released early each February and August; 1.22 came in 2024."""
    day = moment - timedelta(days=5)
    return 22 + (12 * (day.year - 2024) + day.month - 2) // 6


def amend(change: Change, recipe: Recipe, log: str) -> Recipe | None:
    if recipe.env.get("CGO_ENABLED") == "0" and _NEEDS_CGO.search(log):
        return _with_cgo(recipe)
    if _INCOMPLETE.search(log) and not {"GOFLAGS", "GOWORK"} & recipe.env.keys():
        return _completing(recipe)
    if not recipe.regenerate and _LACKS_CODE.search(log) and _has_generators(change):
        return _generating(recipe)
    return None


def _recipe(change: Change, module: Module, minor: int) -> Recipe:
    env, files = _ENV | (_BEFORE_1_16 if minor < 16 else {}), _earlier_manifests(change)
    if workspace := _workspace(change, module):
        env["GOWORK"], files["go.work"] = f"{paths.DEPS}/go.work", workspace
        minor = max(minor, _FIRST_WITH_WORKSPACES)
    recipe = Recipe(
        toolchain=(f"go-nocgo<1.{minor + 1}",),
        # Archives made to exhaust a reader. One takes the leak scan a quarter of a minute.
        prune=("go/src/archive/*/testdata",),
        prepare=(_script("prepare"),) if minor >= _FIRST_WITHOUT_BUILT_LIBRARY else (),
        env=env,
        files=files,
        freeze=(_script("freeze"),),
        install=(_script("install"),),
        build=(_script("build"),),
        workdir=module.folder,
        runner="go-test",
    )
    if " v" in module.text and inside(module.folder, "go.sum") not in change.merged and not workspace:
        recipe = (
            recipe if inside(module.folder, "vendor/modules.txt") in change.merged else _completing(recipe, "go.sum")
        )
    ignored = (change.merged.text(path) for path in change.merged if posixpath.basename(path) == ".gitignore")
    if any(map(_IGNORES_CODE.search, ignored)) and _has_generators(change):
        recipe = _generating(recipe)
    return _with_cgo(recipe) if _uses_cgo(change) else recipe


def _has_generators(change: Change) -> bool:
    sources = [path for path in change.merged if path.endswith(".go") and not is_ignored(path)]
    change.merged.preload(sources)
    return any("//go:generate " in change.merged.text(path) for path in sources)


def _generating(recipe: Recipe) -> Recipe:
    script = _script("generate")
    return recipe.model_copy(update={"build": (script, *recipe.build), "regenerate": (script,)})


def _script(name: str) -> str:
    return packaged(f"languages/go/scripts/{name}.sh").read_text()


def _earlier_manifests(change: Change) -> dict[str, str]:
    """The solver starts from the buggy tree, so what that needs is frozen too."""
    changed = (path for path in change.fix.paths if posixpath.basename(path) in ("go.mod", "go.sum"))
    return {f"earlier/{path}": change.base.text(path) for path in changed if path in change.base}


def _workspace(change: Change, module: Module) -> str:
    """A go.work under which the repository's other modules come from its own tree, and not from a release."""
    homes = (module.folder, *map(str, PurePosixPath(module.folder).parents))
    if any(inside(home, "go.work") in change.merged for home in homes):
        return ""
    siblings = [other for other in all_modules(change.merged) if other != module and module.requires(other)]
    if all(map(module.replaces, siblings)) or inside(module.folder, "vendor/modules.txt") in change.merged:
        return ""
    members = [module, *siblings]
    version = max((1, _FIRST_WITH_WORKSPACES), *(member.go_version for member in members))
    uses = (f"use {json.dumps(str(paths.SOURCE / member.folder), ensure_ascii=False)}\n" for member in members)
    return f"go {'.'.join(map(str, version))}\n\n{''.join(uses)}"


def _uses_cgo(change: Change) -> bool:
    folders = {posixpath.dirname(path) for path in (*change.source_paths, *change.tests.paths)}
    sources = [path for path in change.merged if path.endswith(".go") and posixpath.dirname(path) in folders]
    change.merged.preload(sources)
    return any(re.search(r'(?m)^import "C"|/(go-)?sqlite3?"$', change.merged.text(path)) for path in sources)


def _with_cgo(recipe: Recipe) -> Recipe:
    return recipe.model_copy(update={"env": recipe.env | _CGO}).with_system_packages("g++", "pkg-config")
