"""A real `harbor run` with no Docker. The instruction scripts the agent, and the environment only remembers."""

import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

from harbor.agents.installed.base import NonZeroAgentExitCodeError
from harbor.agents.nop import NopAgent
from harbor.environments.capabilities import EnvironmentCapabilities

from tests.support.cli import ROOT, clean_env
from tests.support.dockerless import PaperEnvironment

_TURNS = Counter()


class ApiRateLimitError(Exception):
    """Harbor knows an error by its name."""


class Player(NopAgent):
    """Each line of the instruction is one trial: the patch, the reward, and maybe what goes wrong."""

    @staticmethod
    def name():
        return "player"

    async def run(self, instruction, environment, context):
        lines = instruction.strip().splitlines()
        patch, reward, *trouble = lines[_TURNS[instruction] % len(lines)].split()
        _TURNS[instruction] += 1
        environment.patch, environment.solved = patch, reward == "1"
        if trouble:
            raise {"crash": NonZeroAgentExitCodeError, "outage": ApiRateLimitError}[trouble[0]](trouble[0])


class TreeEnvironment(PaperEnvironment):
    """Its tree holds the patch, and what a solver's git and test runs leave, which is never the same twice."""

    patch = ""

    @property
    def capabilities(self):
        return EnvironmentCapabilities(
            disable_internet=True, network_allowlist=True, network_allowlist_hostnames=True, dynamic_network_policy=True
        )

    async def _apply_network_policy(self, network_policy):
        pass

    async def download_dir(self, source_dir, target_dir):
        await super().download_dir(source_dir, target_dir)
        if str(source_dir) == "/app/src":
            files = {"core.py": self.patch, ".gitignore": "/build/\n", ".cache/.gitignore": "*\n"}
            files |= dict.fromkeys((".git/index", "build/a.o", "__pycache__/a.pyc", ".cache/last"), os.urandom(8).hex())
            files["planted/result.json"] = '{"trial_name": "planted"}'
            for name, text in files.items():
                Path(target_dir, name).parent.mkdir(parents=True, exist_ok=True)
                Path(target_dir, name).write_text(text)


def harbor_run(root, tasks, name, *options):
    """Gives the job's folder."""
    command = [Path(sys.executable).with_name("harbor"), "run", "-p", tasks, "-o", "jobs", "--job-name", name, "-n", 1]
    command += ["-e", f"{__name__}:TreeEnvironment", "--quiet", "--yes", *options]
    environment = clean_env(root / ".home", PYTHONPATH=os.pathsep.join([str(ROOT), os.environ.get("PYTHONPATH", "")]))
    done = subprocess.run(list(map(str, command)), cwd=root, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return root / "jobs" / name
