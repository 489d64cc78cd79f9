import pytest

from legoflow_curator.sources.git import Repo
from legoflow_curator.sources.history import scan
from legoflow_curator.sources.pulls import pull_requests
from tests.support.history import History


@pytest.fixture
def history(tmp_path):
    return History(tmp_path / "lib", {"lib.py": "0\n"})


def pull(history, number=7):
    repo = Repo(history.path)
    return pull_requests(repo, "acme/lib", [scan(repo, "acme/lib")[number]])[0]


def merge(history, message, *branch_messages):
    history.git("checkout", "-q", "-b", "topic")
    for step, text in enumerate(branch_messages):
        history.commit(text, {"lib.py": f"step {step}\n"})
    history.git("checkout", "-q", "main")
    history.git("merge", "-q", "--no-ff", "--cleanup=verbatim", "-m", message, "topic")


@pytest.mark.parametrize(
    "message",
    [
        "Merge pull request #7 from fork/topic\n\nFix it\n\nIt broke.",
        "Fix it (#7)\n\nIt broke.",
        "Merge branch 'topic' into 'main'\n\nFix it\n\nIt broke.\n\nSee merge request acme/lib!7",
        "Merge pull request 'Fix it' (#7) from topic into main\n\nIt broke.\n\nReviewed-on: https://h/acme/lib/pulls/7",
        "Merged in topic (pull request #7)\n\nFix it\n\nIt broke.\n\nApproved-by: A",
        "Pull request #7: Fix it\n\nMerge in ACME/lib from topic to main\n\nIt broke.\n\n* commit 'abc1':\n  Fix it",
        "Merged PR 7: Fix it\n\nIt broke.",
        "Auto merge of #7 - fork:topic, r=a\n\nFix it\n\nIt broke.",
        "Merge #7\n\n7: Fix it r=a a=b\n\nIt broke.\n\nCo-authored-by: B <b@example.invalid>",
        "Merge acme/lib#7: Fix it\n\nabc1 Fix it (A)\n\nPull request description:\n\n  It broke.\n\n"
        "ACKs for top commit:\n  b: ACK abc1\n\nTree-SHA512: 00",
    ],
)
def test_each_hosts_merge_gives_the_title_and_the_description_alone(history, message):
    merge(history, message, "Fix it")
    found = pull(history)
    assert (found.title, found.body) == ("Fix it", "It broke.")
    assert (found.base_commit, found.merge_commit) == tuple(history.git("rev-parse", "HEAD^", "HEAD").split())
    assert found.merged_at == history.now


@pytest.mark.parametrize(
    "message",
    [
        "Fix it (#7)\r\n\r\n* Fix it\r\n\r\nIt broke.\r\n\r\n* fix typo\r\n\r\n---------\r\n\r\nSigned-off-by: A <a@b>",
        "Fix it (!7)\n\nIt broke.",
        "Fix it (GH-7)\n\nIt broke.\n(cherry picked from commit abc1)",
        "Fix it\n\nIt broke.\n\nCloses #7 from fork/topic.",
        "Fix it\n\nIt broke.\n\nPull Request resolved: https://example.org/acme/lib/pull/7",
    ],
)
def test_each_hosts_squash_does_too(history, message):
    history.commit(message, {"lib.py": "1\n"})
    found = pull(history)
    assert (found.title, found.body, found.issues) == ("Fix it", "It broke.", ())


def test_a_bare_merge_takes_its_text_from_the_branch_without_the_chores(history):
    branch = ["wip", "Keep the sign\n\nIt was lost.\n\nFixes #3", "Address review comments", "Refuse two signs"]
    branch += ["Try to debug the build", "Revert the debugging\n\nIt was the cache.", "Refine comments on signs"]
    merge(history, "Merge pull request #7 from fork/topic", *branch)
    found = pull(history)
    assert (found.title, found.body) == ("Keep the sign", "It was lost.\n\nFixes #3\n\nRefuse two signs")
    assert [(issue.number, issue.body) for issue in found.issues] == [(3, "")]


def test_only_this_repositorys_closed_issues_are_linked(history):
    body = (
        "Fixes #1, #2 and GH-3. Resolves: https://example.org/acme/lib/issues/4\n"
        "closes acme/lib#5, closes other/tool#6. See #8, and the prefix #9."
    )
    history.squash(7, "Fix it", {"lib.py": "1\n"}, body)
    assert [issue.number for issue in pull(history).issues] == [1, 2, 3, 4, 5]


def test_hostile_text_stays_text(history):
    title, body = '--all $(id) "{{ x }}" \\n %H \u2028 é', "    indented <script>\x1e\n\nNote: `kept`"
    history.squash(7, title, {"lib.py": "1\n"}, body)
    assert (pull(history).title, pull(history).body) == (title, body)
