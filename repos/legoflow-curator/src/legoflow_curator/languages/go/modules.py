"""Reads go.mod files."""

import posixpath
import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from legoflow_curator.sources.git import Tree


@dataclass(frozen=True)
class Module:
    folder: str
    """From the repository's root, which is `.`."""
    text: str
    """Its go.mod, without comments."""

    @property
    def name(self) -> str:
        match = re.search(r'(?m)^\s*module\s+"?([^\s"]+)', self.text)
        return match[1] if match else ""

    @property
    def go_version(self) -> tuple[int, ...]:
        match = re.search(r"(?m)^\s*go\s+(\d+(?:\.\d+)*)", self.text)
        return tuple(map(int, match[1].split("."))) if match else (1, 11)

    def import_path(self, folder: str) -> str:
        return posixpath.normpath(f"{self.name}/{posixpath.relpath(folder, self.folder)}")

    def requires(self, other: "Module") -> bool:
        return bool(re.search(rf'(?m)^\s*(require\s+)?"?{re.escape(other.name)}"?\s+v\S+\s*$', self.text))

    def replaces(self, other: "Module") -> bool:
        return bool(re.search(rf'(?m)^\s*(replace\s+)?"?{re.escape(other.name)}"?\s.*=>\s*"?\.', self.text))


def inside(folder: str, name: str) -> str:
    return posixpath.normpath(f"{folder}/{name}")


def is_ignored(path: str) -> bool:
    """Go sees no package in these folders."""
    return any(part in ("testdata", "vendor") or part[0] in "._" for part in path.split("/")[:-1])


def module_of(tree: Tree, path: str) -> Module | None:
    manifests = (inside(str(folder), "go.mod") for folder in PurePosixPath(path).parents)
    return next((_read(tree, m) for m in manifests if m in tree and "testdata" not in m.split("/")), None)


def all_modules(tree: Tree) -> list[Module]:
    return [_read(tree, path) for path in tree if posixpath.basename(path) == "go.mod" and not is_ignored(path)]


def _read(tree: Tree, manifest: str) -> Module:
    return Module(posixpath.dirname(manifest) or ".", re.sub(r"//.*", "", tree.text(manifest)))
