"""Stand-ins for what needs Docker: the engine's images, a recipe's build, and a Harbor environment."""

import asyncio
import threading
from pathlib import Path
from types import SimpleNamespace

from harbor.environments.base import BaseEnvironment, ExecResult

from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.sandbox.engine import IMAGE_LABEL

PAPER = f"{__name__}:PaperEnvironment"


class PaperEngine:
    """It holds images, each unused for years, and no container. Unlike ours, it would remove anybody's image."""

    def __init__(self):
        self.images = {}
        self.facts = SimpleNamespace(cpus=2, memory=2**34, platform="linux/amd64")
        self.client = SimpleNamespace(api=SimpleNamespace(images=lambda all: list(self.images.values())))

    def add(self, name, *, ours=True, created=0):
        labels = {IMAGE_LABEL: "1"} if ours else {}
        self.images[name] = {
            "Id": name,
            "ParentId": "",
            "Size": 1,
            "Created": created,
            "RepoTags": [name],
            "Labels": labels,
        }

    def image_id(self, name):
        return name if name in self.images else None

    def has_image(self, name, platform):
        return name in self.images

    def remove_image(self, name):
        self.images.pop(name, None)

    def containers(self, labels):
        return {}


class Builds:
    """In place of `Builder.build`. Nothing installs, so every pull request that gets this far is rejected."""

    def __init__(self):
        self.recipes = {}
        self.meanwhile = lambda: None
        self._lock = threading.Lock()

    def __call__(self, builder, recipe, folder, moment):
        with self._lock:
            self.recipes.setdefault(builder.change.pr.number, []).extend([] if moment.is_shared else [recipe])
        self.meanwhile()
        raise Halt(Reason.INSTALL_FAILED, "It does not install.")

    def tried(self):
        """The pull requests that were built since the last call, in order."""
        numbers, self.recipes = list(self.recipes), {}
        return numbers


class PaperEnvironment(BaseEnvironment):
    """Runs nothing. The reward is 1 if the solution was started, and the tests take `seconds`."""

    seconds = 0
    on_start = staticmethod(lambda task: None)
    solved = False

    @staticmethod
    def type():
        return "paper"

    async def start(self, force_build):
        self.on_start(self.environment_dir.parent.name)

    async def exec(self, command, **options):
        self.solved |= "solve.sh" in command and not (self.environment_dir / "unsolvable").exists()
        if "test-stdout" in command:
            await asyncio.sleep(self.seconds)
        return ExecResult(stdout="", stderr="", return_code=0)

    async def download_dir(self, source_dir, target_dir):
        if str(source_dir).endswith("verifier"):
            Path(target_dir, "reward.txt").write_text(str(int(self.solved)))
            Path(target_dir, "test-stdout.txt").write_text(f"graded: {int(self.solved)}")

    async def _nothing(self, *arguments, **options):
        pass

    stop = upload_file = upload_dir = download_file = _nothing

    def _validate_definition(self):
        pass
