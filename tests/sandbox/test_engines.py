"""Engines that are not like this machine's, and Dockerfiles that are not like ours."""

import json
import os
import shutil
import socket
import uuid
from dataclasses import replace

import pytest

from legoflow_curator.config.schema import Machine
from legoflow_curator.domain.outcome import Halt, UsageError
from legoflow_curator.runs.slots import concurrency, machine_limit
from legoflow_curator.sandbox import images
from legoflow_curator.sandbox.container import Container, Resources
from legoflow_curator.sandbox.disk import free_bytes
from legoflow_curator.sandbox.dockerfile import platform_of
from legoflow_curator.sandbox.engine import IMAGE_LABEL, Engine
from legoflow_curator.sandbox.facts import EngineFacts
from legoflow_curator.sandbox.images import build_image, discard_image
from tests.support.cli import curator_json
from tests.support.foreign import GREETING, write_task

BASE = Machine().base_image
LAPTOP = {
    "ServerVersion": "28.5.2",
    "NCPU": 64,
    "MemTotal": 7 * 2**30,
    "Architecture": "aarch64",
    "Name": "a-virtual-machine",
    "DockerRootDir": "/tmp",
    "CpuCfsQuota": True,
    "MemoryLimit": True,
}


def pretend(monkeypatch, **facts):
    changed = replace(Engine.connect().facts, **facts)
    monkeypatch.setattr(Engine, "facts", changed)
    return Engine.connect()


def test_the_work_is_sized_by_the_engine_and_not_by_the_host(monkeypatch):
    monkeypatch.setattr(Engine, "connect", lambda: Engine(None))
    monkeypatch.setattr(Engine, "facts", EngineFacts.parse(LAPTOP))
    assert machine_limit("auto") == 2
    monkeypatch.setattr(Engine, "facts", EngineFacts.parse(LAPTOP | {"MemTotal": 2**40}))
    assert (concurrency("auto"), machine_limit("auto")) == (64, 128)


def test_the_engines_folder_is_trusted_only_where_its_layers_are_in_it(tmp_path):
    here = LAPTOP | {"Name": socket.gethostname(), "DockerRootDir": str(tmp_path)}
    containerd = here | {"DriverStatus": [["driver-type", "io.containerd.snapshotter.v1"]]}
    assert [EngineFacts.parse(info).layers for info in (here, LAPTOP, containerd)] == [tmp_path, None, None]


def test_tasks_are_made_for_the_engines_platform_unless_docker_is_told_another(monkeypatch):
    monkeypatch.delenv("DOCKER_DEFAULT_PLATFORM", raising=False)
    assert EngineFacts.parse(LAPTOP).platform == "linux/arm64"
    for spelling in ("linux/amd64", "linux/x86_64", "amd64"):
        monkeypatch.setenv("DOCKER_DEFAULT_PLATFORM", spelling)
        assert EngineFacts.parse(LAPTOP).platform == "linux/amd64"
    monkeypatch.setenv("DOCKER_DEFAULT_PLATFORM", "windows/amd64")
    with pytest.raises(UsageError, match="DOCKER_DEFAULT_PLATFORM"):
        EngineFacts.parse(LAPTOP)


@pytest.mark.docker
def test_a_disk_that_is_out_of_sight_is_measured_from_within(monkeypatch):
    whole = shutil.disk_usage(Engine.connect().client.info()["DockerRootDir"])
    engine = pretend(monkeypatch, layers=None)
    assert free_bytes(engine, BASE) == pytest.approx(whole.free, abs=whole.total / 50)


@pytest.mark.docker
@pytest.mark.parametrize(("facts", "limit"), [({"cpus": 1}, 10**9), ({"limits_cpus": False}, 0)])
def test_a_container_gets_no_cpu_limit_that_the_engine_would_refuse(monkeypatch, facts, limit):
    engine = pretend(monkeypatch, **facts)
    with Container(engine, BASE, Resources(cpus=2)) as container:
        assert engine.client.api.inspect_container(container.id)["HostConfig"]["NanoCpus"] == limit


@pytest.mark.docker
def test_a_missing_credential_helper_stops_no_build(tmp_path, monkeypatch):
    settings = {"credsStore": "absent", "credHelpers": {"registry.example.invalid": "absent"}}
    (tmp_path / "config.json").write_text(json.dumps(settings))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    (tmp_path / "Dockerfile").write_text(f"FROM {BASE}\nLABEL {IMAGE_LABEL}=1 unique={uuid.uuid4().hex}\n")
    engine = Engine.connect()
    name = build_image(engine, tmp_path, 600)
    assert engine.image_id(name)
    discard_image(engine, name)


@pytest.mark.docker
def test_the_stage_that_saw_the_fix_is_removed_and_the_shared_ones_outlive_the_task(tmp_path):
    engine, mark = Engine.connect(), uuid.uuid4().hex
    (tmp_path / "Dockerfile").write_text(
        f"FROM {BASE} AS base\nLABEL {IMAGE_LABEL}=1 shared={mark}\n"
        f"FROM base AS source\nLABEL fix={mark}\nCOPY Dockerfile /out\n"
        "FROM base\nCOPY --from=source /out /out\n"
    )
    name = build_image(engine, tmp_path, 600)
    assert engine.client.images.list(all=True, filters={"label": f"fix={mark}"}) == []
    discard_image(engine, name)
    [shared] = engine.client.images.list(filters={"label": f"shared={mark}"})
    assert shared.tags[0].startswith("curator-base:")
    discard_image(engine, shared.tags[0])


@pytest.mark.docker
def test_a_task_of_another_platform_is_never_built_for_this_one(tmp_path):
    engine, local = Engine.connect(), f"127.0.0.1:1/base:{uuid.uuid4().hex}"
    engine.client.api.tag(BASE, *local.rsplit(":", 1))
    (tmp_path / "Dockerfile").write_text(f"ARG B={local}\nFROM --platform=linux/s390x $B\nLABEL {IMAGE_LABEL}=1\n")
    assert platform_of(tmp_path) == "linux/s390x"
    try:
        with pytest.raises(Halt) as halt:
            build_image(engine, tmp_path, 600)
    finally:
        engine.client.api.remove_image(local)
    assert halt.value.is_error


OWN_START = {
    "environment/start.sh": '#!/bin/sh\ntouch /started\nexec "$@"\n',
    "environment/.dockerignore": "notes\n",
    "environment/notes": "Not for the image.\n",
}


@pytest.mark.docker
def test_another_makers_task_is_built_and_started_as_harbor_does_it(tmp_path):
    dockerfile = (
        f"FROM {BASE}\nCOPY --chmod=700 . /context\nRUN --mount=type=tmpfs,target=/scratch touch /scratch/x\n"
        'WORKDIR /app\nENTRYPOINT ["/context/start.sh"]\n'
    )
    solution = "#!/bin/bash\ntest -e /started && test ! -e /context/notes && echo hello > /app/greeting\n"
    files = GREETING | OWN_START | {"environment/Dockerfile": dockerfile, "solution/solve.sh": solution}
    task = write_task(tmp_path / "costs $5", files)
    try:
        [result] = curator_json(tmp_path, "validate", task.root)["tasks"]
    finally:
        discard_image(Engine.connect(), images.image_name(task.environment))
    assert result["rewards"] == {"nop": 0, "oracle": 1}


@pytest.mark.docker
def test_with_no_compose_the_ignored_files_still_stay_out(tmp_path, monkeypatch):
    monkeypatch.setattr(images, "has_compose", lambda: False)
    task = write_task(tmp_path, OWN_START | {"environment/Dockerfile": f"FROM {BASE}\nCOPY . /context\n"})
    engine = Engine.connect()
    name = build_image(engine, task.environment, 600)
    with Container(engine, name) as container:
        found = container.run("ls /context").output.split()
    discard_image(engine, name)
    assert found == sorted({*os.listdir(task.environment)} - {"notes", ".dockerignore"})
