"""What a pass makes of images that arrive, fail or are late, and the solver's settings. Sending is scripted here."""

import shutil

import pytest
from harbor.models.task.config import NetworkMode
from harbor.models.task.task import Task

from legoflow_curator.dataset.prebuilt import shipping
from legoflow_curator.dataset.prebuilt.shipments import Shipment, Shipped
from legoflow_curator.dataset.publish import publish_tasks
from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.gates.standing import Standing, standing
from legoflow_curator.tasks.digests import digest, graded_digest
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.metadata import edit_toml
from legoflow_curator.workspace import Workspace
from tests.support.datasets import invoke, make_foreign_task, make_task, mark_verified

REGISTRY = "registry.example.invalid/team/tasks"
ONE, TWO = "acme__widgets-1", "acme__widgets-2"


class Sender:
    def __init__(self):
        self.asked, self.down, self.failing = [], set(), set()

    def __call__(self, workspace, published, choices, tasks, how):
        done = Shipped()
        for task in tasks:
            self.asked.append(task.id)
            name = f"{choices.destination}@{graded_digest(task)}"
            if task.id in self.down:
                done.troubles[task.id] = "The registry does not answer."
            else:
                found = {"fault": "The real fix scores 0."} if task.id in self.failing else {"image": name}
                done.shipments[task.id] = Shipment(digest=graded_digest(task), **found)
        return done


@pytest.fixture
def sender(monkeypatch):
    monkeypatch.setattr(shipping, "ship", scripted := Sender())
    return scripted


@pytest.fixture
def workspace(tmp_path):
    workspace = Workspace(tmp_path)
    for number in (1, 2):
        make_task(workspace.tasks_folder("py"), number=number)
    return workspace


def publish(workspace, *options, expect=0):
    return invoke(workspace.root, "publish", "--no-dashboard", "--json", *options, expect=expect)


def copy(workspace, name=ONE):
    return TaskDir(workspace.merged / name)


def source(workspace, name=ONE):
    return TaskDir(workspace.tasks_folder("py") / name)


def image(task):
    return task.read_toml().get("environment", {}).get("docker_image")


@pytest.fixture(autouse=True)
def no_engine(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")


def test_a_copy_with_an_image_and_another_solver_is_still_the_verified_task(workspace, sender):
    result = publish(workspace, "--registry", REGISTRY, "--solver-user", "root", "--solver-timeout", 90)
    config = copy(workspace).read_toml()
    assert (result["added"], result["prebuilt"]) == ([ONE, TWO], 2)
    assert image(copy(workspace)) == f"{REGISTRY}@{graded_digest(source(workspace))}"
    assert (config["agent"]["user"], config["agent"]["timeout_sec"]) == ("root", 90)
    assert "docker_image" not in config.get("verifier", {}).get("environment", {})


@pytest.mark.parametrize(
    ("table", "key", "value"),
    [("environment", "docker_image", "other"), ("agent", "timeout_sec", 5), ("agent", "user", "nobody")],
)
def test_any_other_value_there_is_an_edit(workspace, sender, table, key, value):
    publish(workspace, "--registry", REGISTRY, "--solver-user", "root", "--solver-timeout", 90)
    assert (standing(copy(workspace)), digest(copy(workspace))) == (Standing.VERIFIED, digest(source(workspace)))
    edit_toml(copy(workspace), lambda document: document[table].update({key: value}))
    assert standing(copy(workspace)) is Standing.EDITED


def test_gates_that_ran_in_the_image_vouch_for_no_dockerfile_that_was_edited_since(workspace, sender, tmp_path):
    publish(workspace, "--registry", REGISTRY)
    copy(workspace).dockerfile.write_text("FROM something-else\n")
    mark_verified(copy(workspace))
    other = Workspace(tmp_path / "other")
    assert list(publish_tasks(other, sources=[workspace.merged]).refused) == [ONE]


def test_the_choices_hold_for_the_folder_until_they_are_taken_back(workspace, sender):
    plain = publish(workspace) and copy(workspace).read_toml()
    assert publish(workspace, "--registry", REGISTRY, "--solver-timeout", 90, "--agent", "claude-code")["updated"] == [
        ONE,
        TWO,
    ]
    later = make_task(workspace.tasks_folder("py"), number=3)
    result = publish_tasks(workspace)
    assert (result.added, result.updated, sender.asked) == ([later.id], [], [ONE, TWO, later.id])
    assert copy(workspace, later.id).read_toml()["metadata"]["published_changes"]["agents"] == [*result.agents] != []
    assert publish(workspace, "--no-images", "--solver-timeout", 0)["set_aside"] == []
    assert {key: table for key, table in copy(workspace).read_toml().items() if table} == plain


def test_a_copy_that_holds_its_agent_is_closed_from_the_start(workspace, sender):
    publish(workspace, "--registry", REGISTRY, "--agent", "mini-swe-agent")
    assert Task(copy(workspace).root).config.environment.network_mode == NetworkMode.ALLOWLIST
    assert standing(copy(workspace)) is Standing.VERIFIED
    publish(workspace, "--solver-network", "open")
    assert "network_mode" not in copy(workspace).toml.read_text()
    assert standing(copy(workspace)) is Standing.VERIFIED


def test_a_task_is_not_added_until_its_image_is_there(workspace, sender):
    sender.down = {TWO}
    result = publish(workspace, "--registry", REGISTRY, expect=1)
    assert (result["added"], list(result["awaiting_image"]), copy(workspace, TWO).root.exists()) == (
        [ONE],
        [TWO],
        False,
    )
    assert f"No image for {TWO}. The registry does not answer." in result["notices"][0]
    sender.down = set()
    assert (publish(workspace)["added"], sender.asked) == ([TWO], [ONE, TWO, TWO])


def test_a_copy_that_waits_for_its_image_is_closed_all_the_same(workspace, sender):
    publish(workspace, "--solver-network", "open")
    sender.down = {ONE}
    publish(workspace, "--registry", REGISTRY, expect=1)
    assert (copy(workspace).read_toml()["agent"]["network_mode"], image(copy(workspace))) == ("allowlist", None)
    sender.down = set()
    assert publish(workspace)["updated"] == [ONE]


def test_a_task_whose_image_fails_a_gate_is_withdrawn(workspace, sender):
    publish(workspace)
    sender.failing = {ONE}
    result = publish(workspace, "--registry", REGISTRY, expect=1)
    assert (result["withdrawn"], result["total"]) == ([ONE], 1)
    assert "The real fix scores 0." in result["refused"][ONE]


def test_a_changed_task_gets_a_new_image_and_a_copy_with_no_source_gets_one_too(workspace, sender):
    publish(workspace)
    shutil.rmtree(source(workspace, TWO).root)
    (workspace.tasks_folder("py") / "verifiable_tasks.txt").write_text(f"{ONE}\n")
    publish(workspace, "--registry", REGISTRY)
    before = image(copy(workspace))
    source(workspace).dockerfile.write_text("FROM debian:bookworm-slim\nWORKDIR /app\n")
    mark_verified(source(workspace))
    assert publish(workspace)["prebuilt"] == 2
    assert image(copy(workspace)) not in (before, None)


def test_another_makers_task_keeps_its_environment(workspace, sender, tmp_path):
    theirs = make_foreign_task(tmp_path / "theirs", number=9)
    result = publish(workspace, "--registry", REGISTRY, "--source", theirs.root.parent)
    assert (result["total"], result["prebuilt"], sender.asked) == (3, 2, [ONE, TWO])


def test_with_no_engine_nothing_is_lost_and_the_cause_is_named(workspace):
    result = publish(workspace, "--registry", REGISTRY, expect=1)
    assert result["total"] == 0
    assert "No Docker engine answers" in result["awaiting_image"][ONE]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--registry", "team/tasks"], "is not HOST/NAME"),
        (["--registry", f"https://{REGISTRY}"], "no https://"),
        (["--registry", f"{REGISTRY}:v1"], "no tag"),
        (["--registry", REGISTRY, "--no-images"], "Give one of"),
        (["--agent", "claude-code"], "Add --registry"),
        (["--registry", REGISTRY, "--agent", "claude-code==1;id"], "Unknown agent"),
        (["--image-dir", "artifacts/swe_tasks"], "did not write"),
        (["--image-dir", "."], "a folder beside it"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(workspace, monkeypatch, options, said):
    monkeypatch.chdir(workspace.root)
    with pytest.raises(UsageError, match=said):
        publish(workspace, *options)
    assert not workspace.merged.exists()
