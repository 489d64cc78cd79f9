"""Background jobs, with small real processes in the workers' place."""

import os
import signal
import subprocess
import sys
import uuid

import psutil
import pytest
import yaml

from legoflow_curator.runs.jobs import AlreadyRunning, BackgroundJobs
from legoflow_curator.runs.ledger import Ledger
from legoflow_curator.runs.stopping import stop_all
from legoflow_curator.tasks.manifest import Manifest
from legoflow_curator.workspace import Workspace
from tests.support.cli import curator, curator_json
from tests.support.datasets import make_task
from tests.support.waiting import alive, until

# Leaves a child in its own group and one in a session of its own, and prints their ids.
WORKER = """
import signal, subprocess, sys, time
if "stubborn" in sys.argv:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
children = [subprocess.Popen(["sleep", "600"], start_new_session=own) for own in (False, "escapes" in sys.argv)]
print(*(child.pid for child in children), flush=True)
time.sleep(600)
"""
BY_HAND = """
import pathlib, sys, time
from legoflow_curator.runs.ledger import Ledger
with Ledger(pathlib.Path(sys.argv[1])).open_run("python"):
    print("open", flush=True)
    time.sleep(600)
"""


@pytest.fixture
def jobs(tmp_path):
    jobs = BackgroundJobs(Workspace(tmp_path))
    yield jobs
    stop_all(jobs, None, grace=0)


def work(jobs, name="create-py", *ways):
    """The job, and its children's ids."""
    log = jobs.workspace.logs / f"{uuid.uuid4()}.log"
    job = jobs.spawn(name, [sys.executable, "-c", WORKER, *ways], log)
    return job, [int(word) for word in until(log.read_text).split()]


@pytest.mark.parametrize(("script", "status"), [("exit 0", "completed"), ("exit 1", "failed"), ("kill -9 $$", "dead")])
def test_a_job_records_how_it_ended(jobs, script, status):
    jobs.spawn("collect", ["sh", "-c", script], jobs.workspace.logs / "x.log")
    until(lambda: not jobs.running())

    assert jobs.get("collect").status == status


def test_a_duplicate_is_refused_until_the_first_has_ended(jobs):
    first, _ = work(jobs)
    with pytest.raises(AlreadyRunning):
        work(jobs)
    stop_all(jobs, None, grace=60)

    assert jobs.get("create-py").status == "stopped"
    assert work(jobs)[0].pid != first.pid


def test_a_killed_worker_shows_as_dead_and_stop_ends_what_it_left(jobs):
    Ledger(jobs.workspace.state)
    job, children = work(jobs)
    psutil.Process(job.pid).children()[0].kill()
    until(lambda: not jobs.running())

    assert "Job create-py: dead" in curator(jobs.workspace.root, "status").stdout
    assert yaml.safe_load(jobs.workspace.index.read_text())["jobs"][0]["status"] == "dead"
    assert alive(*children) == children
    curator(jobs.workspace.root, "stop")
    assert alive(*children) == []


def test_stop_kills_a_job_that_ignores_it_and_children_that_left_its_group(jobs):
    job, children = work(jobs, "create-py", "stubborn", "escapes")
    (jobs.workspace.root / "config.yaml").write_text("runtime_info: [a slip")

    listed = curator_json(jobs.workspace.root, "stop", "--dry-run")["jobs"]["create-py"]
    assert {job.pid, *children} <= set(alive(*listed))

    assert curator_json(jobs.workspace.root, "stop", "--grace", "0.2")["killed"] == ["create-py"]
    assert alive(*listed) == []


def test_stop_leaves_alone_another_workspaces_job_and_whoever_got_an_old_id(jobs, tmp_path):
    job, children = work(jobs)
    other = BackgroundJobs(Workspace(tmp_path / "other"))
    other.folder.mkdir(parents=True)
    (other.folder / "create-py.json").write_text((jobs.folder / "create-py.json").read_text())

    assert curator(other.workspace.root, "stop").stdout == "Nothing is running.\n"
    assert len(alive(job.pid, *children)) == 3


def test_stop_ends_a_run_that_was_started_by_hand(jobs):
    ledger = Ledger(jobs.workspace.state)
    with subprocess.Popen([sys.executable, "-c", BY_HAND, jobs.workspace.state], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        stop_all(jobs, ledger, grace=60)

    assert (process.returncode, ledger.runs()[0].status) == (-signal.SIGTERM, "stopped")


def test_the_aggregator_merges_during_the_run_and_once_more_at_its_end(jobs):
    workspace, merged = jobs.workspace, Manifest(jobs.workspace.merged)
    job, _ = work(jobs)
    make_task(workspace.tasks_folder("py"), "acme/shop", 1)
    aggregator = jobs.launch("aggregate", ["aggregate", "--interval", "3600"], workspace.logs / "aggregate.log")
    until(lambda: merged.ids() == ["acme__shop-1"])

    make_task(workspace.tasks_folder("py"), "acme/shop", 2)
    Manifest(workspace.tasks_folder("py")).remove("acme__shop-1")
    os.killpg(job.pid, signal.SIGKILL)
    until(lambda: not alive(aggregator.pid))

    assert merged.ids() == ["acme__shop-2"]
    ended = {job["name"]: job["status"] for job in yaml.safe_load(workspace.index.read_text())["jobs"]}
    assert ended == {"aggregate": "completed", "create-py": "dead"}


@pytest.mark.parametrize("damage", ["", "[]", '{"pid": "x"}'])
def test_a_job_whose_record_is_damaged_is_still_seen_and_stopped(jobs, damage):
    job = jobs.spawn("create-py", ["sleep", "600"], jobs.workspace.logs / "py.log")
    until(lambda: psutil.Process(job.pid).children())
    (jobs.folder / "create-py.json").write_text(damage)
    assert jobs.get("create-py").status == "running"
    assert stop_all(jobs, None, 5) == []
    assert jobs.get("create-py").status == "stopped"


def test_a_model_that_rests_on_the_login_is_refused_before_any_worker_starts(driver):
    driver("collect", *driver.clone("shop", "fine"))
    (driver.root / "config.yaml").write_text("runtime_info: {input: {llm_api: {cc_provider_mode: native}}}")
    assert "subagents" in driver.text("start", expect=2)
    assert not driver.begun
