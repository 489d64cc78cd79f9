"""What GitHub says of a pull request's base branch and of a repository's size."""

import shutil
from types import SimpleNamespace

import pytest

from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.domain.pull import PullRef
from legoflow_curator.sources.resolver import Sources
from tests.support.collecting import collect, pool, records, workspace_on
from tests.support.github_server import GitHubServer
from tests.support.github_world import Project, Pull, sample_project

GIGABYTE = 2**20
"""In GitHub's kilobytes."""


def test_a_change_that_landed_on_several_branches_is_collected_once(tmp_path):
    pulls = [
        Pull(1, merged_at="2025-01-01T00:00:00Z", base="1.x"),
        Pull(2),
        Pull(3, base="1.x"),
        Pull(4, base="2.x"),
        Pull(5, lines=7, base="1.x"),
        Pull(6, lines=7, base="2.x"),
        Pull(7, lines=9, base="develop"),
        Pull(8, lines=9, base="develop"),
    ]
    with GitHubServer([Project("acme/shop", pulls)]) as github:
        report = collect(github, tmp_path)

    kept = {record["number"]: record["base_branch"] for record in records(tmp_path)}
    assert kept == {1: "1.x", 2: "main", 6: "2.x", 7: "develop", 8: "develop"}
    assert report["dropped_prs"] == {"backport": 3}


def test_a_search_passes_over_a_huge_repository_and_naming_it_takes_it(tmp_path):
    with GitHubServer([Project("acme/huge", [Pull(1)], kilobytes=3 * GIGABYTE)]) as github:
        assert collect(github, tmp_path)["dropped_repositories"] == {"too-large": 1}
        collect(github, tmp_path, repositories=["acme/huge"])

    assert pool(tmp_path) == ["acme/huge:pr-1"]


@pytest.mark.parametrize("asked_by", ["collect", "farm", "create"])
def test_a_repository_that_would_crowd_the_disk_is_not_cloned_until_there_is_room(tmp_path, monkeypatch, asked_by):
    project, disk = sample_project(tmp_path / "origin"), SimpleNamespace(free=5 * 10**9)
    project.kilobytes = 3 * GIGABYTE
    monkeypatch.setattr(shutil, "disk_usage", lambda path: disk)
    with GitHubServer([project]) as github:
        if asked_by == "collect":
            collect(github, tmp_path, repositories=[project.name])
        sources, ref = Sources(workspace_on(github, tmp_path)), PullRef(project.name, 2)
        if asked_by == "farm":
            sources.merged(project.name)
        with pytest.raises(Halt, match=r"about 3\.2 GB, over half of the 5\.0 GB") as halt:
            sources.get(ref)
        assert (halt.value.reason, github.clones) == (Reason.SOURCE, [])
        for free in (7 * 10**9, 1):
            disk.free = free
            assert sources.get(ref)[0].number == 2
    assert github.clones == [project.name]
