"""Builds a task from nothing, and tells a build that has rotted from a registry that is down."""

import re

from legoflow_curator.domain.outcome import BrokenTask, Halt, Reason
from legoflow_curator.environments.builder import TOOLCHAIN_CHECK
from legoflow_curator.gates.candidate import Candidate
from legoflow_curator.grader import paths
from legoflow_curator.languages import load_language
from legoflow_curator.sandbox.container import Container
from legoflow_curator.sandbox.engine import IMAGE_LABEL
from legoflow_curator.sandbox.images import SOURCE_STAGE, BuildFailed, build_image
from legoflow_curator.tasks.metadata import read_metadata

_BUILD_SECONDS = 600
_CHECK_SECONDS = 120


def build_afresh(candidate: Candidate, run: str) -> str:
    """The candidate must be a staged copy. Tasks of one `run` share layers with each other, and with no earlier build.

    Raises `Halt`. It is a verdict only where the build fails twice, and the registries answer after each time.
    """
    task = candidate.task
    if task.environment.is_symlink():
        raise BrokenTask(f"{task.id}: environment is a symbolic link. Put a copy of its target in its place.")
    text = re.sub(
        rf"(?m)^LABEL {re.escape(IMAGE_LABEL)}=.*", rf"\g<0> dev.curator.fresh={run}", task.dockerfile.read_text()
    )
    task.dockerfile.unlink()
    task.dockerfile.write_text(text)
    seconds = task.read_toml().get("environment", {}).get("build_timeout_sec", _BUILD_SECONDS)
    for _ in range(2):
        try:
            return build_image(candidate.engine, task.environment, seconds)
        except BuildFailed as failure:
            log = failure.log
            if doubt := _doubt(candidate, failure):
                raise Halt(Reason.REGISTRY, f"The image does not build, and {doubt}.", log) from failure
    raise Halt(Reason.BUILD_FAILED, "The image no longer builds, though the registries answer.", log)


def _doubt(candidate: Candidate, failure: BuildFailed) -> str | None:
    """Why the failure may not be the task's."""
    stages, task = failure.finished, candidate.task
    if failure.timed_out:
        return "it ran out of time, which may be this machine's fault"
    if "base" not in stages:
        return "that is in the step that all tasks share"
    if "dependencies" in stages and SOURCE_STAGE not in stages and not task.snapshot.exists():
        return "its repository does not give the commit. If that lasts, `reject` the task"
    language = load_language(read_metadata(task).language or "")
    check = language.registry_check if "toolchain" in stages else TOOLCHAIN_CHECK
    with Container(candidate.engine, stages.get("toolchain", stages["base"]), network=True) as container:
        container.write({str(paths.DEPS / name): text.encode() for name, text in language.helper_files().items()})
        done = container.run(check or TOOLCHAIN_CHECK, cwd="/tmp", timeout=_CHECK_SECONDS)
    return "a package registry cannot be reached from a container" if done.code else None
