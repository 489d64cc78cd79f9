import json

from legoflow_curator.tasks.metadata import read_metadata
from tests.support.cli import curator
from tests.support.datasets import make_task


def test_a_broken_task_is_named_and_the_rest_are_scored(tmp_path):
    make_task(tmp_path / "tasks", number=1).toml.write_text("[")
    task = make_task(tmp_path / "tasks", number=2)
    report = json.loads(curator(tmp_path, "score", tmp_path / "tasks", "--json", expect=1).stdout)
    assert report["problems"][0].startswith("acme__widgets-1: task.toml is not valid TOML")
    assert report["counts"] == {"easy": 1, "medium": 0, "hard": 0}
    assert read_metadata(task).difficulty_score == report["tasks"][0]["difficulty_score"] == 1.6


def test_a_dry_run_prints_and_writes_nothing(tmp_path):
    task = make_task(tmp_path)
    assert "1.6  easy    acme__widgets-1" in curator(tmp_path, "score", task.root, "--dry-run").stdout
    assert read_metadata(task).difficulty_score == 3.0
