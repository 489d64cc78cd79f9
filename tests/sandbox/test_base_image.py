import os
import shutil
import socket
import subprocess
import uuid

import pytest

from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.sandbox.base_image import (
    DEFAULT_IMAGE,
    MissingBootstrapTool,
    build_base_image,
    built_without_registry,
    ensure_base_image,
)
from legoflow_curator.sandbox.engine import Engine
from tests.support.cli import curator


@pytest.fixture
def client():
    return Engine.connect().client


def stand_in_mmdebstrap(folder, monkeypatch, body):
    (folder / "mmdebstrap").write_text(f"#!/bin/sh\n{body}\n")
    (folder / "mmdebstrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.docker
def test_setup_uses_the_image_that_is_there(client, tmp_path):
    said = curator(tmp_path, "setup").stderr
    assert said == f"Docker and the base image {DEFAULT_IMAGE} are ready.\n"


@pytest.mark.docker
def test_another_image_that_cannot_be_pulled_is_not_replaced_by_debian(client):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        name = f"127.0.0.1:{unanswered.getsockname()[1]}/base:1"
        with pytest.raises(Halt, match=r"correct machine\.base_image") as halt:
            ensure_base_image(client, name, print)
    assert halt.value.reason is Reason.REGISTRY
    assert not built_without_registry(client, name)


@pytest.mark.docker
def test_a_built_image_trusts_the_hosts_authority_even_after_its_bundle_is_rebuilt(client, tmp_path, monkeypatch):
    authority = tmp_path / "authority.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=proxy -keyout key -out"
    subprocess.run([*request.split(), authority], cwd=tmp_path, capture_output=True, check=True)
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", str(authority))
    # The Debian system comes from the base image, which saves downloading one.
    pack = (
        "test -e /usr/sbin/update-ca-certificates || { apt-get update && apt-get install -y ca-certificates; } >&2; "
        "tar -C / --one-file-system --exclude ./sys --exclude ./proc -cf - ."
    )
    body = f"for last; do :; done; {shutil.which('docker')} run --rm {DEFAULT_IMAGE} sh -c '{pack}' > \"$last\""
    stand_in_mmdebstrap(tmp_path, monkeypatch, body)
    name = f"curator-test-base:{uuid.uuid4().hex}"
    build_base_image(client, name, print)
    try:
        assert built_without_registry(client, name)
        script = 'rm "$SSL_CERT_FILE" && update-ca-certificates --fresh >/dev/null 2>&1; cat "$PIP_CERT"'
        bundle = client.containers.run(name, ["sh", "-c", script], remove=True, network_mode="none").decode()
        assert bundle.count(authority.read_text()) == 1
    finally:
        client.images.remove(name)


def test_with_no_tool_to_build_it_the_remedy_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(MissingBootstrapTool, match=r"mmdebstrap.*docker load"):
        build_base_image(None, DEFAULT_IMAGE, print)


def test_a_failed_download_is_an_error_with_its_cause(tmp_path, monkeypatch):
    stand_in_mmdebstrap(tmp_path, monkeypatch, "echo 'E: apt-get update failed' >&2; echo 'I: cleaning up' >&2; exit 1")
    with pytest.raises(Halt, match="apt-get update failed Check that this machine reaches") as halt:
        build_base_image(None, DEFAULT_IMAGE, print)
    assert halt.value.is_error


def test_setup_with_no_engine_says_how_to_get_one(tmp_path):
    said = curator(tmp_path, "setup", env={"DOCKER_HOST": f"unix://{tmp_path}/none.sock"}, expect=1).stderr
    assert "scripts/setup.sh" in said
    assert "Traceback" not in said
