"""Pins and installs conda-forge packages. It runs in the image, on Debian's Python.

Usage: toolchain.py solve SPEC... | toolchain.py install LOCK PREFIX

A lock has one JSON object a line, which names a package's file and its hash. Installing it solves nothing.
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

UNSOLVABLE = 3
_PINNED = ("name", "version", "build", "build_number", "subdir", "noarch", "depends", "python_site_packages_path")


async def solve(cache: Path, *specs: str) -> int:
    import rattler
    from rattler.exceptions import SolverError

    gateway, machine = rattler.Gateway(cache_dir=cache), rattler.VirtualPackage.detect()
    try:
        records = await rattler.solve(["conda-forge"], specs, gateway=gateway, virtual_packages=machine)
    except SolverError as error:
        print(error)
        return UNSOLVABLE
    for record in sorted(records, key=lambda record: record.file_name):
        fields = json.loads(record.to_json())
        pin = {key: fields[key] for key in ("sha256", "md5", *_PINNED) if fields.get(key) is not None}
        print("pin", json.dumps({"file": record.file_name, **pin}))
    return 0


async def install(cache: Path, lock: str, prefix: str) -> int:
    import rattler
    from rattler.package.build_string import BuildString

    channel, records = rattler.Channel("conda-forge").base_url.rstrip("/"), []
    for pin in map(json.loads, Path(lock).read_text().splitlines()):
        file = pin.pop("file")
        hashes = {key: bytes.fromhex(pin[key]) for key in ("sha256", "md5") if key in pin}
        package = rattler.PackageRecord(**pin | hashes | {"build": BuildString(pin["build"])})
        records.append(rattler.RepoDataRecord(package, file, f"{channel}/{pin['subdir']}/{file}", channel))
    await rattler.install(records, prefix, cache_dir=cache, show_progress=False)
    # Much of a Python's bytecode arrives out of date, and the solver has no right to renew it.
    for python in Path(prefix).glob("bin/python3"):
        subprocess.call([python, "-m", "compileall", "-qq", "-j0", *Path(prefix).glob("lib/python3.*")])
    return 0


if __name__ == "__main__":
    sys.path.insert(0, "/opt/curator/lib")
    with tempfile.TemporaryDirectory() as folder:
        status = asyncio.run((solve if sys.argv[1] == "solve" else install)(Path(folder), *sys.argv[2:]))
    sys.stdout.flush()
    # rattler's worker threads can crash an orderly exit.
    os._exit(status)
