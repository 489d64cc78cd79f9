"""The modules that a change lies in. A module is the folder above `src/`, whatever its build calls it."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from legoflow_curator.languages.java import SUFFIXES
from legoflow_curator.sources.git import Tree

_MANAGED = re.compile(r"(?s)<!--.*?-->|<(dependencyManagement|build)>.*?</\1>")
_REFERENCE = re.compile(r"\bproject\s*\([^)]*\)|\bprojects\.[\w.]+|<artifactId>.*?<")
_SHARED = re.compile(r"(^|/)(buildSrc|build-logic)/|src/main/.*\.gradle(\.kts)?$")


def module_of(path: str) -> str:
    """Empty for a file of a project with another layout."""
    folder, found, _ = f"/{path}".partition("/src/")
    return (folder[1:] or ".") if found else ""


def all_modules(tree: Tree, root: str) -> set[str]:
    code = (path for path in tree if path.endswith(SUFFIXES) and not _SHARED.search(path))
    return {module for module in set(map(module_of, code)) if module and PurePosixPath(module).is_relative_to(root)}


def chosen(tree: Tree, root: str, paths: Iterable[str]) -> tuple[str, ...]:
    """Empty stands for the whole build."""
    found = {module_of(path) for path in paths if PurePosixPath(path).is_relative_to(root)}
    return () if "" in found or found >= all_modules(tree, root) else tuple(sorted(found))


def related(tree: Tree, root: str, modules: Sequence[str], files: Sequence[str]) -> list[str]:
    """The build files that bear on `modules`: all but those of other modules that none of the rest names."""
    others = (
        all_modules(tree, root) - {str(above) for m in modules for above in (m, *PurePosixPath(m).parents)} - {root}
    )

    def home(path: str) -> str:
        around = (
            str(folder) for folder in PurePosixPath(path).parents if str(folder) in others or str(folder) in modules
        )
        return "" if _SHARED.search(path) else next(around, "")

    while modules:
        kept = [path for path in files if home(path) not in others]
        texts = (tree.text(path) for path in kept if not posixpath.basename(path).startswith("settings."))
        references = _letters(" ".join(_REFERENCE.findall(_MANAGED.sub("", "\n".join(texts)))))
        if not (named := {other for other in others if _letters(posixpath.basename(other)) in references}):
            return kept
        others -= named
    return list(files)


def _letters(text: str) -> str:
    return re.sub(r"[^a-z\d ]", "", text.lower())
