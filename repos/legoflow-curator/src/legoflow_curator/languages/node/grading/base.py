"""What the JavaScript runners share: trusted settings, the installed tools, and the channel for results."""

import json
import os
import re
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from legoflow_curator.grader import paths, tree
from legoflow_curator.grader.channel import named_channel
from legoflow_curator.grader.namesakes import expectations, namesakes
from legoflow_curator.grader.report import Breakage, Observation, Result
from legoflow_curator.grader.restarts import past_crashes
from legoflow_curator.grader.runner import Runner
from legoflow_curator.grader.shell import Shell

from .events import TYPE_CHECK, read_events
from .planting import SENTRY, WATCHER, Dialect, Plot

MODULES = Path("/opt/node/project")
"""The repository's folders, with nothing in them but manifests and installed packages."""
STEERING_KEYS = ("name", "scripts", "jest", "mocha", "ava", "tap", "vitest", "babel", "nyc", "c8", "ts-node", "esm")
"""The keys of package.json that reach the tests. A package that is named like a runner is imported in its place."""
DRIVERS = Path(__file__).parent / "drivers"
SHARED_DRIVERS = ("node_events.cjs", "node_types.cjs", WATCHER.name, SENTRY.name)
_LONGEST_PATTERN = 100_000
"""Linux takes no longer argument."""
_CONFIGS = (
    *("jest*.config.*", "jest.*.json", "jest-preset.*", "vite.config.*", "vitest*.config.*", "vitest.projects.*"),
    *(".mocharc*", "mocha.opts", ".taprc", "ava.config.*", "node.config.json", "tsconfig*.json", "jsconfig.json"),
    *(".babelrc*", "babel.config.*", ".swcrc", "postcss.config.*", ".postcssrc*", ".nycrc*", "nyc.config.*", ".c8rc*"),
    *(
        "jasmine*.json",
        "jasmine.*js",
        ".npmrc",
        ".yarnrc*",
        ".pnp*",
        ".env",
        ".env.*",
        ".tap/*",
        "node_modules",
        "node_modules/*",
    ),
)


class NotInstalled(Exception):
    pass


@dataclass(frozen=True)
class Tool:
    script: str
    major: int


class NodeRunner(Runner):
    """Options: `arguments` for the runner, `node_arguments` for Node, and `env`; `hooks`, the files that the settings
    load; `manifests`, the steering keys of each package.json that the fix changes; `typecheck`, the targets that must
    pass the type checker too."""

    protected = tuple(f"*/{name}" for name in _CONFIGS)
    together: ClassVar[bool] = False
    """Whether the tool keeps the files of one run apart by itself."""
    dialect: ClassVar[Dialect]

    @abstractmethod
    def command(self, reporter: str, files: Sequence[str]) -> list[str]:
        """Node's arguments, to run `files` with the driver `reporter`."""

    def batches(self, targets: list[str]) -> list[list[str]]:
        """The files that share one start of the tool."""
        return [targets] if self.together else [[target] for target in targets]

    def selecting(self, pattern: str) -> list[str]:
        """More arguments, to run only the tests whose whole title matches. A driver finds it in CURATOR_TITLES."""
        return []

    @property
    def arguments(self) -> list[str]:
        return list(self.options.get("arguments", []))

    def admit(self, path: str, submitted: bytes | None, trusted: bytes | None) -> bytes | None:
        if path in self.options.get("hooks", []):
            return trusted
        admitted = super().admit(path, submitted, trusted)
        return self._steered(path, admitted) if path in self.options.get("manifests", {}) else admitted

    def run(self, shell: Shell) -> Iterator[Observation]:
        for path in self.options.get("manifests", {}):
            current = tree.read(paths.SOURCE / path)
            if current and (content := self._steered(path, current.content)) and content != current.content:
                tree.place(paths.SOURCE, path, tree.File(content), force=True)
        # Tools load what is in a folder of this name as it is, and Vite reads no other outside the project.
        folder = shell.folder("node_modules")
        drivers = {name: str(shell.readable(DRIVERS / name).rename(folder / name)) for name in self.drivers}
        shell.env |= {"TMPDIR": str(shell.folder("tmp")), **self.options.get("env", {})}
        runnable = [target for target in self.spec.targets if not is_for_types_only(target)]
        runnable = [target for target in runnable if target not in self.options.get("types_only", [])]
        runnable = [target for target in runnable if not self.spec.tests or self._titles([target])]
        try:
            for batch in filter(None, self.batches(runnable)):
                yield from past_crashes(shell, batch, partial(self._once, shell, drivers[self.drivers[0]]))
        except NotInstalled as missing:
            yield Breakage("crash", f"Cannot find module '{missing}': the recipe does not install the test runner.")
        typed = [target for target in self.spec.targets if target in self.options.get("typecheck", [])]
        if typed := [target for target in typed if not self.spec.tests or f"{target}::{TYPE_CHECK}" in self.spec.tests]:
            checked = _listen(shell, [drivers["node_types.cjs"], TYPE_CHECK, *self._relative(typed)], typed)
            yield from (item for item in checked if isinstance(item, Result))

    def _once(self, shell: Shell, reporter: str, batch: Sequence[str]) -> Iterator[Observation]:
        command = self.command(reporter, self._relative(batch))
        plot = Plot(self.dialect, namesakes(self.spec, _without_number), expectations().excused)
        changed = set(self.spec.test_files).intersection(self.spec.targets)
        with plot.planted_in(batch if self.together else batch[-1:], changed or batch):
            pattern = shell.env["CURATOR_TITLES"] = self._pattern(batch, plot.titles)
            shell.env["CURATOR_FILES"] = str(len(batch))
            command += self.selecting(pattern) if pattern else []
            return _listen(shell, [*self.options.get("node_arguments", []), *command], batch, plot)

    def tool(self, package: str) -> Tool:
        """Root's own copy comes first. The other serves a recipe that installs somewhere else."""
        starts = (root / self.spec.workdir for root in (MODULES, paths.SOURCE))
        for folder in (above / "node_modules" / package for start in starts for above in (start, *start.parents)):
            if (folder / "package.json").is_file():
                manifest = json.loads((folder / "package.json").read_text())
                script = manifest["bin"] if isinstance(manifest["bin"], str) else manifest["bin"][package]
                return Tool(str((folder / script).resolve()), int(manifest["version"].partition(".")[0]))
        raise NotInstalled(package)

    def _titles(self, targets: Sequence[str]) -> list[str]:
        return [title for target in targets for title in self.named_tests(f"{target}::") if title != TYPE_CHECK]

    def _pattern(self, targets: Sequence[str], planted: Sequence[str]) -> str:
        pattern = title_pattern([*self._titles(targets), *planted]) if self.spec.tests else ""
        return pattern if len(pattern) <= _LONGEST_PATTERN else ""

    def _relative(self, targets: Sequence[str]) -> list[str]:
        files = (os.path.relpath(target, self.spec.workdir) for target in targets)
        return [f"./{file}" if file.startswith("-") else file for file in files]

    def _steered(self, path: str, content: bytes | None) -> bytes | None:
        """`content`, with the steering keys as the real fix leaves them."""
        if content is None:
            return None
        try:
            manifest: dict[str, Any] = dict(json.loads(content))
        except (ValueError, TypeError, RecursionError):
            manifest = {}
        free = {key: value for key, value in manifest.items() if key not in STEERING_KEYS}
        steered = free | self.options["manifests"][path]
        return content if steered == manifest else json.dumps(steered, indent=2).encode()


def title_pattern(titles: Sequence[str]) -> str:
    """Matches these titles, however a tool joins their parts, and may match more. Empty where there are none.

    Tests that share a title are told apart by a number, so all of them must run for the numbers to stay the same.
    """
    words = (re.findall(r"\w+", _without_number(title), re.ASCII) for title in titles)
    return "|".join(sorted({r"\W+".join(title) + r"[\W\d]*$" for title in words}))


def _without_number(test: str) -> str:
    return re.sub(r" #\d+\Z", "", test)


def is_for_types_only(path: str) -> bool:
    return ".test-d." in path or ".spec-d." in path


def _listen(
    shell: Shell, arguments: Sequence[str], targets: Sequence[str], plot: Plot | None = None
) -> Iterator[Observation]:
    with named_channel(shell) as channel:
        done = shell.run(["node", *arguments], env={"CURATOR_EVENTS": str(channel.stream.name), **channel.env})
        events = channel.events()
    return plot.read(events, targets, done) if plot else read_events(events, targets, done)
