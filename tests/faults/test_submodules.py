import pytest

from legoflow_curator.domain.outcome import Halt
from legoflow_curator.sources.resolver import Sources
from legoflow_curator.workspace import Workspace
from tests.support.shapes import FIX, shapes
from tests.support.tasks import change_of


def test_a_pull_request_that_moves_a_submodule_is_skipped_with_that_reason(tmp_path):
    history = shapes(tmp_path)
    history.commit("Work in progress", FIX)
    history.git("update-index", "--add", "--cacheinfo", f"160000,{'a' * 40},vendor/lib")
    history.git("commit", "-q", "--amend", "-m", "Fix the area (#1)")
    with pytest.raises(Halt, match="vendor/lib") as halt, change_of(history, 1):
        pass
    assert (halt.value.reason, halt.value.reason.status) == ("submodule", "skipped")


@pytest.mark.parametrize(
    "url",
    ["file:///etc/acme/lib", "/srv/acme/lib", "https://example.invalid/acme/lib.git", "ext::sh -c id", "../../../lib"],
)
def test_a_submodule_elsewhere_than_on_the_host_is_never_fetched(tmp_path, url, monkeypatch):
    history = shapes(tmp_path, **{".gitmodules": f'[submodule "lib"]\n\tpath = lib\n\turl = {url}\n'})
    history.commit("Work in progress", FIX)
    history.git("update-index", "--add", "--cacheinfo", f"160000,{'a' * 40},lib")
    history.git("commit", "-q", "--amend", "-m", "Fix the area (#1)")
    sources = Sources(Workspace(tmp_path / "workspace"))
    pr, clone = sources.get(sources.ref(str(history.path), 1))
    monkeypatch.setattr(sources, "_clone", lambda *_: pytest.fail("It was fetched."))
    assert sources.submodules(pr, clone) == b""
