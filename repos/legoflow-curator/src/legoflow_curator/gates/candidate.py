"""A task before the gates, with all that they may ask of it. Each thing is made when it is first wanted, and once."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from legoflow_curator.domain.options import OWN_ENVIRONMENT
from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.gates.standing import is_ours
from legoflow_curator.sandbox.container import Container, Resources
from legoflow_curator.sandbox.engine import Engine
from legoflow_curator.sandbox.images import BuildFailed, build_image
from legoflow_curator.sandbox.registry import ensure_image
from legoflow_curator.sources.change import Change
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.record import Record, read_record
from legoflow_curator.tasks.trees import buggy_archive, restore_change
from legoflow_curator.tester.tester import Tester
from legoflow_curator.tester.trials import TrialOutcome, Trials

_BUILD_SECONDS = 600
_TREE_LOST = "Harbor could not copy the solver's tree to the verifier. Check Docker and the free disk, and run again."


@dataclass
class Candidate:
    task: TaskDir
    scratch: Path
    labels: Mapping[str, str]
    environment: str = OWN_ENVIRONMENT
    """Harbor's, for the trials."""
    state: Path | None = None
    """The workspace's state folder."""
    as_made: bool = False
    """Whether its files are known to be as Curator made them, so that what holds for its like holds for it."""
    known_change: Change | None = None
    trial_outcomes: dict[str, TrialOutcome] = field(default_factory=dict)

    @cached_property
    def ours(self) -> bool:
        return is_ours(self.task)

    @cached_property
    def record(self) -> Record:
        return read_record(self.task)

    @cached_property
    def engine(self) -> Engine:
        return Engine.connect(self.labels)

    @cached_property
    def image(self) -> str:
        settings = self.task.read_toml().get("environment", {})
        if name := str(settings.get("docker_image") or ""):
            ensure_image(self.engine, name)
            return name
        if not self.task.dockerfile.exists() or (self.task.environment / "docker-compose.yaml").exists():
            raise Halt(Reason.HARBOR, "The task is not one Dockerfile or image. Try `validate --env docker`.")
        try:
            return build_image(self.engine, self.task.environment, settings.get("build_timeout_sec", _BUILD_SECONDS))
        except BuildFailed as failure:
            # It built once, so a registry is as likely to be the cause as the task is.
            last = failure.log.strip().rpartition("\n")[2]
            raise Halt(Reason.HARBOR, f"The image does not build: {last}", failure.log) from failure

    @cached_property
    def change(self) -> Change:
        """Raises `Halt` where the task's patches do not fit its image."""
        if self.known_change:
            return self.known_change
        with Container(self.engine, self.image) as container:
            archive = buggy_archive(container)
        return restore_change(self.task, archive, self.scratch / "trees")

    @cached_property
    def tester(self) -> Tester:
        """Its containers have the CPUs and memory that the task declares."""
        declared = self.task.read_toml().get("environment", {})
        resources = Resources(declared.get("cpus", Resources.cpus), declared.get("memory_mb", Resources.memory_mb))
        return Tester(self.engine, self.image, self.task, resources)

    @cached_property
    def trials(self) -> Trials:
        return Trials(self.scratch / "trials", self.labels, self.environment)

    def trial(self, agent: str) -> TrialOutcome:
        if agent not in self.trial_outcomes:
            [outcome] = self.trials.run(self.task, [agent], offline=self.ours)
            # NOP and our Oracle do nothing that could spoil the copy, so its failure says nothing of the task.
            if self.ours and outcome.tree_lost and outcome.reward is not None:
                outcome = replace(outcome, reward=None, report=None, error_type="TreeLost", error=_TREE_LOST)
            self.trial_outcomes[agent] = outcome
        return self.trial_outcomes[agent]
