"""How tests spell what the source declares, and what the source could pass off as an assertion."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from legoflow_curator.languages.java.grading.inputs import class_name
from legoflow_curator.languages.java.grading.lexing import masked
from legoflow_curator.sources.change import Change

_JUDGE = re.compile(
    r"(?<![\w.])(assert\w*|expect(?:That)?|verify\w*|fail|check|require)\s*[(<{]|\b(should[A-Z]\w*|should)\b"
)
_LIBRARY = re.compile(r"(kotlin\.test|org\.junit|assertk|strikt|io\.kotest|io\.mockk|org\.amshove\.kluent)\.")
_IMPORT = re.compile(r"(?m)^import\s+((?:\w+\.)+)(\w+|\*)")


def spelling(change: Change, path: str, name: str) -> str:
    """Java's `getSize()` is `size` to Kotlin, and the other way round. The name that the changed tests use is given."""
    if not any(test.endswith(".kt") for test in (path, *change.tests.paths)):
        return name
    if path.endswith(".kt"):
        others = [f"{verb}{name[:1].upper()}{name[1:]}" for verb in ("get", "set")]
    else:
        others = [first.lower() + rest for first, rest in re.findall(r"^[gs]et([A-Z])(\w*)", name)]
    text = _tests(change, ".java" if path.endswith(".kt") else ".kt")
    if re.search(rf"\b{re.escape(name)}\b", _tests(change, "")):
        return name
    return next((other for other in others if re.search(rf"\b{re.escape(other)}\b", text)), name)


def module(change: Change, path: str) -> str:
    """The package; or the class that holds a Kotlin file's functions, where tests in Java name it."""
    text = change.merged.text(path)
    named = re.search(r'@file:\s*JvmName\(\s*"(\w+)"', text)
    holder = named[1] if named else f"{PurePosixPath(path).stem}Kt"
    is_used = path.endswith(".kt") and re.search(rf"\b{re.escape(holder)}\b", _tests(change, ".java"))
    return class_name(holder if is_used else "", text).removesuffix(".")


def judges(texts: Iterable[str]) -> set[str]:
    """The top-level functions that would take the place of an assertion in these tests, each with its package.

    One in a test's own package wins over an import with `*`, and over Kotlin's own `assert`. In the package that an
    assertion is imported from, one with narrower parameters wins.
    """
    found = set()
    for code in map(masked, texts):
        imports = _IMPORT.findall(code)
        implied = [class_name("", code), *(package for package, name in imports if name == "*")]
        found |= {package + name for package, name in imports if _LIBRARY.match(package) and name[0].islower()}
        for judge in {called or infix for called, infix in _JUDGE.findall(code)}:
            found |= {package + judge for package in [p for p, name in imports if name == judge] or implied}
    return found


def _tests(change: Change, suffix: str) -> str:
    return "\n".join(change.merged.text(path) for path in change.tests.paths if path.endswith(suffix))
