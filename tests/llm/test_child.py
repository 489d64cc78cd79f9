"""What the Claude CLI's process can see, and that it dies with its worker."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from legoflow_curator.llm.check import Ready
from legoflow_curator.llm.models import open_models
from tests.support.cli import clean_env, command
from tests.support.model_server import Hang, ModelServer
from tests.support.models import KEY, configure, model_workspace

pytestmark = pytest.mark.slow


def test_the_child_gets_its_key_and_no_other_secret(tmp_path, monkeypatch):
    for name in ("GITHUB_TOKEN", "OPENAI_API_KEY", "ANTHROPIC_AUTH_TOKEN", "odd-name"):
        monkeypatch.setenv(name, "dummy-secret")
    with (
        ModelServer([Hang()]) as server,
        ThreadPoolExecutor() as pool,
        open_models(model_workspace(tmp_path, server, "native")) as models,
    ):
        pool.submit(models.for_pr(120).ask, "Ready?", Ready)
        assert server.hanging.wait(120)
        (child,) = (child for child in psutil.Process().children() if child.name() == "claude")
        variables, arguments = child.environ(), child.cmdline()
    assert "dummy-secret" not in variables.values()
    assert variables["HOME"] != str(tmp_path / "home")
    assert KEY not in " ".join(arguments)
    assert server.requests[0].headers["x-api-key"] == KEY


@pytest.mark.parametrize("setpriv", [True, False], ids=["setpriv", "watcher"])
def test_a_killed_worker_leaves_no_child_calling_the_api(tmp_path, setpriv):
    tools = tmp_path / "bin"
    tools.mkdir()
    for name in ("true", "sleep", *(["setpriv"] if setpriv else [])):
        if found := shutil.which(name):
            (tools / name).symlink_to(found)
    (tmp_path / "one").mkdir()
    (tmp_path / "one/tasks.jsonl").write_text('{"instance_id": "a", "problem_statement": "b", "patch": "c"}')
    with ModelServer([Hang()]) as server:
        arguments = command(configure(tmp_path / "ws", server, "native"), "tag", "--datasets-dir", tmp_path)
        environment = clean_env(tmp_path / "home", PATH=str(tools), TMPDIR=str(tmp_path))
        with subprocess.Popen(arguments, env=environment, stdout=sys.stderr) as worker:
            try:
                assert server.hanging.wait(120)
                (child,) = psutil.Process(worker.pid).children()
            finally:
                worker.kill()
        assert server.hung_up.wait(60)
        with suppress(psutil.TimeoutExpired):
            child.wait(5)
        assert not child.is_running() or child.status() == psutil.STATUS_ZOMBIE
    assert len(server.requests) == 1
