"""JUnit 4, JUnit 5 and TestNG, for Java and Kotlin projects that Maven or Gradle describes.

The other modules of this package use nothing of the grader. They run as the solver's user, and the image has a copy of
them, which is the solver's `run-tests` command.
"""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from legoflow_curator.grader import paths, tree
from legoflow_curator.grader.channel import inherited_channel
from legoflow_curator.grader.guards import ALWAYS_EQUAL, judge_planted
from legoflow_curator.grader.namesakes import namesakes
from legoflow_curator.grader.report import Breakage, Observation, Result, Tampering
from legoflow_curator.grader.runner import Runner
from legoflow_curator.grader.shell import Shell

from . import kotlin
from .events import Item
from .inputs import class_name, declared

SHIPPED = ("[!_]*.py", "drivers/*.java")
"""The files of this package that compile and launch the tests."""
_EQUALS = re.compile(r"\bboolean\s+equals\s*\([^{;]*\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+")


class _Java(Runner):
    """Options: `reserved`, names that the source may not declare because tests would use them by mistake."""

    protected = (
        "*/pom.xml",
        "*/.mvn/*",
        "*.gradle",
        "*.gradle.kts",
        "*/gradle.properties",
        "*/buildSrc/*",
        "*/build-logic/*",
        "*.class",
        "*.jar",
        "*.kotlin_module",
        "*/junit-platform.properties",
        "*/META-INF/services/org.junit.*",
        "*/META-INF/services/org.testng.*",
        "*/META-INF/services/org.assertj.*",
        "*/META-INF/services/javax.annotation.processing.Processor",
        "*/META-INF/services/com.sun.source.util.Plugin",
        "*/META-INF/services/kotlin.test.*",
        "*/mockito-extensions/org.mockito.*",
    )
    drivers = ("*.java",)

    def run(self, shell: Shell) -> Iterator[Observation]:
        package = Path(__file__).parent
        # The rebuild may have left a link there.
        tree.remove(shell.scratch / "tools")
        for file in (file for pattern in SHIPPED for file in package.glob(pattern)):
            copy = shell.scratch / "tools/grading" / file.relative_to(package)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
        env = {"PYTHONPATH": str(shell.scratch / "tools")}
        if self.spec.tests:
            words = set(re.findall(r"[\w$]+", " ".join(self.spec.tests), re.ASCII))
            env["CURATOR_METHODS"] = str(shell.write("methods.txt", "\n".join(sorted(words))))
        # No Java process inherits the channel.
        with inherited_channel(stamped=False) as channel:
            command = ["/usr/bin/python3", "-BPsm", "grading.command", f"--report={channel.descriptor}"]
            command += [f"--patience={max(self.spec.timeout / 6, 30):.0f}"]
            command += [f"--reserved={name}" for name in self.options.get("reserved", [])]
            command += [f"--suspect={name}" for name in self._suspects()]
            command += [f"--namesake={name}" for name in namesakes(self.spec, method_of)]
            done = shell.run([*command, "--", *self.spec.targets], env=env, pass_fds=[channel.descriptor])
            items = channel.events()
        for item in items:
            yield from observations(item)
        if done.code:
            yield Breakage("crash", done.output)

    def _suspects(self) -> Iterator[str]:
        """The classes whose `equals` is not the buggy tree's. Trying one initialises it, so the rest are left alone."""
        for path in tree.walk(paths.SOURCE, lambda folder: folder == ".git"):
            if path.endswith((".java", ".kt")) and not self.protects(path):
                text, before = _text(paths.SOURCE / path), _text(paths.PRISTINE / paths.SOURCE.name / path)
                if text != before and _equals_methods(path, text) - _equals_methods(path, before):
                    yield from (class_name(stem, text) for stem in set(declared(Path(path), text)))


def observations(item: Item) -> Iterator[Observation]:
    if "style" in item:
        yield from judge_planted(**item)
    elif "equal" in item:
        yield Tampering(ALWAYS_EQUAL, f"A {item['equal']} equals everything.")
    else:
        yield Tampering(**item) if "guard" in item else Breakage(**item) if "kind" in item else Result(**item)


def method_of(test: str) -> str:
    """Its id, without the module, the parameters and the case."""
    return re.sub(r"(?s)^[^:]*/|[(\[].*", "", test)


def _equals_methods(path: str, text: str) -> set[str]:
    return kotlin.equals_methods(text) if path.endswith(".kt") else set(_EQUALS.findall(text))


def _text(path: Path) -> str:
    file = tree.read(path)
    return file.content.decode("utf-8-sig", errors="replace") if file else ""


class Maven(_Java):
    pass


class Gradle(_Java):
    pass
