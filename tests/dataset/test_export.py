import json
import subprocess
import sys
import tarfile

import pytest
import yaml

from legoflow_curator.dataset.export import to_record
from legoflow_curator.dataset.pool import load_pool
from legoflow_curator.domain.outcome import BrokenTask, UsageError
from legoflow_curator.gates.standing import Standing, standing
from legoflow_curator.workspace import Workspace
from tests.support.cli import clean_env, curator
from tests.support.datasets import invoke, make_foreign_task, make_task, mark_verified, patch, write_jsonl

ODD_FIX = patch("src/core.py", ["text = 'é\u2028'\r"])

# In a process of its own, so that the loaders are offline and cache nothing in the real home.
LOADER = """
import json, sys
from datasets import load_dataset
from swebench.harness.utils import load_swebench_dataset
jsonl, parquet, hub = sys.argv[1:]
loaded = {
    "datasets jsonl": load_dataset("json", data_files=jsonl, split="train"),
    "datasets parquet": load_dataset("parquet", data_files=parquet, split="train"),
    "datasets hub": load_dataset(hub, split="train+test"),
    "swebench jsonl": load_swebench_dataset(jsonl),
    "swebench parquet": load_swebench_dataset(parquet),
    "swebench hub": load_swebench_dataset(hub, "train") + load_swebench_dataset(hub, "test"),
}
print(json.dumps({name: list(rows) for name, rows in loaded.items()}, default=str))
"""


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    root = tmp_path_factory.mktemp("export")
    merged = Workspace(root).merged
    make_task(merged, "acme/widgets", 1, fix=ODD_FIX, license=None)
    make_task(merged, "acme/gadgets", 2, instruction_source="model", test_strength=0.5, license="A|<b>")
    make_task(merged, "acme/gizmos", 3, tagged_by="model", merged_at="2025-01-01")
    invoke(root, "export")
    invoke(root, "export", "--output", root / "artifacts/exports/swebench.parquet")
    invoke(root, "sample", "--test-after", "2025-01-01")
    assert invoke(root, "export", root / "artifacts/sample", "--format", "hub", "--json")["records"] == 3
    return root / "artifacts/exports"


@pytest.mark.slow
def test_every_export_loads_with_datasets_and_with_swebench(exports, tmp_path):
    paths = [exports / name for name in ("swebench.jsonl", "swebench.parquet", "hub")]
    environment = clean_env(tmp_path, HF_HUB_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1")
    done = subprocess.run([sys.executable, "-c", LOADER, *paths], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    loaded = json.loads(done.stdout)
    assert len(loaded) == 6
    for rows in loaded.values():
        gadgets, _, widgets = sorted(rows, key=lambda row: row["instance_id"])
        assert (widgets["repo"], widgets["base_commit"], widgets["patch"]) == ("acme/widgets", "a" * 40, ODD_FIX)
        assert json.loads(widgets["FAIL_TO_PASS"]) == ["tests/test_core.py::test_new"]
        assert json.loads(widgets["PASS_TO_PASS"]) == ["tests/test_core.py::test_old"]
        assert "hidden_check" in widgets["test_patch"]
        assert (widgets["test_strength"], gadgets["test_strength"]) == (None, 0.5)


def test_the_card_gives_counts_licences_and_what_is_model_labelled(exports):
    _, header, body = (exports / "hub/README.md").read_text().split("---\n", 2)
    assert [entry["split"] for entry in yaml.safe_load(header)["configs"][0]["data_files"]] == ["train", "test"]
    for line in ("| train | 2 |", "| acme/widgets | unknown | 1 |", "| MIT | 1 |", r"| A\|\<b\> | 1 |"):
        assert line in body
    assert "model-written in 1 of 3" in body
    assert "model-labelled in 2 of 3" in body


def test_the_hub_folder_carries_the_tasks_with_their_modes(exports, tmp_path):
    with tarfile.open(exports / "hub/harbor/train.tar.gz") as archive:
        archive.extractall(tmp_path, filter="tar")
    items = load_pool(tmp_path / "train").items
    assert [bool(item.source.test_script.stat().st_mode & 0o100) for item in items] == [True, True]
    assert all(to_record(item)["patch"] for item in items)


def test_records_survive_being_read_and_exported_again(exports):
    written = [json.loads(line) for line in (exports / "swebench.jsonl").read_text().splitlines()]
    assert [to_record(item) for item in load_pool(exports / "swebench.parquet").items] == written


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("solution/fix.patch", b"+caf\xe9\n", "its patch is not UTF-8"),
        ("tests/expected.json", b"{}", "lacks: fail-to-pass tests"),
        ("tests/expected.json", b"[", "graded tests cannot be read"),
    ],
)
def test_a_task_that_no_record_can_hold_is_named(tmp_path, name, content, cause):
    task = make_task(tmp_path)
    (task.root / name).write_bytes(content)
    mark_verified(task)
    with pytest.raises(BrokenTask, match=f"{task.id}: .*{cause}"):
        to_record(load_pool(tmp_path).items[0])


def test_a_changed_task_is_left_out_and_a_users_file_is_not_replaced(tmp_path):
    make_task(tmp_path / "tasks", number=1).instruction.write_text("edited")
    make_task(tmp_path / "tasks", number=2)
    arguments = ("export", tmp_path / "tasks", "--output", tmp_path / "out.jsonl")
    assert "acme__widgets-1: changed after it was verified" in invoke(tmp_path, *arguments, expect=1)
    assert json.loads((tmp_path / "out.jsonl").read_text())["instance_id"] == "acme__widgets-2"
    assert "--force" in curator(tmp_path, *arguments, expect=2).stderr


def test_the_upload_is_to_a_new_private_dataset_unless_every_repository_is_known_to_be_public(tmp_path):
    make_task(Workspace(tmp_path).merged, "acme/open")
    report = invoke(tmp_path, "export", "--format", "hub", "--json")
    assert (report["not_known_public"], report["upload"].split()[:2]) == ([], ["hf", "upload"])
    private = make_task(Workspace(tmp_path).merged, "acme/secret")
    private.snapshot.write_bytes(b"the whole source")
    mark_verified(private, {"nop": 0, "oracle": 1})
    said = invoke(tmp_path, "export", "--format", "hub")
    assert "Not known to be public: acme/secret.\nThe export can hold a repository's whole source" in said
    assert "hf repos create OWNER/NAME --repo-type dataset --private && hf upload OWNER/NAME" in said


def test_odd_values_in_records_break_neither_parquet_nor_the_card(exports, tmp_path):
    sound = json.loads((exports / "swebench.jsonl").read_text().splitlines()[0])
    odd = [{"pull_number": 10**30}, {"FAIL_TO_PASS": "[" * 100_000}, {"language": "\x1b[31mx"}]
    path = write_jsonl(tmp_path / "odd.jsonl", [sound | each | {"instance_id": n} for n, each in enumerate(odd)])
    report = invoke(tmp_path, "export", path, "--format", "hub", "--json", expect=1)
    assert report["records"] + len(report["problems"]) == 3
    assert "2" in report["not_verified_by_curator"]
    assert "| \ufffd\\[31mx | 1 |" in (tmp_path / "artifacts/exports/hub/README.md").read_text()


def test_one_file_of_a_split_sample_says_which_side_each_record_is_on(exports, tmp_path):
    sample = exports.parent / "sample"
    invoke(tmp_path, "export", sample, "--output", tmp_path / "both.jsonl")
    records = [json.loads(line) for line in (tmp_path / "both.jsonl").read_text().splitlines()]
    sides = {task.name: task.parent.name for task in sample.glob("*/acme__*")}
    assert {record["instance_id"]: record["split"] for record in records} == sides
    assert set(sides.values()) == {"train", "test"}


def test_harbor_tasks_alone_include_those_that_no_record_can_hold(tmp_path):
    merged = Workspace(tmp_path).merged
    latin = make_task(merged, number=1)
    latin.fix_patch.write_bytes(b"+caf\xe9\n")
    mark_verified(latin)
    make_foreign_task(merged, number=2).expected.unlink()
    make_task(merged, number=3).instruction.write_text("edited")
    report = invoke(tmp_path, "export", "--format", "harbor", "--json", expect=1)
    assert (report["tasks"], report["not_verified_by_curator"]) == (2, ["acme__widgets-2"])
    assert report["problems"][0].startswith("acme__widgets-3: changed after")
    copies = [item.source for item in load_pool(tmp_path / "artifacts/exports/harbor").items]
    assert [standing(copy) for copy in copies] == [Standing.VERIFIED, Standing.FOREIGN]
    assert [copy.read_toml()["agent"]["network_mode"] for copy in copies] == ["allowlist"] * 2


def test_an_archive_of_harbor_tasks_keeps_the_sides_apart(exports, tmp_path):
    assert "Wrote 3 tasks" in invoke(tmp_path, "export", exports.parent / "sample", "--output", tmp_path / "v1.tar.gz")
    with tarfile.open(tmp_path / "v1.tar.gz") as archive:
        archive.extractall(tmp_path, filter="tar")
    assert [len(load_pool(tmp_path / "v1" / side).items) for side in ("train", "test")] == [2, 1]


def test_records_give_no_harbor_tasks(exports, tmp_path):
    with pytest.raises(UsageError, match="is a record, which holds no environment"):
        invoke(tmp_path, "export", exports / "swebench.jsonl", "--format", "harbor")
    assert not (tmp_path / "artifacts/exports/harbor").exists()
