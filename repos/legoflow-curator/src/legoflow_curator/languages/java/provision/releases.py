"""Knows a release of the project by its classes. A Gradle project may be published under any name."""

import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from legoflow_curator.languages.java.grading.inputs import class_name, declared, source_files, text_of
from legoflow_curator.languages.java.grading.model import Kotlin, Unit


class Releases:
    def __init__(self, sources: Mapping[str, Sequence[str]]) -> None:
        """`sources` has the folders of each unit of main code."""
        self._classes = {name: _classes(folders) for name, folders in sources.items()}
        self._known: dict[Path, str] = {}

    def unit_in(self, jar: Path) -> str:
        """The unit that has most of the jar's classes, if one does."""
        if jar not in self._known and self._classes and zipfile.is_zipfile(jar):
            with zipfile.ZipFile(jar) as archive:
                files = (name for name in archive.namelist() if name.endswith(".class") and not set("$-") & set(name))
                held = {name.removesuffix(".class").replace("/", ".") for name in files}
            self._known[jar] = next(
                (unit for unit, own in self._classes.items() if 2 * len(held & own) > len(held)), ""
            )
        return self._known.get(jar, "")


def _classes(folders: Sequence[str]) -> set[str]:
    texts = {file: text_of(file) for file in source_files(Unit("", "", sources=list(folders), kotlin=Kotlin([])))}
    return {class_name(name, text) for file, text in texts.items() for name in declared(file, text)}
