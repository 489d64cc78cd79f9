import base64
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from legoflow_curator.domain.outcome import Halt, Reason, UsageError
from legoflow_curator.domain.pull import PullRef
from legoflow_curator.sources.remote import Remote
from legoflow_curator.sources.resolver import Sources
from legoflow_curator.workspace import Workspace
from tests.support.history import History


@pytest.fixture
def history(tmp_path):
    history = History(tmp_path / "host/acme/lib.git", {"lib.py": "0\n"})
    history.squash(1, "First", {"lib.py": "1\n"})
    history.merge(2, "Second", {"lib.py": "2\n"})
    return history


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return Workspace(tmp_path / "workspace", variables={"GITHUB_SERVER_URL": (tmp_path / "host").as_uri()})


class _Guarded(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.headers["Authorization"] == f"Basic {base64.b64encode(b'me:hunter2').decode()}":
            return super().do_GET()
        self.send_response(401)
        self.send_header("WWW-Authenticate", 'Basic realm="git"')
        return self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def private_host(tmp_path, history):
    """The address of a git server that wants a password."""
    history.git("clone", "-q", "--bare", ".", str(tmp_path / "served/acme/lib.git"))
    history.git("-C", str(tmp_path / "served/acme/lib.git"), "update-server-info")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Guarded, directory=tmp_path / "served")) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_local_path_is_read_in_place_newest_first(workspace, history):
    sources = Sources(workspace)
    refs = sources.merged(str(history.path))
    assert refs == [PullRef("local/lib", number, str(history.path)) for number in (2, 1)]
    pull, repo = sources.get(refs[0])
    assert (pull.title, pull.public_url, repo.path) == ("Second", None, history.path)
    assert not workspace.root.exists()


def test_many_threads_share_one_clone_of_a_url(workspace, history):
    sources = Sources(workspace)
    refs = [sources.ref(history.path.as_uri(), number) for number in (1, 2) * 4]
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(sources.get, refs))
    assert [(pull.title, pull.public_url) for pull, _ in found] == [("First", None), ("Second", None)] * 4
    assert {repo.path for _, repo in found} == {path for path in workspace.clones.iterdir() if path.is_dir()}
    assert len({repo.path for _, repo in found}) == 1


def test_a_later_run_fetches_what_was_merged_since(workspace, history):
    url = history.path.as_uri()
    assert len(Sources(workspace).merged(url)) == 2
    history.squash(3, "Third", {"lib.py": "3\n"})
    sources = Sources(workspace)
    assert sources.get(sources.ref(url, 3))[0].title == "Third"
    history.squash(4, "Fourth", {"lib.py": "4\n"})
    assert [ref.number for ref in Sources(workspace).merged(url)] == [4, 3, 2, 1]


def test_a_rebase_merge_is_found_by_fetching_its_head(workspace, history):
    history.git("checkout", "-q", "--detach")
    history.git("update-ref", "refs/pull/5/head", history.commit("Rebased", {"new.py": "1\n"}))
    history.git("checkout", "-q", "main")
    base = history.commit("Move on", {"lib.py": "3\n"})
    history.git("cherry-pick", "refs/pull/5/head")
    sources = Sources(workspace)
    pull, _ = sources.get(sources.ref(history.path.as_uri(), 5))
    assert (pull.title, pull.base_commit) == ("Rebased", base)


@pytest.mark.parametrize("as_url", [False, True])
def test_an_unknown_pull_request_names_the_newest(workspace, history, as_url):
    sources = Sources(workspace)
    with pytest.raises(Halt, match="no merged pull request #99; the newest there is #2") as halt:
        sources.get(sources.ref(history.path.as_uri() if as_url else str(history.path), 99))
    assert halt.value.reason is Reason.PR_NOT_FOUND


def test_a_failed_clone_leaves_nothing_behind(workspace, tmp_path):
    with pytest.raises(Halt, match=r"Cannot fetch .*Check the name") as halt:
        Sources(workspace).merged((tmp_path / "gone").as_uri())
    assert halt.value.reason is Reason.SOURCE
    assert not [path for path in workspace.clones.iterdir() if path.is_dir()]


def test_given_clones_may_be_bare_linked_configless_and_spelt_in_another_case(workspace, history, tmp_path):
    history.git("clone", "-q", "--bare", ".", str(tmp_path / "bare"))
    (tmp_path / "bare/config").unlink()
    (tmp_path / "clones/Other").mkdir(parents=True)
    (tmp_path / "clones/Other/Tool").symlink_to(tmp_path / "bare")
    sources = Sources(workspace, tmp_path / "clones")
    pull, _ = sources.get(PullRef("other/tool", 2))
    assert (pull.title, pull.public_url) == ("Second", None)
    with pytest.raises(Halt, match="Clone acme/lib there"):
        sources.get(PullRef("acme/lib", 2))


def test_a_shallow_or_missing_folder_of_clones_gets_its_remedy(workspace, history, tmp_path):
    with pytest.raises(UsageError, match="is not a folder"):
        Sources(workspace, tmp_path / "clones")
    history.git("clone", "-q", "--depth=1", history.path.as_uri(), str(tmp_path / "clones/acme/lib"))
    with pytest.raises(Halt, match="git fetch --unshallow"):
        Sources(workspace, tmp_path / "clones").get(PullRef("acme/lib", 2))


def test_a_credential_in_a_url_works_and_is_stored_nowhere(workspace, private_host):
    sources = Sources(workspace)
    ref = sources.ref(f"http://me:hunter2@{private_host}/acme/lib.git", 1)
    pull, _ = sources.get(ref)
    assert (pull.title, pull.public_url, ref.location) == ("First", None, f"http://{private_host}/acme/lib.git")
    stored = b"".join(path.read_bytes() for path in workspace.root.rglob("*") if path.is_file())
    assert b"hunter2" not in stored
    assert base64.b64encode(b"me:hunter2") not in stored


def test_a_wrong_credential_is_not_repeated(workspace, private_host):
    with pytest.raises(Halt, match="your git credentials") as halt:
        Sources(workspace).merged(f"http://me:hunter3@{private_host}/acme/lib.git")
    assert "hunter3" not in repr(halt.value)


def test_the_users_own_credentials_work_but_do_not_make_a_remote_public(workspace, private_host, history, tmp_path):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/.gitconfig").write_text("[credential]\nhelper = store\n")
    (tmp_path / "home/.git-credentials").write_text(f"http://me:hunter2@{private_host}\n")
    url = f"http://{private_host}/acme/lib.git"
    assert len(Sources(workspace).merged(url)) == 2
    assert not Remote(url).answers_anonymously()
    assert Remote(history.path.as_uri()).answers_anonymously()


def test_a_fork_has_its_parents_root_commit_even_after_it_takes_in_another_history(history, workspace, tmp_path):
    root = history.git("rev-list", "--max-parents=0", "HEAD")
    other = History(tmp_path / "other", {"vendored.py": "0\n"})
    history.git("clone", "-q", ".", str(tmp_path / "host/zeta/fork.git"))
    fork = History(tmp_path / "host/zeta/fork.git")
    fork.git("pull", "-q", "--no-rebase", "--allow-unrelated-histories", "--no-edit", str(other.path))
    fork.squash(9, "Ninth", {"lib.py": "9\n"})
    sources = Sources(workspace)
    assert [sources.get(PullRef(*ref))[0].root_commit for ref in (("acme/lib", 2), ("zeta/fork", 9))] == [root, root]
