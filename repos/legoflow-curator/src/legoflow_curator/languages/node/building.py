"""Whether tests need the project built first, and how to build it."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from functools import cache

from legoflow_curator.languages.classify import Kind, classify
from legoflow_curator.languages.node import imports
from legoflow_curator.languages.node.commands import commands
from legoflow_curator.languages.node.project import Package, package_of
from legoflow_curator.languages.reach import steps_to
from legoflow_curator.sources.git import Tree

_SCRIPTS = ("build", "compile", "build:lib", "build:cjs", "prepare", "prepack", "prepublishOnly", "generate", "codegen")
_FOR_NODE = ("build:node", "build:cjs", "build:commonjs")
_CONFIG = re.compile(r"(.*/)?((jest|vitest|vite|babel)\.[\w.]+|\.babelrc|package\.json)")
_ALIASES = re.compile(r"alias|moduleNameMapper|[tT]sconfigPaths|module-resolver|conditions")


def needs_build(package: Package, files: Sequence[str]) -> bool:
    """Do these files import something that only a build makes, or brings up to date?"""
    return bool(needing_build(package, files))


def needing_build(package: Package, files: Sequence[str]) -> set[str]:
    tree = package.tree

    @cache
    def is_made(path: str) -> bool:
        if f"{path}/package.json".removeprefix("./") in tree:
            return _is_built(Package(tree, path))
        is_source = classify(f"{path}/x.js") is not Kind.TEST
        return is_source and (not imports.resolve(tree, path) or _is_output(package, path))

    needing = {file for file in files if any(map(is_made, imports.relative_imports(tree, file)))}
    configs = (path for owner in (package, package.root) for path in owner.own_files if _CONFIG.fullmatch(path))
    if any(_ALIASES.search(tree.text(path)) for path in configs):
        return needing
    built = {name for name, member in package.members.items() if _is_built(member)}
    needing |= {file for file in files if _packages(tree, file) & built}
    if siblings := built - {package.name}:
        edges = imports.reached(tree, files)
        needing |= steps_to(edges, [file for file in edges if _packages(tree, file) & siblings]).keys() & set(files)
    return needing


def within_reach(package: Package, tests: Sequence[str], sources: Sequence[str]) -> list[str]:
    """Without the files of a package that stands apart, such as a demonstration, which the tests never load."""
    tree, own = package.tree, {package, *package.above, *package.members.values()}
    reached = imports.reached(tree, tests)
    return [path for path in sources if path in tree and (path in reached or package_of(tree, [path]) in own)]


def reads_source(package: Package, tests: Sequence[str], sources: Sequence[str]) -> bool:
    """Do the tests import all of the changed source as it is, with no build in between?"""
    reached = imports.reached(package.tree, tests)
    return all(path in reached and not _is_output(package, path) for path in sources if ".d." not in path)


def generates_source(package: Package, sources: Sequence[str]) -> bool:
    """Do these files lead to one that the repository lacks? A part of the build might not make it."""
    tree = package.tree
    names = (name for file in imports.reached(tree, sources) for name in imports.relative_imports(tree, file))
    return not all(imports.resolve(tree, name) for name in names)


def build_commands(package: Package, *, quick: bool = False) -> tuple[str, ...]:
    """The build scripts of the members that it depends on, then its own. Failing those, the workspace's.

    A quick build leaves out the bundles for browsers, where the scripts tell them apart.
    """
    ordered = list(_in_order(package, package.members, set()))
    scripts = [(member, script) for member in ordered if (script := _script(member, quick))]
    if not scripts and (script := _script(package.root, quick)):
        scripts = [(package.root, script)]
    return tuple(
        f"(cd {shlex.quote('./' + posixpath.relpath(member.folder, package.folder))} && npm run {script})"
        for member, script in scripts
    )


def _packages(tree: Tree, file: str) -> set[str]:
    return set(map(imports.package_name, imports.specifiers(tree.text(file))))


def _in_order(package: Package, members: dict[str, Package], seen: set[str]) -> Iterator[Package]:
    seen.add(package.folder)
    for name in sorted(package.dependencies.keys() & members.keys()):
        if members[name].folder not in seen:
            yield from _in_order(members[name], members, seen)
    yield package


def _script(package: Package, quick: bool) -> str:
    scripts = package.table("scripts")
    quick &= package.manifest.get("type") != "module" and "exports" not in package.manifest
    return next(
        (name for name in (*_FOR_NODE * quick, *_SCRIPTS) if name in scripts and "husky" not in scripts[name]), ""
    )


def _is_built(package: Package) -> bool:
    exported = re.findall(r"'(\./[^'*]+\.[cm]?[jt]s)'", str(package.manifest.get("exports", "")))
    entries = [entry for entry in exported if ".d." not in entry] or [str(package.manifest.get("main", "index.js"))]
    entry = package.path(entries[0])
    return not imports.resolve(package.tree, entry) or _is_output(package, entry)


def _is_output(package: Package, path: str) -> bool:
    """Some projects commit what they build."""
    folder = posixpath.relpath(path, package.folder).partition("/")[0]
    if folder != "lib":
        return folder in ("dist", "build", "out")
    builds_first = any({"build", "compile"} & set(words) for words in commands(package, "test"))
    return builds_first and any(file.startswith(package.path("src") + "/") for file in package.tree)
