"""Trouble with the machine is an error that is retried. It rejects no pull request, and touches no task."""

import json
import os
import shutil
import tempfile
import threading
import time
from types import SimpleNamespace

import pytest

from legoflow_curator.config.schema import Machine
from legoflow_curator.domain.outcome import Halt
from legoflow_curator.sandbox import builders, disk, images
from legoflow_curator.sandbox.container import Container, Resources
from legoflow_curator.sandbox.engine import IMAGE_LABEL, Engine
from legoflow_curator.sandbox.images import build_image, usage_marker
from legoflow_curator.tasks.digests import digest
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tester import grading
from tests.support.cli import curator, curator_json
from tests.support.engine_proxy import EngineProxy
from tests.support.shapes import FIXED, QUICK, SOURCE, fixed_shapes
from tests.support.tasks import Cheat, Made

pytestmark = pytest.mark.docker


def failure(message):
    body = json.dumps({"message": message}).encode()
    return b"HTTP/1.1 500 Error\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)


def through_proxy(workspace, refuse, *arguments, expect):
    with tempfile.TemporaryDirectory() as short, EngineProxy(f"{short}/engine", refuse) as env:
        return curator_json(workspace, *arguments, env=env, expect=expect)


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    return fixed_shapes(tmp_path_factory.mktemp("origin"))


@pytest.fixture(scope="module")
def restarted(tmp_path_factory, history):
    """A run during which the engine drops every connection, while the tests run."""
    workspace, cuts = tmp_path_factory.mktemp("workspace"), []
    (workspace / "config.yaml").write_text(QUICK)

    def once(request):
        if b"--probe" in request and not cuts:
            cuts.append(request)
            return b""
        return None

    answer = through_proxy(workspace, once, "farm", history.path, expect=0)
    return Made(workspace, answer["pull_requests"][0]), cuts


def test_a_run_rides_out_a_restart_of_the_engine(restarted):
    made, cuts = restarted
    assert (len(cuts), made.outcome["status"]) == (1, "verified")


def test_an_engine_that_hangs_in_a_build_is_an_error(tmp_path, monkeypatch):
    (tmp_path / "Dockerfile").write_text(f"FROM {Machine().base_image}\nLABEL {IMAGE_LABEL}=1 unique={tmp_path.name}\n")
    building = threading.Event()

    def fall_silent(request):
        if b"/build?" in request:
            building.set()
        return b" " if building.is_set() else None

    monkeypatch.setattr(builders, "_GRACE_SECONDS", 0)
    with tempfile.TemporaryDirectory() as short, EngineProxy(f"{short}/engine", fall_silent) as env:
        monkeypatch.setenv("DOCKER_HOST", env["DOCKER_HOST"])
        with pytest.raises(Halt, match="timed out") as failure:
            build_image(Engine.connect(), tmp_path, 1)
    assert failure.value.is_error


def test_a_full_disk_is_an_error_and_the_verified_task_stays(restarted, history):
    made = restarted[0]
    before = digest(made.task)
    full = failure("mkdir /var/lib/docker/x: no space left on device")
    answer = through_proxy(
        made.workspace,
        lambda request: full if b"/containers/create" in request else None,
        "farm",
        history.path,
        "--force",
        expect=1,
    )
    assert answer["status"] == "failed"
    assert "disk-full" in made.log
    assert curator_json(made.workspace, "why", made.task.id)["status"] == "verified"
    assert digest(made.task) == before
    assert (made.task.root.parent / "verifiable_tasks.txt").read_text() == "local__shapes-1\n"


def test_a_registry_outage_is_an_error_and_not_the_recipes_fault(history, tmp_path):
    (tmp_path / "recipes").mkdir()
    recipe = {
        "toolchain": ["python=3.12", "uv"],
        # A port on the container's own loopback, where nothing listens.
        "env": {"UV_DEFAULT_INDEX": "http://127.0.0.1:9/simple", "UV_HTTP_RETRIES": "0"},
        "prune": ["lib/python3*/ensurepip/_bundled/*.whl"],
        "freeze": ["echo pytest | uv pip compile -"],
        "runner": "pytest",
    }
    (tmp_path / "recipes/local__shapes.yaml").write_text(json.dumps(recipe))
    outcome = curator_json(tmp_path, "farm", history.path, expect=1)["pull_requests"][0]
    assert (outcome["status"], outcome["reason"]) == ("error", "registry-unavailable")


@pytest.mark.parametrize(
    "greed",
    [
        "import os, time\nwhile os.fork():\n    pass\ntime.sleep(600)",
        "hoard = []\nwhile True:\n    hoard.append(b'x' * 2**24)",
        "import itertools\nfor n in itertools.count():\n    open(f'/tmp/{n}', 'wb').write(b'x' * 2**20)",
    ],
    ids=["forks", "allocates", "writes"],
)
def test_code_that_never_has_enough_scores_nothing_and_is_ended(restarted, tmp_path, greed, monkeypatch):
    monkeypatch.setattr("legoflow_curator.sandbox.container.MAX_PROCESSES", 64)
    task, engine = TaskDir(shutil.copytree(restarted[0].task.root, tmp_path / "task")), Engine.connect()
    with Container(engine, build_image(engine, task.environment, 1800), Resources(1, 256)) as container:
        grading.apply_cheat(container, Cheat("early-exit", {SOURCE: f"{FIXED}\n{greed}\n"}))
        grading.upload_tests(container, task)
        grading.run_grader(container, task, {"max_disk_mb": 64, "timeout": 60})
        assert grading.read_reward(container) == 0
        assert container.run("pgrep --count --uid solver --runstates RSD || true").output.strip() == "0"


def test_over_the_budget_the_least_used_of_our_images_goes_first(tmp_path):
    engine, names = Engine.connect(), []
    for age, label in ((3, "stranger"), (2, IMAGE_LABEL), (1, "another-makers-task")):
        (tmp_path / "Dockerfile").write_text(
            f"FROM {Machine().base_image}\nLABEL {label}=1 unique={age}{tmp_path.stat().st_mtime_ns}\n"
        )
        if label == "stranger":
            names.append(images.image_name(tmp_path))
            engine.client.images.build(path=str(tmp_path), tag=names[-1], rm=True)
            usage_marker(names[-1]).touch()
        else:
            names.append(build_image(engine, tmp_path, 600))
        os.utime(usage_marker(names[-1]), (1000 - age, 1000 - age))
    stranger, older, newer = names
    # So long idle that no other test's image can be.
    idle = time.time() - 1000
    try:
        assert disk.evict(engine, lambda stock: older not in {image.name for image in stock.images}, idle) == [older]
        assert disk.evict(engine, lambda stock: False, idle) == [newer]
        assert engine.image_id(stranger)
    finally:
        engine.client.api.remove_image(stranger)


def test_a_run_pauses_on_a_low_disk_and_goes_on_by_itself(tmp_path, monkeypatch):
    said = []
    monkeypatch.setattr(disk, "evict", lambda *arguments: [])
    monkeypatch.setattr(disk.shutil, "disk_usage", lambda path: SimpleNamespace(free=(9 if said else 1) * disk.GB))
    disk.DiskKeeper(Engine.connect(), Machine().base_image, tmp_path, 40, 5, said.append).make_room(threading.Event())
    assert said[0].startswith("Paused: 1.0 GB of disk is free")
    assert "goes on" in said[1]


def test_clean_says_what_the_images_take(restarted):
    assert "Curator's images take" in curator(restarted[0].workspace, "clean", "--dry-run").stdout
