"""How subagents get their tasks: claims, consent, and the places that waiting tasks hold."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from legoflow_curator.domain.options import Options
from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.domain.roles import Role
from legoflow_curator.runs.asked import asking, read_asked
from legoflow_curator.runs.bounds import room_under_cap, room_under_goal
from legoflow_curator.runs.desk import Desk
from legoflow_curator.runs.ledger import Ledger
from legoflow_curator.tasks.manifest import Manifest
from legoflow_curator.tasks.metadata import read_metadata
from legoflow_curator.workspace import Workspace
from tests.support.datasets import invoke
from tests.support.history import REPORT
from tests.support.kept_tasks import GOOD, kept_task
from tests.support.models import draft, edits, review


def take(root, role="writer"):
    return invoke(root, "brief", "--role", role, "--json")


def hand_in(root, brief, answer, *, expect=0):
    (root / "answer.json").write_text(json.dumps(answer.value))
    options = ("--role", brief["role"], "--claim", brief["claim"], "--file", root / "answer.json", "--json")
    return invoke(root, "describe", brief["task_id"], *options, expect=expect)


def writers(root, *words):
    return invoke(root, "writers", *words, "--json")


def test_a_reviewer_is_told_that_its_findings_go_to_the_writer(tmp_path, record):
    kept_task(tmp_path, record)
    writers(tmp_path, "on")
    hand_in(tmp_path, take(tmp_path), draft(GOOD))
    told = hand_in(tmp_path, take(tmp_path, "reviewer"), review(hints=["It should multiply."]))
    assert told["text"] == "The answer is taken, and its findings go to a writer."


def test_a_task_is_listed_only_once_other_subagents_have_reviewed_and_tried_the_draft(tmp_path, record):
    task = kept_task(tmp_path, record)
    assert take(tmp_path)["task_id"] is None
    assert (writers(tmp_path, "on")["ready"], writers(tmp_path)["next"]["command"]) == ({"writer": 1}, "writers")
    brief = take(tmp_path)
    assert hand_in(tmp_path, brief, draft(f"{GOOD} Make the tests pass."), expect=1)["may_retry"]
    assert (writers(tmp_path)["ready"], writers(tmp_path)["claimed"]) == ({}, 1)
    assert hand_in(tmp_path, brief, draft(GOOD))["status"] == "needs-instruction"
    with pytest.raises(UsageError, match="has ended"):
        hand_in(tmp_path, brief, draft(GOOD))
    with pytest.raises(UsageError, match="wants a reviewer now"):
        invoke(tmp_path, "brief", task.id, "--role", "mender")
    assert hand_in(tmp_path, take(tmp_path, "reviewer"), review())["wants"] == "hard-coder"
    assert hand_in(tmp_path, take(tmp_path, "hard-coder"), edits())["status"] == "verified"
    assert (read_metadata(task).instruction_source, writers(tmp_path)["ready"]) == ("model", {})


def test_extracted_prose_stays_listed_until_its_replacement_has_passed(tmp_path, record):
    task = kept_task(tmp_path, record, body=REPORT)
    writers(tmp_path, "on")
    hand_in(tmp_path, take(tmp_path), draft(GOOD))
    assert (Manifest(task.root.parent).ids(), read_metadata(task).instruction_source) == ([task.id], "extracted")
    hand_in(tmp_path, take(tmp_path, "reviewer"), review())
    hand_in(tmp_path, take(tmp_path, "hard-coder"), edits())
    assert (Manifest(task.root.parent).ids(), task.instruction.read_text()) == ([task.id], GOOD)
    assert not (task.root.parent / ".set-aside").exists()


def test_a_task_that_somebody_unlisted_is_not_offered(tmp_path, record):
    task = kept_task(tmp_path, record, body=REPORT)
    assert writers(tmp_path, "on")["ready"] == {"writer": 1}
    Manifest(task.root.parent).replace([])
    assert (writers(tmp_path)["ready"], take(tmp_path)["task_id"]) == ({}, None)


def test_two_never_get_the_same_task_and_a_claim_expires(tmp_path, record):
    ids = {kept_task(tmp_path, record, number).id for number in (1, 2, 3)}
    writers(tmp_path, "on")
    workspace = Workspace.open(tmp_path)
    with closing(Ledger(workspace.state)) as ledger, ThreadPoolExecutor(6) as pool:
        desk = Desk(workspace, ledger, read_asked(workspace))
        taken = list(filter(None, pool.map(desk.take, [Role.WRITER] * 6)))
        assert sorted(task for task, _ in taken) == sorted(ids)
        task, token = taken[0]
        os.utime(workspace.state / f"desk/{task}.claim", (0, 0))
        assert desk.take(Role.WRITER)[0] == task
        with pytest.raises(UsageError, match="has ended"):
            desk.renew(task, Role.WRITER, token)


def test_code_that_is_not_public_is_sent_only_once_that_is_allowed(tmp_path, record):
    task = kept_task(tmp_path, record, public=False, repository="Acme/Secret")
    assert (writers(tmp_path, "on")["not_public"], take(tmp_path)["task_id"]) == (["Acme/Secret"], None)
    assert writers(tmp_path, "--allow", "acme/secret")["not_public"] == []
    assert take(tmp_path)["task_id"] == task.id
    writers(tmp_path, "off")
    assert writers(tmp_path, "on")["not_public"] == ["Acme/Secret"]


def test_until_the_user_answers_such_a_task_holds_its_place_and_the_question_is_the_next_step(tmp_path, record):
    kept_task(tmp_path, record, public=False, repository="Acme/Secret")
    workspace = Workspace.open(tmp_path)

    asking_first = writers(tmp_path, "on")["next"]
    assert (asking_first["command"], room_under_cap(workspace, Options(cap=1))) == ("writers", 0)
    assert "Acme/Secret is not known to be public" in asking_first["because"]

    answer = writers(tmp_path, "--allow", "all", "--withhold", "acme/secret")
    assert (answer["not_public"], answer["ready"], room_under_cap(workspace, Options(cap=1))) == ([], {}, 1)
    assert answer["next"]["command"] != "writers"


@pytest.mark.parametrize("setting", ["writing: {plugin_writers: false}", "llm_api: {cc_provider_mode: native}"])
def test_the_config_can_keep_them_off(tmp_path, record, setting):
    kept_task(tmp_path, record)
    (tmp_path / "config.yaml").write_text(f"runtime_info: {{input: {{{setting}}}}}")
    answer = writers(tmp_path, "on")
    assert (answer["on"], answer["ready"], bool(answer["off_because"])) == (False, {}, True)


def test_a_waiting_task_holds_a_place_while_writers_are_on_and_the_goal_is_never_passed(tmp_path, record):
    for number in (1, 2, 3):
        kept_task(tmp_path, record, number)
    workspace = Workspace.open(tmp_path)
    with asking(workspace) as asked:
        asked.goal = 2

    def room():
        return room_under_cap(workspace, Options(cap=4)), room_under_goal(workspace, read_asked(workspace))

    assert room() == (4, 2)
    assert (writers(tmp_path, "on")["ready"], room()) == ({"writer": 2}, (1, -1))
    first, second = take(tmp_path), take(tmp_path)
    assert take(tmp_path)["task_id"] is None
    hand_in(tmp_path, first, draft("", False))
    assert (writers(tmp_path)["ready"], room()) == ({"writer": 1}, (2, 0))
    for brief in (second, take(tmp_path)):
        hand_in(tmp_path, brief, draft(GOOD))
        hand_in(tmp_path, take(tmp_path, "reviewer"), review())
        hand_in(tmp_path, take(tmp_path, "hard-coder"), edits())
    assert invoke(tmp_path, "status", "--json")["goal"]["made"] == 2
