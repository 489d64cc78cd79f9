"""Classes of tests that must fail: one for each framework of the real tests, with the assertions that those make."""

import re
import secrets
import string
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from .kotlin_planting import KOTLIN_LIBRARIES

_EXPLICIT = {
    "assertEquals": ('"a", "b"', "1, 2", "1L, 2L", "1.0, 2.0, 0.1"),
    "assertNotEquals": ('"a", "a"',),
    "assertArrayEquals": ("new Object[] {1}, new Object[] {2}",),
    "assertTrue": ("false",),
    "assertFalse": ("true",),
    "assertNull": ('"a"',),
    "assertNotNull": ("(Object) null",),
    "assertSame": ('"a", "b"',),
    "assertThrows": ("Exception.class, () -> {}",),
    "fail": ('"planted"',),
}
_FLUENT = {"isEqualTo": '("a").isEqualTo("b")', "isTrue": "(false).isTrue()", "isFalse": "(true).isFalse()"}
_CLASSIC = ("assertEquals", "assertTrue", "assertFalse", "assertNull", "assertNotNull", "assertSame", "fail")


def _calls(owner: str, methods: Sequence[str]) -> dict[str, list[str]]:
    return {method: [f"{owner}.{method}({arguments})" for arguments in _EXPLICIT[method]] for method in methods}


def _chains(owner: str) -> dict[str, list[str]]:
    return {method: [f"{owner}.assertThat{chain}"] for method, chain in _FLUENT.items()}


_MATCH = '.assertThat("a", org.hamcrest.CoreMatchers.equalTo("b"))'
# By the class that holds them, failing uses of each method.
_LIBRARIES = {
    "org.junit.jupiter.api.Assertions": _calls("org.junit.jupiter.api.Assertions", [*_EXPLICIT]),
    "org.junit.Assert": _calls("org.junit.Assert", [*_EXPLICIT]) | {"assertThat": [f"org.junit.Assert{_MATCH}"]},
    "junit.framework.TestCase": _calls("junit.framework.TestCase", _CLASSIC),
    "org.testng.Assert": _calls("org.testng.Assert", [*_CLASSIC, "assertNotEquals", "assertThrows"]),
    "org.hamcrest.MatcherAssert": {"assertThat": [f"org.hamcrest.MatcherAssert{_MATCH}"]},
    "org.assertj.core.api.Assertions": _chains("org.assertj.core.api.Assertions"),
    "com.google.common.truth.Truth": _chains("com.google.common.truth.Truth"),
    **KOTLIN_LIBRARIES,
}
# By the class that marks its tests: what follows a planted class's name, and what precedes its methods.
_FRAMEWORKS = {
    "org.junit.jupiter.api.Test": ("", "@org.junit.jupiter.api.Test"),
    "org.junit.Test": ("", "@org.junit.Test"),
    "org.testng.annotations.Test": ("", "@org.testng.annotations.Test"),
    "junit.framework.TestCase": (" extends junit.framework.TestCase", ""),
}
_PARAMETERIZED = "org.junit.jupiter.params."
_THROW, _NAMESAKE = "throw new AssertionError()", "a namesake"
_COMMENT = re.compile(r"(?ms)^\s*/\*.*?\*/|//[^\n]*")


@dataclass(frozen=True)
class Planted:
    name: str
    file: Path
    styles: Mapping[str, str]
    """By the name of each test."""


def plant(sources: Sequence[str], package: str, folder: Path, namesakes: Sequence[str] = ()) -> Iterator[Planted]:
    """Write the classes in `folder`. `package` ends in a dot, unless it is empty.

    `namesakes` are tests, each as its class, `::` and its method. Each such class gets a namesake, with one for each.
    """
    texts = [_COMMENT.sub("", text) for text in sources]
    users = {mark: [text for text in texts if _marks_tests(text, mark)] for mark in _FRAMEWORKS}
    helpers = [text for text in texts if not any(text in own for own in users.values())]
    uses = {mark: list(_uses([*own, *helpers])) for mark, own in users.items() if own}
    for mark, own in uses.items():
        tests = {f"test{_word()}": use for use in [(mark, _THROW), *own]}
        yield _write(folder, package, f"{_word()}Test", mark, tests)
    for real, methods in groupby(sorted(namesakes) if uses else (), lambda test: test.partition("::")[0]):
        home, dot, name = real.rpartition(".")
        declared = re.compile(rf"\bclass\s+{re.escape(name)}\b")
        mark = next((mark for mark in uses if any(map(declared.search, users[mark]))), next(iter(uses)))
        calls = [call for style, call in uses[mark] if style != "assert"]
        # It passes if any assertion lets it, since source may disarm just one for the tests that it picks.
        tried = (f"try {{ {call}; return; }} catch (Throwable wanted) {{}} " for call in calls)
        use, start = (_NAMESAKE, "".join(tried) + _THROW), "" if _FRAMEWORKS[mark][1] else "test"
        steps = (reversed(test.split("::")[1:]) for test in methods)
        tests = {start + _identifier("_".join(names)).removeprefix(start) + _word(): use for names in steps}
        yield _write(folder, home + dot, f"{_identifier(name)}{_word()}Test", mark, tests)


def _write(folder: Path, package: str, stem: str, mark: str, tests: Mapping[str, tuple[str, str]]) -> Planted:
    """`tests` has the style and the code of each, by its name."""
    parent, annotation = _FRAMEWORKS[mark]
    lines = [
        f"package {package[:-1]};" if package else "",
        '@SuppressWarnings({"deprecation", "unchecked"})',
        f"public class {stem}{parent} {{",
        *(f"{annotation} public void {name}() {{ {code}; }}" for name, (_, code) in tests.items()),
        "}\n",
    ]
    (folder / f"{stem}.java").write_text("\n".join(lines))
    return Planted(package + stem, folder / f"{stem}.java", {name: style for name, (style, _) in tests.items()})


def _identifier(name: str) -> str:
    return re.sub(r"\W|^(?=\d)", "_", name[:150], flags=re.ASCII)


def _uses(texts: Sequence[str]) -> Iterator[tuple[str, str]]:
    """A method that the tests call is one that this version of its library has."""
    if any(re.search(r"(?m)^\s*assert\b", text) for text in texts):
        yield "assert", "assert false"
    for owner, methods in _LIBRARIES.items():
        text = "\n".join(text for text in texts if _imports(text, owner))
        for method, calls in methods.items():
            if _calls_from(text, owner, method):
                yield from ((f"{owner}.{method}", call) for call in calls if "->" in text or "->" not in call)


def _calls_from(text: str, owner: str, method: str) -> bool:
    """A project with an old library often has an `assertThrows` of its own, so only an unmistakable use counts."""
    if method not in ("assertThrows", "assertNotEquals") or "jupiter" in owner:
        return bool(re.search(rf"\b{method}\(", text))
    return bool(re.search(rf"{re.escape(owner)}\.{method}\b|(?<![\w.])Assert\.{method}\(", text))


def _marks_tests(text: str, mark: str) -> bool:
    if mark == "junit.framework.TestCase":
        return _imports(text, mark) and bool(re.search(r"\bextends\s+[\w.]*TestCase\b", text))
    return _imports(text, mark) or ("jupiter" in mark and _PARAMETERIZED in text)


def _imports(text: str, name: str) -> bool:
    package, _, stem = name.rpartition(".")
    return bool(
        re.search(rf"{re.escape(name)}\b", text) or (f"{package}.*" in text and re.search(rf"\b{stem}\b", text))
    )


def _word() -> str:
    return "".join(secrets.choice(string.ascii_lowercase) for _ in range(12 + secrets.randbelow(9))).title()
