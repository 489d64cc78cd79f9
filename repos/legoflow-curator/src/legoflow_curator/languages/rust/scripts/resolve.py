"""Completes Cargo.lock with crates that were published by $AS_OF. It runs in the image, on Debian's Python.

Stable cargo cannot resolve as of a date, but its cached copy of the index tells when each release came. So it resolves
for today, and each crate that is too new is then moved back, those that depend on it first.
"""

import json
import os
import re
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

Pin = tuple[str, str]
"""A crate's name and version."""

_LOCK = Path("Cargo.lock")
_MOST_PASSES = 4


def update(*options: str) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(["cargo", "update", *options], capture_output=True, text=True)


def locked() -> list[dict[str, Any]]:
    return list(tomllib.loads(_LOCK.read_text()).get("package", [])) if _LOCK.exists() else []


def pins() -> list[Pin]:
    """The registry's crates in the lock, each before those that it depends on."""
    packages = locked()
    order: list[int] = []
    seen: set[int] = set()

    def visit(index: int) -> None:
        if index not in seen:
            seen.add(index)
            names = {entry.split()[0] for entry in packages[index].get("dependencies", [])}
            for other in (other for other, package in enumerate(packages) if package["name"] in names):
                visit(other)
            order.insert(0, index)

    for index in range(len(packages)):
        visit(index)
    return [(packages[i]["name"], packages[i]["version"]) for i in order if "checksum" in packages[i]]


@cache
def releases(name: str) -> list[dict[str, Any]]:
    """A cache file is a list of fields that end in NUL, and each release is one of them, as JSON."""
    files = Path(os.environ["CARGO_HOME"]).glob(f"registry/index/*/.cache/**/{name.lower()}")
    fields = (field for file in files if file.is_file() for field in file.read_bytes().split(b"\0"))
    return [json.loads(field) for field in fields if field.startswith(b"{")]


def numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


def earlier(pin: Pin, moment: str) -> Iterator[str]:
    """For a release that is too new: the newest of its time that is compatible with it, then the newest of all."""
    name, version = pin
    timely = [release for release in releases(name) if (release.get("pubtime") or "") <= moment]
    if any(release["vers"] == version for release in timely):
        return
    usable = [r["vers"] for r in timely if not r.get("yanked") and "-" not in r["vers"].partition("+")[0]]
    series = re.match(r"(0\.)*\d+", version)
    compatible = [other for other in usable if series and other.startswith(f"{series[0]}.")]
    yield from dict.fromkeys(max(group, key=numbers) for group in (compatible, usable) if group)


def move_back(settled: set[Pin], moment: str) -> bool:
    """Returns whether anything moved. What the project's own lock has `settled` stays."""
    moved, tried = False, set(settled)
    while pin := next((pin for pin in pins() if pin not in tried), None):
        tried.add(pin)
        attempts = (update("--package", "@".join(pin), "--precise", version) for version in earlier(pin, moment))
        moved |= any(done.returncode == 0 for done in attempts)
    return moved


def main() -> str | None:
    settled = {(package["name"], package["version"]) for package in locked()}
    if (done := update("--workspace")).returncode:
        return done.stderr
    for _ in range(_MOST_PASSES):
        if not move_back(settled, os.environ["AS_OF"]):
            break
    own = {package["name"] for package in locked() if "source" not in package}
    for release in (package for package in locked() if "source" in package and package["name"] in own):
        # Only the registry's cache can do without a crate of the lock file. The install removes those on this list.
        if "checksum" not in release or Path("/opt/tools").exists():
            return f"A dependency needs a published release of {release['name']}, which must not be in a task's image."
        with Path("/opt/deps/releases.txt").open("a") as listing:
            print(f"{release['name']}-{release['version']}", file=listing)
    return None


if __name__ == "__main__":
    sys.exit(main())
