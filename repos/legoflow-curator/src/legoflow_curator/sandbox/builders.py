"""Two ways to build a Dockerfile: Docker's classic builder for ours, and Compose, as Harbor does, for any other."""

import json
import math
import re
import shutil
import subprocess
import tempfile
import threading
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from docker.errors import NotFound

from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.grader.report import clip
from legoflow_curator.sandbox.archive import pack_path
from legoflow_curator.sandbox.dockerfile import read_stages
from legoflow_curator.sandbox.engine import IMAGE_LABEL, NO_SPACE, OTHERS_RECIPE, Engine, docker_errors
from legoflow_curator.sandbox.registry import ensure_image

BUILD_MEMORY = 8 * 2**30
MAX_LOG = 200_000
_GRACE_SECONDS = 120
_POLL_SECONDS = 0.5


class BuildFailed(Exception):
    """A command in the Dockerfile failed."""

    def __init__(self, log: str, *, timed_out: bool, finished: Mapping[str, str] | None = None) -> None:
        super().__init__(clip(log, 2_000))
        self.log = log
        self.timed_out = timed_out
        self.finished = finished or {}
        """As in `ClassicBuild`."""


def is_own_recipe(context: Path) -> bool:
    return IMAGE_LABEL.encode() in (context / "Dockerfile").read_bytes()


@dataclass
class ClassicBuild:
    """Each step is an image with our label, so it counts towards the disk budget, and Curator can remove it.

    The builder's text is only kept as a log. All that is decided rests on its structured events.
    """

    engine: Engine
    context: Path
    timeout: float
    offline: bool = False
    finished: dict[str, str] = field(default_factory=dict)
    """The image of each stage that was built, by the stage's name."""
    _log: str = ""
    _timed_out: bool = False
    _ended: threading.Event = field(default_factory=threading.Event)
    _mark: str = field(default_factory=lambda: f"curator-build-{uuid.uuid4().hex}")

    def run(self, name: str) -> None:
        stages = read_stages(self.context)
        platform = next((stage.platform for stage in stages), None)
        # A build is sent no login, so that it asks no credential helper. What it needs is pulled first.
        for parent in {stage.parent for stage in stages} - {stage.name for stage in stages} - {"scratch"}:
            ensure_image(self.engine, parent, platform)
        with tempfile.TemporaryFile() as stream, docker_errors():
            if is_own_recipe(self.context):
                pack_path(stream, self.context, "")
                source: dict[str, Any] = {"fileobj": stream, "custom_context": True}
            else:
                source = {"path": str(self.context), "labels": {IMAGE_LABEL: OTHERS_RECIPE}}
            events = self.engine.client.api.build(
                **source,
                tag=name,
                platform=platform,
                rm=True,
                forcerm=True,
                decode=True,
                network_mode="none" if self.offline else None,
                # It is in no layer and no cache key, and tells this build's containers from all others.
                extra_hosts={self._mark: "127.0.0.254"},
                # Only an engine that hangs is silent for longer than the build may take.
                timeout=math.ceil(self.timeout) + _GRACE_SECONDS,
                container_limits={"memory": BUILD_MEMORY, "memswap": BUILD_MEMORY},
            )
            self._follow(events, (stage.name for stage in stages))
        if self.engine.image_id(name) is None:
            raise Halt(Reason.DOCKER, "Docker ended a build without a result.", self._log)
        if not self.engine.has_image(name, platform):
            self.engine.remove_image(name)
            remedy = "Use an engine of that platform, or one that emulates it, and a base image that exists for it."
            raise Halt(Reason.DOCKER, f"The task is for {platform}, and Docker built it for another. {remedy}")

    def _follow(self, events: Iterable[dict[str, Any]], stages: Iterator[str]) -> None:
        threading.Thread(target=self._keep_time, daemon=True).start()
        try:
            for event in events:
                log = self._log + event.get("stream", "")
                self._log = clip(log, 2 * MAX_LOG) if len(log) > 3 * MAX_LOG else log
                if image := event.get("aux", {}).get("ID"):
                    self.finished[next(stages, "")] = image
                if "errorDetail" in event:
                    raise self._failure(event["errorDetail"])
        finally:
            self._ended.set()

    def _keep_time(self) -> None:
        wait = self.timeout
        while not self._ended.wait(wait):
            self._timed_out, wait = True, _POLL_SECONDS
            with suppress(Halt), docker_errors():
                for container in self.engine.client.api.containers():
                    if self._is_step(container["Id"]):
                        self.engine.remove_container(container["Id"])

    def _is_step(self, container: str) -> bool:
        try:
            hosts = self.engine.client.api.inspect_container(container)["HostConfig"]["ExtraHosts"]
        except NotFound:
            return False
        return any(host.startswith(self._mark) for host in hosts or ())

    def _failure(self, detail: dict[str, Any]) -> Exception:
        log = _plain(f"{self._log}\n{detail.get('message', '')}")
        if NO_SPACE in log.lower():
            return _full_disk(log)
        # Docker gives a code only when a command ran and failed.
        if self._timed_out or detail.get("code"):
            return BuildFailed(log, timed_out=self._timed_out, finished=self.finished)
        return Halt(Reason.DOCKER, f"Docker could not build the image: {detail.get('message', '')}", log)


@cache
def has_compose() -> bool:
    command = ["docker", "compose", "version"]
    return bool(shutil.which("docker")) and not subprocess.run(command, capture_output=True, check=False).returncode


def build_with_compose(engine: Engine, context: Path, name: str, timeout: float) -> None:
    """That is BuildKit, with the context's `.dockerignore` and the files' own modes."""
    build = {"context": str(context.resolve()).replace("$", "$$"), "labels": {IMAGE_LABEL: OTHERS_RECIPE}}
    command = ["docker", "compose", "--progress=plain", "--project-name=curator", "--file=compose.json", "build"]
    with tempfile.TemporaryDirectory() as folder, open(f"{folder}/log", "w+", errors="replace") as output:
        Path(folder, "compose.json").write_text(json.dumps({"services": {"main": {"image": name, "build": build}}}))
        with subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=output, stderr=output) as process:
            try:
                code: int | None = process.wait(timeout)
            except subprocess.TimeoutExpired:
                code = None
            finally:
                # Docker passes this on to Compose, which calls the build off.
                process.terminate()
        output.seek(0)
        log = _plain(output.read())
    if engine.image_id(name) is None:
        raise _full_disk(log) if NO_SPACE in log.lower() else BuildFailed(log, timed_out=code is None)


def _plain(log: str) -> str:
    return clip(re.sub(r"\x1b\[[\d;]*m", "", log), MAX_LOG)


def _full_disk(log: str) -> Halt:
    return Halt(Reason.DISK, "Docker's disk is full. Free some space, for example with `clean`.", log)
