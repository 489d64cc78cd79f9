"""Finds a unit's source files and resources."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePath

from . import kotlin
from .model import ROOT, Resources, Unit

HOLDS_TESTS = re.compile(
    r"@(?:[\w.]+\.)?(\w*Test|TestFactory|TestTemplate|Theory|Property|RunWith)\b"
    r"|\bextends\s+(?:[\w.]+\.)?TestCase\b|:\s*(?:[\w.]+\.)?TestCase\(\w*\)\s*\{"
)
SPECIFICATION = re.compile(r"\bclass\s+\w+\s*(?::|extends)\s*(?:\w+\.)*(?:\w+Spec|\w+Suite|Specification|Spek)\b")
"""A class of Kotest, Spek, Spock or ScalaTest."""
_PACKAGE = re.compile(r"(?m)^\s*package\s+([\w.$`]+)\s*(?:;|//|$)")
TOP_LEVEL = re.compile(r"(?m)^(?:[a-z]+ +)*(?:class|@?interface|enum|record) +([\w$]+)")
_ANT = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def text_of(file: Path) -> str:
    return file.read_text(encoding="utf-8-sig", errors="replace")


def class_name(stem: str, text: str) -> str:
    package = _PACKAGE.search(text)
    return f"{package[1].replace('`', '')}.{stem}" if package else stem


def classes_to_run(file: PurePath, text: str) -> list[str]:
    """The classes of a file that a framework is to be shown."""
    return [class_name(stem, text) for stem in (kotlin.classes(text) if file.suffix == ".kt" else [file.stem])]


def declared(file: PurePath, text: str) -> list[str]:
    """The words by which other files use this one."""
    return [*kotlin.names(text), f"{file.stem}Kt"] if file.suffix == ".kt" else [file.stem, *TOP_LEVEL.findall(text)]


def matches(path: str, patterns: Sequence[str]) -> bool:
    """Patterns are Ant's, which both Maven and Gradle use."""
    for pattern in patterns:
        pieces = re.split(r"(\*\*/|\*\*|\*|\?)", re.sub(r"/$", "/**", pattern).lstrip("/"))
        if re.fullmatch("".join(_ANT.get(piece) or re.escape(piece) for piece in pieces), path):
            return True
    return False


def source_folders(unit: Unit) -> list[Path]:
    found = (path for entry in unit.sources for path in (sorted(ROOT.glob(entry)) if "*" in entry else [ROOT / entry]))
    return [folder for folder in found if folder.is_dir()]


def source_files(unit: Unit) -> list[Path]:
    """Module descriptors are left out, since everything is compiled and run on the class path."""
    excludes = ["**/module-info.java", *unit.excludes]
    files = (
        file
        for folder in source_folders(unit)
        for file in sorted(folder.rglob("*"))
        if file.suffix in unit.suffixes and file.is_file() and not matches(str(file.relative_to(folder)), excludes)
    )
    return list(dict.fromkeys(files))


def resource_files(sets: Sequence[Resources]) -> dict[Path, bytes]:
    """By their paths on the class path."""
    found = {}
    for resources in sets:
        folder = ROOT / resources.folder
        for file in sorted(filter(Path.is_file, folder.rglob("*"))):
            name = str(file.relative_to(folder))
            if matches(name, resources.includes or ["**"]) and not matches(name, resources.excludes):
                content = file.read_bytes()
                for token, value in resources.replacements.items():
                    content = content.replace(token.encode(), value.encode())
                found[Path(resources.target) / name] = content
    return found


class Mentions:
    """Which test sources name which. javac finds most by itself, but not those named in a string or a resource."""

    def __init__(self, files: Iterable[Path]) -> None:
        self.texts = {file: text_of(file) for file in files}
        self.declared: dict[str, set[Path]] = {}
        for file, text in self.texts.items():
            for name in declared(file, text):
                self.declared.setdefault(name, set()).add(file)

    def needed(self, targets: Iterable[Path]) -> set[Path]:
        """The targets, every helper, and all that these name."""
        found: set[Path] = set()
        fresh = {*targets, *(file for file, text in self.texts.items() if not HOLDS_TESTS.search(text))}
        while fresh:
            found |= fresh
            words = {word for file in fresh for word in re.findall(r"\w+", self.texts.get(file, ""))}
            fresh = {file for word in words & self.declared.keys() for file in self.declared[word]} - found
        return found
