import asyncio
import shutil

import pytest
from harbor.cli.sync import sync_dataset
from harbor.models.dataset.manifest import DatasetManifest
from harbor.models.job.config import DatasetConfig

from legoflow_curator import ownership
from legoflow_curator.domain.outcome import BrokenTask, UsageError
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.metadata import update_metadata
from legoflow_curator.workspace import Workspace
from tests.support.datasets import invoke, make_foreign_task, make_task, mark_verified

DESCRIPTION = 'Say "hi" \\x41 é | <b>'


@pytest.fixture
def tasks(tmp_path):
    merged = Workspace(tmp_path).merged
    return [make_task(merged, f"acme/r{n}", root_commit=f"{n:040x}", merged_at=f"202{n}-06-01") for n in range(6)]


@pytest.fixture
def first(tmp_path, tasks):
    invoke(tmp_path, "release", "Acme/SWE@1.0", "--description", DESCRIPTION)
    return tmp_path / "artifacts/releases/acme/swe/1.0"


def split(root, *options):
    return invoke(root, "sample", "--force", "--json", *options)["output"]


def test_harbor_finds_every_task_and_agrees_with_every_digest(tmp_path, tasks, first):
    manifest = DatasetManifest.from_toml_file(first / "dataset.toml")
    assert (manifest.dataset.name, manifest.dataset.version, manifest.dataset.description) == (
        "acme/swe",
        "1.0",
        DESCRIPTION,
    )
    [listed] = invoke(tmp_path, "release", "--json")["releases"]
    assert listed["splits"] == {"all": {"tasks": 6, "digest": f"sha256:{manifest.compute_content_hash()}"}}
    assert [each.path.name for each in asyncio.run(DatasetConfig(path=first).get_task_configs())] == [
        t.id for t in tasks
    ]
    assert [change.source for change in sync_dataset(first)] == ["unchanged"] * 6


def test_the_next_release_says_what_changed_even_if_the_last_has_moved_away(tmp_path, tasks, first):
    shutil.rmtree(first)
    invoke(tmp_path, "reject", tasks[0].id, "--note", "Vague")
    tasks[1].instruction.write_text("Clearer")
    mark_verified(tasks[1])
    update_metadata(tasks[2], {"solve_rate": 0.5})
    added = make_foreign_task(tasks[0].root.parent, repository="new/comer")
    report = invoke(tmp_path, "release", "acme/swe@1.1", "--json")
    changed = {tasks[1].id: ["evidence.json", "instruction.md"], tasks[2].id: ["task.toml"]}
    assert report["changes"] == {
        "since": "acme/swe@1.0",
        "added": [added.id],
        "removed": [tasks[0].id],
        "changed": changed,
    }
    card = first.with_name("1.1").joinpath("README.md").read_text()
    for line in (
        "1 added, 1 removed, 2 changed",
        r"- acme\_\_r2-1: task.toml",
        "did not verify the other 1",
        "| MIT | 6 |",
    ):
        assert line in card
    assert invoke(tmp_path, "release", "other@1", "--since", "acme/swe@1.0", "--json")["changes"] == report["changes"]


def test_a_name_gives_the_same_bytes_or_nothing(tmp_path, tasks, first):
    again, before = ("release", "acme/swe@1.0", "--description", DESCRIPTION), ownership.digest(first)
    assert "It is the same as before" in invoke(tmp_path, *again)
    shutil.rmtree(first)
    invoke(tmp_path, *again)
    assert ownership.digest(first) == before
    update_metadata(tasks[0], {"solve_rate": 0.5})
    for _ in ("in place", "gone"):
        with pytest.raises(UsageError, match="is taken, and a release never changes"):
            invoke(tmp_path, *again)
        assert not first.exists() or ownership.digest(first) == before
        shutil.rmtree(first, ignore_errors=True)


def test_no_command_writes_into_a_released_task(tmp_path, tasks, first):
    with pytest.raises(BrokenTask, match="lies in a release"):
        update_metadata(TaskDir(first / tasks[0].id), {"solve_rate": 1})
    invoke(tmp_path, "score", first, expect=1)
    invoke(tmp_path, "reject", tasks[0].id, "--note", "Vague")
    report = invoke(tmp_path, "release", "--check", "acme/swe@1.0", "--json")
    assert (report["problems"], report["rejected_since"]) == ([], [tasks[0].id])


def test_a_check_names_each_difference_in_a_copy_anywhere(tmp_path, tasks, first):
    copy = shutil.copytree(first, tmp_path / "cluster/data", copy_function=shutil.copyfile)
    (copy / tasks[0].id / ".DS_Store").write_text("litter")
    assert "is as it was released" in invoke(tmp_path / "cluster", "release", "--check", copy)
    shutil.rmtree(copy / tasks[0].id)
    (copy / tasks[1].id / "tests/files/conftest.py").write_text("")
    (copy / "dataset.toml").write_text("")
    make_task(copy, "new/comer", listed=False)
    assert invoke(tmp_path / "cluster", "release", "--check", copy, "--json", expect=1)["problems"] == [
        "acme__r0-1: is missing.",
        "acme__r1-1: differs in tests.",
        "dataset.toml: differs.",
        "new__comer-1: was added.",
    ]


def test_each_side_is_a_dataset_and_no_later_version_moves_a_repository(tmp_path, tasks):
    invoke(tmp_path, "release", "swe@1", split(tmp_path, "--test-fraction", 0.5))
    folder = tmp_path / "artifacts/releases/curator/swe/1"
    names = [DatasetManifest.from_toml_file(folder / side / "dataset.toml").dataset.name for side in ("train", "test")]
    assert names == ["curator/swe-train", "curator/swe-test"]
    assert "is as it was released" in invoke(tmp_path, "release", "--check", "swe@1")
    forks = tmp_path / "forks"
    for n in range(6):
        make_task(forks, f"fork/r{n}", root_commit=f"{n:040x}")
    for pool in (tasks[0].root.parent, forks):
        with pytest.raises(UsageError, match=r"on the other side in curator/swe@1. Run `sample --pin"):
            invoke(tmp_path, "release", "swe@2", split(tmp_path, pool, "--test-fraction", 0.5, "--seed", 1))
    invoke(tmp_path, "release", "swe@2", split(tmp_path, forks, "--pin", folder, "--seed", 2))
    held_out = [sorted(path.name[4:] for path in side.glob("*-1")) for side in (folder / "test", folder / "../2/test")]
    assert held_out[0] == held_out[1] != []


def test_a_split_by_date_may_not_move_its_day_past_a_released_task(tmp_path, tasks):
    invoke(tmp_path, "release", "swe@1", split(tmp_path, "--test-after", "2024-01-01"))
    assert "on or after 2024-01-01" in (tmp_path / "artifacts/releases/curator/swe/1/README.md").read_text()
    with pytest.raises(UsageError, match=r"acme__r3-1: on the other side.*--test-after 2024-01-01"):
        invoke(tmp_path, "release", "swe@2", split(tmp_path, "--test-after", "2023-01-01"))


def test_a_split_that_somebody_made_with_a_repository_on_both_sides_is_refused(tmp_path):
    for number, side in enumerate(("train", "test"), 1):
        make_task(tmp_path / "mine" / side, number=number)
    with pytest.raises(UsageError, match="acme/widgets: on both sides"):
        invoke(tmp_path, "release", "swe@1", tmp_path / "mine")


def test_one_unsound_task_stops_the_release_and_leaves_the_name_free(tmp_path, tasks):
    tasks[0].test_script.write_text("exit 0")
    with pytest.raises(UsageError, match=r"nothing was released.*\nacme__r0-1: changed after it was verified"):
        invoke(tmp_path, "release", "swe@1")
    invoke(tmp_path, "reject", tasks[0].id, "--note", "Edited")
    assert invoke(tmp_path, "release", "swe@1", "--json")["splits"]["all"]["tasks"] == 5


def test_somebody_elses_folder_is_not_replaced(tmp_path, tasks):
    (folder := tmp_path / "artifacts/releases/curator/swe/1").mkdir(parents=True)
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(UsageError, match="was not written by this command"):
        invoke(tmp_path, "release", "swe@1")
    assert ([path.name for path in folder.iterdir()], invoke(tmp_path, "release", "--json")) == (
        ["notes.txt"],
        {"releases": []},
    )


@pytest.mark.parametrize("name", ["swe", "swe@", "../swe@1", "swe@..", "a/b/c@1", "my swe@1", f"{'x' * 81}@1"])
def test_a_name_that_harbor_could_not_take_is_refused(tmp_path, name):
    with pytest.raises(UsageError, match="Write NAME@VERSION"):
        invoke(tmp_path, "release", name)
