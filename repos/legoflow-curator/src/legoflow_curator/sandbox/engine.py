"""The connection to Docker. Its failures are told apart from those of the commands that it runs."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache

import docker
import requests
import urllib3
from docker.errors import APIError, DockerException, NotFound

from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.sandbox.facts import EngineFacts

IMAGE_LABEL = "dev.curator.image"
OTHERS_RECIPE = "other"
"""That label's value on an image that Curator built from somebody else's Dockerfile, and which may have no Python."""
WORKSPACE_LABEL = "dev.curator.workspace"
RUN_LABEL = "dev.curator.run"
CLOSING = threading.Event()
"""Set when the process is about to remove its containers and end, so that no thread starts another."""
NO_SPACE = "no space left on device"
_REMOVAL = "container removal"


@contextmanager
def docker_errors() -> Iterator[None]:
    try:
        yield
    except (DockerException, requests.RequestException, urllib3.exceptions.HTTPError, ConnectionError) as error:
        if NO_SPACE in str(error).lower():
            raise Halt(Reason.DISK, "Docker's disk is full. Free some space, for example with `clean`.") from error
        raise Halt(Reason.DOCKER, f"Docker failed: {error}. Check that `docker info` works.") from error


def in_background(removal: Callable[[], None]) -> None:
    """Whoever lists containers or removes an image waits for it, and so does the process before it ends."""
    threading.Thread(target=removal, name=_REMOVAL, daemon=False).start()


def _await_removals() -> None:
    for thread in threading.enumerate():
        if thread.name == _REMOVAL and thread.is_alive():
            thread.join()


@cache
def _client(host: str | None) -> docker.DockerClient:
    try:
        client = docker.from_env(timeout=600, max_pool_size=64)
    except DockerException as error:
        where = f" at {host}" if host else ""
        remedy = "Start it, or run scripts/setup.sh, which can install and start one."
        raise Halt(Reason.DOCKER, f"No Docker engine answers{where}. {remedy}", str(error)) from error
    # For each build the SDK would ask every credential helper for every login, and fail if one is missing or locked.
    vars(client.api)["_set_auth_headers"] = lambda headers: None
    return client


@cache
def _facts(client: docker.DockerClient) -> EngineFacts:
    with docker_errors():
        return EngineFacts.parse(client.info())


@dataclass(frozen=True)
class Engine:
    client: docker.DockerClient
    labels: Mapping[str, str] = field(default_factory=dict)
    """Put on every container, to say whose it is."""

    @classmethod
    def connect(cls, labels: Mapping[str, str] | None = None) -> "Engine":
        return cls(_client(os.environ.get("DOCKER_HOST")), {RUN_LABEL: "", **(labels or {})})

    @property
    def facts(self) -> EngineFacts:
        return _facts(self.client)

    def image_id(self, name: str) -> str | None:
        with docker_errors():
            try:
                return self.client.images.get(name).id
            except NotFound:
                return None

    def has_image(self, name: str, platform: str | None) -> bool:
        """For that system and architecture, where `platform` names them."""
        with docker_errors():
            try:
                found = self.client.images.get(name).attrs
            except NotFound:
                return False
        return not platform or platform.split("/")[:2] == [found["Os"], found["Architecture"]]

    def remove_image(self, name: str) -> None:
        """Remove one of our images. One that is in use, or that others build on, stays."""
        _await_removals()
        with docker_errors(), suppress(APIError):
            if IMAGE_LABEL in self.client.images.get(name).labels:
                self.client.api.remove_image(name)

    def containers(self, labels: Mapping[str, str]) -> dict[str, Mapping[str, str]]:
        """The labels of each of our containers that has these, by id."""
        _await_removals()
        wanted = [RUN_LABEL, *(f"{key}={value}" for key, value in labels.items())]
        with docker_errors():
            found = self.client.api.containers(all=True, filters={"label": wanted})
        return {container["Id"]: container["Labels"] for container in found}

    def remove_container(self, container_id: str) -> None:
        # It may be gone already, or on its way.
        with docker_errors(), suppress(APIError):
            self.client.api.remove_container(container_id, force=True, v=True)
