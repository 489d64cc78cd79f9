"""Collecting from git history: long ones, and what is said of each change."""

import json

import pytest

from legoflow_curator.collection import sieve
from legoflow_curator.collection.collector import Collector
from legoflow_curator.collection.request import Request
from legoflow_curator.config.schema import Config
from legoflow_curator.sources.git import Repo
from legoflow_curator.workspace import Workspace
from tests.support.collecting import pool, records, settings
from tests.support.history import REPORT, History
from tests.support.long_history import write_long_history


def collect(root, repository, say=lambda line: None):
    config = Config.model_validate(settings(repositories=[str(repository)], max_prs_per_repo=1000))
    request = Request.of(Workspace(root, config), {})
    with request.locked():
        return Collector(request, say).run()


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return write_long_history(tmp_path_factory.mktemp("long") / "shop.git", 400)


def test_a_long_history_is_read_whole_with_far_fewer_calls_to_git_than_merges(tmp_path, shop, monkeypatch):
    calls, git = [], Repo.git
    monkeypatch.setattr(Repo, "git", lambda repo, *args, **more: calls.append(args) or git(repo, *args, **more))

    report = collect(tmp_path, shop)

    assert pool(tmp_path) == [f"local/shop:pr-{number}" for number in range(400, 0, -1) if number % 4]
    assert report["dropped_prs"] == {"docs-only": 50, "bot": 50}
    last = records(tmp_path)[-1]
    assert (last["title"], last["body"], last["license"]) == ("Fix case 1", f"{REPORT}\n\nCover the case", "MIT")
    assert last["files"] == ["shop/part0/cart1.py", "tests/part0/test_cart1.py"]
    assert len(calls) < 40


def test_progress_is_shown_and_saved_and_a_stopped_collection_ends_as_an_unbroken_one(tmp_path, shop, monkeypatch):
    monkeypatch.setattr(sieve, "STRIDE", 100)
    said = []

    def stop_at_the_second(line):
        said.append(line)
        if len(said) == 2:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        collect(tmp_path / "stopped", shop, stop_at_the_second)
    saved = len(pool(tmp_path / "stopped"))
    report = collect(tmp_path / "stopped", shop)
    collect(tmp_path / "unbroken", shop)

    assert (said[1], saved) == ("local/shop: 200 of 400 PRs read, 150 kept so far.", 150)
    assert (report["pools"]["python"]["added"], report["repositories"]["local/shop"]["kept"]) == (150, 300)
    assert records(tmp_path / "stopped") == records(tmp_path / "unbroken")
    assert pool(tmp_path / "stopped") == pool(tmp_path / "unbroken")


def test_odd_names_binary_files_and_empty_changes_are_each_told_of_their_own_pull_request(tmp_path):
    history, odd = History(tmp_path / "shop", {"shop/cart.py": "0\n"}), "tests/a\tb\nc.py"
    history.squash(1, "Fix the total", {"shop/cart.py": "1\n", odd: "1\n", "tests/logo.png": b"\0\1"})
    history.squash(2, "Change nothing at all", {})
    history.merge(3, "Fix the total at length", {"shop/cart.py": "2\n" * 1500, "tests/test_cart.py": "1\n"})

    report = collect(tmp_path, history.path)

    assert [record["files"] for record in records(tmp_path)] == [["shop/cart.py", odd, "tests/logo.png"]]
    assert report["dropped_prs"] == {"too-few-files": 1, "too-many-lines": 1}


def test_a_copy_on_a_release_branch_is_dropped_and_that_branchs_own_fix_is_kept(tmp_path):
    history = History(tmp_path / "shop", {"shop/cart.py": "0\n"})
    fix = {"shop/cart.py": "1\n", "tests/test_cart.py": "1\n"}
    history.git("branch", "1.x")
    history.squash(1, "Fix the total", fix)
    history.git("checkout", "-q", "1.x")
    history.squash(2, "[1.x] Fix the total", fix)
    history.squash(3, "Fix the old tax", {"shop/tax.py": "1\n", "tests/test_tax.py": "1\n"})

    report = collect(tmp_path, history.path)

    assert (pool(tmp_path), report["dropped_prs"]) == (["local/shop:pr-1", "local/shop:pr-3"], {"backport": 1})
    assert json.loads((tmp_path / "artifacts/collected_prs/repositories.jsonl").read_text())["kept"] == 2
