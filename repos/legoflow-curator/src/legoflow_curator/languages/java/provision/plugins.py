"""Leaves out the Gradle plugins that cannot be fetched, and then whatever in the scripts fails for want of them.

Most only lint, format or publish. Where one did more, the project does not compile, and the log names them all.
"""

import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from legoflow_curator.languages.java.provision.scripts import without_statements

_KOTLIN_DSL = "org.gradle.kotlin.kotlin-dsl"
_KOTLIN_DSL_REQUEST = re.compile(r"""`kotlin-dsl`|\bid[ (]+["'][\w.]*kotlin-dsl["'].*""")
_UNKNOWN = re.compile(r"Plugin \[id: '([^']+)'[^\]]*\] was not found")
_ABSENT = re.compile(r"Plugin with id '([^']+)' not found")
_OF_PLUGINS = re.compile(r"Could not resolve all \w+ for configuration '(?:[^']*:)?classpath'")
_UNRESOLVED = re.compile(
    r"(?s)Could not (?:find|resolve) ([\w.-]+:[\w.-]+):.*?Required by:\n[^\n>]*(?:> ([\w.-]+:[\w.-]+):)?"
)
_NEEDS_NEWER_JAVA = re.compile(r"compatible with Java \d|JVM runtime version \d|Unsupported class file major")
_COMPILE_ERROR = re.compile(r"(?m)^(?:e: (?:file://)?(/.+\.gradle\.kts):|\s*(?:\w+ file|script) '(/.+)': )(\d+):")
_WHERE = re.compile(r"\* Where:\n[\w ]+ '(/.+)' line: (\d+)")


@dataclass
class Omissions:
    root: Path
    """Nothing outside it is edited."""
    plugins: list[str] = field(default_factory=list)
    """Each by its id, or by the `group:name` of its library."""

    @property
    def libraries(self) -> list[str]:
        return [name for name in self.plugins if ":" in name]

    def adapt(self, output: str) -> bool:
        """Learn from a failed run. False where another would do no better."""
        # Later failures may only follow from the first.
        failure = re.split(r"\n2: Task failed", output)[0]
        if _NEEDS_NEWER_JAVA.search(failure):
            return False
        places = self._places(failure)
        if unknown := _UNKNOWN.search(failure):
            self._note(unknown[1])
            if unknown[1] == _KOTLIN_DSL:
                return any(map(_compile_as_plain_kotlin, places))
            return any(
                _cut(script, self._request(script, line, unknown[1])) for script in places for line in places[script]
            )
        if _OF_PLUGINS.search(failure):
            wanted = dict.fromkeys(asker or missing for missing, asker in _UNRESOLVED.findall(failure))
            if fresh := [name for name in wanted if name not in self.plugins]:
                self.plugins += fresh
                return True
        # With every plugin there, a failure is the build's own.
        if not self.plugins:
            return False
        if absent := _ABSENT.search(failure):
            self._note(absent[1])
        return sum(_cut(script, lines) for script, lines in places.items()) > 0

    def _note(self, plugin: str) -> None:
        self.plugins += [plugin] * (plugin not in self.plugins)

    def _request(self, script: Path, line: int, plugin: str) -> set[int]:
        """The line that asks for a plugin. For a script in Kotlin, Gradle may only give that of the whole list."""
        spellings = [f'"{plugin}"', f'kotlin("{plugin.removeprefix("org.jetbrains.kotlin.")}")', f"`{plugin}`"]
        for catalog in self.root.glob("**/gradle/*.versions.toml"):
            entries = tomllib.loads(catalog.read_text(errors="replace")).get("plugins", {})
            aliases = (
                alias for alias, entry in entries.items() if re.search(rf"(^|'){re.escape(plugin)}[:']", str(entry))
            )
            spellings += [f".plugins.{re.sub('[-_]', '.', alias)})" for alias in aliases]
        lines = script.read_text(errors="replace").split("\n")[line - 1 :]
        if not re.match(r"\s*plugins\s*\{\s*(//.*)?$", lines[0]):
            return {line}
        return set([number for number, text in enumerate(lines, line) if any(name in text for name in spellings)][:1])

    def _places(self, failure: str) -> dict[Path, set[int]]:
        found = [(kotlin or groovy, line) for kotlin, groovy, line in _COMPILE_ERROR.findall(failure)]
        places: dict[Path, set[int]] = {}
        for name, line in found or _WHERE.findall(failure)[:1]:
            if Path(name).is_relative_to(self.root) and Path(name).is_file():
                places.setdefault(Path(name), set()).add(int(line))
        return places


def _cut(script: Path, lines: set[int]) -> bool:
    text = script.read_text(errors="replace")
    shorter = without_statements(text, lines, groovy=script.suffix != ".kts")
    script.write_text(shorter)
    return shorter != text


def _compile_as_plain_kotlin(script: Path) -> bool:
    """Kotlin's own plugin compiles a build's helper code, though not plugins that are written as scripts."""
    text = script.read_text(errors="replace")
    if script.suffix != ".kts" or any(script.parent.glob("src/main/**/*.gradle.kts")):
        return False
    plain = _KOTLIN_DSL_REQUEST.sub('`java-gradle-plugin`; kotlin("jvm") version embeddedKotlinVersion', text)
    script.write_text(f'{plain}\ndependencies {{ "implementation"(gradleKotlinDsl()) }}\n')
    return plain != text
