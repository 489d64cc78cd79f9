"""Calls javac, and tells whose fault each of a compiler's errors is."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO

from .model import ROOT

QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-XX:MaxRAMPercentage=60")
COMPILER = (*QUICK_START, "-XX:+UseSerialGC", "-Xss256m")
"""A long chain of calls overflows the usual stack, and only in some runs, as the size of a frame depends on the JIT."""
# By default a missing import hides every missing method. The option's name changed in JDK 9.
_ALL_ERRORS = ("-XDshould-stop.ifError=FLOW", "-XDshouldStopPolicyIfError=FLOW", "-Xmaxerrs", "1000")
_DIAGNOSTIC = re.compile(r"(?m)^(.+?\.(?:java|kt)):\d+(?::\d+)?: (error|warning): |^\d+ (?:error|warning)s?$|^Note: ")


class CompileError(Exception):
    @property
    def by_file(self) -> dict[Path, str]:
        output = str(self)
        marks = list(_DIAGNOSTIC.finditer(output))
        errors: dict[Path, str] = {}
        for mark, end in zip(marks, [*(mark.start() for mark in marks[1:]), len(output)], strict=False):
            if mark[2] == "error":
                errors[ROOT / mark[1]] = errors.get(ROOT / mark[1], "") + output[mark.start() : end]
        return errors


def joined(paths: Iterable[Path]) -> str:
    return os.pathsep.join(map(str, paths))


def javac(files: Iterable[Path], output: Path, classpath: Sequence[Path], options: Sequence[str]) -> None:
    arguments = ["-g", "-nowarn", *_ALL_ERRORS, "-d", str(output), "-cp", joined([output, *classpath]), *options]
    with tempfile.NamedTemporaryFile("w") as listing:
        write_arguments(listing, [*arguments, *map(str, sorted(files))])
        jvm = [f"-J{flag}" for flag in COMPILER]
        check("javac", subprocess.run(["javac", *jvm, f"@{listing.name}"], cwd=ROOT, capture_output=True, check=False))


def write_arguments(listing: IO[str], arguments: Iterable[str]) -> None:
    for argument in arguments:
        print('"' + argument.replace("\\", "\\\\").replace('"', '\\"') + '"', file=listing, flush=True)


def check(compiler: str, done: subprocess.CompletedProcess[bytes]) -> None:
    if done.returncode < 0:
        raise RuntimeError(f"{compiler} was ended by signal {-done.returncode}. It may need more memory.")
    if done.returncode:
        raise CompileError((done.stdout + done.stderr).decode(errors="replace").replace(f"{ROOT}/", ""))
