"""Finds the dependencies that freezing would ask of the public registry, though they come from elsewhere."""

import json
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from legoflow_curator.languages.node import registries
from legoflow_curator.languages.node.project import Package
from legoflow_curator.languages.node.registries import Locked, tarball_name
from legoflow_curator.languages.origins import UnusableOrigin, holds_credentials, host_of, is_public, uses_ssh
from legoflow_curator.sources.git import Tree

_GROUPS = ("peerDependencies", "optionalDependencies", "devDependencies", "dependencies")
_FAMOUS = {"ava", "debug", "eslint", "jest", "mocha", "ms", "semver", "tap", "tape", "typescript", "vitest"}
"""A host that serves one of these mirrors the public registry."""
_READ_BY_TESTS = re.compile(r".*\.[cm]?[jt]sx?|(.*/)?(tsconfig.*\.json|\.(babel|mocha|swc)rc.*|.*\.config\.json)")
_READ_BY_CHORES = re.compile(r"(?i)(.*/)?(docs?/.*|[^/]*(lint|prettier|release)[^/]*)")
_ASIDE = re.compile(r"example|fixture|playground|template|node_modules|(^|/)tests?/|__tests__")


def omitted(tested: Package, root: Package, lock: str) -> tuple[tuple[str, str], ...]:
    """(manifest, name) of the foreign dependencies that the tests can do without. Stops at one that they need."""
    origins = _Origins(root, lock)
    members = {package.folder: package for package in (root, tested, *root.members.values())}
    foreign = [(package, *pair) for package in members.values() for pair in origins.of(package)]
    reached = _reached(tested, root)
    needed = {name: origin for package, name, origin in foreign if package in reached and _is_used(package, name)}
    # What an omitted dependency brought leaves the lock with it. If it stays, its hash keeps a stranger's out.
    direct = {name for _, name, _ in foreign}
    for entry in origins.locked:
        if entry.name not in direct and not (direct and entry.hashed and not holds_credentials(entry.address)):
            needed.setdefault(entry.name or "a locked dependency", entry.address)
    if needed := needed | dict(origins.replacements()):
        raise UnusableOrigin.of(needed)
    return tuple(sorted({(package.path("package.json"), name) for package, name, _ in foreign}))


def dropped(buggy: Tree, root: Package, lock: str) -> Iterator[tuple[str, str, str]]:
    """(manifest, name, range) of the public dependencies that the buggy source has, and the fixed one does without."""
    origins = _Origins(Package(buggy, root.folder), lock)
    for package in dict.fromkeys((root, *root.members.values())):
        earlier, kept = Package(buggy, package.folder), package.dependencies | package.table("optionalDependencies")
        for name, spec in earlier.table("dependencies").items():
            is_plain = name not in kept and not re.search(r"[:/]|^\.", spec) and name not in origins.root.members
            if is_plain and name not in dict(origins.of(earlier)):
                yield package.path("package.json"), name, spec or "*"


def can_unlock(root: Package, lock: str) -> bool:
    """Without the lock, each name is looked up anew, with no hash to check."""
    addresses = (entry.address for entry in registries.locked(root, lock))
    return all(is_public("npm", address) or _is_git(address) for address in addresses)


@dataclass(frozen=True)
class _Origins:
    root: Package
    lock: str

    def of(self, package: Package) -> Iterator[tuple[str, str]]:
        scopes = registries.configured(self.root) | registries.configured(package)
        specs = {name: spec for group in _GROUPS for name, spec in package.table(group).items()}
        return ((name, origin) for name, spec in specs.items() if (origin := self._origin(name, spec, scopes)))

    def replacements(self) -> Iterator[tuple[str, str]]:
        """Overrides and catalogues apply to any package, and ship in the task as they are."""
        text = json.dumps([self.root.manifest.get(key) for key in ("overrides", "resolutions", "pnpm")])
        text += self.root.text("pnpm-workspace.yaml")
        scopes = registries.configured(self.root)
        for name, spec in re.findall(r"""([^\s"'{]+)["']?: +["']?((?:npm:|[a-z+]+://)[^\s"']+)""", text):
            if origin := self._origin(name, spec, scopes):
                yield name, origin

    def _origin(self, name: str, spec: str, scopes: dict[str, str]) -> str:
        """Empty where freezing takes the dependency from where it should."""
        if _is_unusable(spec):
            return spec
        if alias := re.match(r"npm:(@?[^@]+)", spec):
            name = alias[1]
        elif (re.search(r"[:/]", spec) and not spec.startswith("catalog:")) or self._is_linked(name):
            return ""
        registry = scopes.get(name.partition("/")[0] if name.startswith("@") else "", scopes.get("", ""))
        if registry and not is_public("npm", registry):
            return registry
        return next((entry.address for entry in self.locked if entry.name == name), self._unpublished.get(name, ""))

    def _is_linked(self, name: str) -> bool:
        """Whether a version range gets the workspace's own package. pnpm may fetch it, and its lock tells."""
        if name not in self.root.members or self.lock != "pnpm-lock.yaml":
            return name in self.root.members
        return not re.search(rf"(?m)^  ['/]*{re.escape(name)}[@/]\d", self.root.text(self.lock))

    @cached_property
    def locked(self) -> list[Locked]:
        """The lock's foreign entries. A mirror's is none, since its hash lets in only the same bytes."""
        entries = list(registries.locked(self.root, self.lock))
        mirrors = {host_of(entry.address) for entry in entries if entry.name in _FAMOUS}
        mirrored = {entry for entry in entries if entry.name and entry.hashed and host_of(entry.address) in mirrors}
        return [
            entry
            for entry in entries
            if (entry not in mirrored or "?" in entry.address) and _is_unusable(entry.address)
        ]

    @cached_property
    def _unpublished(self) -> dict[str, str]:
        """The repository's own packages that are not in the public registry, and that no workspace links."""
        tree = self.root.tree
        manifests = [path for path in tree if posixpath.basename(path) == "package.json" and not _ASIDE.search(path)]
        tree.preload(manifests)
        public = {entry.name for entry in registries.locked(self.root, self.lock)}
        found = {}
        for package in (Package(tree, posixpath.dirname(path) or ".") for path in manifests):
            registry = package.table("publishConfig").get("registry", "")
            # A private folder such as `benchmark` may bear the name of a public package that it uses.
            is_library = package.name.startswith("@") or "lerna.json" in tree
            if (package.manifest.get("private") and is_library) or (registry and not is_public("npm", registry)):
                found[package.name] = registry or f"its folder {package.folder}"
        return {name: origin for name, origin in found.items() if name not in public}


def _is_unusable(address: str) -> bool:
    """Other addresses are fetched as they are. npm reaches GitHub without a key, whatever the scheme."""
    if holds_credentials(address):
        return True
    if tarball_name(address):
        return not is_public("npm", address)
    return uses_ssh(address) and not re.search(r"[@/]github\.com[:/]", address)


def _is_git(address: str) -> bool:
    return address.startswith(("git", "ssh")) or bool(re.search(r"\.git\b|/tar\.gz/", address))


def _reached(tested: Package, root: Package) -> list[Package]:
    """The members whose code the tests may load."""
    found = [tested, root]
    for package in found:
        found += [other for name, other in root.members.items() if name in package.dependencies and other not in found]
    return found


def _is_used(package: Package, name: str) -> bool:
    if name in package.table("dependencies") or name in ("jest", "vitest", "mocha", "ava", "tap", "tape"):
        return True
    inside = (path for path in package.tree if package.folder == "." or path.startswith(f"{package.folder}/"))
    paths = [path for path in inside if _READ_BY_TESTS.fullmatch(path) and not _READ_BY_CHORES.fullmatch(path)]
    package.tree.preload(paths)
    settings = [package.table("scripts").get("test"), *map(package.manifest.get, ("jest", "mocha", "ava", "babel"))]
    mention = re.compile(rf"""["' ]{re.escape(name)}["'/ ]""")
    quoted = re.compile(rf"""["']{re.escape(name)}["'/]""")
    return bool(mention.search(json.dumps(settings))) or any(quoted.search(package.tree.text(p)) for p in paths)
