import json
import subprocess

import httpx
import pytest

from legoflow_curator.dataset import parallel
from legoflow_curator.dataset.dashboard.outcomes import sum_up
from legoflow_curator.dataset.dashboard.pages import describe
from legoflow_curator.dataset.dashboard.refresh import build_dashboard, name_datasets, refresh_dashboard
from legoflow_curator.dataset.pool import load_pool
from legoflow_curator.dataset.publish import publish_tasks
from legoflow_curator.domain.ledger import Outcome
from legoflow_curator.domain.outcome import Status, UsageError
from legoflow_curator.runs.figures import read_funnel
from legoflow_curator.runs.ledger import Ledger
from legoflow_curator.tasks.evidence import Verdict, read_evidence, write_evidence
from legoflow_curator.tasks.manifest import Manifest
from legoflow_curator.workspace import Workspace
from tests.support.cli import clean_env, command, curator, curator_json
from tests.support.datasets import make_task, mark_verified, write_jsonl


@pytest.fixture
def workspace(tmp_path):
    workspace = Workspace(tmp_path)
    task = make_task(workspace.tasks_folder("py"))
    mark_verified(task, {"leak_scan": {"looked_for": "secret_fix = 1", "lines": ["secret_fix"]}})
    publish_tasks(workspace)
    return workspace


def everything(workspace):
    return "".join(path.read_text() for path in workspace.dashboard.rglob("*") if path.is_file())


def refresh(workspace):
    return refresh_dashboard(workspace, publish_tasks(workspace), read_funnel(workspace)).read_text()


def test_solutions_are_in_the_site_only_while_they_are_asked_for(workspace):
    build_dashboard(workspace, {}, solutions=True)
    assert all(secret in everything(workspace) for secret in ("secret_fix", "hidden_check"))
    build_dashboard(workspace, {})
    assert not any(secret in everything(workspace) for secret in ("secret_fix", "hidden_check", str(workspace.root)))


def test_publish_prints_the_url_of_a_site_that_shows_the_new_task(workspace):
    task = make_task(workspace.tasks_folder("go"), "new/comer")
    assert f"Dashboard: {(workspace.dashboard / 'index.html').as_uri()}" in curator(workspace.root, "publish").stdout
    assert task.id in everything(workspace)


def test_with_nothing_new_only_the_funnel_is_written_again(workspace):
    before = refresh(workspace)
    Ledger(workspace.state).record(Outcome("a__b-1", "a/b", 1, Status.SKIPPED, reason="docs-only"))
    assert refresh(workspace) == before
    assert "docs-only" in everything(workspace)


def test_a_refresh_shows_what_the_aggregator_published_and_keeps_the_comparison(workspace):
    other = write_jsonl(workspace.root / "other.jsonl", [{"instance_id": "their__task-1"}])
    build_dashboard(workspace, {"other": other})
    refresh(workspace)
    task = make_task(workspace.tasks_folder("go"), "new/comer")
    publish_tasks(workspace)
    refresh(workspace)
    assert all(name in everything(workspace) for name in (task.id, "their__task-1"))


def test_broken_and_missing_tasks_are_named_while_the_rest_goes_on(workspace):
    make_task(workspace.merged, number=2).toml.write_text("[")
    make_task(workspace.merged, number=3).expected.write_text("[")
    Manifest(workspace.merged).add("acme__widgets-4")
    report = json.loads(curator(workspace.root, "dashboard", "--json", expect=1).stdout)
    assert report["datasets"] == {"Curator": 1}
    assert sorted(problem.partition(":")[0][-1] for problem in report["problems"]) == ["2", "3", "4"]


def test_before_a_publish_the_verified_tasks_are_shown_and_no_others(tmp_path):
    workspace = Workspace(tmp_path)
    with pytest.raises(UsageError, match="Run `create` first"):
        build_dashboard(workspace, {})
    make_task(workspace.tasks_folder("go"), number=2, listed=False)
    assert build_dashboard(workspace, {}).counts == {"Curator": 0}
    make_task(workspace.tasks_folder("py"))
    assert build_dashboard(workspace, {}).counts == {"Curator": 1}


def test_somebody_elses_page_is_not_replaced(workspace):
    (workspace.root / "index.html").write_text("mine")
    with pytest.raises(UsageError, match="is not Curator's"):
        build_dashboard(workspace, {}, workspace.root)
    assert (workspace.root / "index.html").read_text() == "mine"


def test_datasets_are_named_after_their_folders_unless_the_user_names_them():
    assert list(name_datasets(["/d/lite/tasks.jsonl", "/d/harbor-1.0", "mine=/d/x"])) == ["lite", "harbor-1.0", "mine"]
    with pytest.raises(UsageError, match="Two datasets are called 'tasks'"):
        name_datasets(["/a/tasks", "/b/tasks"])


def test_a_pool_large_enough_for_several_processes_loses_no_task(tmp_path):
    count = parallel._WORTHWHILE + 50
    records = write_jsonl(tmp_path / "big.jsonl", [{"instance_id": f"a__b-{n}"} for n in range(count)])
    assert curator_json(tmp_path, "dashboard", records)["datasets"] == {"big": count}
    assert len(list(Workspace(tmp_path).dashboard.glob("*/tasks/*.js"))) == 11


def test_serve_answers_on_loopback_and_only_under_that_name(workspace):
    arguments = command(workspace.root, "dashboard", "--serve")
    with subprocess.Popen(arguments, env=clean_env(workspace.root / "home"), stdout=subprocess.PIPE, text=True) as job:
        try:
            url = next(line for line in job.stdout if line.startswith("Dashboard:")).split()[1]
            assert url.startswith("http://127.0.0.1:")
            with httpx.Client(trust_env=False, timeout=60) as client:
                assert "<title>Curator</title>" in client.get(url).text
                assert client.get(url, headers={"Host": "other.invalid"}).status_code == 421
        finally:
            job.terminate()


def test_a_task_that_waits_shows_at_which_gate(tmp_path):
    task = make_task(tmp_path / "tasks")
    evidence = read_evidence(task)
    waits = evidence.gates["hard_coding"].model_copy(update={"verdict": Verdict.WAIT, "reason": "hard-coding-scores"})
    write_evidence(task, evidence.model_copy(update={"gates": evidence.gates | {"hard_coding": waits}}))
    _, page, outcomes = describe(load_pool(tmp_path / "tasks").items[0], solutions=False)
    assert page["not_verified"] == "No: needs more tests"
    assert page["evidence"]["checks"]["hard_coding"] == ["Waits (hard-coding-scores)"]
    assert sum_up([(task.id, outcomes)])["gates"][-1]["named"] == {"Waits": [task.id]}
