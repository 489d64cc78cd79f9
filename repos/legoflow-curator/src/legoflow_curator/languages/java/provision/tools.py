"""Maven and Gradle, unpacked for one step. Both bundle popular libraries, so neither is left in the image."""

import asyncio
import os
import re
import shutil
import ssl
import subprocess
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

MAVEN = "3.9"
FILES = Path(__file__).parent / "files"
SCRATCH = Path("/tmp/provision")
LOCAL_REPOSITORY = SCRATCH / "repository"
_CLASSES = SCRATCH / "classes"
QUICK = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData"


def program(name: str, package: str, version: str) -> Path:
    """The toolchain's copy, if it has one."""
    if found := shutil.which(name):
        return Path(found)
    prefix = SCRATCH / name
    if not prefix.exists():
        subprocess.run([sys.executable, "-BPm", __name__, package, version, str(prefix)], check=True)
    return prefix / "bin" / name


def run(*command: str | Path, **variables: str) -> None:
    """Its output is shown only with its failure, which has it as `output`."""
    options = f"{os.environ.get('JAVA_TOOL_OPTIONS', '')} {_trust_options()}"
    env = {**os.environ, **variables, "JAVA_TOOL_OPTIONS": options, "MAVEN_OPTS": QUICK, "GRADLE_OPTS": QUICK}
    subprocess.check_output(command, env=env, stderr=subprocess.STDOUT, errors="replace")


def run_maven(version: str, *arguments: str) -> None:
    mvn = program("mvn", "maven", version)
    run(mvn, "--batch-mode", "--quiet", "--strict-checksums", f"-Dmaven.repo.local={LOCAL_REPOSITORY}", *arguments)


def ask_maven(version: str, *arguments: str) -> None:
    """Start Maven with the extension in Inquiry.java, which answers and stops it before any plugin runs."""
    home = program("mvn", "maven", version).resolve().parent.parent
    _compile("Inquiry.java", "-cp", f"{home}/lib/*:{home}/boot/*")
    (_CLASSES / "META-INF/plexus").mkdir(parents=True, exist_ok=True)
    shutil.copy(FILES / "components.xml", _CLASSES / "META-INF/plexus")
    run_maven(version, f"-Dmaven.ext.class.path={_CLASSES}", *arguments, "validate")


def _compile(name: str, *options: str) -> None:
    _CLASSES.mkdir(exist_ok=True)
    jvm = [f"-J{flag}" for flag in QUICK.split()]
    subprocess.run(["javac", *jvm, "-proc:none", "-d", str(_CLASSES), *options, str(FILES / name)], check=True)


@cache
def _trust_options() -> str:
    """Java ignores the system's certificate authorities, so they are copied into a store that lasts for this step."""
    bundle, store = ssl.get_default_verify_paths().cafile, SCRATCH / "authorities.jks"
    if bundle is None:
        return ""
    _compile("TrustStore.java")
    subprocess.run(["java", *QUICK.split(), "-cp", str(_CLASSES), "TrustStore", bundle, str(store)], check=True)
    return f"-Djavax.net.ssl.trustStore={store} -Djavax.net.ssl.trustStoreType=JKS"


def nearest(wanted: str, offered: Iterable[str]) -> str:
    """The newest that starts with `wanted`; else the first after it, else the last before it, of its major version."""
    asked = _numbers(wanted)
    family = sorted((version for version in offered if _numbers(version)[:1] == asked[:1]), key=_numbers)
    same = [version for version in family if _numbers(version)[: len(asked)] == asked]
    later = [version for version in family if _numbers(version) > asked]
    return "".join(same[-1:] or later[:1] or family[-1:])


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


async def _unpack(package: str, version: str, prefix: str) -> int:
    """One conda-forge package without its dependencies, since the toolchain has the JDK already."""
    sys.path.insert(0, "/opt/curator/lib")
    import rattler

    gateway = rattler.Gateway(cache_dir=SCRATCH / "conda")
    found = await gateway.query(["conda-forge"], [rattler.Platform.current(), "noarch"], [package], recursive=False)
    # A package for any processor may still be for Windows.
    usable = (record for platform in found for record in platform if "__win" not in record.depends)
    records = {str(record.version): record for record in sorted(usable, key=lambda record: record.build_number)}
    if not (chosen := nearest(version, records)):
        print(f"conda-forge has no {package} {version}. Ask for another version.", flush=True)
        return 1
    await rattler.install([records[chosen]], prefix, cache_dir=SCRATCH / "conda", show_progress=False)
    return 0


if __name__ == "__main__":
    # rattler's worker threads can crash an orderly exit.
    os._exit(asyncio.run(_unpack(*sys.argv[1:])))
