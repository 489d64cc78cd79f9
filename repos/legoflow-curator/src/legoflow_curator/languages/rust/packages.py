"""Reads Cargo.toml files: packages, their crates, and the workspace that they belong to."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from legoflow_curator.languages.rust.grading.manifests import DEV_TABLES, parse
from legoflow_curator.sources.git import Tree

Table = dict[str, Any]
DEPENDENCY_TABLES = ("dependencies", "build-dependencies", "build_dependencies", *DEV_TABLES)


@dataclass(frozen=True)
class Package:
    """A folder with a Cargo.toml, which may be only that of a workspace."""

    tree: Tree = field(compare=False)
    folder: str

    @cached_property
    def manifest(self) -> Table:
        return parse(self.tree.read(self.path("Cargo.toml")))

    @property
    def name(self) -> str:
        return str(self.manifest.get("package", {}).get("name", ""))

    @property
    def crate_name(self) -> str:
        return str(self.manifest.get("lib", {}).get("name", self.name)).replace("-", "_")

    @property
    def is_procedural_macro(self) -> bool:
        return bool(self.manifest.get("lib", {}).get("proc-macro"))

    @property
    def edition(self) -> str:
        own = self.manifest["package"].get("edition", "2015")
        return str(self.workspace.manifest["workspace"]["package"]["edition"] if isinstance(own, dict) else own)

    def path(self, relative: str) -> str:
        return posixpath.normpath(f"{self.folder}/{relative}")

    @cached_property
    def own_crates(self) -> dict[str, Table]:
        """The settings of the library, first, and of each program, by root file."""
        library = self.manifest.get("lib", {})
        root = self.path(library.get("path", "src/lib.rs"))
        programs = self._crates("bin", r"src/main\.rs|src/bin/[^/]+(\.rs|/main\.rs)")
        return ({root: library} if root in self.tree else {}) | programs

    @cached_property
    def test_crates(self) -> dict[str, Table]:
        return self._crates("test", r"tests/[^/]+(\.rs|/main\.rs)")

    @cached_property
    def optional_features(self) -> set[str]:
        """The features that are off by default."""
        table = self.manifest.get("features", {})
        entries = (pair for dependencies in dependency_tables(self.manifest) for pair in dependencies.items())
        implicit = {name for name, entry in entries if isinstance(entry, dict) and entry.get("optional")}
        implicit -= {name.removeprefix("dep:") for names in table.values() for name in names if name.startswith("dep:")}
        return {*table, *implicit} - self.turned_on_by({"default"})

    def turned_on_by(self, features: set[str]) -> set[str]:
        """These features, and all that they turn on."""
        names = list(features)
        for name in names:
            names += [other for other in self.manifest.get("features", {}).get(name, []) if other not in names]
        return set(names)

    def files_under(self, folder: str) -> list[str]:
        """`folder` is from the repository's root."""
        prefix = f"{folder}/".removeprefix("./").lstrip("/")
        return [path for path in self._files if path.startswith(prefix)]

    @cached_property
    def _files(self) -> list[str]:
        prefix = f"{self.folder}/".removeprefix("./")
        return [path for path in self.tree if path.startswith(prefix)]

    def _crates(self, kind: str, usual: str) -> dict[str, Table]:
        prefix = "" if self.folder == "." else f"{re.escape(self.folder)}/"
        found = [path for path in self._files if re.fullmatch(f"{prefix}({usual})", path)]
        crates: dict[str, Table] = {path: {} for path in found if self.manifest["package"].get(f"auto{kind}s", True)}
        for entry in self.manifest.get(kind, []):
            named = (p for p in found if p.endswith((f"/{entry.get('name')}.rs", f"/{entry.get('name')}/main.rs")))
            crates[self.path(entry["path"]) if "path" in entry else next(named, self.path("src/main.rs"))] = entry
        return {root: settings for root, settings in crates.items() if root in self.tree}

    @cached_property
    def workspace(self) -> "Package":
        """Where Cargo.lock belongs."""
        homes = (Package(self.tree, str(folder)) for folder in PurePosixPath(self.path("Cargo.toml")).parents)
        root = next((home for home in homes if "workspace" in home.manifest), self)
        return root if self in root.family else self

    @cached_property
    def family(self) -> list["Package"]:
        """This package, the members of the workspace that it heads, and all that they depend on by path."""
        settings = self.manifest.get("workspace", {})
        members = [f"/{self.path(f'{pattern}/Cargo.toml')}" for pattern in settings.get("members", [])]
        manifests = (PurePosixPath("/", path) for path in self.tree if path.endswith("/Cargo.toml"))
        folders = [str(path.parent)[1:] for path in manifests if any(map(path.match, members))]
        excluded = set(map(self.path, settings.get("exclude", [])))
        found = [self, *(Package(self.tree, folder) for folder in folders if folder not in (*excluded, self.folder))]
        for package in found:
            for entry in (entry for table in dependency_tables(package.manifest) for entry in table.values()):
                if isinstance(entry, dict) and "path" in entry:
                    other = Package(self.tree, package.path(entry["path"]))
                    found += [other] if other not in found and other.manifest else []
        return found


def dependency_tables(manifest: Table) -> Iterator[Table]:
    for home in (manifest, manifest.get("workspace", {}), *manifest.get("target", {}).values()):
        yield from (home[name] for name in DEPENDENCY_TABLES if name in home)
    yield from manifest.get("patch", {}).values()


def package_of(tree: Tree, path: str) -> Package | None:
    """A package that lies in another's `tests` folder is that one's test data."""
    packages = [p for folder in PurePosixPath(path).parents if (p := Package(tree, str(folder))).name]
    data = {p for p in packages for owner in packages if p.folder.startswith(owner.path("tests") + "/")}
    return next((package for package in packages if package not in data or package.workspace != package), None)
