"""What an engine says of itself. It may be in a VM or on another machine, so the host's figures are not its own."""

import os
import re
import socket
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from legoflow_curator.domain.outcome import UsageError

_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


@dataclass(frozen=True)
class EngineFacts:
    version: str
    cpus: int
    memory: int
    """In bytes."""
    platform: str
    """The one that new tasks are made for: Docker's own `DOCKER_DEFAULT_PLATFORM`, or else the engine's."""
    limits_cpus: bool
    """A rootless engine often cannot, and then refuses a container that has a limit."""
    limits_memory: bool
    has_containerd_store: bool
    layers: Path | None
    """The folder of this machine that holds its images, where that is known."""

    @classmethod
    def parse(cls, info: Mapping[str, Any]) -> Self:
        """From the answer that `docker info` prints."""
        containerd = any("containerd" in value for _, value in info.get("DriverStatus") or ())
        root = Path(info["DockerRootDir"])
        is_here = not containerd and info["Name"] == socket.gethostname() and os.path.exists(root)
        return cls(
            version=info["ServerVersion"],
            cpus=info["NCPU"],
            memory=info["MemTotal"],
            platform=_platform(os.environ.get("DOCKER_DEFAULT_PLATFORM") or info["Architecture"]),
            limits_cpus=bool(info.get("CpuCfsQuota")),
            limits_memory=bool(info.get("MemoryLimit")),
            has_containerd_store=containerd,
            layers=root if is_here else None,
        )


def _platform(given: str) -> str:
    """In the one spelling that images use."""
    if not (match := re.fullmatch(r"(?:linux/)?(\w+)(/v\d+)?", given.strip().lower(), re.ASCII)):
        raise UsageError(f"DOCKER_DEFAULT_PLATFORM is {given!r}. Set it to a Linux platform such as linux/amd64.")
    return f"linux/{_ARCHITECTURES.get(match[1], match[1])}{match[2] or ''}"
