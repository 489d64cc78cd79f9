"""A real two-node Ray cluster, on loopback."""

import json
import subprocess
import sys
import tempfile
from contextlib import contextmanager

import pytest

from legoflow_curator.gates.standing import Standing, standing
from legoflow_curator.probe.lessons import Known, add_known, read_known
from legoflow_curator.sandbox.images import image_name
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.manifest import Manifest
from legoflow_curator.tasks.record import read_record
from tests.support.cli import ROOT, clean_env, command, curator, curator_json
from tests.support.lengths import SETTINGS, honest, is_agent, verified, write_repository
from tests.support.model_server import Fail, ModelServer
from tests.support.models import configure, role_of
from tests.support.shapes import QUICK, two_fixes

pytestmark = [pytest.mark.docker, pytest.mark.slow]

LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_health_check_period_ms": "1000"}


def tasks(workspace):
    manifest = Manifest(workspace / "artifacts/swe_tasks/py-cc")
    return {name: TaskDir(manifest.folder / name) for name in manifest.ids()}


@contextmanager
def two_nodes(env):
    """The cluster's process, and the settings that send a run to it."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        tempfile.TemporaryDirectory() as short,
        subprocess.Popen(
            [sys.executable, "-m", "tests.support.ray_cluster", short], cwd=ROOT, env=env, **pipes
        ) as cluster,
    ):
        address = next(line for line in cluster.stdout if line.startswith("address ")).split()[1]
        yield cluster, {"executor": {"kind": "ray", "address": address}, "machine": {"max_concurrent": 1}}


@pytest.mark.extended
def test_with_a_node_killed_midway_it_makes_the_tasks_of_a_local_run(tmp_path):
    history, local, remote = two_fixes(tmp_path), tmp_path / "local", tmp_path / "remote"
    env = clean_env(tmp_path / "home", **LOOPBACK)
    for workspace in (local, remote):
        workspace.mkdir()
    (local / "config.yaml").write_text(QUICK)
    curator(local, "farm", history.path)

    options = {"env": env, "text": True, "stdout": subprocess.PIPE}
    with two_nodes(env) as (cluster, settings):
        config = json.loads(QUICK)
        config["runtime_info"]["input"] |= settings
        (remote / "config.yaml").write_text(json.dumps(config))
        with subprocess.Popen(command(remote, "farm", history.path, "-v"), **options) as run:
            sent = (line for line in run.stdout if line.endswith(": cluster\n"))
            # Each node has room for one, so both are at work now.
            next(sent), next(sent)
            print("kill", file=cluster.stdin, flush=True)
            output = run.stdout.read()
    assert run.returncode == 0, output
    assert "Leaving out the node" in output
    assert list(tasks(remote)) == list(tasks(local)) == ["local__shapes-1", "local__shapes-2"]
    for name, task in tasks(local).items():
        other = tasks(remote)[name]
        for path in ("instruction.md", "tests/expected.json", "solution/fix.patch", "environment/Dockerfile"):
            assert (task.root / path).read_bytes() == (other.root / path).read_bytes()
        assert standing(other) is Standing.VERIFIED


@pytest.mark.extended
def test_two_nodes_share_what_is_known_of_the_tests_and_freeze_the_same_dependencies(tmp_path):
    others = {
        "tests/test_shaky.py": "def test_shaky():\n    pass\n",
        "tests/test_lost.py": "import lost\n\ndef test_lost():\n    pass\n",
    }
    history, workspace = two_fixes(tmp_path, **others), tmp_path / "ws"
    env, shaky = clean_env(tmp_path / "home", **LOOPBACK), "tests/test_shaky.py::test_shaky"
    lessons = workspace / "artifacts/state/lessons/local/shapes.json"
    add_known(lessons, Known(wavered=frozenset([shaky])))
    with two_nodes(env) as (_, settings):
        (workspace / "config.yaml").write_text(json.dumps({"runtime_info": {"input": settings}}))
        outcomes = curator_json(workspace, "farm", history.path, env=env)["pull_requests"]

    first, second = tasks(workspace).values()
    assert len({outcome["evidence"]["node"] for outcome in outcomes}) == 2
    assert [read_record(task).selection.dropped[shaky] for task in (first, second)] == ["wavered-elsewhere"] * 2
    assert [mark.split()[0] for mark in read_known(lessons).broken] == ["tests/test_lost.py"]
    assert image_name(first.environment / "deps") == image_name(second.environment / "deps")


@pytest.mark.extended
def test_the_driver_repairs_and_writes_for_the_nodes_and_a_models_trouble_loses_no_task(tmp_path):
    repository, workspace = write_repository(tmp_path / "lengths"), tmp_path / "ws"
    # The cluster keeps its token in this home.
    env = clean_env(tmp_path / "home", **LOOPBACK)

    def down_for_the_first(request):
        return Fail(503) if role_of(request) == "writer" and "test_foot" in request.text else honest(request)

    def farm(expect):
        report = curator_json(workspace, "farm", repository, "--n-concurrent", 1, env=env, expect=expect)
        return sorted(report["pull_requests"], key=lambda outcome: outcome["number"])

    with ModelServer(down_for_the_first) as server, two_nodes(env) as (_, settings):
        configure(workspace, server, "openai_proxy", SETTINGS | settings, retries=0)
        refused = curator(workspace, "farm", repository, env=LOOPBACK, expect=1).stderr
        first = farm(expect=1)
        server.script = honest
        last = farm(expect=0)

    assert "token" in refused.partition("Ray says:")[2].lower()
    assert [outcome["reason"] for outcome in first] == ["model-unavailable", None, None]
    # The newest is repaired on the driver, and its recipe goes to the nodes with the others.
    assert ["node" in outcome["evidence"] for outcome in first] == [True, True, False]
    assert [request.turn for request in server.requests if is_agent(request)] == [0, 1, 2]
    assert first[0]["task_dir"]
    assert last[0]["timings"]["environment"] == first[0]["timings"]["environment"]
    assert verified(workspace) == [f"local__lengths-{number}" for number in (1, 2, 3)]
    for task in tasks(workspace).values():
        assert (standing(task), task.read_toml()["metadata"]["instruction_source"]) == (Standing.VERIFIED, "model")
    assert sum(outcome["usage"]["calls"] for outcome in last) == len(server.requests) - 1
