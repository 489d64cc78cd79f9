"""Reading text as people save it, and writing files that a reader never sees half done."""

import contextlib
import errno
import io
import json
import os
import re
import stat
import tempfile
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from importlib.resources import files
from pathlib import Path

from legoflow_curator.domain.outcome import UsageError

MB = 1_000_000
LARGEST_TEXT = 256 * MB
LONGEST_ID_LINE = 4096
"""For every file that lists pull requests or tasks."""
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")


def read_user_text(path: Path, limit: int = LARGEST_TEXT, longest: int | None = None) -> str:
    """A file as a person saved it, with `\\n` line endings. It may have `limit` characters, a line `longest`."""
    blocks: list[str] = []
    size = 0
    for block in _decode(path, lambda text: text.read(1 << 16) + (text.readline(longest + 1) if longest else "")):
        if (size := size + len(block)) > limit:
            raise UsageError(f"{path} is over the limit of {limit:,} characters. Check that it is the right file.")
        if longest and max(lengths := list(map(len, block.split("\n")))) > longest:
            before = sum(earlier.count("\n") for earlier in blocks)
            raise _too_long(path, before + lengths.index(max(lengths)) + 1, longest)
        blocks.append(block)
    return "".join(blocks)


def user_lines(path: Path, longest: int) -> Iterator[str]:
    """The lines of such a file, of any size. Each keeps its `\\n`, as when iterating over an open file."""
    for number, line in enumerate(_decode(path, lambda text: text.readline(longest + 1)), start=1):
        if len(line) > longest and not line.endswith("\n"):
            raise _too_long(path, number, longest)
        yield line


def _too_long(path: Path, line: int, longest: int) -> UsageError:
    return UsageError(f"{path}, line {line}, is over the limit of {longest:,} characters. Shorten or remove the line.")


def _decode(path: Path, read: Callable[[io.TextIOWrapper], str]) -> Iterator[str]:
    """The one place where a user's bytes become text."""
    line = 1
    try:
        with path.open("rb") as raw, io.TextIOWrapper(raw, json.detect_encoding(raw.peek()), "surrogateescape") as text:
            while piece := read(text):
                if stray := _NOT_TEXT.search(piece):
                    line += piece.count("\n", 0, stray.start())
                    raise UsageError(f"{path}, line {line}: not UTF-8 text. Save the file as UTF-8.")
                line += piece.count("\n")
                yield piece
    except UnicodeError as error:
        raise UsageError(f"{path} is not UTF-8 text. Save the file as UTF-8.") from error
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def expand_home(path: Path | str) -> Path:
    if "\0" in str(path):
        raise UsageError(f"{str(path)!r} holds a character that no path can. Type it again.")
    try:
        return Path(path).expanduser()
    except RuntimeError:
        name = Path(path).parts[0][1:]
        raise UsageError(
            f"{path} starts in the home of {name!r}, and there is no such user. Write ~/{name}, or the full path."
        ) from None


def user_path(path: Path | str) -> Path:
    """A path as a user typed it, with `~` expanded. It need not exist, but one that never could is refused."""
    expanded = expand_home(path)
    try:
        expanded.stat()
    except OSError as error:
        if error.errno in (errno.ELOOP, errno.ENAMETOOLONG):
            raise UsageError(f"Cannot use {path}: {error.strerror}. Check the path.") from error
    return expanded


def write_atomic(path: Path, content: str | bytes | Iterable[bytes]) -> None:
    """A symbolic link stays one, and its target is written. A file that exists keeps its mode."""
    path = Path(os.path.realpath(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        with temporary.open("wb") as stream:
            with contextlib.suppress(FileNotFoundError):
                os.fchmod(stream.fileno(), stat.S_IMODE(path.stat().st_mode))
            data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
            stream.writelines([data] if isinstance(data, bytes) else data)
            stream.flush()
            os.fsync(stream.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def dated_folder(parent: Path) -> Path:
    """A new folder in `parent`, whose name sorts by the time."""
    folder = parent.resolve() / f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{uuid.uuid4().hex[:6]}"
    folder.mkdir(parents=True)
    return folder


def packaged(relative: str) -> Path:
    """A file or folder that ships inside the package, such as `tasks/templates`."""
    return Path(str(files("legoflow_curator").joinpath(relative)))


def machine_folder(name: str) -> Path:
    """A folder for locks and marks that all of this user's workspaces on the machine share. Losing it is harmless."""
    root = Path(tempfile.gettempdir()) / f"curator-{os.getuid()}"
    root.mkdir(mode=0o700, exist_ok=True)
    (root / name).mkdir(exist_ok=True)
    return root / name
