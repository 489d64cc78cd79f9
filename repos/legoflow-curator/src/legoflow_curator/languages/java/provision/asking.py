"""Asks Gradle to describe a build, again and again while there is a plugin to leave out."""

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from legoflow_curator.languages.java.grading.model import LEFT_OUT, ROOT
from legoflow_curator.languages.java.provision import tools
from legoflow_curator.languages.java.provision.plugins import Omissions

HOME = tools.SCRATCH / "gradle-home"
OPTIONS = (
    "--quiet",
    "--no-build-cache",
    "--no-parallel",
    "--init-script",
    str(tools.FILES / "toolchain.gradle"),
    "-Dorg.gradle.configuration-cache=false",
    "-Dorg.gradle.unsafe.configuration-cache=false",
    "-Dorg.gradle.unsafe.isolated-projects=false",
    "-Pkotlin.compiler.execution.strategy=in-process",
    f"-Dorg.gradle.jvmargs=-Xmx1g {tools.QUICK} -Dkotlin.compiler.execution.strategy=in-process",
)
_REQUEST, _ANSWERS, _HOSTS = (tools.SCRATCH / name for name in ("request.json", "answers", "hosts"))
_CAUSE = re.compile(r"(?s)\* (?:Where|What went wrong):\n((?:(?!\* Try).){0,400})")
_MOST_RUNS = 100


class Gradle:
    def __init__(self, version: str, modules: Sequence[str]) -> None:
        self.program = tools.program("gradle", "gradle", version)
        self.modules = modules
        self.omissions = Omissions(ROOT)
        self.on_demand = bool(modules)
        for folder in (HOME / "init.d", _ANSWERS, _HOSTS):
            folder.mkdir(parents=True, exist_ok=True)
        # Only the scripts in there reach buildSrc.
        shutil.copy(tools.FILES / "repositories.gradle", HOME / "init.d")

    def describe(self, *, may_omit: bool) -> list[dict[str, Any]]:
        for _ in range(_MOST_RUNS):
            try:
                self.run("--init-script", str(tools.FILES / "describe.gradle"), ":describeAllForCurator")
                return [json.loads(file.read_text()) for file in sorted(_ANSWERS.iterdir())]
            except subprocess.CalledProcessError as error:
                output = error.output
                print(*_CAUSE.findall(output)[:1], flush=True)
            if not (self.omissions.adapt(output) and may_omit):
                if not self.on_demand or self.omissions.plugins:
                    break
                # A project may count on others having been configured before it.
                self.on_demand = False
        sys.exit(f"{output}\ngradle could not describe the build.")

    def run(self, *arguments: str) -> None:
        request = {"answers": str(_ANSWERS), "hosts": str(_HOSTS), "modules": [str(ROOT / m) for m in self.modules]}
        _REQUEST.write_text(
            json.dumps(request | {"without": self.omissions.libraries, "pruned": self.omissions.plugins})
        )
        own = ["--daemon", f"--gradle-user-home={HOME}", demand_option(on_demand=self.on_demand)]
        tools.run(self.program, *OPTIONS, *own, *arguments, CURATOR_REQUEST=str(_REQUEST))

    def close(self) -> None:
        tools.run(self.program, "--quiet", f"--gradle-user-home={HOME}", "--stop")
        if self.omissions.plugins:
            print(LEFT_OUT + ", ".join(self.omissions.plugins), flush=True)


def demand_option(*, on_demand: bool) -> str:
    return "--configure-on-demand" if on_demand else "--no-configure-on-demand"


def published_name(file: Path) -> str:
    """Gradle's cache calls a file what the module's metadata does, which may not be its name in the repository."""
    for metadata in file.parent.parent.glob("*/*.module"):
        variants = json.loads(metadata.read_bytes()).get("variants", [])
        for item in (item for variant in variants for item in variant.get("files", [])):
            if item["name"] == file.name:
                return str(item["url"]).rpartition("/")[2]
    return file.name
