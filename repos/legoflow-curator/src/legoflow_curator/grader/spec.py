"""tests/spec.json: what the grader needs to know about one task."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from .classify import Conventions

FORMAT_VERSION = 2
_SINCE_2 = ("tests", "runner_class", "conventions", "loose", "regenerate", "reward")
_OPTIONAL = ("submodules", "services", "first")
FAIL_FAST = "CURATOR_FAIL_FAST"
"""The variable that tells it so."""


@dataclass(frozen=True)
class Spec:
    runner: str
    runner_options: dict[str, Any] = field(default_factory=dict)
    targets: list[str] = field(default_factory=list)
    """What to run, in the runner's own terms: files, packages, classes or build targets."""
    workdir: str = "."
    env: dict[str, str] = field(default_factory=dict)
    regenerate: list[str] = field(default_factory=list)
    rebuild: list[str] = field(default_factory=list)
    timeout: float = 600
    """Seconds for the rebuild and one run of the tests."""
    test_timeout: float = 0
    """Seconds for one test, where the runner can tell. With 0, a sixth of `timeout`."""
    skip: list[str] = field(default_factory=list)
    """Ids of slow tests that are not graded. A runner that can leave them out does."""
    max_disk_mb: int = 8192
    fix_paths: list[str] = field(default_factory=list)
    """What the real fix changes. A solver may change these too, manifests included."""
    test_files: list[str] = field(default_factory=list)
    """Copied from tests/files. Modes and links are listed here because not every copy of a task keeps them."""
    executables: list[str] = field(default_factory=list)
    links: dict[str, str] = field(default_factory=dict)
    removed: list[str] = field(default_factory=list)
    parts: list[str] = field(default_factory=list)
    """Files that hold both source and tests. tests/files has only the test part, which the runner grafts in."""
    tests: list[str] = field(default_factory=list)
    """Ids of the tests to run and report. Empty for all that `targets` hold."""
    runner_class: str = ""
    """`module:class` of the runner."""
    conventions: Conventions = field(default_factory=Conventions)
    loose: dict[str, list[str]] = field(default_factory=dict)
    """Tests whose ids vary, in the order in which they run, by a pattern that matches them and no others."""
    submodules: list[str] = field(default_factory=list)
    """Folders of other projects, in which a solver's changes are set aside."""
    services: list[str] = field(default_factory=list)
    """The names of those that are started before the tests."""
    first: dict[str, list[str]] = field(default_factory=dict)
    """The run that a grader which is told to fail fast makes first: its `targets`, the `tests` that it names, and those
    that are `needed` of it."""
    reward: Literal["binary", "fraction"] = "binary"
    format_version: int = FORMAT_VERSION

    def to_json(self) -> str:
        """A task's own grader refuses keys that it does not know. That of format 1 always runs whole targets."""
        unknown = {*(_SINCE_2 if self.format_version == 1 else ()), *(k for k in _OPTIONAL if not getattr(self, k))}
        return json.dumps({key: value for key, value in asdict(self).items() if key not in unknown}, indent=2) + "\n"

    @classmethod
    def from_json(cls, text: str) -> "Spec":
        data = json.loads(text)
        return cls(**{**data, "conventions": Conventions(**data.get("conventions", {}))})
