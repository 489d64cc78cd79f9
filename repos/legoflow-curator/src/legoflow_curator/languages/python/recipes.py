"""Recipes for Python projects, and what can be learnt from their failures."""

import posixpath
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.files import packaged
from legoflow_curator.grader import generated
from legoflow_curator.languages.ci.choice import chosen_job
from legoflow_curator.languages.origins import UnusableOrigin
from legoflow_curator.languages.python import django
from legoflow_curator.languages.python.grading import VENV
from legoflow_curator.languages.python.known import DISTRIBUTIONS, PLUGINS
from legoflow_curator.languages.python.needs import Needs
from legoflow_curator.languages.python.origins import Origins
from legoflow_curator.languages.python.project import Project, dig, project_folder
from legoflow_curator.languages.python.requirements import Breadth, name_of, poetry_range
from legoflow_curator.sources.change import Change

_RELEASED = {7: date(2018, 6, 27), 8: date(2019, 10, 14)} | {
    minor: date(2011 + minor, 10, 25) for minor in range(9, 16)
}
# Wheels for a new Python take some months to appear.
_SETTLED = timedelta(days=180)
_INPUT = "requirements.in"


def detect(change: Change) -> Iterator[Recipe]:
    project = Project(change.merged, project_folder(change.merged, change.source_paths))
    minor, *older = python_minors(project, change.pr.merged_at.date(), chosen_job(change, "python").numbers("python"))
    needs = Needs(change, Origins(project))
    yield _recipe(needs, minor, Breadth.TESTS, install=project.is_package)
    variants = [(minor, breadth, project.is_package) for breadth in (Breadth.EVERYTHING, Breadth.RUNTIME)]
    variants += [(other, Breadth.TESTS, project.is_package) for other in older[:1]]
    for version, breadth, install in (*variants, (minor, Breadth.TESTS, False)):
        with suppress(UnusableOrigin):
            yield _recipe(needs, version, breadth, install=install)


def python_minors(project: Project, day: date, tested: Sequence[tuple[int, ...]] = ()) -> list[int]:
    """The Python 3 versions that suit the project on that day, the best first. `tested` are those of its CI."""
    poetry = poetry_range(dig(project.pyproject, "tool", "poetry", "dependencies", "python", default=""))
    try:
        allowed = SpecifierSet(project.requires_python or poetry)
    except InvalidSpecifier:
        allowed = SpecifierSet()
    possible = [minor for minor in _RELEASED if f"3.{minor}.99" in allowed or f"3.{minor}.0" in allowed] or [7]
    released = [minor for minor in possible if _RELEASED[minor] <= day]
    claimed = [minor for minor in released if minor in project.classified_minors]
    settled = [minor for minor in released if _RELEASED[minor] + _SETTLED <= day]
    in_ci = [minor for minor in released if (3, minor) in (number[:2] for number in tested)]
    best = max([minor for minor in in_ci if minor in (*claimed, *settled)] or claimed or settled or possible[:1])
    return [best, *sorted((minor for minor in released if minor < best), reverse=True)]


def _recipe(needs: Needs, minor: int, breadth: Breadth, *, install: bool) -> Recipe:
    project = needs.origins.project
    wanted, siblings = needs.plan(minor, breadth, install=install)
    root = "src" if project.import_root != project.folder and project.import_root.endswith("src") else "."
    if install:
        build = [*(_within(sibling, project, _script("editable.sh")) for sibling in siblings), _script("editable.sh")]
    else:
        roots = [root, *(posixpath.relpath(sibling.import_root, project.folder) for sibling in siblings)]
        build = [_script("path.sh").replace("ROOT", shlex.join(roots))]
    own = [project.name or "unnamed-project", *(sibling.name for sibling in siblings)]
    rebuild = []
    packages = []
    if install and any(member.has_extensions for member in (project, *siblings)):
        packages += ["build-essential", "pkg-config"]
        backend = dig(project.pyproject, "build-system", "build-backend", default="setuptools")
        if project.has_extensions and "setuptools" in backend:
            rebuild.append(_script("extensions.sh"))
    if any(file.endswith(".po") and not file.startswith("doc") for file in project.files):
        packages.append("gettext")
        build.insert(0, _script("catalogues.sh"))
        rebuild.append(_script("catalogues.sh"))
    within_django = django.runner_options(needs.change, project, wanted)
    return Recipe(
        toolchain=(f"python=3.{minor}", "uv"),
        # These wheels hold releases of some thirty libraries, any of which may be this project.
        prune=("lib/python3*/ensurepip/_bundled/*.whl",),
        system_packages=tuple(packages),
        env={"VIRTUAL_ENV": str(VENV), "PATH": f"{VENV}/bin:$PATH"},
        build_env={"UV_PYTHON_DOWNLOADS": "never"},
        files={_INPUT: "".join(f"{line}\n" for line in sorted(wanted))},
        freeze=(_script("freeze.sh").replace("PROJECT", " --no-emit-package ".join(map(shlex.quote, own))),),
        install=(_script("install.sh"),),
        build=tuple(build),
        regenerate=_regenerate(project, siblings) if install else (),
        rebuild=tuple(rebuild),
        workdir=project.folder,
        runner="django" if within_django else "pytest",
        runner_options=within_django or {},
    )


def is_too_old(change: Change) -> bool:
    return change.pr.merged_at.date() < _RELEASED[min(_RELEASED)]


def is_resolved_by_date(recipe: Recipe) -> bool:
    return _INPUT in recipe.files and len(recipe.freeze) == 1 and "--exclude-newer" in recipe.freeze[0]


def _regenerate(project: Project, siblings: list[Project]) -> tuple[str, ...]:
    members = (*siblings, project)
    if not any(member.has_build_hooks for member in members):
        return ()
    script = _script("regenerate.sh")
    return tuple(_within(member, project, script.replace("PROJECT", shlex.quote(member.name))) for member in members)


def _within(member: Project, project: Project, script: str) -> str:
    return f"(\ncd {shlex.quote(posixpath.relpath(member.folder, project.folder))}\n{script}\n)"


def _script(name: str) -> str:
    lines = packaged(f"languages/python/scripts/{name}").read_text().splitlines()
    return "\n".join(line for line in lines if not line.startswith("# shellcheck"))


def amend(change: Change, recipe: Recipe, log: str) -> Recipe | None:
    """Add the modules and plugins that the log misses, where they are known to be public."""
    if recipe.prune and "ensurepip" in log:
        return recipe.model_copy(update={"prune": ()})
    if recipe.regenerate and generated.FAILED in log:
        # The install needs root or the network, even with the real fix.
        return recipe.model_copy(update={"regenerate": ()})
    if _INPUT not in recipe.files:
        return None
    own = {part.partition(".")[0] for path in change.merged for part in path.split("/")}
    modules = set(re.findall(r"(?:No module named|could not import) '?([A-Za-z]\w*)(?![\w.])", log)) - own
    third_party = modules - (sys.stdlib_module_names - DISTRIBUTIONS.keys())
    guessed = {DISTRIBUTIONS.get(module, module) for module in third_party}
    guessed |= {plugin for pattern, plugin in PLUGINS.items() if re.search(pattern, log)}
    wanted = filter(Origins(Project(change.merged, recipe.workdir)).vouches_for, guessed)
    lines = recipe.files[_INPUT].splitlines()
    missing = sorted(
        line for line in wanted if line not in lines and name_of(line) != change.pr.repository.split("/")[1]
    )
    if not missing:
        return None
    return recipe.model_copy(update={"files": {**recipe.files, _INPUT: "\n".join([*lines, *missing, ""])}})
