"""A second engine: the Docker of Debian 13, with the containerd image store. Starting it takes root.

It has its own socket, data and network namespace, so it shares no bridge and no firewall rule with the first.
"""

import json
import os
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import docker

from legoflow_curator.config.schema import Machine
from legoflow_curator.sandbox.container import Container
from legoflow_curator.sandbox.engine import Engine

_FETCH = """
find /etc/apt -name sources.list -o -name '*.sources' | xargs sed -i s/bookworm/trixie/g
apt-get update -qq
cd /tmp && apt-get download -qq docker.io containerd
for package in *.deb; do dpkg --extract "$package" all; done
mkdir programs && find all/usr/bin all/usr/sbin -type f -exec cp -t programs {} +
"""
_SLIRP_DNS = "10.0.2.3"


def fetch_programs(folder):
    with Container(Engine.connect(), Machine().base_image, network=True) as container:
        done = container.run(_FETCH)
        assert done.code == 0, done.output
        container.download("/tmp/programs", folder)
    return folder


@contextmanager
def current_docker(programs, data):
    """Gives its `DOCKER_HOST`. It has the base image, and keeps its images in `data`."""
    with tempfile.TemporaryDirectory() as run, open(f"{run}/log", "w") as log, ExitStack() as stack:
        host = f"unix://{run}/docker.sock"
        settings = {"hosts": [host], "data-root": str(data), "exec-root": f"{run}/exec", "pidfile": f"{run}/pid"}
        settings |= {"features": {"containerd-snapshotter": True}, "dns": [_SLIRP_DNS], "cgroup-parent": "second"}
        Path(run, "daemon.json").write_text(json.dumps(settings))
        # With the machine's /run it would find, and use, the first engine's containerd.
        start = f"mount -t tmpfs none /run && echo && exec dockerd --config-file {run}/daemon.json >&2"
        env = {"PATH": f"{programs}:{os.environ['PATH']}:/usr/sbin"}
        command = ["unshare", "--net", "--mount", "sh", "-c", start]
        daemon = stack.enter_context(subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=log))
        stack.callback(daemon.terminate)
        daemon.stdout.readline()
        uplink = ["slirp4netns", "--configure", "--mtu=65520", "--disable-host-loopback", str(daemon.pid), "tap0"]
        stack.callback(stack.enter_context(subprocess.Popen(uplink, stdout=log, stderr=log)).terminate)
        with closing(_connect(host, Path(log.name))) as client:
            if not client.images.list(Machine().base_image):
                client.images.load(Engine.connect().client.api.get_image(Machine().base_image))
        yield host


def _connect(host, log):
    for _ in range(60):
        with suppress(docker.errors.DockerException):
            return docker.DockerClient(host, timeout=600)
        time.sleep(0.5)
    raise AssertionError(log.read_text())
