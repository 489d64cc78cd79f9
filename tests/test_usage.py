import pytest

from legoflow_curator.cli.app import COMMANDS
from tests.support.history import History
from tests.support.inline import curator, curator_json
from tests.support.shapes import fixed_shapes


def test_the_help_lists_every_command(tmp_path):
    output = curator(tmp_path, "--help").stdout
    assert [name for name in COMMANDS if f" {name} " not in output] == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["create"], "Give either --input-ids-file"),
        (["create", "--repo", "a/b"], "--pr N"),
        (["create", "--repo", "a/b", "--pr", "1", "--max-pr", "few"], "--max-pr takes a whole number"),
        (["create", "--repo", "a/b", "--pr", "1", "--language", "cobol"], "Use one of: python"),
        (["create", "--repo", "a/b", "--pr", "1", "--rewrite-instructions"], "needs a model"),
        (["create", "--input-ids-file", "nowhere.txt"], "Cannot read nowhere.txt"),
        (["validate", "nowhere"], "is not a folder"),
    ],
)
def test_bad_usage_names_the_remedy(tmp_path, arguments, message):
    assert message in curator(tmp_path, *arguments, expect=2).stderr


def test_a_history_with_no_pull_requests_says_what_is_looked_for(tmp_path):
    history = History(tmp_path / "plain", {"a.py": ""})
    assert "No merged pull request" in curator(tmp_path, "farm", history.path, expect=2).stderr


def test_with_no_engine_the_run_fails_and_rejects_nothing(tmp_path):
    done = curator(
        tmp_path, "farm", fixed_shapes(tmp_path).path, expect=1, env={"DOCKER_HOST": f"unix://{tmp_path}/none"}
    )
    assert "No Docker engine answers" in done.stderr
    assert curator_json(tmp_path, "why", "local__shapes-1")["status"] == "pending"


def test_skip_files_take_pull_request_ids_and_task_ids(tmp_path):
    (tmp_path / "ids.txt").write_text("a/b:pr-1\na/b:pr-2\n")
    (tmp_path / "one.txt").write_text("a/b#1 # seen\n")
    (tmp_path / "two.txt").write_text("a__b-2\n")
    skips = f"{tmp_path / 'one.txt'},{tmp_path / 'two.txt'}"
    answer = curator_json(tmp_path, "create", "--input-ids-file", tmp_path / "ids.txt", "--skip-pr-files", skips)
    assert (answer["status"], answer["pull_requests"]) == ("completed", [])
