"""A trial's result.json, read with Harbor's own model and judged by Harbor's own rule."""

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError

from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.files import read_user_text
from legoflow_curator.sandbox.environments import quiet_harbor

if TYPE_CHECKING:
    from harbor.models.trial.result import TrialResult

RESULT_NAME = "result.json"


def read_result(path: Path) -> "TrialResult":
    quiet_harbor()
    from harbor.models.trial.result import TrialResult

    try:
        return TrialResult.model_validate_json(read_user_text(path))
    except ValidationError as error:
        fault = error.errors()[0]
        cause = ": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"]]))
        remedy = "Copy it again, or upgrade Curator if a newer Harbor wrote it."
        raise UsageError(f"{path} is not a trial's result ({cause}). {remedy}") from error


def counted_reward(result: "TrialResult") -> float | None:
    """An agent that crashed, or ran out of time or context, has had its turn. One whose model was down has not."""
    rewards = (result.verifier_result.rewards if result.reward_valid and result.verifier_result else None) or {}
    reward = rewards.get("reward", next(iter(rewards.values())) if len(rewards) == 1 else None)
    return float(reward) if reward is not None and math.isfinite(reward) else None


def collected(trial: Path) -> dict[str, Path | None]:
    """Where each path of the solver's container lies in the trial's folder. None where its copy failed."""
    from harbor.models.trial.artifact_manifest import ArtifactManifest

    try:
        listed = json.loads(read_user_text(trial / "artifacts/manifest.json"))
        entries = ArtifactManifest.model_validate({"entries": listed}).entries
    except (UsageError, ValueError, RecursionError):
        return {}
    inside = (each for each in entries if (trial / each.destination).resolve().is_relative_to(trial.resolve()))
    return {each.source: None if each.status == "failed" else trial / each.destination for each in inside}
