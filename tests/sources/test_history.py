import random
import subprocess
from datetime import timedelta

import pytest

from legoflow_curator.sources.git import Repo
from legoflow_curator.sources.graph import Graph
from legoflow_curator.sources.history import scan
from tests.support.history import History


@pytest.fixture
def history(tmp_path):
    return History(tmp_path / "lib", {"lib.py": "0\n", "other.py": "0\n"})


def landings(history):
    return scan(Repo(history.path), "acme/lib")


def change(history, number):
    landing = landings(history)[number]
    return history.git("diff", landing.base, landing.tip.id)


def three_commits(history, message="{}"):
    """Leaves a three-commit branch `topic`, and a main that has moved on. Gives the branch's change."""
    start = history.git("rev-parse", "HEAD")
    history.git("checkout", "-q", "-b", "topic")
    for step, files in enumerate([{"lib.py": "1\n"}, {"helper.py": "1\n"}, {"test_lib.py": "1\n"}]):
        history.commit(message.format(f"Step {step}"), files)
    history.git("checkout", "-q", "main")
    history.commit("Move on", {"other.py": "1\n"})
    return history.git("diff", start, "topic")


def merge(history, message="Merge pull request #7 from fork/topic"):
    history.git("merge", "-q", "--no-ff", "-m", message, "topic")


def merge_after_syncing(history):
    history.git("checkout", "-q", "topic")
    history.git("merge", "-q", "--no-edit", "main")
    history.git("checkout", "-q", "main")
    history.commit("Move on again", {"other.py": "2\n"})
    merge(history)


def squash(history):
    history.git("merge", "-q", "--squash", "topic")
    history.squash(7, "Fix it", {})


def rebase(history):
    history.git("cherry-pick", "main..topic")


def rebase_with_head_kept(history):
    history.git("update-ref", "refs/pull/7/head", "topic")
    rebase(history)


@pytest.mark.parametrize(
    ("land", "message"),
    [
        (merge, "{}"),
        (merge_after_syncing, "{}"),
        (squash, "{}"),
        (rebase, "{} (#7)"),
        (rebase, "{}\n\nPR-URL: https://example.org/acme/lib/pull/7"),
        (rebase, "{}\n\nPart-of: <https://example.org/acme/lib/-/merge_requests/7>"),
        (rebase_with_head_kept, "{}"),
        (rebase_with_head_kept, "{} (#3)"),
    ],
)
def test_however_it_lands_the_change_is_the_same_and_holds_nothing_of_main(history, land, message):
    history.git("update-ref", "refs/pull/2/head", history.squash(2, "Earlier", {"early.py": "1\n"}))
    history.git("update-ref", "refs/pull/4/head", history.squash(4, "Earlier", {"early.py": "2\n"}))
    expected = three_commits(history, message)
    land(history)
    history.git("branch", "-q", "-D", "topic")
    history.commit("Later work", {"other.py": "9\n"})
    assert change(history, 7) == expected
    assert [number for number, landing in landings(history).items() if not landing.doubtful] == [7, 4, 2]


def test_stacked_rebases_each_get_their_own_commits(history):
    three_commits(history)
    history.git("update-ref", "refs/pull/6/head", "topic~1")
    rebase_with_head_kept(history)
    subjects = {number: [c.subject for c in landing.commits] for number, landing in landings(history).items()}
    assert subjects == {7: ["Step 2"], 6: ["Step 0", "Step 1"]}


def test_an_unmerged_head_is_no_landing(history):
    three_commits(history)
    history.git("update-ref", "refs/pull/7/head", "topic")
    assert landings(history) == {}


def test_an_issue_cited_on_a_contributors_branch_is_no_pull_request(history):
    three_commits(history, "{} (#3)")
    merge(history)
    assert list(landings(history)) == [7]


def test_a_merge_made_in_a_fork_does_not_take_the_number(history):
    real = history.squash(1, "The real one", {"real.py": "1\n"})
    three_commits(history)
    history.git("checkout", "-q", "topic")
    history.git("merge", "-q", "--no-ff", "-m", "Merge pull request #1 from acme/main", "main")
    history.git("checkout", "-q", "main")
    merge(history)
    assert landings(history)[1].tip.id == real


def test_a_commit_that_closes_its_own_number_is_doubted(history):
    history.squash(5, "Stop the crash", {"lib.py": "1\n"}, body="Fixes #5")
    history.squash(6, "Stop the leak", {"lib.py": "2\n"}, body="Fixes #5")
    assert {number: landing.doubtful for number, landing in landings(history).items()} == {6: False, 5: True}


def test_reverts_follow_ups_and_backports_leave_the_number_with_the_original(history):
    history.git("checkout", "-q", "-b", "release")
    history.squash(7, "Fix it early on the release branch", {"lib.py": "r\n"})
    history.squash(8, "Only for the release", {"lib.py": "s\n"})
    history.git("checkout", "-q", "main")
    original = history.squash(7, "Fix it", {"lib.py": "1\n"})
    history.squash(7, "Revert the fix", {"lib.py": "0\n"})
    history.squash(9, 'Reapply "Fix it (#7)"', {"lib.py": "1\n"})
    history.git("checkout", "-q", "release")
    found = landings(history)
    assert list(found) == [9, 7, 8]
    assert [commit.id for commit in found[7].commits] == [original]


def test_a_follow_up_a_day_later_is_not_part_of_the_pull_request(history):
    original = history.squash(7, "Fix it", {"lib.py": "1\n"})
    history.now += timedelta(days=1)
    history.squash(7, "Mention the fix", {"CHANGES": "1\n"})
    assert [commit.id for commit in landings(history)[7].commits] == [original]


def test_after_a_project_moves_its_numbers_mean_the_newer_pull_requests(history):
    history.merge(1, "At the old home", {"lib.py": "1\n"})
    history.git("branch", "-q", "-D", "pr-1")
    newer = history.merge(1, "At the new home", {"lib.py": "2\n"})
    assert landings(history)[1].tip.id == newer


def test_an_empty_repository_and_a_first_commit_hold_no_pull_request(tmp_path):
    history = History(tmp_path / "new")
    assert landings(history) == {}
    history.squash(1, "Everything", {"a": "1"})
    assert landings(history) == {}


def test_a_backports_head_does_not_claim_the_commit_that_it_copied(history):
    original = history.commit("Pushed straight to main", {"lib.py": "1\n"})
    history.git("checkout", "-q", "--detach", "HEAD^")
    history.commit("Prepare a release", {"other.py": "1\n"})
    history.git("cherry-pick", original)
    history.git("update-ref", "refs/pull/7/head", "HEAD")
    history.git("checkout", "-q", "main")
    assert landings(history) == {}


def test_the_commits_between_two_are_those_that_git_finds_even_with_wrong_clocks(tmp_path):
    chance, script, history = random.Random(3), [], History(tmp_path)
    for mark in range(1, 60):
        parents = chance.sample(range(max(1, mark - 8), mark), min(mark - 1, chance.choice([1, 1, 2])))
        script += [f"commit refs/heads/b{mark}", f"mark :{mark}", f"committer a <a@b> {chance.randrange(999)} +0000"]
        script += [f"data 2\n{mark:02}", *(f"{word} :{n}" for word, n in zip(("from", "merge"), parents, strict=False))]
    subprocess.run(
        ["git", "-C", tmp_path, "fast-import", "--quiet"], input="\n".join([*script, ""]).encode(), check=True
    )
    graph = Graph.read(Repo(tmp_path))
    ancestors = {name: set(history.git("rev-list", name).split()) for name in chance.sample(list(graph.commits), 15)}
    for base, theirs in ancestors.items():
        for tip, own in ancestors.items():
            assert [c.id for c in graph.between(base, tip)] == [name for name in graph.commits if name in own - theirs]
