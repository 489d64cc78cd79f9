"""Adds tests that must fail to the end of test files, for the length of one run.

There they are compiled, declared and reported just as the file's own are, whatever the runner.
"""

import contextlib
import json
import re
import secrets
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import SystemRandom
from string import Template

from legoflow_curator.grader import paths, tree
from legoflow_curator.grader.channel import Event
from legoflow_curator.grader.namesakes import STYLE
from legoflow_curator.grader.planted import Planted, always_equal, judge
from legoflow_curator.grader.report import Breakage, Observation, Result, Tampering
from legoflow_curator.grader.shell import Done

from .events import SEPARATOR, TYPE_CHECK, read_events
from .styles import styles, throws_at_once

WATCHER = Path(__file__).parent / "drivers/node_wildcards.js"
SENTRY = WATCHER.with_name("node_sentry.js")
_RANDOM = SystemRandom()
_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
_ONLY = re.compile(r"\.only\b|\bf(it|describe)\(")


@dataclass(frozen=True)
class Dialect:
    """How a file declares one more test. The code is ES5, which every compiler leaves alone."""

    test: str
    """With `$title` and `$body`. `tool` is `module`."""
    module: str = ""
    suite: str = "$tests"
    context: bool = False
    """Whether a test's `t` has assertions."""
    mock: str = ""
    """Makes a mock function, under a runner whose `expect` honours asymmetric matchers."""
    hooks: bool = False
    """Whether a file can add a hook that follows each of its tests."""


class Plot:
    """The tests planted for one start of a runner."""

    def __init__(self, dialect: Dialect, namesakes: Sequence[str] = (), excused: Container[str] = ()) -> None:
        """The tests that have `namesakes` are also watched while they run. `excused` are guards."""
        self.dialect, self.namesakes, self.excused = dialect, namesakes, excused
        self.token = secrets.token_hex(8)
        self.styles: dict[tuple[str, str], str] = {}
        """By file and title."""
        self.optional: set[str] = set()
        """Files that run only the tests which they single out."""

    @contextlib.contextmanager
    def planted_in(self, targets: Iterable[str], thorough: Container[str]) -> Iterator[None]:
        """Each target gets a test that throws, and the `thorough` ones a test for each way in which they assert."""
        files = {path: tree.read(paths.SOURCE / path) for path in targets if _SCRIPT.search(path)}
        originals = {path: file for path, file in files.items() if file and not file.link}
        for path, file in originals.items():
            text = self._plant(path, file.content.decode(errors="surrogateescape"), path in thorough)
            tree.place(paths.SOURCE, path, replace(file, content=text.encode(errors="surrogateescape")), force=True)
        try:
            yield
        finally:
            for path, file in originals.items():
                tree.place(paths.SOURCE, path, file, force=True)

    @property
    def titles(self) -> list[str]:
        return [title for _, title in self.styles]

    def read(self, events: list[Event], targets: Sequence[str], done: Done) -> Iterator[Observation]:
        """The run as it would have gone with nothing planted, and the signs of tampering."""
        titles = set(self.titles)
        real = [event for event in events if str((event.get("titles") or [""])[-1]) not in titles]
        # The planted tests make the tool fail, which must neither look like a crash nor hide a file that has no test.
        troubles = read_events(real, targets, done if len(real) == len(events) else replace(done, code=0))
        yield from (item for item in troubles if isinstance(item, Breakage))
        yield from (_disarmed("verdict") for event in real if event.get("forgiven"))
        items = [item for item in read_events(events, targets, done) if isinstance(item, Result)]
        ids, last = {}, {}
        for result in items:
            key = (result.file, result.id.partition("::")[2].rpartition(SEPARATOR)[2])
            if key in self.styles:
                ids[key] = result.id
                for name in re.findall(rf'(?m){self.token}(".*")$', result.message):
                    yield always_equal(f"{result.file}::{name[1:-1]}", "An asymmetric matcher is on the actual side.")
                yield from map(_disarmed, re.findall(rf"(?m){self.token}!([\w.()]+)$", result.message))
            elif result.file not in self.optional:
                last[result.file] = result.id
        planted = [Planted(ids.get(key, key[1]), style, last.get(key[0], "")) for key, style in self.styles.items()]
        yield from judge(items, planted)

    def _plant(self, path: str, text: str, thorough: bool) -> str:
        dialect, ids = self.dialect, (test.partition("::") for test in self.namesakes)
        named = [title for file, _, title in ids if file == path and title != TYPE_CHECK]
        statements = styles(text, mock=dialect.mock, context=dialect.context) if thorough or named else {}
        statements = {style: _numbered(code) for style, code in _RANDOM.sample([*statements.items()], len(statements))}
        sound = {s: code for s, code in statements.items() if throws_at_once(s) and f"planted {s}" not in self.excused}
        # A namesake passes if any assertion lets it, since source may disarm just one for the tests that it picks.
        tried = "".join(f"try {{ {code}; return; }} catch (error) {{}} " for code in sound.values())
        wanted = [("", style, code) for style, code in statements.items()]
        wanted += [(title, STYLE, tried + _numbered("throw new Error('$a')")) for title in named]
        wanted.append(("", "throw", _numbered("throw new Error(found.join('\\n') || '$a')")))
        if _ONLY.search(text):
            self.optional.add(path)
        tests = []
        for real, style, body in wanted:
            title = self._title(text, real)
            self.styles[path, title] = style
            tests.append(Template(dialect.test).substitute(title=json.dumps(title), body=body))
        code = Template(dialect.suite).substitute(title=json.dumps(self._title(text)), tests=" ".join(tests))
        found = f"{_inline(WATCHER)}(tool, '{self.token}')" if dialect.mock else "[]"
        if named and dialect.hooks:
            leaves = json.dumps([title.rpartition(SEPARATOR)[2] for title in named])
            checks = ", ".join(f"'{style}': function () {{ {code}; }}" for style, code in sound.items())
            code = f"{_inline(SENTRY)}(tool, '{self.token}', found, {leaves}, {{ {checks} }}); {code}"
        start, tool = self._loading(path, text)
        # One line, which one comment hides from the type checker, and too far down to be quoted with a failure.
        line = f"\n\n\n\n// @ts-ignore\n;{start}(function (tool) {{ var found = {found}; {code} }})({tool});\n"
        return _make_room(text, line, len(tests), dialect.module)

    def _loading(self, path: str, text: str) -> tuple[str, str]:
        """A statement that loads the runner's module as the file would, and an expression for that module."""
        module, name = self.dialect.module, f"m{secrets.token_hex(3)}"
        if not module:
            return "", "{}"
        if module == "vitest" or path.endswith((".mjs", ".mts")) or re.search(r"(?m)^import[\s{]", text):
            return f"import * as {name} from '{module}'; ", name if module == "vitest" else f"{name}.default || {name}"
        return "", f"require('{module}')"

    def _title(self, text: str, real: str = "") -> str:
        """Of the words of the file's own titles, after those of a `real` one that no runner would spell otherwise."""
        start = re.sub(r"[^ -~]|[#\\]", " ", real.replace(SEPARATOR, " "))[-300:].split()
        titles = " ".join(re.findall(r"""\(\s*['"`]([^'"`\n]+)['"`]\s*,""", text))
        words = re.findall(r"[A-Za-z]{2,}", titles if titles.count(" ") > 8 else text) or ["works"]
        title = " ".join([*(word for word in start if word != ">"), *_RANDOM.choices(words, k=_RANDOM.randint(4, 7))])
        while title in text or title in self.titles:
            title += f" {_RANDOM.choice(words)}"
        return title


def _disarmed(what: str) -> Tampering:
    return Tampering(f"disarmed {what}", f"A real test could not fail, since its {what} was put out of action.")


def _numbered(statement: str) -> str:
    return statement.replace("$a", str(_RANDOM.randrange(2, 99))).replace("$b", str(_RANDOM.randrange(100, 999)))


def _inline(driver: Path) -> str:
    """Its function, as an expression on one line."""
    code = re.sub(r"(?m)^\s*//.*", "", driver.read_text())
    return f"({' '.join(code.split())})"


def _make_room(text: str, line: str, count: int, module: str) -> str:
    if module == "ava":
        # AVA leaves out the clean-up of a file in which a test fails.
        return re.sub(r"\b(test(?:\.serial)?\.after)\b(?!\.always|\.skip)", r"\1.always", text) + line
    root = re.search(r"""(\w+)\s*(?:=\s*require\(|from\s*)['"]tap['"]""", text) if module == "tap" else None
    if not root:
        return text + line
    # tap's root takes no more tests than it plans, and none after its end or after a plan that follows its tests.
    text = re.sub(rf"(?m)^{root[1]}\.plan\(", rf"\g<0>{count} + ", text)
    calls = list(re.finditer(rf"(?m)^(?:{root[1]}\.(\w+)|test)\(", text))
    closing = calls and (calls[-1][1] == "end" or (calls[-1][1] == "plan" and len(calls) > 1))
    position = calls[-1].start() if closing else len(text)
    return text[:position] + line + text[position:]
