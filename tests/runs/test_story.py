"""What the files and the commands tell an agent between its steps."""

import shlex
import shutil
import signal
import subprocess
import threading

import pytest

from legoflow_curator.runs.jobs import BackgroundJobs
from legoflow_curator.workspace import Workspace
from tests.support.cli import clean_env, command
from tests.support.collecting import write_config
from tests.support.github_server import GitHubServer
from tests.support.github_world import Project, Pull
from tests.support.waiting import alive, until

pytestmark = pytest.mark.slow


def jobs_in(report):
    return {job["name"]: job["status"] for job in report["jobs"]}


def test_the_index_tells_the_whole_story_with_nobody_asking_for_status(driver):
    driver("collect", "--background", "--max-prs-per-repo", 4, *driver.clone("shop", "rejected,a,b,c,d"))
    until(lambda: jobs_in(driver.index) == {"collect": "completed"})

    index = driver.index
    assert (index["repositories"], index["waiting"]) == ({"python": {"acme/shop": 4}}, {"python": 4})
    assert index["collection"]["options"] == {"repositories": ["acme/shop"], "max_prs_per_repo": 4}
    assert (index["collection"]["clones"], index["next"]["command"]) == (str(driver.clones), "start")

    driver("start", "--workers-only", "--max-pr", 1)
    until(lambda: jobs_in(driver.index).get("create-py") == "completed")

    index, (run,) = driver.index, driver.index["runs"]
    assert (run["repositories"], run["options"]["cap"], index["busy"]) == ({"acme/shop": 4}, 1, False)
    assert run["counts"] == index["counts"] == driver("status")["counts"]
    assert (run["counts"]["pending"], index["next"]["command"]) == (2, "publish")

    driver("publish")
    assert (driver.index["published"], driver.index["next"]["done"]) == (1, True)
    driver.text("audit", driver.root / "artifacts/swe_tasks", "--quarantine", "--strict", expect=1)
    assert driver.index["counts"]["verified"] == 0


def test_a_pool_remembers_its_clones_for_ids_added_by_hand_and_learns_where_they_moved(driver):
    driver("collect", "--max-prs-per-repo", 1, *driver.clone("shop", "a,b"))
    driver.pool().write_text("acme/shop:pr-2\nacme/shop:pr-1\n")
    moved = shutil.move(driver.clones, driver.stage / "moved")

    lost = driver("create", "--input-ids-file", driver.pool(), expect=1)["pull_requests"][0]
    assert (lost["reason"], "collect it again from where it is now" in lost["detail"]) == ("source-unavailable", True)

    driver.follow(driver("collect", "--resume", "--clones", moved))
    assert driver.published == ["acme__shop-1", "acme__shop-2"]


def test_a_deleted_pool_is_collected_again(driver):
    driver("collect", *driver.clone("shop", "a,b"))
    driver.pool().unlink()

    assert driver.follow(driver("status"))[0] == ["collect --background --resume", "start"]
    assert len(driver.published) == 2


def test_before_any_task_why_and_publish_say_what_is_waiting(driver):
    assert "no pull request has been collected" in driver.text("publish")
    driver("collect", *driver.clone("shop", "rejected,a"))

    answer = driver("why", "acme/shop#1")
    assert (answer["status"], answer["detail"]) == (
        "pending",
        "It is waiting in the python pool, and has not been tried.",
    )

    driver("create", "--repo", "acme/shop", "--pr", 2)
    answer = driver("publish")
    assert answer["notices"] == [
        "There is no task to publish. Of the pull requests: 1 rejected (no-fail-to-pass), 1 collected and waiting."
    ]
    assert answer["next"]["command"] == "start"


def test_a_suggested_command_runs_as_printed_with_nothing_of_curators_on_the_path(driver):
    driver.env["PATH"] = "/usr/bin:/bin"

    def run(printed):
        line = printed.partition("Next: ")[2].splitlines()[0]
        shell = subprocess.run(
            line, shell=True, env=clean_env(driver.stage, **driver.env), capture_output=True, text=True
        )
        assert shell.returncode == 0, shell.stderr
        return shell.stdout

    assert "--repo" in run(driver.text("status"))
    ended = run(run(driver.text("collect", *driver.clone("shop", "a"))))
    assert "Dashboard: " in run(ended)
    harbor, verb, *_ = shlex.split(driver("publish", "--output-dir", driver.stage / "copy")["trial"])
    assert (shutil.which(harbor, path=driver.env["PATH"]), verb) == (harbor, "run")


@pytest.mark.parametrize("how", ["stop", "interrupt"])
def test_a_collection_in_the_foreground_is_seen_and_stopped(driver, how):
    write_config(driver.root)
    release = threading.Event()
    with GitHubServer([Project("acme/shop", [Pull(1)])]) as github:
        asked = threading.Event()
        github.interfere = lambda request: asked.set() or (release.wait() and None)
        environment = clean_env(driver.stage, **github.variables)
        with subprocess.Popen(command(driver.root, "collect"), env=environment) as collector:
            try:
                until(asked.is_set)
                assert (jobs_in(driver.index), driver("status")["busy"]) == ({"collect": "running"}, True)
                if how == "stop":
                    assert driver("stop")["jobs"] == {"collect": [collector.pid]}
                else:
                    collector.send_signal(signal.SIGINT)
                assert collector.wait(60) < 0
            finally:
                release.set()

    assert (jobs_in(driver.index), driver.index["next"]["command"]) == (
        {"collect": "stopped"},
        "collect --background --resume",
    )


@pytest.mark.parametrize("other_disk", [False, True])
def test_a_job_is_seen_and_stopped_after_its_workspace_has_moved(driver, other_disk):
    job = BackgroundJobs(Workspace(driver.root)).spawn("create-py", ["sleep", "600"], driver.root / "log")
    before, driver.root = driver.root, driver.stage / "moved"
    if other_disk:
        shutil.copytree(before, driver.root)
        shutil.rmtree(before)
    else:
        before.rename(driver.root)

    assert jobs_in(driver("status")) == {"create-py": "running"}
    assert job.pid in driver("stop")["jobs"]["create-py"]
    assert (alive(job.pid), jobs_in(driver.index)) == ([], {"create-py": "stopped"})


def test_a_worker_whose_workspace_has_moved_writes_nothing_to_the_old_place_and_loses_nothing(driver):
    driver("collect", *driver.clone("shop", "held,a"))
    driver("start", "--n-concurrent", 1)
    until(lambda: driver.begun)
    before, driver.root = driver.root, driver.root.rename(driver.stage / "moved")
    driver.release()

    report = driver("status", "--wait")
    assert "The workspace was moved" in report["runs"][0]["notes"]
    driver.follow(report)
    assert (len(driver.published), before.exists()) == (2, False)
