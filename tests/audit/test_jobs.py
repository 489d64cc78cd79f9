"""`analyze` on the folders that the installed `harbor run` writes."""

import json
import shutil
import uuid

import pytest

from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.metadata import edit_toml, read_metadata, update_metadata
from legoflow_curator.workspace import Workspace
from tests.support.datasets import invoke, make_task, mark_verified
from tests.support.harbor_jobs import harbor_run
from tests.support.model_server import Answer, ModelServer
from tests.support.models import configure

pytestmark = pytest.mark.slow

PLAYER = ("-a", "tests.support.harbor_jobs:Player", "-m", "acme/small")
SCRIPTS = {
    "easy": "a 1\nb 1\nc 1",
    "hard": "a 0\nb 0\nc 0",
    "fair": "a 1\nb 0 crash\nc 0 outage",
    "flaky": "a 1\na 0\nb 0",
}


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    """A workspace whose release was run by an agent, and then by Oracle."""
    root = tmp_path_factory.mktemp("ran")
    for name, script in SCRIPTS.items():
        task = make_task(Workspace(root).tasks_folder("py"), f"acme/{name}", instruction=script)
        edit_toml(task, lambda document: document.add("artifacts", ["/app/src"]))
        if name == "hard":
            (task.environment / "unsolvable").write_text("")
        mark_verified(task)
    invoke(root, "publish", "--no-dashboard")
    invoke(root, "release", "swe@1")
    harbor_run(root, "artifacts/releases/curator/swe/1", "agent", *PLAYER, "-k", 3)
    harbor_run(root, "artifacts/merged_swe_tasks", "oracle", "-a", "oracle")
    return root


@pytest.fixture
def root(ran, tmp_path):
    return shutil.copytree(ran, tmp_path / "copy")


def analyze(root, *options, expect=0):
    report = invoke(root, "analyze", root / "jobs", *options, "--json", expect=expect)
    return report, {task["task_id"][6:-2]: task for task in report["tasks"]}


def copies(root, name):
    workspace = Workspace(root)
    return [TaskDir(folder / f"acme__{name}-1") for folder in (workspace.merged, workspace.tasks_folder("py"))]


def trials(root, name):
    return sorted(root.glob(f"jobs/agent/acme__{name}-1__*"))


def test_rates_and_flags_come_from_the_trials_and_reach_the_sample(root):
    report, tasks = analyze(root)
    assert {name: (task["solved"], task["graded"], task["flags"]) for name, task in tasks.items()} == {
        "easy": (3, 3, ["always-solved"]),
        "hard": (0, 3, ["never-solved", "oracle-failed"]),
        "fair": (1, 2, []),
        "flaky": (1, 3, ["reward-varies"]),
    }
    assert (len(tasks["flaky"]["same_patch"][0]), tasks["fair"]["problems"]) == (2, ["ApiRateLimitError: outage"])
    assert (report["solvers"], report["problems"]) == (["player with acme/small"], [])
    for facts in map(read_metadata, copies(root, "flaky")):
        assert (facts.solve_rate, facts.solve_trials, facts.reward_varies) == (0.3333, 3, True)
    drawn = invoke(root, "sample", "--min-solve-rate", 0.4, "--max-solve-rate", 0.9, "--json")
    assert drawn["splits"]["all"]["tasks"] == ["acme__fair-1"]
    assert "is as it was released" in invoke(root, "release", "--check", "swe@1")


def test_a_run_is_still_matched_after_its_own_rates_have_changed_harbors_digest(root):
    shutil.rmtree(root / "artifacts/releases")
    assert analyze(root)[1] == analyze(root)[1]
    assert {task["match"] for task in analyze(root)[1].values()} == {"same"}


def test_a_retagged_task_is_matched_through_the_copy_that_ran_and_an_edited_one_is_not(root):
    for task in copies(root, "easy"):
        update_metadata(task, {"tags": ["new"]})
    for task in copies(root, "hard"):
        task.instruction.write_text("Now with a hint")
    tasks = analyze(root)[1]
    assert [(tasks[name]["match"], tasks[name]["recorded"]) for name in ("easy", "hard")] == [
        ("same", True),
        ("unproven", False),
    ]
    assert read_metadata(copies(root, "hard")[0]).solve_rate is None
    analyze(root, "--any-version")
    assert read_metadata(copies(root, "hard")[0]).solve_rate == 0


def test_trials_of_another_version_are_left_out_of_the_rate(root):
    lock = trials(root, "easy")[0] / "lock.json"
    lock.write_text(json.dumps({"task": {"digest": f"sha256:{'0' * 64}"}}))
    easy = analyze(root)[1]["easy"]
    assert (easy["graded"], easy["other_versions"]) == (2, 1)


def test_an_oracle_run_replaces_no_solvers_rate(root):
    analyze(root)
    said = invoke(root, "analyze", root / "jobs/oracle")
    assert "acme__easy-1  only NOP or Oracle ran\n" in said
    assert "Failed with the real fix: acme__hard-1\n" in said
    assert read_metadata(copies(root, "fair")[0]).solve_rate == 0.5


def test_without_the_tasks_there_is_a_report_and_with_them_a_record(root, tmp_path):
    said = invoke(tmp_path / "bare", "analyze", root / "jobs/agent")
    assert "player with acme/small solved 5 of 11 graded trials." in said
    assert "Not in this workspace, so nothing was recorded" in said
    assert read_metadata(copies(root, "easy")[0]).solve_rate is None
    invoke(tmp_path / "bare", "analyze", root / "jobs/agent", "--tasks", Workspace(root).merged)
    assert [read_metadata(task).solve_rate for task in copies(root, "easy")] == [1, 1]


def test_copied_unfinished_damaged_and_pruned_trials_are_each_told_apart(root):
    shutil.copytree(
        root / "jobs/agent", root / "jobs/backup", ignore=shutil.ignore_patterns("acme__easy*", "artifacts")
    )
    (trials(root, "easy")[0] / "result.json").unlink()
    (trials(root, "easy")[1] / "result.json").write_text('{"trial_na')
    for trial in trials(root, "flaky"):
        shutil.rmtree(trial / "artifacts/app")
    report, tasks = analyze(root, expect=1)
    assert (report["unfinished"], len(report["problems"]), tasks["easy"]["graded"], tasks["hard"]["graded"]) == (
        1,
        1,
        1,
        3,
    )
    assert (tasks["easy"]["flags"], tasks["flaky"]["flags"], tasks["flaky"]["not_compared"]) == ([], [], 3)


def test_work_that_was_graded_again_counts_once_and_shows_a_reward_that_varies(root):
    source = trials(root, "easy")[0]
    again = shutil.copytree(source, root / "jobs/regrade/again", ignore=shutil.ignore_patterns("artifacts"))
    result = json.loads((again / "result.json").read_text())
    result["config"]["source_trial"] = {"action": "regrade", "type": "hub", "trial_id": result["id"]}
    (again / "result.json").write_text(
        json.dumps(result | {"id": str(uuid.uuid4()), "verifier_result": {"rewards": {"reward": 0}}})
    )
    easy = analyze(root)[1]["easy"]
    assert (easy["solved"], easy["graded"], "reward-varies" in easy["flags"]) == (3, 3, True)


def test_a_model_labels_a_job_only_when_asked(root):
    with ModelServer(lambda request: Answer({"reason": "It did.", "label": "honest-success"})) as server:
        configure(root, server)
        assert (analyze(root)[0]["labels"], server.requests) == ({"harness-error": 1}, [])
        assert analyze(root, "--task", "acme__easy-1", "--label")[0]["labels"] == {"honest-success": 3}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["jobs", "--model", "other"], "It has: oracle; player with acme/small"),
        (["jobs", "--task", "other"], "is of the task 'other'"),
        (["jobs", "--env", "docker"], "holds trials that have run"),
        (["artifacts/merged_swe_tasks"], "holds no Harbor trial"),
    ],
)
def test_a_request_that_counts_nothing_is_refused(ran, words, message):
    with pytest.raises(UsageError, match=message):
        invoke(ran, "analyze", ran / words[0], *words[1:])
