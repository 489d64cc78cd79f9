"""A container in which commands run, within limits."""

import io
import math
import tarfile
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self

from docker.types import LogConfig

from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.sandbox import archive
from legoflow_curator.sandbox.channels import Channel, DockerChannel, RelayChannel
from legoflow_curator.sandbox.channels import ExecResult as ExecResult
from legoflow_curator.sandbox.engine import CLOSING, IMAGE_LABEL, OTHERS_RECIPE, Engine, docker_errors, in_background

MAX_PROCESSES = 2048


@dataclass(frozen=True)
class Resources:
    cpus: float = 2
    memory_mb: int = 8192


class Container:
    def __init__(
        self, engine: Engine, image: str, resources: Resources | None = None, *, network: bool = False
    ) -> None:
        if CLOSING.is_set():
            raise Halt(Reason.DOCKER, "The run is stopping.")
        self.engine = engine
        api, resources = engine.client.api, resources or Resources()
        limits = api.create_host_config(
            network_mode="bridge" if network else "none",
            nano_cpus=int(min(resources.cpus, engine.facts.cpus) * 1e9) if engine.facts.limits_cpus else None,
            mem_limit=f"{resources.memory_mb}m",
            memswap_limit=f"{resources.memory_mb}m",
            pids_limit=MAX_PROCESSES,
            security_opt=["no-new-privileges"],
            log_config=LogConfig(type="none"),
            auto_remove=True,
            init=True,
        )
        with docker_errors():
            maker = engine.client.images.get(image).labels.get(IMAGE_LABEL, OTHERS_RECIPE)
            kind = DockerChannel if maker == OTHERS_RECIPE else RelayChannel
            # The client's proxy settings may hold a password, and an offline container has no use for them.
            options = {"host_config": limits, "use_config_proxy": network, **kind.settings()}
            # Docker then sets up no network at all, which halves the start. The relay names `localhost` in its place.
            options["network_disabled"] = kind is RelayChannel and not network
            self.id: str = api.create_container(image, labels=dict(engine.labels), **options)["Id"]
            try:
                self._channel: Channel = kind(api, self.id)
                api.start(self.id)
            except BaseException:
                engine.remove_container(self.id)
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """The removal goes on in the background."""
        in_background(self._remove)

    def _remove(self) -> None:
        with closing(self._channel), suppress(Halt):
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
        return self._channel.run(arguments, user, cwd, env or {})

    def write(self, files: Mapping[str, bytes]) -> None:
        """Write files, by absolute path, as root."""
        self._channel.put(io.BytesIO(archive.pack_files(files)))

    def make_folders(self, folders: Sequence[str]) -> None:
        """Make folders that anybody may write in."""
        self._channel.put(io.BytesIO(archive.pack_folders(folders)))

    def upload(self, source: Path, target: str) -> None:
        """Copy a file, or the contents of a folder, to the absolute path `target`."""
        with tempfile.TemporaryFile() as stream:
            archive.pack_path(stream, source, target)
            self._channel.put(stream)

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
            self._channel.get(path, stream)
            stream.seek(0)
            yield stream
