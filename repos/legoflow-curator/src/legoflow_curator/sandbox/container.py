"""A container in which commands run, within limits."""

import math
import os
import tarfile
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self

from docker.errors import NotFound
from docker.types import LogConfig

from legoflow_curator.outcome import Halt, Reason
from legoflow_curator.sandbox import archive
from legoflow_curator.sandbox.engine import CLOSING, Engine, docker_errors

MAX_OUTPUT = 2**20
"""Of a command's output, only the last so many bytes are kept."""
MAX_DOWNLOAD = 2 * 2**30
MAX_PROCESSES = 2048
LIFETIME = 6 * 3600
"""A container whose owner was killed ends by itself after this many seconds."""


@dataclass(frozen=True)
class Resources:
    cpus: float = 2
    memory_mb: int = 8192


@dataclass(frozen=True)
class ExecResult:
    code: int
    output: str


class Container:
    def __init__(
        self, engine: Engine, image: str, resources: Resources | None = None, *, network: bool = False
    ) -> None:
        if CLOSING.is_set():
            raise Halt(Reason.DOCKER, "The run is stopping.")
        self.engine = engine
        self.api = engine.client.api
        resources = resources or Resources()
        limits = self.api.create_host_config(
            network_mode="bridge" if network else "none",
            nano_cpus=int(min(resources.cpus, os.cpu_count() or 1) * 1e9),
            mem_limit=f"{resources.memory_mb}m",
            memswap_limit=f"{resources.memory_mb}m",
            pids_limit=MAX_PROCESSES,
            security_opt=["no-new-privileges"],
            log_config=LogConfig(type="none"),
            auto_remove=True,
            init=True,
        )
        with docker_errors():
            created = self.api.create_container(
                image,
                entrypoint=["sleep", str(LIFETIME)],
                labels=dict(engine.labels),
                host_config=limits,
                # The client's proxy settings may hold a password, and an offline container has no use for them.
                use_config_proxy=network,
            )
            self.id: str = created["Id"]
            try:
                self.api.start(self.id)
            except BaseException:
                self.close()
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self.engine.remove_container(self.id)

    def run(
        self,
        command: str | Sequence[str],
        *,
        user: str = "root",
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
        timeout: float | None = None,
    ) -> ExecResult:
        """A string is a `bash -e` script. A command that outlasts `timeout` ends with status 124 or 137."""
        arguments = ["bash", "-ec", command] if isinstance(command, str) else list(command)
        if timeout is not None:
            arguments = ["timeout", "--kill-after=2", str(max(math.ceil(timeout), 1)), *arguments]
        output = bytearray()
        with docker_errors():
            process = self.api.exec_create(self.id, arguments, user=user, workdir=cwd, environment=dict(env or {}))
            stream = self.api.exec_start(process["Id"], stream=True)
            try:
                for chunk in stream:
                    output += chunk
                    del output[:-MAX_OUTPUT]
            finally:
                stream.close()
            code = self.api.exec_inspect(process["Id"])["ExitCode"]
            # A command that died with its container has not failed: we could not tell.
            if code is None or (code and not self.api.inspect_container(self.id)["State"]["Running"]):
                raise Halt(Reason.DOCKER, "The container ended while a command ran in it.")
        return ExecResult(code, output.decode(errors="replace"))

    def write(self, files: Mapping[str, bytes]) -> None:
        """Write files, by absolute path, as root."""
        with docker_errors():
            self.api.put_archive(self.id, "/", archive.pack_files(files))

    def make_folders(self, folders: Sequence[str]) -> None:
        """Make folders that anybody may write in. This costs less than a command."""
        with docker_errors():
            self.api.put_archive(self.id, "/", archive.pack_folders(folders))

    def upload(self, source: Path, target: str) -> None:
        """Copy a file, or the contents of a folder, to the absolute path `target`."""
        with tempfile.TemporaryFile() as stream:
            archive.pack_path(stream, source, target)
            with docker_errors():
                self.api.put_archive(self.id, "/", stream)

    def read(self, path: str) -> bytes | None:
        """A regular file's bytes, or None where there is none."""
        try:
            with self._archive(path) as stream, tarfile.open(fileobj=stream) as tar:
                member = tar.next()
                content = tar.extractfile(member) if member and member.isfile() else None
                return content.read() if content else None
        except FileNotFoundError:
            return None

    def download(self, source: str, target: Path) -> None:
        """Copy the contents of the folder `source` into `target`."""
        with self._archive(source) as stream:
            archive.unpack(stream, target)

    @contextmanager
    def _archive(self, path: str) -> Iterator[IO[bytes]]:
        with tempfile.SpooledTemporaryFile(16 * 2**20) as stream:
            with docker_errors():
                try:
                    chunks, _ = self.api.get_archive(self.id, path)
                except NotFound:
                    self.api.inspect_container(self.id)
                    raise FileNotFoundError(path) from None
                for chunk in chunks:
                    stream.write(chunk)
                    if stream.tell() > MAX_DOWNLOAD:
                        raise Halt(Reason.RESOURCE_LIMIT, f"{path} grew past {MAX_DOWNLOAD // 2**30} GiB.")
            stream.seek(0)
            yield stream
