"""What a language can tell of a repository's files: its packages, what they ship, and what imports what."""

import posixpath
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pkgutil import resolve_name
from typing import ClassVar

from legoflow_curator.domain.languages import profiles
from legoflow_curator.languages.classify import Kind, classify, language_of
from legoflow_curator.sources.git import SYMLINK, Tree
from legoflow_curator.sources.project import Package

_SUPPORT = re.compile(r"test(s|ing|(util|helper|lib|kit|support)s?)?|mocks?|fakes?|fixtures?|stories")
_DATA = re.compile(r"(?i)data|fixture|mock|snapshot|case|files")


def sounds_like_support(path: str) -> bool:
    """Does a word of the path hint at help for tests?"""
    return any(_SUPPORT.fullmatch(word.lower()) for word in re.findall(r"[A-Z]?[a-z]+", path))


def folders_above(path: str) -> Iterable[str]:
    """The nearest first, and the root, which is `.`, last."""
    while path := path.rpartition("/")[0]:
        yield path
    yield "."


class Layout(ABC):
    """It reads only what it is asked about. `triage/` draws the conclusions, in one way for all languages."""

    directives: ClassVar[re.Pattern[str] | None] = None
    """Lines that name files without quotes."""
    listings: ClassVar[tuple[str, ...]] = ()
    """Manifests that name files, and neither build nor install them."""

    def __init__(self, tree: Tree, files: list[str]) -> None:
        self.tree = tree
        self.files = files
        """Those in its languages."""

    @abstractmethod
    def packages(self) -> Iterable[Package]:
        """Each with the names of all its dependencies, of which the caller keeps the repository's own."""

    @abstractmethod
    def in_product(self, path: str) -> bool:
        """Does a file that is named like source lie where the product's code does?"""

    @abstractmethod
    def shipping(self, path: str) -> str:
        """What shows that users get the file, whether or not anything imports it. Empty where nothing does."""

    @abstractmethod
    def is_surely_test(self, path: str) -> bool:
        """Does a file that is named like a test hold tests, or their settings?"""

    @abstractmethod
    def imports(self, path: str) -> Iterable[str]:
        """The repository's files that it loads."""

    def inline_imports(self, path: str) -> Iterable[str]:
        """Those that only the tests inside it load."""
        return ()

    def parts(self, text: str) -> tuple[str, str]:
        """Of a source file: the product, and the tests inside it."""
        return text, ""

    def lies_among_tests(self, path: str) -> bool:
        """Is a file that is named like a test in a folder of real tests, or of their data?"""
        named = [folder for folder in folders_above(path) if classify(f"{folder}/_") is Kind.TEST]
        if not named:
            return posixpath.dirname(path) in self._suites
        own = posixpath.relpath(posixpath.dirname(path), posixpath.dirname(named[-1]) or ".")
        return bool(_DATA.search(own)) or named[-1] in self._above_suites

    def manifests(self, *names: str) -> list[str]:
        found = [path for path in self.tree if path.rpartition("/")[2] in names]
        self.tree.preload(found)
        return found

    @cached_property
    def _suites(self) -> set[str]:
        tests = [path for path in self.files if classify(path) is Kind.TEST]
        self.tree.preload(tests)
        return {posixpath.dirname(path) for path in tests if self.is_surely_test(path)}

    @cached_property
    def _above_suites(self) -> set[str]:
        return {folder for suite in self._suites for folder in folders_above(posixpath.join(suite, "_"))}


class Layouts:
    """Those of all the languages in one tree."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        places = {name: profile.layout for name, profile in profiles().items()}
        files: dict[str, list[str]] = {}
        for path, entry in tree.entries.items():
            if (language := language_of(path)) and places[language] and entry.mode != SYMLINK:
                files.setdefault(places[language], []).append(path)
        self.all: list[Layout] = [resolve_name(place)(tree, paths) for place, paths in files.items()]
        self.of = {path: layout for layout in self.all for path in layout.files}

    @cached_property
    def packages(self) -> tuple[Package, ...]:
        found: list[Package] = []
        for own in (list(layout.packages()) for layout in self.all):
            names = {package.name for package in own}
            for package in own:
                needs = (package.needs & names) - {package.name}
                for_tests = (package.needs_for_tests & names) - needs - {package.name}
                found.append(replace(package, needs=needs, needs_for_tests=for_tests))
        return tuple(sorted(found, key=lambda package: package.folder))
