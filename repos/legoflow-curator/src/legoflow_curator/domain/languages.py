"""The registry of languages. It imports nothing heavy, so that any module may ask it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pkgutil import resolve_name

from legoflow_curator.domain.outcome import UsageError

GENERIC_RUNNER = "command"


@dataclass(frozen=True)
class Profile:
    """What is known of a language without loading it. Each pattern is a regular expression for a whole name."""

    language: str
    """`module:class` of its `Language`."""
    runners: Mapping[str, str]
    """`module:class` of each `Runner`, by the name that a recipe uses."""
    suffixes: tuple[str, ...]
    layout: str = ""
    """`module:class` of its `Layout`. Without one, its files go by their names."""
    test_files: tuple[str, ...] = ()
    """Patterns for the names of tests, and of their settings, wherever they lie."""
    manifests: tuple[str, ...] = ()
    """Patterns for the names of build files."""
    manifest_paths: tuple[str, ...] = ()
    """Patterns for the paths of those that only their folder gives away."""
    product_folders: tuple[str, ...] = ()
    """Below one of these, a folder that is named like tests is part of the product."""
    inline_tests: bool = False
    """Whether tests usually lie inside source files, where no path shows them."""
    superset: str = ""
    """A language whose projects hold files of this one too."""
    shared_endings: tuple[str, ...] = ()
    """Files that do not tell this language from its superset."""
    wraps: tuple[str, ...] = ()
    """Languages in which its packages' extensions are written."""
    package_files: tuple[str, ...] = ()
    """The files that show a folder to be such a package."""
    license_keys: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For a manifest in TOML or JSON, the dotted keys under which it may declare the licence."""


@dataclass(frozen=True)
class LanguageName:
    name: str
    short: str
    github: str
    """GitHub's spelling."""
    plugin: str
    """`module:attribute` of its `Profile`."""

    @cached_property
    def profile(self) -> Profile:
        profile: Profile = resolve_name(self.plugin)
        return profile


LANGUAGES = {
    entry.name: entry
    for entry in (
        LanguageName("python", "py", "Python", "legoflow_curator.languages.python:PYTHON"),
        LanguageName("javascript", "js", "JavaScript", "legoflow_curator.languages.node:JAVASCRIPT"),
        LanguageName("typescript", "ts", "TypeScript", "legoflow_curator.languages.node:TYPESCRIPT"),
        LanguageName("go", "go", "Go", "legoflow_curator.languages.go:GO"),
        LanguageName("c", "c", "C", "legoflow_curator.languages.native:C"),
        LanguageName("cpp", "cpp", "C++", "legoflow_curator.languages.native:CPP"),
        LanguageName("java", "java", "Java", "legoflow_curator.languages.java:JAVA"),
        LanguageName("rust", "rust", "Rust", "legoflow_curator.languages.rust:RUST"),
    )
}


def find_language(spelling: str) -> LanguageName | None:
    wanted = spelling.strip().lower()
    return next((e for e in LANGUAGES.values() if wanted in (e.name, e.short, e.github.lower())), None)


def language_name(spelling: str) -> LanguageName:
    """The language that `spelling` names, in its long or short form."""
    if entry := find_language(spelling):
        return entry
    raise UsageError(f"Unknown language {spelling!r}. Use one of: {', '.join(LANGUAGES)}.")


def profiles() -> dict[str, Profile]:
    return {name: entry.profile for name, entry in LANGUAGES.items()}


def runners() -> dict[str, str]:
    own = {name: place for profile in profiles().values() for name, place in profile.runners.items()}
    return own | {GENERIC_RUNNER: "legoflow_curator.languages.generic.grading:Command"}
