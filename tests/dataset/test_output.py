import json
import shutil
import signal
import subprocess
import sys

import pytest

from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.ownership import digest
from legoflow_curator.workspace import Workspace
from tests.support.cli import clean_env
from tests.support.datasets import invoke, make_task

KILLED = """
import os, sys
from legoflow_curator.cli import app
from legoflow_curator.dataset import harbor_tasks
number, harbor_tasks.copy_task = int(sys.argv.pop()), lambda *_: os.kill(os.getpid(), number)
app.main()
"""


@pytest.fixture
def root(tmp_path):
    make_task(Workspace(tmp_path).merged)
    return tmp_path


@pytest.mark.parametrize(("form", "name"), [("jsonl", "swebench.jsonl"), ("hub", "hub/README.md")])
def test_an_export_is_renewed_until_it_is_edited_and_then_even_force_keeps_it(root, form, name):
    arguments, path = ("export", "--format", form, "--json"), root / "artifacts/exports" / name
    invoke(root, *arguments)
    make_task(Workspace(root).merged, number=2)
    assert invoke(root, *arguments)["records"] == 2
    path.write_text("mine")
    with pytest.raises(UsageError, match="has changed since it was written"):
        invoke(root, *arguments)
    assert path.read_text() == "mine"
    assert invoke(root, *arguments, "--force")["set_aside"]
    assert [kept.read_text() for kept in root.glob(f"artifacts/exports/.set-aside/*/{name}")] == ["mine"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("export", "export {}/exports/swebench.jsonl"),
        ("export --format hub", "export {}/exports/hub --format hub"),
        ("export --format parquet", "export {}/exports --format parquet"),
        ("sample", "sample {}/sample"),
        ("sample", "sample {}/sample/acme__widgets-1"),
        ("sample --output {}/sets/one", "sample {}/sets --output {}/sets/one"),
    ],
)
def test_no_command_replaces_its_own_input(root, first, second):
    invoke(root, *first.replace("{}", f"{root}/artifacts").split())
    before = digest(root / "artifacts")
    with pytest.raises(UsageError, match="which it is made from"):
        invoke(root, *second.replace("{}", f"{root}/artifacts").split(), "--force")
    assert digest(root / "artifacts") == before


def test_an_untouched_sample_is_replaced_when_forced_whatever_a_file_manager_left(root):
    invoke(root, "sample")
    (root / "artifacts/sample/.DS_Store").write_bytes(b"\0")
    with pytest.raises(UsageError, match="--force"):
        invoke(root, "sample")
    assert invoke(root, "sample", "--force", "--json")["set_aside"] is None


def test_a_sample_that_holds_a_tasks_last_copy_is_kept(root):
    invoke(root, "sample")
    shutil.rmtree(Workspace(root).merged)
    make_task(Workspace(root).merged, number=2)
    invoke(root, "sample", "--force")
    assert len(list(root.glob("artifacts/.set-aside/*/sample/acme__widgets-1/task.toml"))) == 1


def test_a_users_folder_is_never_touched_and_a_sample_of_format_1_is_moved_aside(root):
    folder = make_task(root / "out", number=7).root.parent
    with pytest.raises(UsageError, match="was not written by this command"):
        invoke(root, "sample", "--output", folder, "--force")
    (folder / ".curator-output.json").write_text(json.dumps({"format_version": 1, "files": []}))
    assert invoke(root, "export", folder, "--json")["records"] == 1
    invoke(root, "sample", "--output", folder, "--force")
    assert len(list(root.glob(".set-aside/*/out/acme__widgets-7"))) == 1


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_sample_leaves_nothing_that_outlasts_the_next_one(root, number):
    command = [
        sys.executable,
        "-c",
        KILLED,
        "--workspace",
        root,
        "sample",
        "--output",
        root / "out/sample",
        str(number),
    ]
    assert subprocess.run(command, env=clean_env(root / "home"), check=False).returncode in (-number, 128 + number)
    assert len(list((root / "out").iterdir())) == (number == signal.SIGKILL)
    invoke(root, "sample", "--output", root / "out/sample")
    assert [path.name for path in (root / "out").iterdir()] == ["sample"]
