"""Pins and installs conda-forge packages. It runs in the image, on Debian's Python.

Usage: toolchain.py solve SPEC... | toolchain.py install LOCK PREFIX
"""

import asyncio
import os
import subprocess
import sys
import tempfile
from pathlib import Path

UNSOLVABLE = 3


async def main(action: str, *arguments: str) -> int:
    sys.path.insert(0, "/opt/curator/lib")
    import rattler
    from rattler.exceptions import SolverError

    specs = Path(arguments[0]).read_text().splitlines() if action == "install" else list(arguments)
    with tempfile.TemporaryDirectory() as cache:
        try:
            records = await rattler.solve(
                ["conda-forge"],
                specs,
                gateway=rattler.Gateway(cache_dir=Path(cache)),
                virtual_packages=rattler.VirtualPackage.detect(),
            )
        except SolverError as error:
            print(error)
            return UNSOLVABLE
        if action == "install":
            await rattler.install(records, arguments[1], cache_dir=Path(cache), show_progress=False)
            # Much of a Python's bytecode arrives out of date, and the solver has no right to renew it.
            for python in Path(arguments[1]).glob("bin/python3"):
                subprocess.call([python, "-m", "compileall", "-qq", "-j0", *Path(arguments[1]).glob("lib/python3.*")])
        else:
            print("\n".join(sorted(f"pin {r.name.normalized} =={r.version} {r.build}" for r in records)))
    return 0


if __name__ == "__main__":
    status = asyncio.run(main(*sys.argv[1:]))
    sys.stdout.flush()
    # rattler's worker threads can crash an orderly exit.
    os._exit(status)
