"""Debian's docker-registry on loopback, behind a login that only a credential helper knows."""

import json
import os
import socket
import subprocess
from contextlib import suppress

import requests

from tests.support.waiting import until

LOGIN = ("tester", "a-test-password")
_HASH = "$2y$05$CuratorTestsSaltOnlyHeas1vk8.vAuvZfDndRbpSQa2hRsRurzq"
_MANIFESTS = "application/vnd.docker.distribution.manifest.v2+json, application/vnd.oci.image.manifest.v1+json"


class ImageRegistry:
    """With `env`, Docker's clients are logged in to it."""

    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.host = f"127.0.0.1:{free.getsockname()[1]}"
        self.folder, self.name, self.log = folder, f"{self.host}/team/tasks", folder / "log"
        folder.mkdir()
        (folder / "logins").write_text(f"{LOGIN[0]}:{_HASH}\n")
        settings = {
            "version": "0.1",
            "storage": {"filesystem": {"rootdirectory": str(folder / "data")}, "delete": {"enabled": True}},
            "http": {"addr": self.host},
            "auth": {"htpasswd": {"realm": "tests", "path": str(folder / "logins")}},
        }
        (folder / "registry.yml").write_text(json.dumps(settings))
        answer = json.dumps({"Username": LOGIN[0], "Secret": LOGIN[1]})
        (folder / "docker-credential-tests").write_text(f"#!/bin/sh\ncat >/dev/null\necho '{answer}'\n")
        (folder / "docker-credential-tests").chmod(0o755)
        (folder / "config.json").write_text(json.dumps({"credHelpers": {self.host: "tests"}}))
        self.env = {"DOCKER_CONFIG": str(folder), "PATH": f"{folder}:{os.environ['PATH']}"}

    def __enter__(self):
        with self.log.open("a") as log:
            command = ["docker-registry", "serve", self.folder / "registry.yml"]
            self.process = subprocess.Popen(command, stdout=log, stderr=subprocess.DEVNULL)
        until(self._answers)
        return self

    def __exit__(self, *error):
        self.process.terminate()
        self.process.wait()

    def _answers(self):
        with suppress(requests.ConnectionError):
            return requests.get(f"http://{self.host}/v2/", auth=LOGIN).ok

    def request(self, method, kind, digest):
        url = f"http://{self.host}/v2/team/tasks/{kind}/{digest.rpartition('@')[2]}"
        answer = requests.request(method, url, auth=LOGIN, headers={"Accept": _MANIFESTS})
        answer.raise_for_status()
        return answer

    def manifest(self, image):
        return self.request("GET", "manifests", image).json()

    def uploads(self):
        """The digest of each blob whose upload was completed, in order."""
        puts = (line for line in self.log.read_text().splitlines() if '"PUT ' in line and "digest=sha256" in line)
        return [f"sha256:{line.partition('digest=sha256%3A')[2][:64]}" for line in puts if '" 201 ' in line]
