"""Keeps installed packages outside the source tree, and releases of the project out of the image.

Usage: modules.py address LOCK REGISTRY | modules.py evict | modules.py link. It runs on Debian's Python.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

INSTALLED = Path("/opt/node/project")
STAND_INS = Path("/opt/node/own")
SOURCE = Path("/app/src")
LINKS = Path("/app/build/modules")
TARBALL = re.compile(r"""(?:https?://[^\s"']*?/|registry:)((?:@[^\s"'/]+/)?[^\s"'/]+/-/[^\s"']+\.tgz)""")


def address(lock: str, registry: str) -> None:
    """Point a lock file at `registry`. With `registry:` it names no host at all."""
    if (path := Path(lock)).is_file():
        prefix = registry if registry.endswith((":", "/")) else f"{registry}/"
        path.write_text(TARBALL.sub(lambda found: prefix + found[1], path.read_text()))


def manifest(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / "package.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def members() -> Iterator[Path]:
    """The project's own packages, as paths from the repository's root."""
    for folder, folders, files in os.walk(INSTALLED):
        folders[:] = sorted(set(folders) - {"node_modules"})
        if "package.json" in files:
            yield Path(folder).relative_to(INSTALLED)


def own_packages() -> dict[str, Path]:
    """Those that may have been released. Of two with one name, the one nearer to the root."""
    ordered = sorted(filter(is_released, members()), key=lambda member: -len(member.parts))
    return {name: member for member in ordered if (name := manifest(INSTALLED / member).get("name"))}


def is_released(member: Path) -> bool:
    """A private member, an example or a fixture may have the name of any package."""
    if member.parts and manifest(INSTALLED / member).get("private"):
        return False
    return not any(re.search(r"example|fixture|playground|^tests?$|__tests__", part) for part in member.parts)


def packages(modules: Path) -> Iterator[Path]:
    for entry in sorted(modules.iterdir()) if modules.is_dir() else []:
        yield from sorted(entry.iterdir()) if entry.name.startswith("@") else [entry]


def put_link(path: Path, target: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.symlink_to(target)


def evict() -> None:
    """A link to a workspace's member will lead to its source. A release gives way to a copy of the buggy tree."""
    own = own_packages()
    places = {INSTALLED / member: SOURCE / member for member in members()}
    folders = [Path(folder) for folder, _, _ in os.walk(INSTALLED) if folder.endswith("/node_modules")]
    for package in (package for folder in folders for package in packages(folder)):
        if package.is_symlink():
            if package.resolve() in places:
                put_link(package, places[package.resolve()])
        elif (name := manifest(package).get("name")) in own:
            (STAND_INS / own[name]).mkdir(parents=True, exist_ok=True)
            (STAND_INS / own[name] / ".wanted").touch()
            put_link(package, STAND_INS / own[name])


def link() -> None:
    """Each node_modules of the tree leads to a folder of links, in which tools can keep their caches."""
    own = own_packages()
    for member in members():
        modules = LINKS / member / "node_modules"
        modules.mkdir(parents=True, exist_ok=True)
        for package in packages(INSTALLED / member / "node_modules"):
            if not package.name.startswith(".") or package.name in (".bin", ".pnpm"):
                put_link(modules / package.relative_to(INSTALLED / member / "node_modules"), package)
        for name, folder in local_dependencies(member, own).items():
            put_link(modules / name, folder)
        if (SOURCE / member).is_dir() and not os.path.lexists(SOURCE / member / "node_modules"):
            put_link(SOURCE / member / "node_modules", modules)
    if wanted := [mark.parent for mark in STAND_INS.rglob(".wanted")]:
        stand_in(wanted)


def local_dependencies(member: Path, own: dict[str, Path]) -> dict[str, Path]:
    """What must resolve to the source: folders that the manifest names, and the project's own packages."""
    declared = manifest(SOURCE / member)
    specs = declared.get("dependencies", {}) | declared.get("devDependencies", {})
    folders = {name: re.sub(r"^(file|link):", "", spec) for name, spec in specs.items()}
    found = {
        name: (SOURCE / member / folder).resolve()
        for name, folder in folders.items()
        if (folder != specs[name] or folder.startswith(".")) and (SOURCE / member / folder).is_dir()
    }
    seen = INSTALLED / member / "node_modules"
    return found | {name: SOURCE / place for name, place in own.items() if os.path.lexists(seen / name)}


def stand_in(wanted: list[Path]) -> None:
    """Tools that depend on the project get the buggy tree, built and closed to the solver."""
    shutil.copytree(SOURCE, STAND_INS, symlinks=True, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".git"))
    for folder in wanted:
        declared = json.dumps([manifest(folder).get(key) for key in ("main", "exports")])
        entries = set(re.findall(r'"([^"*]+\.[cm]?js)"', declared))
        missing = [entry for entry in sorted(entries) if not (folder / entry).exists()]
        if [entry for entry in missing if not bundle(folder, entry)]:
            subprocess.run(["npm", "run", "build", "--if-present"], cwd=folder, check=False)


def bundle(folder: Path, entry: str) -> bool:
    """The project's own build may need the very copy that is being made, so a plain bundler is tried first."""
    esbuild = next(INSTALLED.glob("**/node_modules/esbuild/bin/esbuild"), None)
    source = next(folder.glob(f"src/{Path(entry).stem}.*[jt]s"), None)
    if not esbuild or not source:
        return False
    esm = entry.endswith(".mjs") or (entry.endswith(".js") and manifest(folder).get("type") == "module")
    options = ["--bundle", "--platform=node", f"--format={'esm' if esm else 'cjs'}", f"--outfile={folder / entry}"]
    return not subprocess.run([esbuild, source, *options], check=False).returncode


if __name__ == "__main__":
    action, *arguments = sys.argv[1:]
    if action == "address":
        address(*arguments)
    else:
        {"evict": evict, "link": link}[action]()
