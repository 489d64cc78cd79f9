from collections import Counter

import pytest

from legoflow_curator.dataset.exclusions import Ruling, save_exclusions
from tests.support.collecting import collect, pool, records, workspace_on
from tests.support.github_server import GitHubServer
from tests.support.github_world import Project, Pull


def test_a_record_holds_all_that_create_needs(tmp_path):
    hostile = Pull(7, title='"$(x)" {{ y }} \u2028 é', body="a\r\nb", issues=("The total is 3, not 2.",))
    with GitHubServer([Project("Acme/Shop", [hostile])]) as github:
        report = collect(github, tmp_path)

    (record,) = records(tmp_path)
    assert pool(tmp_path) == ["Acme/Shop:pr-7"]
    assert (record["title"], record["body"], record["license"]) == (hostile.title, "a\nb", "MIT")
    assert record["issues"] == [{"number": 1000, "title": "A wrong total", "body": "The total is 3, not 2."}]
    assert (record["files"], record["format_version"]) == (list(hostile.files), 1)
    assert (report["requests"], report["points"]) == (len(github.asked), github.points)


def test_each_dropped_repository_is_reported_with_its_reason(tmp_path):
    two = [Pull(1), Pull(2)]
    projects = [
        Project("acme/scikit-learn", two, description="A library. See the tutorial to begin."),
        Project("acme/copy", two, flags=("isFork",)),
        Project("acme/old", two, flags=("isArchived",)),
        Project("acme/Python_Tutorial", two),
        Project("acme/links", two, description="A curated list of things"),
        Project("acme/puzzles", two, topics=("leetcode",)),
        Project("acme/asleep", two, idle_days=400),
        Project("acme/solo", two[:1]),
        Project("acme/mixed", two, languages={"Python": 35, "C": 33, "Go": 32}),
        Project("acme/copyleft", two, license="GPL-3.0"),
        Project("acme/unlicensed", two, license=None),
        Project("acme/prose", [Pull(n, ("README.md",)) for n in (1, 2)]),
        Project("acme/unknown", two, stars=29),
    ]
    with GitHubServer(projects) as github:
        filters = {"min_merged_prs": 2, "max_days_since_push": 365, "licenses": ["mit"]}
        report = collect(github, tmp_path, filters=filters)

    assert pool(tmp_path) == ["acme/scikit-learn:pr-2", "acme/scikit-learn:pr-1"]
    once = ("fork", "archived", "inactive", "too-few-merged-prs", "language-share", "no-qualifying-pr")
    assert report["dropped_repositories"] == dict.fromkeys(once, 1) | {"tutorial": 3, "license": 2}


@pytest.mark.parametrize(
    ("pull", "filters", "reason"),
    [
        (Pull(1, author="helper", author_kind="Bot"), {}, "bot"),
        (Pull(1, author="renovate-bot"), {}, "bot"),
        (Pull(1, author="talbot"), {}, None),
        (Pull(1, author=None), {}, None),
        (Pull(1), {"min_files_changed": 3}, "too-few-files"),
        (Pull(1), {"max_files_changed": 1}, "too-many-files"),
        (Pull(1, lines=1501), {}, "too-many-lines"),
        (Pull(1, lines=1500), {}, None),
        (Pull(1, ("docs/index.md",)), {}, "docs-only"),
        (Pull(1, ("shop/cart.py",)), {}, "no-tests"),
        (Pull(1, ("web/app.js", "web/app.test.js")), {}, "other-language"),
        (Pull(1, ("shop/_fast.c", "tests/test_fast.py")), {}, None),
        (Pull(1, body="<!-- Describe your change here. -->\nfix"), {}, "short-description"),
        (Pull(1, issues=("broken",)), {}, "short-description"),
        (Pull(1, body="", issues=("The total ignores the discount.",)), {}, None),
        (Pull(1), {"require_issue": True}, "no-linked-issue"),
        (Pull(1), {"merged_after": "2025-03-01"}, None),
        (Pull(1, merge=None), {}, "no-merge-commit"),
        (Pull(1, unreadable=True), {}, "unreadable"),
    ],
)
def test_each_pull_request_is_kept_or_dropped_with_a_reason(tmp_path, pull, filters, reason):
    with GitHubServer([Project("acme/shop", [pull])]) as github:
        report = collect(github, tmp_path, filters=filters)

    assert report["dropped_prs"] == ({reason: 1} if reason else {})
    assert pool(tmp_path) == ([] if reason else ["acme/shop:pr-1"])


def test_paging_ends_at_the_first_pull_request_before_merged_after(tmp_path):
    pulls = [Pull(n, merged_at="2020-01-01T00:00:00Z") for n in range(2, 300)] + [Pull(1)]
    with GitHubServer([Project("acme/shop", pulls)]) as github:
        collect(github, tmp_path, filters={"merged_after": "2025-01-01"})

    assert pool(tmp_path) == ["acme/shop:pr-1"]
    assert [asked.operation for asked in github.asked].count("Merged") == 1


def test_one_in_fifteen_costs_under_half_a_request_each_and_stops_at_the_cap(tmp_path):
    pulls = [Pull(n) if n % 15 == 0 else Pull(n, ("README.md",)) for n in range(1, 601)]
    with GitHubServer([Project("acme/shop", pulls, stars=20_000)]) as github:
        report = collect(github, tmp_path, repo_num=1, max_prs_per_repo=30)

    assert pool(tmp_path) == [f"acme/shop:pr-{n}" for n in range(600, 150, -15)]
    assert report["requests"] / 30 <= 0.5


def test_a_pull_request_with_over_a_hundred_files_is_read_whole(tmp_path):
    files = (*(f"shop/m{n}.py" for n in range(130)), "tests/test_all.py")
    with GitHubServer([Project("acme/shop", [Pull(1, files)])]) as github:
        collect(github, tmp_path, filters={"max_files_changed": 200})

    assert records(tmp_path)[0]["files"] == list(files)


def test_rust_prs_with_no_test_file_only_fill_the_room_that_is_left(tmp_path):
    pulls = [Pull(1, ("src/lib.rs", "tests/api.rs")), Pull(2, ("src/lib.rs",)), Pull(3, ("src/lib.rs",))]
    with GitHubServer([Project("acme/crate", pulls, languages={"Rust": 9})]) as github:
        collect(github, tmp_path, languages=["rust"], max_prs_per_repo=2)

    assert pool(tmp_path, "rust") == ["acme/crate:pr-1", "acme/crate:pr-3"]


def test_languages_are_collected_side_by_side_and_a_header_follows_its_repository(tmp_path):
    native = Project("acme/fast", [Pull(1, ("include/a.h", "test/a.cpp"))], languages={"C++": 9, "C": 1})
    with GitHubServer([native, Project("acme/shop", [Pull(1)])]) as github:
        collect(github, tmp_path, languages=["py", "c", "cpp"])

    assert [pool(tmp_path, name) for name in ("python", "c", "cpp")] == [["acme/shop:pr-1"], [], ["acme/fast:pr-1"]]


def test_picks_are_spread_across_star_bands_also_over_two_runs(tmp_path):
    levels = (40, 200, 900, 5000, 50_000)
    projects = [Project(f"acme/p{stars}x{n}", [Pull(1)], stars) for stars in levels for n in range(4)]
    with GitHubServer(projects) as github:
        collect(github, tmp_path, repo_num=3)
        collect(github, tmp_path, repo_num=10)

    assert Counter(record["stars"] for record in records(tmp_path)) == dict.fromkeys(levels, 2)


def test_a_search_goes_on_past_githubs_thousand_results(tmp_path):
    forks = [Project(f"acme/fork{n}", [], 3000 + n, flags=("isFork",)) for n in range(1010)]
    with GitHubServer([*forks, Project("acme/last", [Pull(1)], 2500)]) as github:
        report = collect(github, tmp_path, repo_num=1)

    assert pool(tmp_path) == ["acme/last:pr-1"]
    assert report["dropped_repositories"] == {"fork": 1010}


def test_what_decontamination_excluded_is_not_collected(tmp_path):
    with GitHubServer([Project("acme/shop", [Pull(1), Pull(2)]), Project("acme/famous", [Pull(1)])]) as github:
        ruling = Ruling(pull_requests={"acme__shop-1"}, repositories={"acme/famous"})
        save_exclusions(workspace_on(github, tmp_path), {"bench": ruling})
        report = collect(github, tmp_path)

    assert pool(tmp_path) == ["acme/shop:pr-2"]
    assert report["dropped_prs"] == report["dropped_repositories"] == {"benchmark-overlap": 1}
