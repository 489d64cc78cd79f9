"""What is planted for tests written in Kotlin. It is Java, which compiles in a fraction of the time."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from .model import Unit

_ASSERTIONS, _ASSERT = "kotlin.test.AssertionsKt", "kotlin._Assertions"
_ARGUMENTS = {
    "assertEquals": '"a", "b", ',
    "assertNotEquals": '"a", "a", ',
    "assertTrue": "false, ",
    "assertFalse": "true, ",
    "assertNull": '"a", ',
    "assertNotNull": "(Object) null, ",
    "assertSame": '"a", "b", ',
    "fail": "",
}
KOTLIN_LIBRARIES = {
    _ASSERTIONS: {name: [f'{_ASSERTIONS}.{name}({given}"planted")'] for name, given in _ARGUMENTS.items()},
    _ASSERT: {"assert": [f"if ({_ASSERT}.ENABLED) throw new AssertionError()"]},
}
# `kotlin.test.Test` stands for the annotation of whichever framework's adapter is there.
_ADAPTERS = {
    "/kotlin-test-junit5/": "org.junit.jupiter.api.Test",
    "/kotlin-test-junit/": "org.junit.Test",
    "/kotlin-test-testng/": "org.testng.annotations.Test",
}


def as_java(text: str, unit: Unit) -> str:
    """Kotlin, with what shows its framework and its assertions spelt as `plant` expects it."""
    jars, more = " ".join(unit.classpath), [_ASSERT]
    if re.search(r"\bkotlin\.test\.(Test\b|\*)", text):
        more += [mark for jar, mark in _ADAPTERS.items() if jar in jars]
    if "kotlin.test." in text and "/kotlin-test/" in jars:
        # Assertions that are not listed, such as `assertContains`, fail through these two.
        more += [_ASSERTIONS, "assertTrue(", "fail("]
    text = re.sub(r":\s*((?:[\w.]+\.)?TestCase)\(", r" extends \1(", text)
    # An arrow would pass for a sign that the module's Java has lambdas.
    return "\n".join([text.replace("->", "") if {"6", "7"} & set(unit.options) else text, *more])


def respelt(name: str, styles: Mapping[str, str], namesakes: Sequence[str], classes: Path) -> dict[str, str]:
    """Give a compiled class's tests the spaces of the Kotlin tests that they are named after, which javac would refuse.

    Returns `styles` under the new names. Each is as long as the old one, so nothing else in the class file moves.
    """
    file = classes / f"{name.replace('.', '/')}.class"
    methods = (test.rpartition("::")[2] for test in namesakes)
    spellings = {re.sub(r"\W", "_", method): method for method in methods if method.isascii() and " " in method}
    names = {}
    for test in styles:
        plain = max((plain for plain in spellings if plain in test), key=len, default="")
        names[test] = test.replace(plain, spellings[plain], 1) if plain and file.exists() else test
        if names[test] != test:
            file.write_bytes(file.read_bytes().replace(test.encode(), names[test].encode()))
    return {names[test]: style for test, style in styles.items()}
