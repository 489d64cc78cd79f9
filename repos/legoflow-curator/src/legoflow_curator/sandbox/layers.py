"""An image as files: its settings and its layers, saved from an engine or loaded into one."""

import gzip
import hashlib
import io
import json
import os
import posixpath
import tarfile
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any, cast

from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.sandbox.engine import Engine, docker_errors

type Entry = tuple[tarfile.TarInfo, IO[bytes] | None]

_CHUNK = 2**20
_LEVEL = 4


@dataclass(frozen=True)
class Layer:
    """A tar archive, which may be compressed, as a part of an open file. Threads may share it."""

    diff_id: str
    """The digest of the archive before compression."""
    file: IO[bytes]
    start: int
    size: int

    def open(self) -> IO[bytes]:
        return io.BufferedReader(_Part(self), _CHUNK)

    def entries(self) -> Iterator[Entry]:
        """Each must be read before the next is taken."""
        try:
            with tarfile.open(fileobj=self.open(), mode="r|*", bufsize=2**16) as archive:
                for member in archive:
                    yield member, archive.extractfile(member) if member.isfile() else None
        except tarfile.TarError as error:
            remedy = "Use a base image whose layers are compressed with gzip."
            raise Halt(Reason.DOCKER, f"The layer {self.diff_id} cannot be read: {error}. {remedy}") from error

    def compressed(self, target: IO[bytes]) -> None:
        with self.open() as source:
            if source.read(2) == b"\x1f\x8b":
                target.writelines(self.chunks())
                return
        with _gzip(target) as packed:
            packed.writelines(self.chunks())

    def chunks(self) -> Iterator[bytes]:
        with self.open() as source:
            yield from iter(lambda: source.read(_CHUNK), b"")


class _Part(io.RawIOBase):
    def __init__(self, layer: Layer) -> None:
        self._layer, self._done = layer, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        layer = self._layer
        data = os.pread(layer.file.fileno(), min(len(buffer), layer.size - self._done), layer.start + self._done)
        buffer[: len(data)] = data
        self._done += len(data)
        return len(data)


class _Hashing:
    def __init__(self, write: Callable[[bytes], object]) -> None:
        self._write, self.total = write, hashlib.sha256()

    def write(self, data: bytes) -> None:
        self.total.update(data)
        self._write(data)


def _gzip(target: IO[bytes]) -> gzip.GzipFile:
    return gzip.GzipFile("", "wb", _LEVEL, target, mtime=0)


def path_of(name: str) -> str:
    """An entry's absolute path in the image."""
    return posixpath.normpath(f"/{name.lstrip('/')}")


def new_layer(entries: Iterable[Entry], file: IO[bytes]) -> Layer:
    """Written to the empty `file`. The same entries always give the same bytes, so a registry stores them once."""
    with _gzip(file) as packed:
        stream = _Hashing(packed.write)
        with tarfile.open(fileobj=cast(IO[bytes], stream), mode="w|", bufsize=2**16) as archive:
            for member, content in entries:
                archive.addfile(member, content)
    file.flush()
    return Layer(f"sha256:{stream.total.hexdigest()}", file, 0, file.tell())


def edited(layer: Layer, edits: Mapping[str, bytes | None]) -> Iterator[Entry]:
    """With new contents at these paths. None leaves a path out."""
    for member, content in layer.entries():
        path = path_of(member.name)
        if (new := edits.get(path)) is not None:
            member.size = len(new)
            member.pax_headers = {key: value for key, value in member.pax_headers.items() if key != "size"}
            yield member, io.BytesIO(new)
        elif path not in edits:
            yield member, content


@dataclass(frozen=True)
class SavedImage:
    config: Mapping[str, Any]
    layers: tuple[Layer, ...]

    @property
    def settings(self) -> bytes:
        rootfs = {"type": "layers", "diff_ids": [layer.diff_id for layer in self.layers]}
        return json.dumps({**self.config, "rootfs": rootfs}, sort_keys=True).encode()

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.settings).hexdigest()


@contextmanager
def saved_image(engine: Engine, image: str) -> Iterator[SavedImage]:
    """It lies in a file with no name, so a kill leaves nothing behind."""
    with tempfile.TemporaryFile() as file:
        with docker_errors():
            file.writelines(engine.client.api.get_image(image))
        file.seek(0)
        with tarfile.open(fileobj=file) as archive:
            [manifest] = json.load(archive.extractfile("manifest.json") or io.BytesIO())
            config = json.load(archive.extractfile(manifest["Config"]) or io.BytesIO())
            members = [_followed(archive, name) for name in manifest["Layers"]]
        pairs = zip(config["rootfs"]["diff_ids"], members, strict=True)
        yield SavedImage(config, tuple(Layer(name, file, each.offset_data, each.size) for name, each in pairs))


def _followed(archive: tarfile.TarFile, name: str) -> tarfile.TarInfo:
    """Docker writes a layer that occurs twice as a link to the first."""
    member = archive.getmember(name)
    target = posixpath.normpath(posixpath.join(posixpath.dirname(name), member.linkname))
    return archive.getmember(target) if member.issym() else member


def load_image(engine: Engine, image: SavedImage, name: str) -> None:
    names = [layer.diff_id.removeprefix("sha256:") for layer in image.layers]
    manifest = json.dumps([{"Config": "config.json", "RepoTags": [name], "Layers": names}]).encode()

    def archive() -> Iterator[bytes]:
        for file, content in (("manifest.json", manifest), ("config.json", image.settings)):
            yield from _member(file, len(content), [content])
        for file, layer in dict(zip(names, image.layers, strict=True)).items():
            yield from _member(file, layer.size, layer.chunks())
        yield bytes(2 * tarfile.BLOCKSIZE)

    with docker_errors():
        for event in engine.client.api.load_image(archive()):  # type: ignore[no-untyped-call]
            if failure := event.get("errorDetail"):
                raise ConnectionError(failure.get("message"))


def _member(name: str, size: int, chunks: Iterable[bytes]) -> Iterator[bytes]:
    header = tarfile.TarInfo(name)
    header.size = size
    yield header.tobuf()
    yield from chunks
    if padding := -size % tarfile.BLOCKSIZE:
        yield bytes(padding)
