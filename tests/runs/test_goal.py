"""Following only the `next` of each answer ends with what was asked for, and no more."""

import os
import signal
from collections import Counter

import pytest

from legoflow_curator.runs.jobs import BackgroundJobs
from legoflow_curator.workspace import Workspace
from tests.support.model_server import Fail, ModelServer
from tests.support.models import configure
from tests.support.waiting import until

pytestmark = pytest.mark.slow


def by_repository(ids):
    return Counter(name.rpartition("-")[0].removeprefix("acme__") for name in ids)


def test_eight_tasks_from_two_clones_in_two_languages_are_exactly_eight(driver):
    shop = driver.clone("shop", "rejected,a,thin,b,rejected,c,d,e,f,g,h,i")
    mux = driver.clone("mux", "a,thin,thin,b,c,rejected,d,e,f,g,h,i")

    steps, last = driver.follow(driver("collect", "--background", "--goal", 8, *shop, *mux))

    assert by_repository(driver.published) == {"shop": 4, "mux": 4}
    assert (steps, last["command"]) == (["start"], "dashboard")
    counts = driver.index["counts"]
    assert (counts["rejected"], counts["needs-instruction"], len(driver.begun)) == (3, 3, 14)

    again = driver("start")
    assert (again["started"], again["next"]["done"], len(driver.begun)) == ([], True, 14)
    assert "The goal of 8 tasks is reached" in again["notes"][-1]

    driver.follow(driver("start", "--goal", 10))
    assert by_repository(driver.published) == {"shop": 5, "mux": 5}


def test_a_pool_that_runs_dry_is_refilled_and_the_other_language_makes_up_the_rest(driver):
    shop, mux = driver.clone("shop", "rejected,a,thin"), driver.clone("mux", "a,rejected,b,c,d,e,f,g,h,i,j,k")

    steps, _ = driver.follow(driver("collect", "--goal", 8, "--max-prs-per-repo", 4, *shop, *mux))

    assert steps == ["start", "collect --background --resume --max-prs-per-repo 8", "start --resume"]
    assert by_repository(driver.published) == {"shop": 1, "mux": 7}


def test_when_the_repositories_are_used_up_what_there_is_is_published_and_the_reason_given(driver):
    steps, last = driver.follow(driver("collect", "--goal", 8, *driver.clone("shop", "a,rejected,thin,b")))

    assert (steps, len(driver.published)) == (["start"], 2)
    assert last["because"].startswith("2 of 8 tasks are made, and the pools are used up")
    assert last["because"].endswith("finish what waits for a writer: `brief` lists 1")


@pytest.mark.parametrize("ending", ["a", "rejected", "killed"])
def test_of_two_workers_only_one_takes_the_last_place_and_the_other_stands_by(driver, ending):
    first = "held rejected" if ending == "rejected" else "held"
    driver("collect", "--goal", 1, *driver.clone("shop", first), *driver.clone("mux", first))
    driver("start")
    until(lambda: driver.begun and len(driver.index["runs"]) == 2)
    assert driver("status", "--wait", 2)["counts"]["running"] == len(driver.begun) == 1

    if ending == "killed":
        name = {"shop": "create-py", "mux": "create-go"}[next(iter(by_repository(driver.begun)))]
        os.killpg(BackgroundJobs(Workspace(driver.root)).get(name).pid, signal.SIGKILL)
    driver.release()
    steps, _ = driver.follow(driver("status"))

    tried, published = {"a": (1, driver.begun), "rejected": (2, []), "killed": (2, driver.begun[1:])}[ending]
    assert (steps, len(driver.begun), driver.published) == ([], tried, published)


def test_a_goal_that_is_lowered_under_running_workers_is_kept(driver):
    driver("collect", "--goal", 2, *driver.clone("shop", "held,held"), *driver.clone("mux", "held,held"))
    driver("start")
    until(lambda: len(driver.begun) == 2)

    driver("start", "--goal", 1, expect=1)
    driver.release()
    driver.follow(driver("status"))

    assert (len(driver.published), len(driver.begun)) == (1, 2)


def test_a_goal_draws_only_on_the_repositories_named_with_it_and_a_create_by_hand_is_not_bound(driver):
    driver("collect", *driver.clone("old", "a,b", ("old.py", "test_old.py")))

    driver.follow(driver("collect", "--goal", 2, *driver.clone("shop", "a,b,c")))
    assert by_repository(driver.published) == {"shop": 2}

    assert driver("create", "--repo", "acme/old", "--pr", 1)["pull_requests"][0]["status"] == "verified"


def test_with_every_cap_reached_nothing_more_is_started_until_a_goal_replaces_them(driver):
    driver("collect", *driver.clone("shop", "a,b,c"), *driver.clone("mux", "a,b,c"))

    steps, last = driver.follow(driver("start", "--max-pr", 1))
    assert (steps, last["command"], len(driver.published)) == ([], "dashboard", 2)
    assert "reached its cap" in last["because"]

    driver.follow(driver("start", "--resume", "--goal", 3))
    assert len(driver.published) == 3


def test_the_cap_of_a_create_by_hand_is_not_forgotten(driver):
    driver("collect", *driver.clone("shop", "a,b,c"))
    driver("create", "--input-ids-file", driver.pool(), "--max-pr", 1)

    assert (driver.follow(driver("status"))[0], len(driver.published)) == (["publish"], 1)


def test_stopped_work_waits_for_a_person_and_resumes_with_its_languages_and_cap(driver):
    driver("collect", *driver.clone("shop", "a,held,b,c"), *driver.clone("mux", "a"))
    driver("start", "--languages", "py", "--max-pr", 2, "--n-concurrent", 1)
    until(lambda: len(driver.begun) == 2)
    driver("stop")
    driver.release()

    steps, last = driver.follow(driver("status"))
    assert (steps, last["command"], last["because"]) == ([], "start --resume", "the work was stopped")
    driver.follow(driver("start", "--resume"))
    assert by_repository(driver.published) == {"shop": 2}


def test_errors_that_recur_end_the_following(driver):
    steps, last = driver.follow(driver("collect", "--goal", 2, *driver.clone("shop", "broken,broken")))

    assert steps == ["start", "start --resume"]
    assert "settled none of the 2 waiting" in last["because"]


def test_a_spent_budget_is_not_spent_again_unattended(driver):
    with ModelServer([Fail(500)]) as model:
        configure(driver.root, model, pr_model="writer", max_run_tokens=100)
        driver("collect", "--goal", 2, *driver.clone("shop", "costly,a"))
        steps, last = driver.follow(driver("start", "--workers-only", "--n-concurrent", 1))

    assert (steps, last["command"], len(driver.published)) == (["publish"], "start --resume", 1)
    assert "budget was spent" in last["because"]
