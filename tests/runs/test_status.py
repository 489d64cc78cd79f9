import subprocess
import sys
import time

import pytest
import yaml

from legoflow_curator.domain.ledger import Outcome, Usage
from legoflow_curator.domain.options import Options
from legoflow_curator.domain.outcome import Reason, Status
from legoflow_curator.domain.pull import PullRef
from legoflow_curator.runs.asked import asking
from legoflow_curator.runs.index import write_index
from legoflow_curator.runs.ledger import Ledger
from legoflow_curator.runs.orders import write_order
from legoflow_curator.runs.overview import overview
from legoflow_curator.runs.status import funnel_lines
from legoflow_curator.workspace import Workspace
from tests.support.datasets import make_task
from tests.support.inline import curator, curator_json

DIES_MID_RUN = """
import os, pathlib, sys
from legoflow_curator.runs.index import write_index
from legoflow_curator.runs.ledger import Ledger
from legoflow_curator.domain.pull import PullRef
from legoflow_curator.workspace import Workspace
workspace = Workspace.open(pathlib.Path(sys.argv[1]))
ledger = Ledger(workspace.state)
ledger.enqueue([PullRef("acme/shop", 1)], "python")
with ledger.open_run("python") as run:
    ledger.mark("acme__shop-1", "running", run, "probe")
    write_index(workspace, ledger)
    os._exit(9)
"""


@pytest.fixture
def workspace(tmp_path):
    return Workspace.open(tmp_path)


@pytest.fixture
def ledger(workspace):
    return Ledger(workspace.state)


def finish(ledger, number, reason=None, language="python", **fields):
    status = reason.status if reason else Status.VERIFIED
    ledger.record(Outcome(f"acme__shop-{number}", "acme/shop", number, status, language, reason, **fields))


def test_status_keeps_lost_environments_apart_from_prs_with_no_failing_test(workspace, ledger):
    finish(ledger, 1)
    finish(ledger, 2, Reason.INSTALL_FAILED)
    finish(ledger, 3, Reason.NO_RECIPE, "go")
    finish(ledger, 4, Reason.NO_FAIL_TO_PASS)

    report = curator_json(workspace.root, "status")

    assert (report["lost_to_environment"], report["no_fail_to_pass"], report["counts"]["rejected"]) == (2, 1, 3)
    assert report["languages"]["go"]["reasons"] == [{"reason": "no-recipe", "status": "rejected", "count": 1}]
    assert report["next"]["command"] == "publish"


def test_what_failed_prs_cost_is_part_of_a_verified_tasks_price(ledger):
    finish(ledger, 1, usage=Usage(1, 900, 100, 0.25))
    finish(ledger, 2, usage=Usage(1, 900, 100, 0.25))
    finish(ledger, 3, Reason.BUILD_FAILED, usage=Usage(4, 3000, 1000, 1.5))

    assert "Per verified task: 3.0 calls, 3,000 tokens, $1.000." in funnel_lines(ledger.funnel())


def test_an_unknown_price_is_not_shown_as_zero(ledger):
    finish(ledger, 1, usage=Usage(2, 900, 100, None))

    text = "\n".join(funnel_lines(ledger.funnel()))

    assert "price unknown" in text
    assert "$" not in text


@pytest.mark.parametrize(("cap", "goal", "prs_left"), [(None, None, 90), (10, None, 10), (None, 6, 2), (7, 50, 4)])
def test_the_time_left_follows_the_rate_the_runs_own_cap_and_the_goal(workspace, ledger, cap, goal, prs_left):
    refs = [PullRef("acme/shop", number) for number in range(100)]
    ledger.enqueue(refs, "python")
    with asking(workspace) as asked:
        asked.goal = goal
    with ledger.open_run("python") as run:
        write_order(workspace, run, Options(language="python", cap=cap), refs, len(refs), keeps_goal=True)
        ledger.query("UPDATE runs SET started_at = ?", (time.time() - 100 * 3600,))
        for number in range(10):
            finish(ledger, number, Reason.NO_TESTS if number % 2 else None, run_id=run)
        for number in range(0, 10, 2):
            make_task(workspace.tasks_folder("python"), "acme/shop", number)
        report = overview(workspace, ledger)

    assert report["rate"]["prs_per_hour"] == 0.1
    assert report["seconds_left"] == pytest.approx(prs_left * 10 * 3600, rel=0.01)


def test_a_dead_run_shows_as_dead_in_status_and_in_the_index(workspace):
    subprocess.run([sys.executable, "-c", DIES_MID_RUN, workspace.root], check=False)
    assert yaml.safe_load(workspace.index.read_text())["runs"][0]["status"] == "running"

    report = curator_json(workspace.root, "status", "--wait")

    assert (report["busy"], report["runs"][0]["status"]) == (False, "dead")
    assert (report["counts"]["running"], report["counts"]["pending"]) == (0, 1)
    assert yaml.safe_load(workspace.index.read_text())["runs"][0]["status"] == "dead"
    assert curator_json(workspace.root, "why", "acme__shop-1")["status"] == "pending"


def test_the_index_is_true_while_a_run_goes_on(workspace, ledger):
    with ledger.open_run("python") as run:
        finish(ledger, 1, run_id=run)
        write_index(workspace, ledger)
        (entry,) = yaml.safe_load(workspace.index.read_text())["runs"]

    assert (entry["id"], entry["status"], entry["completed_at"]) == (run, "running", None)
    assert entry["counts"]["verified"] == 1


def test_waiting_ends_at_its_bound_while_the_work_goes_on(workspace, ledger):
    with ledger.open_run("python"):
        assert curator_json(workspace.root, "status", "--wait", "0.2")["busy"]


def test_status_leaves_an_unused_folder_as_it_was(workspace):
    assert f"--workspace {workspace.root} collect" in curator(workspace.root, "status").stdout
    assert not workspace.artifacts.exists()


@pytest.mark.parametrize(
    "spelling", ["ACME__shop-7", "Acme/Shop:pr-7", "acme/shop#7", "https://github.com/acme/shop/pull/7/files"]
)
def test_why_takes_any_spelling_and_shows_the_evidence(workspace, ledger, spelling):
    (workspace.root / "7.log").write_text("\x1b[31mNo matching distribution\x1b[0m\n")
    finish(ledger, 7, Reason.INSTALL_FAILED, detail="[bold]pip failed", log="7.log")

    shown = curator(workspace.root, "why", spelling).stdout

    assert shown.splitlines()[:3] == [
        "acme__shop-7: rejected (install-failed)",
        "  meaning: Its toolchain or dependencies did not install.",
        "  detail: [bold]pip failed",
    ]
    assert shown.endswith("\nNo matching distribution\n")


def test_why_names_the_nearest_id(tmp_path):
    finish(Ledger(tmp_path / "elsewhere"), 7)

    done = curator(tmp_path, "why", "acme__shpo-7", "--state-dir", tmp_path / "elsewhere", expect=2)

    assert "The nearest are: acme__shop-7" in done.stderr
