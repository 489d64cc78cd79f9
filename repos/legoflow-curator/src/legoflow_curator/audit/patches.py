"""Takes a unified diff apart into files and hunks that can be put together again byte for byte.

unidiff refuses the patches of many datasets for a wrong count, and does not give back the bytes that it read.
"""

import codecs
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

_GIT_FILE = re.compile(rb"^diff --git ", re.MULTILINE)
_PLAIN_FILE = re.compile(rb"^(?:diff .*\n)?--- .*\n\+\+\+ .*\n(?=@@ )", re.MULTILINE)
_HUNK = re.compile(rb"^@@ -\d+(?:,\d+)? \+(\d+)(?:,\d+)? @@", re.MULTILINE)
_NAMES = (rb"(?m)^\+\+\+ (?!/dev/null)([^\t\r\n]+)", rb"(?m)^--- ([^\t\r\n]+)", rb'diff --git .* ("?b/[^\r\n]+)')


@dataclass(frozen=True)
class Hunk:
    raw: bytes

    def lines(self, marks: str) -> list[str]:
        """Those that start with one of `marks`, without it."""
        body = self.raw.decode(errors="replace").removesuffix("\n").split("\n")[1:]
        return [line[1:] for line in body if (line[:1] or " ") in marks]

    def moved(self, distance: int) -> "Hunk":
        start = _HUNK.match(self.raw)
        if not start:
            return self
        return Hunk(b"%s%d%s" % (self.raw[: start.start(1)], int(start[1]) + distance, self.raw[start.end(1) :]))


@dataclass(frozen=True)
class FilePatch:
    path: str
    header: bytes
    hunks: tuple[Hunk, ...]

    def lines(self, marks: str) -> list[str]:
        return [line for hunk in self.hunks for line in hunk.lines(marks)]

    @property
    def new_blob(self) -> str:
        """The start of the changed file's object name, where git made the patch."""
        index = re.search(rb"(?m)^index \w+\.\.(?!0{7})([0-9a-f]{7,})", self.header)
        return index[1].decode() if index else ""


def read_patch(data: bytes) -> list[FilePatch]:
    starts = [found.start() for found in _GIT_FILE.finditer(data)] or [f.start() for f in _PLAIN_FILE.finditer(data)]
    files = []
    for section in _cut(data, starts):
        hunks = [found.start() for found in _HUNK.finditer(section)]
        header = section[: hunks[0]] if hunks else section
        files.append(FilePatch(_path(header), header, tuple(map(Hunk, _cut(section, hunks)))))
    return files


def write_patch(files: Sequence[FilePatch]) -> bytes:
    return b"".join(file.header + b"".join(hunk.raw for hunk in file.hunks) for file in files)


def without_hunk(files: Sequence[FilePatch], file: FilePatch, position: int) -> list[FilePatch]:
    left_out = file.hunks[position]
    growth = len(left_out.lines("+")) - len(left_out.lines("-"))
    hunks = (*file.hunks[:position], *(hunk.moved(-growth) for hunk in file.hunks[position + 1 :]))
    return [replace(file, hunks=hunks) if each is file else each for each in files if hunks or each is not file]


def embedded_patch(script: bytes) -> bytes:
    """The first here-document of a script that holds a patch."""
    for document in re.finditer(rb"(?ms)<<-?\s*['\"]?(\w+)['\"]?[^\n]*\n(.*?)^\1\r?$", script):
        if read_patch(document[2]):
            return document[2]
    return b""


def _cut(data: bytes, starts: list[int]) -> Iterator[bytes]:
    return (data[start:end] for start, end in zip(starts, [*starts[1:], len(data)], strict=False))


def _path(header: bytes) -> str:
    name = next((found[1] for pattern in _NAMES if (found := re.search(pattern, header))), b"")
    if name.startswith(b'"'):
        name = codecs.decode(name[1:-1], "unicode_escape", "replace").encode("latin-1", "replace")
    return os.fsdecode(re.sub(rb"^[ab]/", b"", name))
