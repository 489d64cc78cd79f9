"""Builds images, each under a name that its inputs determine, so that no image is built twice."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from legoflow_curator.domain.outcome import Halt
from legoflow_curator.files import machine_folder
from legoflow_curator.sandbox.builders import BuildFailed as BuildFailed
from legoflow_curator.sandbox.builders import ClassicBuild, build_with_compose, has_compose, is_own_recipe
from legoflow_curator.sandbox.engine import Engine, docker_errors

SOURCE_STAGE = "source"


def image_name(context: Path, kind: str = "task") -> str:
    total = hashlib.sha256()
    for path in sorted(context.rglob("*")):
        if path.is_symlink() or path.is_file():
            content = os.fsencode(path.readlink()) if path.is_symlink() else path.read_bytes()
            total.update(os.fsencode(path.relative_to(context)) + b"\0" + hashlib.sha256(content).digest())
    return f"curator-{kind}:{total.hexdigest()[:24]}"


def usage_marker(name: str) -> Path:
    """A file whose time says when the image was last needed."""
    return machine_folder("images") / name.replace(":", "@")


def contents_index(image_id: str) -> Path:
    """Where the leak scan keeps its index of an image, for as long as the image exists."""
    return machine_folder("indexes") / f"{image_id.removeprefix('sha256:')}.index"


def build_image(engine: Engine, context: Path, timeout: float, kind: str = "task", *, offline: bool = False) -> str:
    """The name of the image of `context`, built now unless it exists. Others who want it meanwhile wait for it."""
    name = image_name(context, kind)
    with FileLock(f"{usage_marker(name)}.lock"):
        usage_marker(name).touch()
        if engine.image_id(name) is None:
            _build(engine, context, name, timeout, offline)
    return name


def _build(engine: Engine, context: Path, name: str, timeout: float, offline: bool) -> None:
    if not is_own_recipe(context) and has_compose():
        return build_with_compose(engine, context, name, timeout)
    build = ClassicBuild(engine, context, timeout, offline)
    try:
        return build.run(name)
    finally:
        with suppress(Halt):
            _settle_stages(engine, build.finished if is_own_recipe(context) else {})


def _settle_stages(engine: Engine, stages: Mapping[str, str]) -> None:
    """A shared stage gets a name, or it would go with the first image on it. The one that saw the fix is removed."""
    for stage, image in stages.items():
        if stage not in ("", SOURCE_STAGE):
            with docker_errors():
                tags = engine.client.images.get(image).tags
            if not tags:
                add_name(engine, image, f"curator-{stage}:{image.removeprefix('sha256:')[:24]}")
    if SOURCE_STAGE in stages:
        engine.remove_image(stages[SOURCE_STAGE])


def add_name(engine: Engine, image: str, name: str) -> None:
    """Under a name that starts with `curator-`, an image stays until the disk budget or `clean` takes it."""
    usage_marker(name).touch()
    repository, _, tag = name.partition(":")
    with docker_errors():
        engine.client.api.tag(image, repository, tag)


def discard_image(engine: Engine, name: str) -> None:
    """Remove an image that was one pull request's own, and its marks. Where that fails, it is evicted later."""
    with suppress(Halt):
        engine.remove_image(name)
    for path in (usage_marker(name), Path(f"{usage_marker(name)}.lock")):
        path.unlink(missing_ok=True)
