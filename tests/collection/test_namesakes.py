"""Two local clones in folders of one name."""

import shutil
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from legoflow_curator.collection.namesakes import claim_names
from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.sample.repository import write_sample
from legoflow_curator.sources.locate import locate
from legoflow_curator.workspace import Workspace
from tests.support.collecting import collect, pool
from tests.support.github_world import FIX_WITH_TEST
from tests.support.history import History
from tests.support.inline import curator
from tests.support.released import released_workspace

NO_SERVER = SimpleNamespace(variables={})


def library(folder, name="lib"):
    history = History(folder / name, {"shop/cart.py": f"# {folder.name}\n"})
    history.squash(1, "Fix the total", dict.fromkeys(FIX_WITH_TEST, "1\n"))
    return history.path


def claim(root, spec, force=False):
    claim_names(Workspace(root), [locate(str(spec))], force=force)


@pytest.fixture
def one(tmp_path):
    return library(tmp_path / "a")


@pytest.fixture
def other(tmp_path):
    return library(tmp_path / "b")


@pytest.mark.parametrize("command", [("farm",), ("create", "--pr", 1, "--repo"), ("collect", "--repo")])
def test_every_command_refuses_a_namesake_of_what_was_collected(tmp_path, one, other, command):
    collect(NO_SERVER, tmp_path, repositories=[str(one)])

    assert "knows another repository as local/lib" in curator(tmp_path, *command, other.as_uri(), expect=2).stderr


def test_two_namesakes_in_one_collection_are_refused_and_neither_takes_the_name(tmp_path, one, other):
    with pytest.raises(UsageError, match=f"{one} and {other} would both be local/lib"):
        collect(NO_SERVER, tmp_path, repositories=[str(one), str(other)])
    collect(NO_SERVER, tmp_path, repositories=[str(other), other.as_uri()])

    assert pool(tmp_path) == ["local/lib:pr-1"]


def test_a_clone_may_move_and_force_gives_its_name_to_another(tmp_path, one, other):
    claim(tmp_path, one)
    moved = one.parent.rename(tmp_path / "c") / "lib"
    claim(tmp_path, moved)
    claim(tmp_path, other, force=True)

    with pytest.raises(UsageError, match="knows another"):
        claim(tmp_path, moved)


def test_a_pool_tells_whose_name_it_is(tmp_path, one, other):
    collect(NO_SERVER, tmp_path, repositories=[str(one)])
    shutil.rmtree(tmp_path / "artifacts/state")

    with pytest.raises(UsageError, match="knows another"):
        claim(tmp_path, other)
    claim(tmp_path, one)


@pytest.mark.parametrize("evidence", ["ledger", "tasks"])
def test_a_workspace_of_the_first_release_tells_whose_name_it_is(tmp_path, evidence):
    root = released_workspace(tmp_path / "workspace")
    if evidence == "ledger":
        shutil.rmtree(root / "artifacts/swe_tasks")
    else:
        with closing(sqlite3.connect(root / "artifacts/state/ledger.sqlite")) as ledger, ledger:
            ledger.execute("DELETE FROM meta WHERE key LIKE 'first commit%'")
    write_sample(tmp_path / "timespan")

    with pytest.raises(UsageError, match="knows another repository as local/timespan"):
        claim(root, library(tmp_path / "a", "timespan"))
    claim(root, tmp_path / "timespan")
