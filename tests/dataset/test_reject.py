import shutil

import pytest

from legoflow_curator.dataset.pool import load_pool
from legoflow_curator.dataset.rejections import load_rejections
from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.runs.asked import read_asked
from legoflow_curator.runs.bounds import towards_goal
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.manifest import Manifest
from legoflow_curator.workspace import Workspace
from tests.support.datasets import invoke, make_foreign_task, make_task, write_jsonl

BAD, GOOD = "acme__widgets-1", "acme__widgets-2"


@pytest.fixture
def workspace(tmp_path):
    workspace = Workspace(tmp_path)
    for number in (1, 2):
        make_task(workspace.tasks_folder("py"), number=number)
    invoke(tmp_path, "publish")
    return workspace


def runnable(folder):
    """Harbor runs every task in a folder, listed or not."""
    names = sorted(toml.parent.name for toml in folder.glob("*/task.toml"))
    assert names == Manifest(folder).ids()
    return names


def test_the_published_copy_goes_at_once_and_comes_back_after_an_undo(workspace):
    report = invoke(workspace.root, "reject", "https://github.com/Acme/Widgets/pull/1", "--note", "Vague", "--json")
    assert (report["withdrawn"], runnable(workspace.merged)) == ([BAD], [GOOD])
    assert runnable(workspace.tasks_folder("py")) == [BAD, GOOD]
    assert invoke(workspace.root, "publish", "--force", "--json")["excluded"][BAD].endswith(": Vague")
    assert (runnable(workspace.merged), towards_goal(workspace, read_asked(workspace))) == ([GOOD], {GOOD})
    invoke(workspace.root, "reject", BAD, "--undo")
    invoke(workspace.root, "publish")
    assert (runnable(workspace.merged), invoke(workspace.root, "reject")) == ([BAD, GOOD], "No task is rejected.\n")


@pytest.mark.parametrize(
    ("command", "made"),
    [
        (["sample"], "sample"),
        (["export"], "exports/swebench.jsonl"),
        (["export", "--format", "parquet"], "exports/swebench.parquet"),
        (["export", "--format", "hub"], "exports/hub/data"),
        (["export", "--format", "harbor"], "exports/harbor"),
        (["release", "swe@1"], "releases/curator/swe/1"),
    ],
)
def test_every_command_leaves_it_out_of_a_dataset_that_still_holds_it(workspace, command, made):
    invoke(workspace.root, "reject", BAD, "--note", "Vague")
    assert invoke(workspace.root, *command, workspace.tasks_folder("py"), "--json")["rejected"] == [BAD]
    assert [item.id for item in load_pool(workspace.artifacts / made).items] == [GOOD]


def test_a_copy_in_another_published_folder_is_named_and_goes_with_the_next_pass(workspace):
    other = workspace.artifacts / "other"
    invoke(workspace.root, "publish", "--output-dir", other)
    assert invoke(workspace.root, "reject", BAD, "--note", "Vague", "--json")["still_in"] == [str(other)]
    invoke(workspace.root, "publish", "--output-dir", other)
    assert runnable(other) == [GOOD]


def test_a_record_of_the_pull_request_stays_out_under_any_name(workspace):
    invoke(workspace.root, "reject", BAD, "--note", "Vague")
    records = [{"instance_id": f"row{n}", "repo": "Acme/Widgets", "pull_number": n} for n in (1, 2)]
    report = invoke(workspace.root, "sample", write_jsonl(workspace.root / "a.jsonl", records), "--json")
    assert report["splits"]["all"]["tasks"] == ["row2"]


def test_an_only_copy_is_set_aside_and_an_undo_puts_it_back_under_the_folders_rules(workspace):
    invoke(workspace.root, "publish", "--solver-network", "open")
    shutil.rmtree(workspace.tasks_folder("py") / BAD)
    Manifest(workspace.tasks_folder("py")).remove(BAD)
    theirs = make_foreign_task(workspace.merged, number=3)
    report = invoke(workspace.root, "reject", BAD, theirs.id, "--note", "Vague", "--json")
    assert (len(report["set_aside"]), runnable(workspace.merged)) == (2, [GOOD])
    assert invoke(workspace.root, "reject", BAD, theirs.id, "--undo", "--json")["restored"] == [BAD, theirs.id]
    invoke(workspace.root, "publish")
    assert runnable(workspace.merged) == [BAD, GOOD, theirs.id]
    assert TaskDir(workspace.merged / BAD).read_toml()["agent"]["network_mode"] == "allowlist"


def test_the_note_is_listed_and_reaches_the_dashboard_without_a_rebuild(workspace):
    elsewhere = make_task(workspace.root / "elsewhere", "other/tool")
    invoke(workspace.root, "reject", elsewhere.root, "--note", "First thought")
    invoke(workspace.root, "reject", elsewhere.id, "--note", "[bold]Second[/] thought")
    assert invoke(workspace.root, "reject").split("  ")[::2] == [elsewhere.id, "[bold]Second[/] thought\n"]
    assert "Second" in next(workspace.dashboard.glob("*/rejections.js")).read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([GOOD, "acme__widget-1", "--note", "Vague"], f"no task of this workspace.*Did you mean {BAD}"),
        ([BAD], "Say why with --note"),
        ([BAD, "--note", "x" * 2001], "at most 2,000"),
        ([BAD, "--undo"], "is not rejected"),
        (["--note", "Vague"], "Name a task"),
    ],
)
def test_a_mistake_changes_nothing(workspace, words, message):
    with pytest.raises(UsageError, match=message):
        invoke(workspace.root, "reject", *words)
    assert (load_rejections(workspace).tasks, runnable(workspace.merged)) == ({}, [BAD, GOOD])


@pytest.mark.parametrize("command", [["publish"], ["sample"], ["reject", BAD, "--note", "Vague"]])
def test_a_damaged_list_stops_the_command_and_is_kept(workspace, command):
    (path := workspace.artifacts / "rejections.json").write_text('{"tasks": {"a": 1}}')
    with pytest.raises(UsageError, match=r"rejections.json cannot be read at tasks.a"):
        invoke(workspace.root, *command)
    assert path.read_text() == '{"tasks": {"a": 1}}'
