import shutil

import pytest

from legoflow_curator.domain.ledger import Outcome
from legoflow_curator.domain.outcome import Status
from legoflow_curator.runs.ledger import Ledger
from legoflow_curator.tasks.manifest import Manifest
from tests.support.datasets import make_task, patch
from tests.support.foreign import FLAWED, SOUND, write_task
from tests.support.inline import curator, curator_json

NO_ENGINE = {"DOCKER_HOST": "unix:///nonexistent/docker.sock"}


@pytest.fixture
def shelf(tmp_path):
    """Two verified tasks that the ledger knows. The second has a test in its fix."""
    folder = tmp_path / "artifacts/swe_tasks/py-cc"
    ledger = Ledger(tmp_path / "artifacts/state")
    for number, fix in ((1, None), (2, patch("tests/test_core.py", ["pass"]))):
        task = make_task(folder, number=number, fix=fix)
        where = str(task.root.relative_to(tmp_path))
        ledger.record(Outcome(task.id, "acme/widgets", number, Status.VERIFIED, task_dir=where))
    ledger.close()
    return folder


def test_findings_come_as_a_table_and_as_json_with_no_docker(tmp_path):
    write_task(tmp_path / "tasks/sound", SOUND)
    write_task(tmp_path / "tasks/[bold]flawed", FLAWED)
    table = curator(tmp_path, "audit", tmp_path / "tasks", expect=1, env=NO_ENGINE).stdout
    assert "[bold]flawed" in table
    assert "tests/test.sh:2: pip install pytest" in table
    report = curator_json(tmp_path, "audit", tmp_path / "tasks", expect=1, env=NO_ENGINE)
    assert (report["audited"], report["clean"], report["failed"], len(report["flaws"])) == (2, 1, 1, 11)
    download = {"flaw": "verifier-downloads", "severity": "serious", "where": "tests/test.sh:2"}
    assert download | {"evidence": "pip install pytest"} in report["tasks"][0]["findings"]
    curator(tmp_path, "audit", tmp_path / "tasks", "--task", "sound")


def test_quarantine_of_a_published_task_reaches_its_source_and_the_ledger_and_deletes_nothing(tmp_path, shelf):
    merged = tmp_path / "artifacts/merged_swe_tasks"
    curator(tmp_path, "publish", "--no-dashboard")
    files = {path for folder in (shelf, merged) for path in folder.glob("acme*/**/*")}
    report = curator_json(tmp_path, "audit", merged, "--quarantine", expect=1)
    assert report["quarantine"]["removed"] == ["acme__widgets-2"]
    assert all(path.exists() for path in files)
    assert Manifest(shelf).ids() == Manifest(merged).ids() == ["acme__widgets-1"]
    why = curator_json(tmp_path, "why", "acme__widgets-2")
    assert (why["status"], why["reason"], why["detail"]) == (
        "rejected",
        "quarantined",
        "The audit found: tests-in-fix.",
    )
    curator(tmp_path, "publish", "--no-dashboard")
    assert Manifest(merged).ids() == ["acme__widgets-1"]
    curator(tmp_path, "audit", shelf, "--listed", "--ignore", "open-network")


def test_a_warning_quarantines_only_when_strict_and_a_copy_never_rejects_the_original(tmp_path, shelf):
    copy = shutil.copytree(shelf, tmp_path / "copy")
    curator(tmp_path, "audit", copy, "--quarantine", "--strict", expect=1)
    assert Manifest(copy).ids() == []
    assert len(Manifest(shelf).ids()) == 2
    assert curator_json(tmp_path, "why", "acme__widgets-2")["status"] == "verified"


def test_quarantine_makes_no_manifest_where_there_is_none(tmp_path):
    task = write_task(tmp_path / "tasks/flawed", FLAWED)
    done = curator(tmp_path, "audit", task.root, "--quarantine", expect=1)
    assert "1 that failed were in no manifest" in done.stdout
    assert [path.name for path in task.root.parent.iterdir()] == ["flawed"]


@pytest.mark.parametrize(
    ("arguments", "status", "remedy"),
    [
        (["audit", "--check", "speed"], 2, "static, trials, leaks"),
        (["audit", "--min-strength", "0.5"], 2, "Add --deep"),
        (["audit", "--task", "other"], 2, "name of a task's folder"),
        (["audit", "--deep"], 1, "No Docker engine answers"),
        (["analyze", "--agent", "nobody"], 2, "oracle"),
    ],
)
def test_bad_usage_names_the_remedy(tmp_path, arguments, status, remedy):
    task = write_task(tmp_path / "sound", SOUND)
    assert remedy in curator(tmp_path, *arguments, task.root, expect=status, env=NO_ENGINE).stderr
