"""Which Node and which package manager a commit asks for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from legoflow_curator.languages.node.project import Package

OLDEST_NODE = 14
"""The first that the drivers run on."""
_WORKSPACES = 16
"""The first whose npm knows workspaces, and today's lock files."""
_PNPM_OF_LOCK = {"5.3": 6, "5.4": 7, "6.0": 8, "6.1": 8}
_PNPM_NEEDS_NODE = {9: 18, 10: 18, 11: 22}


@dataclass(frozen=True)
class Manager:
    name: str
    lock: str
    package: str = ""
    """What npm installs to get it."""
    node: int = _WORKSPACES


NPM = Manager("npm", "package-lock.json")


def manager(root: Package) -> Manager:
    """Of several lock files, that of the declared manager. A major version's last release reads all its locks, but a
    later Yarn 4 rewrites them."""
    declared = re.match(r"(\w+)@(\d+)(\.\d+)?", str(root.manifest.get("packageManager", "")))
    name, major = (declared[1], int(declared[2])) if declared else ("", 0)
    found = {}
    if lock := root.text("pnpm-lock.yaml"):
        version = re.search(r"lockfileVersion: '?([\d.]+)", lock)
        modern = major if name == "pnpm" and major >= 9 else 10 if root.has("pnpm-workspace.yaml") else 9
        pnpm = _PNPM_OF_LOCK.get(version[1] if version else "", modern)
        found["pnpm"] = Manager("pnpm", "pnpm-lock.yaml", f"pnpm@{pnpm}", _PNPM_NEEDS_NODE.get(min(pnpm, 11), 16))
    if lock := root.text("yarn.lock"):
        version = re.search(r"__metadata:\s+version: (\d+)", lock)
        minor = declared[3] or "" if declared and (name, major) == ("yarn", 4) else ""
        release = f"4{minor}" if version and int(version[1]) > 6 else "3"
        berry = Manager("berry", "yarn.lock", f"@yarnpkg/cli-dist@{release}", 18)
        found["yarn"] = berry if version else Manager("yarn", "yarn.lock", "yarn@1")
    if root.has("npm-shrinkwrap.json") or root.has(NPM.lock):
        found["npm"] = Manager("npm", "npm-shrinkwrap.json") if root.has("npm-shrinkwrap.json") else NPM
    return found.get(name) or next(iter(found.values()), NPM)


def node_major(package: Package, merged_at: datetime, tested: Sequence[tuple[int, ...]] = ()) -> int:
    """The pinned version, or else the long-term release of the day, or the nearest that CI tests.

    An odd version gives way to the next.
    """
    for owner in (package, *package.above):
        tools = re.findall(r"(?m)^node(?:js)? +(.*)", owner.text(".tool-versions"))
        for pin in (owner.text(".nvmrc"), owner.text(".node-version"), owner.table("volta").get("node", ""), *tools):
            if found := re.match(r"\s*v?(\d+)", pin):
                return max(_even(int(found[1])), OLDEST_NODE)
    today = long_term(merged_at)
    current = min((_even(number[0]) for number in tested), key=lambda major: abs(major - today - 0.5), default=today)
    ranges = [owner.table("engines").get("node", "") for owner in (package, package.root)]
    floors = [min(map(int, re.findall(r"(?<![\d.<])(?<!< )(?<!<=)\d+", text)), default=0) for text in ranges]
    return max(current, _even(max(floors)), OLDEST_NODE)


def long_term(moment: datetime) -> int:
    """Node 18 became the long-term release late in October 2022, and an even version follows each year."""
    return 18 + 2 * (moment.year - 2022 - (moment.month < 11))


def oldest_for(root: Package, manager: Manager) -> int:
    plain = manager.name in ("npm", "yarn") and len(root.members) <= 1
    return (
        OLDEST_NODE if plain and not re.search(r'"lockfileVersion": [2-9]', root.text(manager.lock)) else manager.node
    )


def _even(major: int) -> int:
    return major + major % 2
