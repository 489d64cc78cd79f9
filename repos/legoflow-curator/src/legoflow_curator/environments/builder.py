"""Builds a recipe into a task's image: base, toolchain, frozen dependencies, then the buggy source."""

import hashlib
import re
import shlex
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from legoflow_curator.clock import Clock
from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.environments.ahead import source_ahead
from legoflow_curator.environments.context import BuildContext, snapshot
from legoflow_curator.environments.frozen import SharedFreeze
from legoflow_curator.environments.period import Moment
from legoflow_curator.files import write_atomic
from legoflow_curator.grader import paths
from legoflow_curator.languages import load_language
from legoflow_curator.sandbox.container import Container
from legoflow_curator.sandbox.engine import NO_SPACE, Engine
from legoflow_curator.sandbox.images import BuildFailed, build_image
from legoflow_curator.sources.change import Change
from legoflow_curator.sources.git import Tree

STEP_TIMEOUT = 1800
_UNSOLVABLE = 3
TOOLCHAIN_CHECK = (
    "apt-get update -qq -o APT::Update::Error-Mode=any\n/usr/bin/python3 /opt/curator/toolchain.py solve zlib"
)
_BLIP = re.compile(
    r"(?i)\b(429|50[234]) (too many|bad gateway|service|gateway)|connection (reset|refused)|timed out"
    r"|ETIMEDOUT|ECONNRESET|EAI_AGAIN|temporary failure"
)


@dataclass(frozen=True)
class Environment:
    recipe: Recipe
    folder: Path
    """The task's environment/."""
    image: str
    build_seconds: float
    """What the project's own build took."""


@dataclass(frozen=True)
class Builder:
    engine: Engine
    change: Change
    clock: Clock
    base_image: str
    state: Path
    """Where pins are kept, so that a workspace's tasks share one layer for each toolchain."""
    on_shared: Callable[[str, str], object]
    """Is given the toolchain's image and the dependencies' as soon as they exist, before the project is built."""
    reuse: bool = True
    """Whether a freeze may be taken from other pull requests."""

    def build(self, recipe: Recipe, folder: Path, moment: Moment) -> Environment:
        """Write environment/ at `folder`, which must not exist, and build it."""
        context = BuildContext(folder, self.change, recipe, self.base_image, self.engine.facts.platform)
        with self.clock.counting("installs"), self.clock.counting("toolchain"):
            toolchain = self.toolchain(context)
        with source_ahead(self.engine, context, self.clock.left(STEP_TIMEOUT)) as add_source:
            with self.clock.counting("installs"):
                check = load_language(self.change.language).registry_check
                self._online(lambda: self._freeze(context, toolchain, moment), toolchain, check)
                context.write_dependencies()
                shared = self._online(lambda: self._image(context, "deps", Reason.INSTALL_FAILED), toolchain, check)
            self.on_shared(toolchain, shared)
            add_source()
            started = time.monotonic()
            remote = self.change.pr.public_url
            reachable = f"git ls-remote {shlex.quote(remote)} HEAD" if remote else ""
            with self.clock.counting("build"):
                image = self._online(lambda: self._image(context, "task", Reason.BUILD_FAILED), toolchain, reachable)
        return Environment(recipe, folder, image, time.monotonic() - started)

    def toolchain(self, context: BuildContext) -> str:
        context.write_base()
        base = self._image(context, "base", Reason.REGISTRY)
        context.write_toolchain(self._pins(base, context.recipe.toolchain), self._pins(base, context.recipe.tools))
        return self._online(lambda: self._image(context, "toolchain", Reason.INSTALL_FAILED), base, TOOLCHAIN_CHECK)

    def checkout(self, context: BuildContext, image: str, tree: Tree) -> Container:
        """A container with the network, and with `tree` in /app/src."""
        container = Container(self.engine, image, network=True)
        try:
            archives = {"/tmp/source.tar": snapshot(tree), "/tmp/submodules.tar": self.change.submodules}
            container.write(archives | self._deps_files(context.recipe.files))
            done = container.run(context.render("checkout.sh"), timeout=self.clock.left(STEP_TIMEOUT))
            if done.code:
                raise Halt(Reason.DOCKER, "The source could not be unpacked in a container.", done.output)
        except BaseException:
            container.close()
            raise
        return container

    def _deps_files(self, own: dict[str, str]) -> dict[str, bytes]:
        files = load_language(self.change.language).helper_files() | own
        return {str(paths.DEPS / name): text.encode() for name, text in files.items()}

    def _pins(self, base: str, specs: tuple[str, ...]) -> str:
        if not specs:
            return ""
        key = hashlib.sha256(repr(sorted(specs)).encode()).hexdigest()[:16]
        saved = self.state / "toolchains" / self.engine.facts.platform / f"{key}.jsonl"
        if not saved.exists():
            with Container(self.engine, base, network=True) as container:
                done = container.run(_solve_command(specs), timeout=self.clock.left(600))
            if done.code == _UNSOLVABLE:
                raise Halt(Reason.INSTALL_FAILED, f"conda-forge has no {', '.join(specs)}.", done.output)
            if done.code:
                raise Halt(Reason.REGISTRY, "conda-forge cannot be reached from a container.", done.output)
            write_atomic(saved, "".join(f"{pin}\n" for pin in re.findall(r"(?m)^pin (.+)$", done.output)))
        return saved.read_text()

    def _freeze(self, context: BuildContext, image: str, moment: Moment) -> None:
        recipe = context.recipe
        if not recipe.freeze and not recipe.files:
            return
        shared = SharedFreeze.of(self.state / "frozen", self.change, recipe, image, moment) if self.reuse else None
        if shared and shared.restore(context.deps):
            return
        self.clock.note(f"Resolving the dependencies as of {moment.stamp}.")
        with self.checkout(context, image, moment.tree) as container:
            script = context.render("freeze.sh")
            done = container.run(script, env={"AS_OF": moment.stamp}, timeout=self.clock.left(STEP_TIMEOUT))
            if done.code:
                reason = Reason.DISK if NO_SPACE in done.output.lower() else Reason.INSTALL_FAILED
                raise Halt(reason, "The dependencies could not be resolved.", done.output)
            container.download(str(paths.DEPS), context.deps)
        if shared:
            shared.keep(context.deps)

    def _image(self, context: BuildContext, kind: str, reason: Reason) -> str:
        what = {"task": "the project", "deps": "the dependencies"}.get(kind, f"the {kind} image")
        self.clock.note(f"Building {what}.")
        try:
            return build_image(self.engine, context.folder, self.clock.left(STEP_TIMEOUT), kind)
        except BuildFailed as failure:
            self.clock.left()
            reason, ending = (Reason.TIMEOUT, "timed out") if failure.timed_out else (reason, "failed")
            raise Halt(reason, f"The build of {what} {ending}.", failure.log) from failure

    def _online[T](self, step: Callable[[], T], image: str, check: str) -> T:
        """Run a step that downloads. Its failure counts against the recipe only if `check` shows the registry is up."""
        try:
            return step()
        except Halt as failure:
            if failure.is_error or not check:
                raise
            with Container(self.engine, image, network=True) as container:
                container.write(self._deps_files({}))
                done = container.run(check, cwd="/tmp", timeout=120)
            if done.code:
                detail = "A package registry or the repository's remote cannot be reached from a container."
                raise Halt(Reason.REGISTRY, detail, f"{failure.log}\n{done.output}") from failure
            if not _BLIP.search(failure.log):
                raise
        return step()


def _solve_command(specs: tuple[str, ...]) -> str:
    return shlex.join(["/usr/bin/python3", "/opt/curator/toolchain.py", "solve", *specs])
