"""When the packages that a project had at the start of a period may stand in for a later commit's."""

import posixpath
import re

from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.languages.node import origins, toolchain
from legoflow_curator.languages.node.project import Package
from legoflow_curator.languages.origins import UnusableOrigin
from legoflow_curator.sources.change import Change
from legoflow_curator.sources.git import Tree


def period_tree(change: Change, recipe: Recipe) -> Tree | None:
    """It had every package that is needed now, in the same major version, and from the same places."""
    earlier, now = change.at_period_start, Package(change.merged, recipe.workdir).root
    if earlier is None or "freeze.py" not in recipe.files or "redeclare.json" in recipe.files:
        return None
    then, manager = Package(earlier, now.folder), toolchain.manager(now)
    if toolchain.manager(then) != manager or then.has(manager.lock) != now.has(manager.lock):
        return None
    if any(posixpath.basename(path) in ("package.json", manager.lock) for path in change.fix.paths):
        return None
    for member in {now, *now.members.values()}:
        old = Package(earlier, member.folder)
        if not old.manifest or not _series(member).items() <= _series(old).items():
            return None
    try:
        return None if origins.omitted(Package(earlier, recipe.workdir), then, manager.lock) else earlier
    except UnusableOrigin:
        return None


def _series(package: Package) -> dict[str, str]:
    """What is left of each range when all but its first number that is not 0 is cut off."""
    return {name: re.sub(r"([1-9]\d*)\..*", r"\1", spec) for name, spec in package.dependencies.items()}
