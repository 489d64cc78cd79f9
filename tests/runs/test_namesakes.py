"""Two local clones in folders of one name."""

import pytest

from tests.support.cli import curator, curator_json
from tests.support.history import History


def notes(folder, text):
    history = History(folder / "lib", {"README.md": text})
    history.squash(1, "Reword the notes", {"README.md": f"{text} again"})
    return history.path


@pytest.mark.parametrize("command", [("farm",), ("create", "--pr", 1, "--repo")])
def test_another_repository_of_the_same_name_is_refused_unless_forced(tmp_path, command):
    workspace, one, other = tmp_path / "workspace", notes(tmp_path / "a", "One"), notes(tmp_path / "b", "Other")
    curator(workspace, *command, one, expect=None)
    assert "knows another repository as local/lib" in curator(workspace, *command, other, expect=2).stderr
    assert curator(workspace, *command, other, "--force", expect=None).returncode != 2
    curator(workspace, *command, one, expect=2)


def test_a_clone_may_move(tmp_path):
    workspace, path = tmp_path / "workspace", notes(tmp_path / "a", "One")
    curator(workspace, "farm", path, expect=None)
    moved = path.parent.rename(tmp_path / "b") / "lib"
    answer = curator_json(workspace, "farm", moved, expect=None)
    assert [outcome["task_id"] for outcome in answer["pull_requests"]] == ["local__lib-1"]
