"""Which of the repository's classes and top-level functions a file names."""

import re
from collections.abc import Iterator
from pathlib import Path

from legoflow_curator.languages.java import SUFFIXES
from legoflow_curator.languages.java.grading.inputs import class_name, declared
from legoflow_curator.languages.readers import stem_of
from legoflow_curator.sources.git import Tree

_IMPORT = re.compile(r"(?m)^import\s+(?:static\s+)?((?:[a-z_][\w$]*\.)+)([\w$]+|\*)")
_WORD = re.compile(r"\w+")
_TYPE = re.compile(r"[A-Z][\w$]*")


class Classes:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        files = [path for path in tree if path.endswith(SUFFIXES)]
        tree.preload(files)
        self._packages: dict[str, dict[str, list[str]]] = {}
        for path in files:
            text = tree.text(path)
            package = self._packages.setdefault(class_name("", text), {})
            for name in set(declared(Path(path), text)) if path.endswith(".kt") else [stem_of(path)]:
                package.setdefault(name, []).append(path)

    def uses(self, path: str) -> Iterator[str]:
        """Those that it imports, and those that it names of its own package or of one that it imports whole."""
        text = self.tree.text(path)
        names = set((_WORD if path.endswith(".kt") else _TYPE).findall(text))
        for package, name in [(class_name("", text), "*"), *_IMPORT.findall(text)]:
            classes = self._packages.get(package, {})
            for used in classes.keys() & (names if name == "*" else {name}):
                yield from classes[used]
