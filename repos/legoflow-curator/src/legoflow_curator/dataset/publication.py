"""What a pass of `publish` did."""

from dataclasses import dataclass, field
from pathlib import Path

from legoflow_curator.dataset.choices import SolverUser
from legoflow_curator.tasks.network import SolverNetwork
from legoflow_curator.tasks.rewards import RewardKind


@dataclass
class Publication:
    output: Path
    solver_network: SolverNetwork = "closed"
    reward: RewardKind = "binary"
    solver_timeout: int | None = None
    solver_user: SolverUser = "solver"
    fail_fast: bool = False
    images: str | None = None
    """The registry or the folder that holds the tasks' images."""
    agents: tuple[str, ...] = ()
    total: int = 0
    """The tasks that the merged folder now lists."""
    unverified: int = 0
    """Those of them that are another maker's."""
    weak: int = 0
    """Those of them that need tests."""
    without_fraction: list[str] = field(default_factory=list)
    """Those of them that score as they did, since their grader cannot give the fraction that was asked for."""
    prebuilt: int = 0
    """Those of them that name an image in `images`."""
    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    withdrawn: list[str] = field(default_factory=list)
    excluded: dict[str, str] = field(default_factory=dict)
    """Left out by `reject` or `decontaminate`, each with the reason."""
    refused: dict[str, str] = field(default_factory=dict)
    """Listed but not copied, each with a sentence that names the task, the cause and the remedy."""
    sent: list[str] = field(default_factory=list)
    """Those whose images were sent now."""
    sent_bytes: int = 0
    """As the engine counts them, which may be before compression."""
    awaiting_image: dict[str, str] = field(default_factory=dict)
    """Not added or updated, since their images could not be made or sent, each with the cause."""
    notices: list[str] = field(default_factory=list)
    """What else the user should know, as sentences."""
    set_aside: list[Path] = field(default_factory=list)
    fingerprint: str = ""
    """Differs whenever the published tasks do."""

    @property
    def changed(self) -> bool:
        return bool(self.added or self.updated or self.withdrawn)

    def follow(self, earlier: "Publication") -> None:
        """Count in what the pass before did, which left the tasks that had no image to this one."""
        self.withdrawn = sorted({*earlier.withdrawn, *self.withdrawn})
        self.added = sorted({*earlier.added, *self.added})
        self.updated = sorted({*earlier.updated, *self.updated} - {*self.added, *self.withdrawn})

    def summary(self) -> str:
        counts = {name: len(getattr(self, name)) for name in ("added", "updated", "withdrawn", "excluded", "refused")}
        news = ", ".join(f"{count} {name}" for name, count in counts.items() if count) or "nothing new"
        foreign = f" Not verified by Curator: {self.unverified}." if self.unverified else ""
        weak = f" Not verified, since hard-coding scores: {self.weak}." if self.weak else ""
        network = " The solver's network is open." if self.solver_network == "open" else ""
        partial = self.total - len(self.without_fraction)
        reward = f" Partial credit in {count_tasks(partial)}." if self.reward == "fraction" else ""
        return f"{count_tasks(self.total)} in {self.output} ({news}).{foreign}{weak}{network}{reward}{self._extras()}"

    def _extras(self) -> str:
        agents = f", with {' and '.join(self.agents)}" if self.agents else ""
        images = (
            f" Prebuilt images of {count_tasks(self.prebuilt)} are in {self.images}{agents}." if self.images else ""
        )
        limit = f" The solver has {self.solver_timeout:,} s." if self.solver_timeout else ""
        return images + limit + " The solver is root." * (self.solver_user == "root")


def count_tasks(count: int) -> str:
    return f"{count} task{'' if count == 1 else 's'}"
