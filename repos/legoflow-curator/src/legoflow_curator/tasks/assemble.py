"""Renders the rest of a task around its environment."""

import math
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import tomli_w

from legoflow_curator.domain.brief import Description
from legoflow_curator.domain.pull import PullRequest
from legoflow_curator.files import packaged, write_atomic
from legoflow_curator.grader import paths
from legoflow_curator.grader.report import Report
from legoflow_curator.grader.spec import Spec
from legoflow_curator.sandbox.container import Resources
from legoflow_curator.sandbox.dockerfile import platform_of
from legoflow_curator.sources.change import Change
from legoflow_curator.tasks.layout import FORMAT_VERSION, TaskDir
from legoflow_curator.tasks.metadata import update_metadata
from legoflow_curator.tasks.network import SolverNetwork, set_network
from legoflow_curator.tasks.record import Record, write_record
from legoflow_curator.tasks.results import Scope
from legoflow_curator.tasks.tests_folder import make_spec, write_expected, write_tests

SOLVER_SECONDS = 3600
GRADER_SECONDS = 120
HANG_SECONDS = 15
"""No test is given less time than this, so one that fails after so long has hung."""


@dataclass(frozen=True)
class Allowance:
    """What a task may use: what its runs measured, with headroom."""

    resources: Resources
    test_seconds: int
    build_seconds: int

    @classmethod
    def measured(cls, runs: Sequence[Report], build_seconds: float, install_seconds: float) -> "Allowance":
        longest = max(runs, key=lambda run: run.seconds)
        cpus = 2 if longest.cpu_seconds > min(1.3 * longest.seconds + 1, 20) else 1
        # The peak is that of the largest process, and a parallel build has one for each CPU.
        memory = 1024 * min(max(math.ceil(max(run.peak_mb for run in runs) * (cpus + 1) / 1024) + 1, 2), 8)
        # A solver's change may force a full rebuild where the real fix did not.
        tests = _round_up(180 + 6 * longest.seconds + 3 * build_seconds, 120)
        return cls(Resources(cpus, memory), tests, _round_up(600 + 4 * (build_seconds + install_seconds), 900))


def seconds_for_one_test(runs: Sequence[Report], total: int) -> float:
    """A test of threads may take many times its usual time, and must not then cost a sound fix its reward.

    But where tests hang, each must end soon enough for the others to run.
    """
    failed = (result for run in runs for result in run.results.values() if result.status == "failed")
    return total / 6 if any(result.seconds > HANG_SECONDS - 1 for result in failed) else total / 2


def _round_up(value: float, step: int) -> int:
    return step * math.ceil(value / step)


def assemble(task: TaskDir, change: Change, record: Record, allowance: Allowance, network: SolverNetwork) -> None:
    """All but the instruction, which Harbor wants to exist and nobody writes until the gates have passed."""
    write_tests(task, change, make_spec(change, record.recipe, (), allowance.test_seconds))
    write_graded(task, record, allowance.test_seconds)
    write_solution(task, change)
    write_config(task, change, allowance, network)
    write_record(task, record)
    task.instruction.write_text("")


def write_graded(task: TaskDir, record: Record, seconds: int) -> None:
    """Tell the task's grader what to run, within what time, and what to expect."""
    results = record.results
    spec = replace(
        Spec.from_json(task.spec.read_text()),
        targets=list(results.scope.targets),
        skip=sorted(results.scope.slow),
        loose=results.loose,
        first=_first_run(record),
        timeout=seconds,
        test_timeout=seconds_for_one_test(results.runs, seconds),
    )
    task.spec.write_text(spec.to_json())
    write_expected(task, record.selection, results)


def _first_run(record: Record) -> dict[str, list[str]]:
    """Only a run that the probe has made, so that a right fix is known to pass it."""
    results = record.results
    tests = results.with_fix(record.selection.fail_to_pass)
    scope, ran = results.scope_for(tests), results.with_fix(frozenset(record.selection.dropped))
    dropped = (result.id for result in ran if not results.is_unrun(result))
    # Those that passed by themselves may have needed one that is not graded.
    if not scope.tests or not all(map(results.before[0].passed, dropped)):
        scope = Scope(results.changed_targets)
    needed = [result.id for result in tests if scope.holds(result)]
    return {"targets": list(scope.targets), "tests": list(scope.tests), "needed": needed} if needed else {}


def write_solution(task: TaskDir, change: Change) -> None:
    task.solution.mkdir(exist_ok=True)
    task.fix_patch.write_bytes(change.fix.patch())
    shutil.copyfile(packaged("tasks/templates/solve.sh"), task.solve_script)
    task.solve_script.chmod(0o755)


def write_config(task: TaskDir, change: Change, allowance: Allowance, network: SolverNetwork) -> None:
    machine = {"cpus": allowance.resources.cpus, "memory_mb": allowance.resources.memory_mb}
    platform = platform_of(task.environment)
    config: dict[str, Any] = {
        "schema_version": "1.4",
        "artifacts": [str(paths.SOURCE)],
        "task": {"name": f"curator/{change.pr.task_id.lstrip('._-').replace('..', '.')}"},
        "metadata": _provenance(change.pr, change.language) | ({"platform": platform} if platform else {}),
        "environment": {"build_timeout_sec": allowance.build_seconds, "workdir": str(paths.SOURCE), **machine},
        "agent": {"timeout_sec": SOLVER_SECONDS, "user": paths.USER},
        "verifier": {
            # The grader stops the tests itself, and must have time left to write the reward.
            "timeout_sec": allowance.test_seconds + GRADER_SECONDS,
            "user": "root",
            "environment_mode": "separate",
            "environment": machine,
        },
    }
    set_network(config, network)
    task.toml.write_text(tomli_w.dumps(config))


def _provenance(pr: PullRequest, language: str) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "language": language,
        "repository": pr.repository,
        "pr_number": pr.number,
        "base_commit": pr.base_commit,
        "merge_commit": pr.merge_commit,
        **({"root_commit": pr.root_commit} if pr.root_commit else {}),
        "merged_at": pr.merged_at.isoformat(),
        **({"license": pr.license} if pr.license else {}),
    }


def write_description(task: TaskDir, description: Description) -> None:
    text = f"{description.instruction.strip()}\n"
    if (services := Spec.from_json(task.spec.read_text()).services) and paths.START_SERVICES not in text:
        text += (
            f"\nThe project uses {' and '.join(services)}. Run `{paths.START_SERVICES}` to start that on localhost.\n"
        )
    write_atomic(task.instruction, text.encode(errors="replace"))
    labels = {"category": description.category, "tags": list(description.tags)}
    update_metadata(task, {**labels, "instruction_source": description.source})
