"""What an engine says of itself. It may be in a VM or on another machine, so the host's figures are not its own."""

import os
import socket
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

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
        native = f"linux/{_ARCHITECTURES.get(info['Architecture'], info['Architecture'])}"
        return cls(
            version=info["ServerVersion"],
            cpus=info["NCPU"],
            memory=info["MemTotal"],
            platform=os.environ.get("DOCKER_DEFAULT_PLATFORM") or native,
            limits_cpus=bool(info.get("CpuCfsQuota")),
            limits_memory=bool(info.get("MemoryLimit")),
            has_containerd_store=containerd,
            layers=root if is_here else None,
        )
