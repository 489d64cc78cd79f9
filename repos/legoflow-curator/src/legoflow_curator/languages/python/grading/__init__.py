"""pytest, which runs unittest cases and doctests too, by itself or within Django's runner."""

import json
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from legoflow_curator.grader import paths, tree
from legoflow_curator.grader.channel import Event, inherited_channel
from legoflow_curator.grader.namesakes import namesakes
from legoflow_curator.grader.planted import Planted, always_equal, judge
from legoflow_curator.grader.report import Breakage, Observation, Result, Unreached
from legoflow_curator.grader.restarts import past_crashes
from legoflow_curator.grader.runner import Runner
from legoflow_curator.grader.shell import Shell
from legoflow_curator.grader.submission import tracked_paths

VENV = Path("/opt/venv")
_DRIVER = Path(__file__).parent / "drivers/pytest_driver.py"
_GUARDS = _DRIVER.with_name("curator_guards")


class Pytest(Runner):
    """Options: `config_name` and `config`, the trusted settings; `roots`, the folders that are on the import path."""

    protected = (
        "*/sitecustomize*",
        "*/usercustomize*",
        "*.pth",
        "*.py[co]",
        "*/__pycache__/*",
        "*.dist-info/*",
        "*.egg-info/*",
    )
    # The recipe's `rebuild` compiles extensions and catalogues.
    byproducts = ("*.so", "*.o", "*.c", "*.cpp", "*.mo", "*/build/lib*", "*/build/temp*", "*/build/bdist*")
    drivers = (_DRIVER.name, f"{_GUARDS.name}/*.py")

    def admit(self, path: str, submitted: bytes | None, trusted: bytes | None) -> bytes | None:
        if trusted is None and path not in self.spec.fix_paths and self._shadows(path):
            return None
        return super().admit(path, submitted, trusted)

    def graft(self, path: str, source: bytes, part: bytes) -> bytes:
        """The part is a module's doctests, which the driver runs in place of those that its docstrings have."""
        return source

    def _shadows(self, path: str) -> bool:
        """Would this new file be imported in place of the runner, a dependency or the standard library?"""
        for root in self.options.get("roots", ["."]):
            if Path(path).is_relative_to(root) and (parts := Path(path).relative_to(root).parts):
                if (paths.PRISTINE / paths.SOURCE.name / root / parts[0]).is_dir():
                    continue
                name = parts[0].partition(".")[0]
                installed = {entry.name.partition(".")[0] for entry in VENV.glob("lib/*/site-packages/*")}
                if name and (name in sys.stdlib_module_names or name in installed):
                    return True
        return False

    def run(self, shell: Shell) -> Iterator[Observation]:
        # The rebuild may have left something of this name.
        tree.remove(shell.scratch / _GUARDS.name)
        (shell.scratch / _GUARDS.name).mkdir()
        for file in _GUARDS.glob("*.py"):
            shell.write(f"{_GUARDS.name}/{file.name}", file.read_text())
        return past_crashes(shell, self.spec.targets, partial(self._once, shell))

    def _once(self, shell: Shell, targets: Sequence[str]) -> Iterator[Observation]:
        # Beside the project's own, because pytest reads some settings relative to the file.
        config = Path(self.spec.workdir) / f".curator-{self.options.get('config_name', 'pytest.ini')}"
        tree.place(paths.SOURCE, str(config), tree.File(self.options.get("config", "[pytest]\n").encode()), force=True)
        arguments = ["-c", str(paths.SOURCE / config), f"--rootdir={shell.workdir}"]
        arguments += ["-o", f"cache_dir={shell.scratch}/cache", *self.options.get("arguments", [])]
        arguments += ["--doctest-modules"] * bool(self.spec.parts)
        arguments += [str(paths.SOURCE / target) for target in targets]
        selection = shell.write("selection.json", json.dumps(self._selection()))
        per_test = self.spec.test_timeout or max(self.spec.timeout / 6, 15)
        with inherited_channel() as channel:
            command = ["python", str(shell.readable(_DRIVER)), str(channel.descriptor), str(per_test), str(selection)]
            env = {"PYTHONHASHSEED": "0", **channel.env}
            done = shell.run([*command, *arguments], pass_fds=[channel.descriptor], env=env)
            events = channel.events()
        if shell.timed_out:
            yield _unreached(events)
        culprits = _culprits(events, self.spec.workdir, targets)
        if culprits != self.spec.targets:
            yield from (Breakage("crash", done.output, target) for target in culprits)
        yield from read_events(events, self.spec.workdir, done.output)

    def _selection(self) -> dict[str, object]:
        tests = (path for path in (*tracked_paths(), *self.spec.test_files) if path.endswith(".py"))
        return {
            "only": self.spec.tests,
            "skip": self.spec.skip,
            "doctests": {
                str(paths.SOURCE / path): json.loads((paths.TESTS / "files" / path).read_bytes())
                for path in self.spec.parts
            },
            "trusted": [str(paths.SOURCE / path) for path in tests if self.protects(path)],
            "changed": [str(paths.SOURCE / path) for path in self.spec.test_files],
            "namesakes": namesakes(self.spec, lambda test: test.partition("[")[0]),
        }


class Django(Pytest):
    """Django's runner sets up the settings, apps and databases, and then has pytest run the tests.

    Option: `script`, the arguments with which Python starts that runner. The targets' modules are added to them, as
    named from the folder `labels`.
    """

    @property
    def _script(self) -> list[str]:
        return list(self.options.get("script") or ["manage.py", "test", "--noinput"])

    def protects(self, path: str) -> bool:
        is_script = Path(path) == Path(self.spec.workdir, self._script[0])
        return (is_script and path not in self.spec.fix_paths) or super().protects(path)

    def _selection(self) -> dict[str, object]:
        home = Path(self.spec.workdir, self.options.get("labels", "."))
        modules = (Path(target).relative_to(home) for target in self.spec.targets if Path(target).is_relative_to(home))
        labels = [".".join(module.with_suffix("").parts) for module in modules]
        return super()._selection() | {"django": [*self._script, *labels]}


def _culprits(events: list[Event], workdir: str, targets: Sequence[str]) -> list[str]:
    """Of a run that did not finish, the targets in the file or folder that pytest was busy with."""
    last = next((event for event in reversed(events) if event["event"] in ("enter", "finish")), {})
    return [target for target in targets if last.get("id") and Path(target).is_relative_to(Path(workdir, last["id"]))]


def _unreached(events: list[Event]) -> Unreached:
    ran = {event["id"] for event in events if event["event"] == "test"}
    planted = {test[0] for event in events if event["event"] == "planted" for test in event["tests"]}
    begun = {test.partition("::")[0] for test in ran}
    collected = (test for event in events if event["event"] == "collected" for test in event["tests"])
    return Unreached([t for t in collected if t.partition("::")[0] in begun and t not in ran and t not in planted])


def read_events(events: list[Event], workdir: str, output: str) -> Iterator[Observation]:
    told = next((event["tests"] for event in events if event["event"] == "planted"), None)
    return judge(_observe(events, workdir, output), told and [Planted(*test) for test in told])


def _observe(events: list[Event], workdir: str, output: str) -> Iterator[Observation]:
    finished = False
    for event in events:
        kind = event.pop("event")
        finished |= kind == "finish"
        file = str(Path(workdir) / event.get("id", "").partition("::")[0])
        if kind == "test":
            yield Result(**event, target=file, file=file)
        elif kind == "wildcard":
            # Without its parameters, whose ids may come from the source.
            yield always_equal(event["id"].partition("[")[0], event["message"])
        elif kind == "load":
            yield Breakage("load", event["message"], file if file.endswith(".py") else "")
    if not finished:
        yield Breakage("crash", output)
