"""Sorts a project's requirements into those to resolve, those to take from the tree, and those to leave out."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from legoflow_curator.languages.origins import UnusableOrigin
from legoflow_curator.languages.python.known import DISTRIBUTIONS
from legoflow_curator.languages.python.origins import Origins
from legoflow_curator.languages.python.project import Project, dig
from legoflow_curator.languages.python.requirements import (
    Breadth,
    backend_extras,
    build_requirements,
    is_dynamic,
    name_of,
    named_lists,
    requirements,
    valid,
)
from legoflow_curator.sources.change import Change

_USUAL_FILES = ("requirements.txt", "requirements/base.txt")


@dataclass(frozen=True)
class Needs:
    change: Change
    origins: Origins

    def plan(self, minor: int, breadth: Breadth, *, install: bool) -> tuple[set[str], list[Project]]:
        """Lines for the public index, and the repository's other packages. Stops where neither has what is needed."""
        project = self.origins.project
        essential = [*requirements(project, Breadth.RUNTIME), *(build_requirements(project) if install else [])]
        queue = [(self.origins, line, True) for line in essential if line != "."]
        queue += [(self.origins, line, False) for line in ("pytest", *requirements(project, breadth))]
        wanted: set[str] = set()
        siblings: dict[tuple[str, ...], Project] = {}
        foreign = dict((*self._asked_by_backend(breadth), *self._imported_by_tests()))
        for origins, line, is_essential in queue:
            if line.startswith("."):
                wanted.add(line)
            elif sibling := origins.sibling(line):
                key = (sibling.folder, *sorted(Requirement(line).extras))
                if sibling.folder != project.folder and key not in siblings:
                    siblings[key], theirs = sibling, Origins(sibling)
                    queue += [(theirs, other, is_essential) for other in _of_sibling(sibling, key[1:], install)]
            elif not (origin := origins.of(line) or self.origins.of(line)):
                wanted.add(_by_name(line))
            elif _applies(line, minor) and (is_essential or self._is_used(name_of(line))):
                foreign.setdefault(name_of(line), origin)
        if foreign:
            raise UnusableOrigin.of(foreign)
        have = {*map(name_of, wanted), *(sibling.name for sibling in siblings.values())}
        wanted |= {line for line in self._of_buggy_tree if name_of(line) not in have}
        return wanted, list({sibling.folder: sibling for sibling in siblings.values()}.values())

    @cached_property
    def _of_buggy_tree(self) -> list[str]:
        """Its public dependencies. The fix may drop one, without which the buggy source does not load."""
        origins = Origins(Project(self.change.base, self.origins.project.folder))
        lines = (line for line in requirements(origins.project, Breadth.RUNTIME) if not line.startswith("."))
        return [_by_name(line) for line in lines if not (origins.sibling(line) or origins.of(line))]

    def _asked_by_backend(self, breadth: Breadth) -> Iterator[tuple[str, str]]:
        """Where the backend computes the requirements, the resolver looks each one up, and none can be left out."""
        project = self.origins.project
        if not is_dynamic(project):
            return
        from_files = _read_by_backend(project)
        for line in (*from_files, *requirements(project, Breadth.RUNTIME, backend_extras(breadth))):
            if line != "." and name_of(line) != project.name:
                sibling = self.origins.sibling(line)
                if origin := f"its folder {sibling.folder}" if sibling else self.origins.of(line):
                    yield name_of(line), origin
        if not from_files and self.origins.index:
            yield "the dependencies that its build computes", self.origins.index

    def _imported_by_tests(self) -> Iterator[tuple[str, str]]:
        """Whichever list holds it, a test file cannot load without what it imports at its top."""
        project = self.origins.project
        listed = {name_of(line) for lines in named_lists(project).values() for line in valid(lines)}
        for name in sorted(listed & self._imports(list(self.change.tests.paths), "") - {project.name}):
            if not self.origins.sibling(name) and (origin := self.origins.of(name)):
                yield name, origin

    def _is_used(self, name: str) -> bool:
        # `acme-core` is imported as `acme_core` or as `acme.core`. A pytest plugin is not imported at all.
        spellings = {name, name.partition("-")[0], name.removeprefix("python-"), name.removeprefix("py")}
        return name.startswith("pytest") or bool(spellings & self._imported)

    @cached_property
    def _imported(self) -> set[str]:
        hooks = [path for path in self.change.merged if posixpath.basename(path) == "conftest.py"]
        return self._imports([*self.change.tests.paths, *self.change.source_paths, *hooks], r"[ \t]*")

    def _imports(self, paths: list[str], indent: str) -> set[str]:
        """Distribution names, as far as a module's name tells. The project's own modules are left out."""
        tree = self.change.merged
        tree.preload(paths)
        text = "\n".join(tree.text(path) for path in paths if path.endswith(".py"))
        pairs = re.findall(rf"(?m)^{indent}(?:import|from) +(\w+)(\.\w+)?", text)
        own = {part.partition(".")[0] for path in self.origins.project.files for part in path.split("/")}
        modules = {first for first, _ in pairs if first not in own} | {first + rest for first, rest in pairs if rest}
        return {canonicalize_name(DISTRIBUTIONS.get(module, module)) for module in modules}


def _of_sibling(sibling: Project, extras: tuple[str, ...], install: bool) -> Iterator[str]:
    yield from (line for line in requirements(sibling, Breadth.RUNTIME, extras) if line != ".")
    yield from _read_by_backend(sibling) if is_dynamic(sibling) else []
    yield from build_requirements(sibling) if install else []


def _read_by_backend(project: Project) -> list[str]:
    """The lines of the files from which a project that computes its dependencies most likely takes them."""
    named = dig(project.pyproject, "tool", "setuptools", "dynamic", "dependencies", default={}).get("file", [])
    files = [named] if isinstance(named, str) else named
    lists = named_lists(project)
    return [line for name in files or _USUAL_FILES for line in valid(lists.get(name, []))]


def _by_name(line: str) -> str:
    """An address on the public index is dropped, since frozen pins hold none."""
    requirement = Requirement(line)
    requirement.url = None
    return str(requirement)


def _applies(line: str, minor: int) -> bool:
    marker = Requirement(line).marker
    image = {"sys_platform": "linux", "platform_system": "Linux", "python_version": f"3.{minor}"}
    return marker is None or marker.evaluate(image | {"python_full_version": f"3.{minor}.99"})
