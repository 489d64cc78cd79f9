"""Writes a task's environment/ folder, one stage of the Dockerfile after another."""

import gzip
import shutil
from pathlib import Path
from typing import Literal

from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.files import packaged
from legoflow_curator.grader import paths
from legoflow_curator.grader.shell import base_environment
from legoflow_curator.sandbox.engine import IMAGE_LABEL
from legoflow_curator.sandbox.images import SOURCE_STAGE
from legoflow_curator.sources.change import Change, Diff
from legoflow_curator.sources.git import RAW_ATTRIBUTES, Tree
from legoflow_curator.tasks.layout import SNAPSHOT_NAME
from legoflow_curator.templating import render

Stage = Literal["base", "toolchain", "dependencies", "source", "task"]


def snapshot(tree: Tree) -> bytes:
    """The tree as a tar archive, byte for byte."""
    # A file that the clone lacks has no size, and reading it names the cause.
    tree.preload(path for path, entry in tree.entries.items() if not entry.size)
    return tree.repo.git("archive", "--format=tar", tree.name)


class BuildContext:
    """Each stage's Dockerfile is a part of the task's, so Docker's cache carries the layers over."""

    def __init__(self, folder: Path, change: Change, recipe: Recipe, base_image: str, platform: str = "") -> None:
        self.folder = folder
        self.change = change
        self.recipe = recipe
        self.base_image = base_image
        self.platform = platform

    @property
    def deps(self) -> Path:
        return self.folder / "deps"

    def write_base(self) -> None:
        self.folder.mkdir(parents=True)
        shutil.copyfile(packaged("environments/templates/toolchain.py"), self.folder / "toolchain.py")
        self._write_dockerfile("base")

    def write_toolchain(self, toolchain: str, tools: str) -> None:
        for name, lock in (("toolchain", toolchain), ("tools", tools)):
            if lock:
                (self.folder / f"{name}.lock").write_text(lock)
        if self.recipe.prepare:
            (self.folder / "prepare.sh").write_text(self.render("prepare.sh"))
        if self.recipe.services:
            (self.folder / paths.START_SERVICES).write_text(self.render("start-services.sh"))
        self._write_dockerfile("toolchain")

    def write_dependencies(self) -> None:
        self.deps.mkdir(exist_ok=True)
        (self.deps / "install.sh").unlink(missing_ok=True)
        (self.deps / "install.sh").write_text(self.render("install.sh"))
        self._write_dockerfile("dependencies")

    def write_source(self) -> None:
        if not self.change.pr.public_url:
            (self.folder / SNAPSHOT_NAME).write_bytes(gzip.compress(snapshot(self.change.merged), 6, mtime=0))
        if self.change.submodules:
            (self.folder / "submodules.tar.gz").write_bytes(gzip.compress(self.change.submodules, 6, mtime=0))
        (self.folder / "bug.patch").write_bytes(Diff(self.change.merged, self.change.base).patch())
        (self.folder / "build.sh").write_text(self.render("build.sh"))
        self._write_dockerfile("source")

    def write_task(self) -> None:
        self._write_dockerfile("task")

    def render(self, template: str, **values: object) -> str:
        shared = {"paths": paths, "recipe": self.recipe, "attributes": RAW_ATTRIBUTES, "version": self.change.version}
        return render(f"environments/templates/{template}.j2", **shared, **values)

    def _write_dockerfile(self, stage: Stage) -> None:
        text = self.render(
            "Dockerfile",
            stage=stage,
            base_image=self.base_image,
            platform=self.platform,
            label=IMAGE_LABEL,
            source_stage=SOURCE_STAGE,
            env=[f'{name}="{_escape(value)}"' for name, value in base_environment(self.recipe.env).items()],
            remote=self.change.pr.public_url,
            submodules=bool(self.change.submodules),
            commit=self.change.pr.merge_commit,
        )
        (self.folder / "Dockerfile").write_text(text)


def _escape(value: str) -> str:
    return value.replace("\\", "\\\\").replace('"', '\\"').replace("$", "\\$")
