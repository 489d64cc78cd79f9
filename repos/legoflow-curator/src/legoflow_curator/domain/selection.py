"""Which tests a task grades."""

from dataclasses import dataclass, field

UNSTATED, IDLE = "unstated", "model-written-idle"
LEFT_OUT = {
    "slow": "They take too long, and the pull request did not touch them.",
    "unstable": "They did not give the same result in every run.",
    "wavered-elsewhere": "They gave varying results for another pull request of this repository.",
    "unstable-id": "They exist in some runs and not in others.",
    "id-from-source": "They are cases from a list in the source, which another fix may change.",
    "skipped-before-fix": "They were skipped before the fix, so they show nothing about the bug.",
    "private-name": "They use a private name that the fix adds, which no solver could guess.",
    "reads-source": "They read a changed file as text, so only the real fix's wording would pass.",
    "tied-to-fix": "They mock something that only a fix of the real one's shape would have or call.",
    UNSTATED: "They demand something that neither the instruction nor the existing code settles.",
    IDLE: "A model wrote them, and they catch no wrong solution that was tried.",
}
"""What it means for tests to be dropped, by the first word of their reason."""


@dataclass(frozen=True)
class Selection:
    fail_to_pass: frozenset[str]
    pass_to_pass: frozenset[str]
    dropped: dict[str, str] = field(default_factory=dict)
    """The tests that pass with the fix and are not graded, each with the reason."""
    blocked: frozenset[str] = frozenset()
    """The pass-to-pass tests that do not pass on the buggy tree, though not for the bug."""

    @property
    def graded(self) -> frozenset[str]:
        return self.fail_to_pass | self.pass_to_pass
