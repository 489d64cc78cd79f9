"""The packages that a registry no longer serves, or that its mirror lacks, as the package managers report them."""

import re
from collections.abc import Iterator

from legoflow_curator.languages.node.project import Package

_NAME = r"((?:@[\w.-]+/)?[\w.-]+)"
_REPORTS = (
    rf"No matching version found for {_NAME}@",
    rf"'{_NAME}@[^']*' is not in (?:this|the npm) registry",
    rf"{_NAME} is not in the npm registry",
    rf'Couldn.t find any versions for "{_NAME}"',
    rf'/{_NAME}/-/[^/\s]+\.tgz:? (?:Request failed \\?"404|(?:- )?Not [Ff]ound)',
    rf" {_NAME}@npm:\S+: (?:Registry failed to return reference|No candidates found|Package not found)",
)


def names(log: str) -> list[str]:
    return sorted({name for report in _REPORTS for name in re.findall(report, log)})


def dispensable(root: Package, log: str) -> Iterator[tuple[str, str]]:
    """(manifest, name) of those that are declared for development alone. The tests will show if they need one."""
    members = dict.fromkeys((root, *root.members.values()))
    for name in names(log):
        if not any(name in member.table("dependencies") for member in members):
            yield from ((member.path("package.json"), name) for member in members if name in member.dependencies)
