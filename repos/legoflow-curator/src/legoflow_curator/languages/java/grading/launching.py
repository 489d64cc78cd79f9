"""Runs compiled test classes in a Java process, and in another for the rest if that one dies."""

import os
import re
import secrets
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from .events import Item, Reader
from .inputs import classes_to_run, source_files, text_of
from .javac import QUICK_START, joined
from .model import ROOT, Unit
from .planting import Planted

_MOST_OUTPUT = 20_000


def launch(
    unit: Unit,
    classpath: Sequence[Path],
    targets: Sequence[Path],
    patience: float | None,
    planted: Sequence[Planted],
    suspects: Sequence[str],
) -> Iterator[Item]:
    """`patience` is how many seconds may pass with no test starting or ending.

    Each process ends by running the `planted` classes, and by trying the `equals` of the `suspects`.
    """
    files, waiting = _homes([*source_files(unit), *targets]), _homes(targets)
    collector = [] if any(re.match(r"-XX:\+Use\w+GC$", item) for item in unit.jvm_arguments) else ["-XX:+UseSerialGC"]
    java = ["java", "-ea", *QUICK_START, *collector, *unit.jvm_arguments, "curator.Launcher"]
    env = {**os.environ, **unit.env, "CLASSPATH": joined(classpath)}
    while waiting:
        reader = Reader(secrets.token_hex(16), waiting, files, unit.folder, planted)
        yield from _process([*java, *waiting], ROOT / unit.folder, env, reader, patience, suspects)
        waiting = {name: file for name, file in waiting.items() if name not in reader.ended}


def _homes(files: Sequence[Path]) -> dict[str, str]:
    return {name: str(file.relative_to(ROOT)) for file in files for name in classes_to_run(file, text_of(file))}


def _process(
    command: list[str],
    folder: Path,
    env: Mapping[str, str],
    reader: Reader,
    patience: float | None,
    suspects: Sequence[str],
) -> Iterator[Item]:
    # Unlike a file or a pipe, a socket cannot be opened again through /proc, so nothing can read the secret back.
    ours, theirs = socket.socketpair()
    with ours, tempfile.TemporaryFile() as output:
        with theirs:
            process = subprocess.Popen(
                command, cwd=folder, env=env, stdin=theirs.fileno(), stdout=output, stderr=output
            )
        lines = (reader.secret, " ".join(own.name for own in reader.planted), " ".join(suspects), "")
        ours.sendall("\n".join(lines).encode())
        ours.shutdown(socket.SHUT_WR)
        ours.settimeout(patience)
        kind, cause = "crash", "The Java process ended before its tests did."
        try:
            yield from reader.read(ours.makefile("rb"))
        except TimeoutError:
            kind, cause = "timeout", "The test did not end in time."
        except ConnectionResetError:
            cause = "Java did not start."
        finally:
            process.kill()
            process.wait()
        start = max(os.fstat(output.fileno()).st_size - _MOST_OUTPUT, 0)
        printed = os.pread(output.fileno(), _MOST_OUTPUT, start).decode(errors="replace")
    print(printed, end="", flush=True)
    yield from reader.interrupted(kind, f"{printed}\n{cause}".strip())
