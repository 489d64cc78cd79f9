"""A Harbor environment over the Docker SDK. It needs no Compose, and starts in a fraction of a second."""

import asyncio
from pathlib import Path
from typing import Any

from harbor.environments.base import BaseEnvironment, ExecResult
from harbor.environments.capabilities import EnvironmentCapabilities
from harbor.models.task.config import NetworkMode, NetworkPolicy

from legoflow_curator.sandbox.container import Container, Resources
from legoflow_curator.sandbox.engine import Engine
from legoflow_curator.sandbox.images import build_image
from legoflow_curator.sandbox.registry import ensure_image

_LOG_FOLDERS = ("/logs/agent", "/logs/verifier", "/logs/artifacts")


class SdkEnvironment(BaseEnvironment):
    """A container has the network only where the task leaves it open throughout, and `offline` is not set.

    An allowlist is enforced by allowing nothing, which suits NOP and Oracle but not an agent that calls a model.
    """

    def __init__(
        self,
        *args: Any,
        labels: dict[str, str] | None = None,
        offline: bool = False,
        patience: float = 1,
        **kwargs: Any,
    ) -> None:
        self._labels = labels
        self._offline = offline
        self._patience = patience
        self._container: Container | None = None
        super().__init__(*args, **kwargs)

    @staticmethod
    def type() -> str:
        return "curator"

    @property
    def capabilities(self) -> EnvironmentCapabilities:
        return EnvironmentCapabilities(
            disable_internet=True,
            network_allowlist=True,
            network_allowlist_hostnames=True,
            network_allowlist_wildcard_hostnames=True,
            dynamic_network_policy=True,
        )

    @property
    def container(self) -> Container:
        if self._container is None:
            raise RuntimeError("The environment has not started.")
        return self._container

    def _validate_definition(self) -> None:
        if (self.environment_dir / "docker-compose.yaml").exists():
            raise ValueError("This task has several services. Run it with --env docker.")
        if not self.task_env_config.docker_image and not (self.environment_dir / "Dockerfile").exists():
            raise FileNotFoundError(f"{self.environment_dir} has no Dockerfile, and task.toml names no image.")

    async def _apply_network_policy(self, network_policy: NetworkPolicy) -> None:
        """The container was started under the strictest of its policies."""

    async def start(self, force_build: bool) -> None:
        await asyncio.to_thread(self._start)
        await self._upload_environment_dir_after_start()

    def _start(self) -> None:
        engine, config = Engine.connect(self._labels), self.task_env_config
        image = config.docker_image or build_image(
            engine, self.environment_dir, config.build_timeout_sec * self._patience
        )
        if config.docker_image:
            ensure_image(engine, image)
        policies = [self._network_policy, *self._phase_network_policies]
        network = not self._offline and all(policy.network_mode == NetworkMode.PUBLIC for policy in policies)
        resources = Resources(config.cpus or Resources.cpus, config.memory_mb or Resources.memory_mb)
        self._container = Container(engine, image, resources, network=network)
        self._container.make_folders(_LOG_FOLDERS)

    async def stop(self, delete: bool) -> None:
        if self._container:
            await asyncio.to_thread(self._container.close)

    async def exec(
        self,
        command: str,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        timeout_sec: int | None = None,
        user: str | int | None = None,
    ) -> ExecResult:
        who = self._resolve_user(user)
        call = asyncio.to_thread(
            self.container.run,
            ["bash", "-c", command],
            user="" if who is None else str(who),
            cwd=cwd or self.task_env_config.workdir,
            env=self._merge_env(env),
        )
        done = await asyncio.wait_for(call, timeout_sec)
        return ExecResult(stdout=done.output, stderr="", return_code=done.code)

    async def upload_file(self, source_path: Path | str, target_path: str) -> None:
        await asyncio.to_thread(self.container.upload, Path(source_path), target_path)

    async def upload_dir(self, source_dir: Path | str, target_dir: str) -> None:
        await asyncio.to_thread(self.container.upload, Path(source_dir), target_dir)

    async def download_file(self, source_path: str, target_path: Path | str) -> None:
        content = await asyncio.to_thread(self.container.read, source_path)
        if content is None:
            raise FileNotFoundError(source_path)
        Path(target_path).parent.mkdir(parents=True, exist_ok=True)
        Path(target_path).write_bytes(content)

    async def download_dir(self, source_dir: str, target_dir: Path | str) -> None:
        await asyncio.to_thread(self.container.download, source_dir, Path(target_dir))
