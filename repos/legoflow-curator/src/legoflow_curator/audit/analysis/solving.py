"""One trial of any Harbor agent, and what it left behind."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from legoflow_curator.audit.analysis.results import counted_reward, read_result
from legoflow_curator.domain.options import OWN_ENVIRONMENT
from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.gates.trials import EXPECTED_REWARDS
from legoflow_curator.sandbox.environments import quiet_harbor
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tester.trials import Trials


@dataclass(frozen=True)
class Trial:
    reward: float | None
    """None where the harness failed. Such a trial is neither solved nor unsolved."""
    error: str
    folder: Path
    """Harbor's record: the agent's logs and the verifier's."""
    tree_lost: bool = False
    """Its reward counts all the same, or a solver could spoil the copy to have a 0 left out."""
    agent: str = ""
    patch: str | None = None
    """Shared by the trials that are known to have graded one piece of work."""

    @property
    def solved(self) -> bool:
        return self.reward is not None and self.reward >= 1


@dataclass(frozen=True)
class Solver:
    agent: str
    model: str | None
    environment: str
    timeout_multiplier: float = 1

    @classmethod
    def choose(cls, agent: str, model: str | None, environment: str | None, timeout_multiplier: float = 1) -> "Solver":
        """An agent that calls a model needs the network, which our environment does not open for a closed task."""
        _check_agent(agent)
        usual = OWN_ENVIRONMENT if agent in EXPECTED_REWARDS else "docker"
        return cls(agent, model, environment or usual, timeout_multiplier)

    @property
    def name(self) -> str:
        """All that a solve rate depends on, since it is stored beside the rate."""
        name = f"{self.agent} with {self.model}" if self.model else self.agent
        return name if self.timeout_multiplier == 1 else f"{name} at {self.timeout_multiplier:g} times the time"

    def attempt(self, task: TaskDir, folder: Path, labels: Mapping[str, str]) -> Trial:
        trials = Trials(folder, labels, self.environment, self.model, self.timeout_multiplier)
        [outcome] = trials.run(task, [self.agent], offline=False)
        record = next(folder.glob("*/result.json"), None)
        reward = counted_reward(read_result(record)) if record and outcome.error_type else outcome.reward
        error = f"{outcome.error_type}: {outcome.error}" if outcome.error_type else ""
        error = error or "No reward was given." * (reward is None)
        return Trial(reward, error, record.parent if record else folder, outcome.tree_lost, self.agent)


def _check_agent(name: str) -> None:
    if ":" in name:
        return
    quiet_harbor()
    from harbor.models.agent.name import AgentName

    if name not in (names := sorted(agent.value for agent in AgentName)):
        raise UsageError(f"Unknown agent {name!r}. Use module:Class, or one of: {', '.join(names)}.")
