"""What a file imports, and which file of the repository that is."""

import posixpath
import re
from collections.abc import Iterable

from legoflow_curator.sources.git import Tree

_IMPORT = re.compile(
    r"""\b(?:from|import|require|import\s*\(|require(?:\.resolve|Actual)?\s*\()\s*['"]([^'"\n]+)['"]"""
)
_ENDINGS = ("", ".js", ".ts", ".tsx", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".json", ".d.ts")


def specifiers(text: str) -> list[str]:
    return _IMPORT.findall(re.sub(r"(?m)^\s*(//|\*).*", "", text))


def package_name(specifier: str) -> str:
    return "/".join(specifier.split("/")[: 2 if specifier.startswith("@") else 1])


def relative_imports(tree: Tree, path: str) -> list[str]:
    """From the repository's root, and without the endings that the resolver adds."""
    relative = (name for name in specifiers(tree.text(path)) if name.startswith("."))
    return [posixpath.normpath(posixpath.join(posixpath.dirname(path), name)) for name in relative]


def resolve(tree: Tree, path: str) -> str | None:
    # TypeScript names a source file by what it compiles to.
    stems = (path, re.sub(r"\.[cm]?jsx?$", "", path), posixpath.normpath(f"{path}/index"))
    return next((stem + ending for stem in stems for ending in _ENDINGS if stem + ending in tree), None)


def reached(tree: Tree, files: Iterable[str]) -> set[str]:
    """These files, and all that their relative imports lead to."""
    found: set[str] = set()
    fresh = set(files)
    while fresh:
        found |= fresh
        tree.preload(fresh)
        names = (name for path in fresh for name in relative_imports(tree, path))
        fresh = {path for name in names if (path := resolve(tree, name))} - found
    return found
