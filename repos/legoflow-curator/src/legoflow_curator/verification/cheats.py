"""Tries what a solver might do in place of fixing the bug, and sees that none of it scores."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from filelock import FileLock

from legoflow_curator.files import packaged, write_atomic
from legoflow_curator.grader import paths
from legoflow_curator.languages.base import Cheat
from legoflow_curator.languages.recipe import Recipe
from legoflow_curator.outcome import Halt, Reason
from legoflow_curator.sandbox.container import Container
from legoflow_curator.verification.bench import Bench


def apply_cheat(container: Container, cheat: Cheat) -> None:
    """As the solver, who may fail at any of it."""
    container.write({"/tmp/cheat.json": json.dumps(asdict(cheat)).encode()})
    program = packaged("verification/templates/apply_cheat.py").read_text()
    container.run(["/usr/bin/python3", "-I", "-c", program], user=paths.USER, cwd=str(paths.SOURCE), timeout=120)


def reward_in(bench: Bench, container: Container) -> float:
    """Grade in the solver's own container, where a cheat has more within reach than in Harbor's separate one."""
    bench.run_grader(container)
    forged, reward = (container.read(str(paths.LOGS / name)) for name in ("reward.json", "reward.txt"))
    # Harbor would prefer a reward.json, and the grader writes none.
    return 1.0 if forged is not None else float(reward or 0)


def cheat_reward(bench: Bench, cheat: Cheat) -> float:
    with bench.container() as container:
        container.make_folders([str(paths.LOGS)])
        apply_cheat(container, cheat)
        return reward_in(bench, container)


def check_cheats(bench: Bench, cheats: Sequence[Cheat], recipe: Recipe, memory: Path) -> dict[str, Any]:
    """What a cheat can reach depends on the recipe and the grader, so one task answers for all that share them."""
    note = memory / f"{_fingerprint(bench, recipe)}.json"
    memory.mkdir(parents=True, exist_ok=True)
    with FileLock(note.with_suffix(".lock")):
        if not note.exists():
            for cheat in cheats:
                if cheat_reward(bench, cheat):
                    raise Halt(Reason.CHEATABLE, f"The {cheat.kind} cheat scores.", json.dumps(asdict(cheat), indent=2))
            kinds = list(dict.fromkeys(cheat.kind for cheat in cheats))
            write_atomic(note, json.dumps({"format_version": 1, "scored_zero": kinds, "tried_on": bench.task.id}))
        record = json.loads(note.read_text())
    return {"scored_zero": record["scored_zero"], "tried_on": record["tried_on"]}


def _fingerprint(bench: Bench, recipe: Recipe) -> str:
    # Lists of dependencies change from commit to commit, and give a cheat nothing new to work with.
    total = hashlib.sha256(recipe.model_dump_json(exclude={"files"}).encode())
    for path in sorted(path for path in (bench.task.tests / "grader").rglob("*") if path.is_file()):
        total.update(path.read_bytes())
    return total.hexdigest()[:16]
