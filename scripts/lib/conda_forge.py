"""conda_forge.py PREFIX SPEC: installs one conda-forge package. Runs on the system's Python, beside py-rattler."""

import asyncio
import sys

from rattler import VirtualPackage, install, solve


async def main(prefix: str, spec: str) -> None:
    records = await solve(["conda-forge"], [spec], virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=prefix, show_progress=False)


if __name__ == "__main__":
    try:
        asyncio.run(main(*sys.argv[1:]))
    except Exception as error:
        sys.exit(f"Cannot install {sys.argv[2]} from conda-forge: {error}")
