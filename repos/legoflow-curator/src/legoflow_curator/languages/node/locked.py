"""What decides the freeze of a project whose lock file leaves the date no say."""

import posixpath
import re
from fnmatch import fnmatchcase

from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.languages.node.project import Package
from legoflow_curator.languages.node.recipes import own_plan
from legoflow_curator.languages.node.scripts import freeze
from legoflow_curator.sources.change import Change
from legoflow_curator.sources.git import Tree

_COPIED = re.compile(r"(.*/)?(pnpm-workspace\.yaml|\.pnpmfile\.cjs|\.npmrc|patches/.*\.patch)")


def freeze_inputs(change: Change, recipe: Recipe) -> object:
    """All that `scripts/freeze.py` reads. None for npm, which goes by the date wherever its lock file falls short."""
    plan, tree = own_plan(change, recipe), change.merged
    if plan is None or plan.manager.name == "npm" or plan.redeclared or change.submodules:
        return None
    root = plan.package.root
    is_workspace = "workspaces" in root.manifest or root.has("pnpm-workspace.yaml")
    below = (Package(tree, posixpath.dirname(p) or ".") for p in tree if posixpath.basename(p) == "package.json")
    packages = list(below) if is_workspace else [root]
    # A release changes only the version, which matters only between the members of a workspace.
    keys = (*freeze.KEPT, *["version"] * is_workspace)
    manifests = {package.folder: [package.manifest.get(key) for key in keys] for package in packages}
    files = {
        root.path(plan.manager.lock),
        *filter(_COPIED.fullmatch, tree),
        *(p for at in packages for p in _local(at)),
    }
    tools = {name for package in packages for name in package.table("devDependencies")}
    return manifests, {path: tree.entries[path].blob for path in sorted(files) if path in tree}, _imported(tree, tools)


def _local(package: Package) -> list[str]:
    """The paths that its dependencies would have, were each a file of the repository."""
    specs = (spec for group in freeze.GROUPS for spec in package.table(group).values())
    return [posixpath.normpath(package.path(re.sub(r"^(file|link):", "", spec))) for spec in specs]


def _imported(tree: Tree, names: set[str]) -> list[str]:
    def is_like(path: str, patterns: tuple[str, ...]) -> bool:
        return any(fnmatchcase(path, pattern) for pattern in patterns)

    code = [path for path in tree if is_like(path, freeze.CODE) and not is_like(path, freeze.ASIDE)]
    tree.preload(code)
    imports = [found[0] for path in code for found in re.finditer(freeze.IMPORT, tree.text(path))]
    return sorted(freeze.packages(imports) & names)
