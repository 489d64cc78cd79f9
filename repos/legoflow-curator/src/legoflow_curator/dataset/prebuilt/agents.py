"""An agent's program as a layer, for a solver whose network is closed and who therefore cannot install it."""

import shutil
import tempfile
from pathlib import Path

from legoflow_curator.dataset.choices import AGENTS
from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.files import packaged
from legoflow_curator.sandbox.dockerfile import Stage
from legoflow_curator.sandbox.engine import IMAGE_LABEL, Engine
from legoflow_curator.sandbox.images import BuildFailed, build_image
from legoflow_curator.sandbox.layers import Layer, saved_image
from legoflow_curator.sandbox.portable import Porter
from legoflow_curator.templating import render

_HOME = "/opt/agents"
_TEMPLATES = "dataset/prebuilt/templates"
_BUILD_SECONDS = 1800


def agent_layer(engine: Engine, porter: Porter, agent: str, base: Stage) -> Layer:
    """`agent` is NAME==VERSION. It is installed on the task's own base image, and for its platform."""
    name, _, version = agent.partition("==")
    values = {"base_image": base.parent, "platform": base.platform, "label": IMAGE_LABEL, "version": version}
    dockerfile = render(
        f"{_TEMPLATES}/Dockerfile.j2", **values, installer=AGENTS[name].installer, home=f"{_HOME}/{name}"
    )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "Dockerfile").write_text(dockerfile)
        shutil.copyfile(packaged(f"{_TEMPLATES}/{name}.sh"), Path(folder, "install.sh"))
        try:
            image = build_image(engine, Path(folder), _BUILD_SECONDS, "agent")
        except BuildFailed as failure:
            remedy = "Check the version, and that a container reaches the package registries."
            raise Halt(Reason.REGISTRY, f"{agent} could not be installed. {remedy}", failure.log) from failure
    with saved_image(engine, image) as saved:
        return porter.last_step(saved, (_HOME, "/usr/local/bin/"))
