"""Two ways to reach into a container: Docker's own calls, which suit any image, and a relay for ours."""

import io
import json
import posixpath
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any, Protocol

from docker import APIClient
from docker.errors import NotFound
from docker.utils.socket import frames_iter

from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.files import packaged
from legoflow_curator.sandbox.engine import NO_SPACE, docker_errors

MAX_OUTPUT = 2**20
"""Of a command's output, only the last so many bytes are kept."""
MAX_DOWNLOAD = 2 * 2**30
LIFETIME = 6 * 3600
"""A container without a relay ends by itself after this many seconds, in case its owner was killed."""
_ENDED = "The container ended while a command ran in it."
_STDOUT = 1


@dataclass(frozen=True)
class ExecResult:
    code: int
    output: str


class Channel(Protocol):
    def run(self, arguments: Sequence[str], user: str, cwd: str | None, env: Mapping[str, str]) -> ExecResult: ...

    def put(self, archive: IO[bytes]) -> None:
        """Unpack a tar archive at the root."""

    def get(self, path: str, archive: IO[bytes]) -> None:
        """Write a tar archive whose top entry is `path`. Raises FileNotFoundError."""

    def close(self) -> None: ...


class DockerChannel:
    """Each call makes the engine start a process, which costs about a tenth of a second."""

    def __init__(self, api: APIClient, container: str) -> None:
        self.api = api
        self.container = container

    @staticmethod
    def settings() -> dict[str, Any]:
        """As under Harbor, the image's own entry point runs, and is given this command."""
        return {"command": ["sh", "-c", f"sleep {LIFETIME}"]}

    def run(self, arguments: Sequence[str], user: str, cwd: str | None, env: Mapping[str, str]) -> ExecResult:
        output = bytearray()
        with docker_errors():
            process = self.api.exec_create(self.container, list(arguments), user=user, workdir=cwd, environment={**env})
            stream = self.api.exec_start(process["Id"], stream=True)
            try:
                for chunk in stream:
                    output += chunk
                    del output[:-MAX_OUTPUT]
            finally:
                stream.close()
            code = self.api.exec_inspect(process["Id"])["ExitCode"]
            # A command that died with its container has not failed: we could not tell.
            if code is None or (code and not self.api.inspect_container(self.container)["State"]["Running"]):
                raise Halt(Reason.DOCKER, _ENDED)
        return ExecResult(code, output.decode(errors="replace"))

    def put(self, archive: IO[bytes]) -> None:
        with docker_errors():
            self.api.put_archive(self.container, "/", archive)

    def get(self, path: str, archive: IO[bytes]) -> None:
        with docker_errors():
            try:
                chunks, _ = self.api.get_archive(self.container, path)
            except NotFound:
                self.api.inspect_container(self.container)
                raise FileNotFoundError(path) from None
            for chunk in chunks:
                archive.write(chunk)
                _check_size(path, archive.tell())

    def close(self) -> None:
        """Nothing is held open."""


class RelayChannel:
    """One open stream to templates/relay.py. A call costs milliseconds, and the container dies with its owner."""

    def __init__(self, api: APIClient, container: str) -> None:
        self._stream = api.attach_socket(container, {"stdin": 1, "stdout": 1, "stream": 1})
        self._socket: Any = getattr(self._stream, "_sock", self._stream)
        frames = frames_iter(self._stream, tty=False)  # type: ignore[no-untyped-call]
        self._chunks: Iterator[bytes] = (data for kind, data in frames if kind == _STDOUT)
        self._pending = b""
        self._turn = threading.Lock()

    @staticmethod
    def settings() -> dict[str, Any]:
        program = packaged("sandbox/templates/relay.py").read_text()
        return {"entrypoint": ["/usr/bin/python3", "-I", "-S", "-c", program], "stdin_open": True, "user": "root"}

    def run(self, arguments: Sequence[str], user: str, cwd: str | None, env: Mapping[str, str]) -> ExecResult:
        output = io.BytesIO()
        code = self._call(arguments, io.BytesIO(), output, user=user, cwd=cwd, env=dict(env))
        return ExecResult(code, output.getvalue().decode(errors="replace"))

    def put(self, archive: IO[bytes]) -> None:
        output = io.BytesIO()
        if self._call(["/bin/tar", "--extract", "--keep-directory-symlink", "--directory=/"], archive, output):
            message = output.getvalue().decode(errors="replace")
            reason = Reason.DISK if NO_SPACE in message.lower() else Reason.DOCKER
            raise Halt(reason, "Files could not be copied into a container.", message)

    def get(self, path: str, archive: IO[bytes]) -> None:
        folder, name = posixpath.split(path.rstrip("/"))
        command = ["/bin/tar", "--create", f"--directory={folder}", "--", name]
        # Status 1 says only that a file changed while it was read.
        if self._call(command, io.BytesIO(), archive, binary=True, most=MAX_DOWNLOAD + 1) > 1:
            raise FileNotFoundError(path)
        _check_size(path, archive.tell())

    def close(self) -> None:
        for part in (getattr(self._stream, "_response", None), self._stream, self._socket):
            with suppress(OSError, ValueError, AttributeError):
                part.close()  # type: ignore[union-attr]

    def _call(self, arguments: Sequence[str], given: IO[bytes], output: IO[bytes], **settings: object) -> int:
        defaults: dict[str, object] = {"user": "", "cwd": None, "env": {}, "binary": False, "most": MAX_OUTPUT}
        request = {"arguments": list(arguments), "size": given.seek(0, io.SEEK_END), **defaults, **settings}
        given.seek(0)
        with self._turn:
            try:
                self._socket.sendall(json.dumps(request).encode() + b"\n")
                while chunk := given.read(2**20):
                    self._socket.sendall(chunk)
                answer = json.loads(self._line())
                chunks = self._bytes(min(int(answer["size"]), MAX_DOWNLOAD + 1))
            except (OSError, ValueError, LookupError) as error:
                raise Halt(Reason.DOCKER, _ENDED) from error
            output.writelines(chunks)
        return int(answer["code"])

    def _line(self) -> bytes:
        while b"\n" not in self._pending and len(self._pending) < MAX_OUTPUT:
            self._pending += self._next()
        line, _, self._pending = self._pending.partition(b"\n")
        return line

    def _bytes(self, size: int) -> Iterator[bytes]:
        while size > 0:
            data = self._pending or self._next()
            self._pending = data[size:]
            yield data[:size]
            size -= len(data)

    def _next(self) -> bytes:
        try:
            return next(self._chunks)
        except Exception as error:
            raise Halt(Reason.DOCKER, _ENDED) from error


def _check_size(path: str, size: int) -> None:
    if size > MAX_DOWNLOAD:
        raise Halt(Reason.RESOURCE_LIMIT, f"{path} grew past {MAX_DOWNLOAD // 2**30} GiB.")
