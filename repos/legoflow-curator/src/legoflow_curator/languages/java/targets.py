"""Which test classes to run for a change."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import PurePosixPath

from legoflow_curator.languages.base import Targets
from legoflow_curator.languages.classify import Kind
from legoflow_curator.languages.java import SUFFIXES
from legoflow_curator.languages.java.grading.inputs import HOLDS_TESTS, SPECIFICATION, class_name, declared, matches
from legoflow_curator.languages.java.grading.kotlin import classes, exposed
from legoflow_curator.languages.java.grading.lexing import masked, outermost
from legoflow_curator.languages.java.imports import Classes
from legoflow_curator.languages.java.kotlin.names import judges
from legoflow_curator.languages.java.modules import module_of
from legoflow_curator.languages.reach import ranked
from legoflow_curator.languages.readers import naming, readers, stem_of
from legoflow_curator.sources.change import Change
from legoflow_curator.sources.git import Tree

_MOST_READERS = 12
_PARENT = re.compile(r"\b(?:extends|implements)\s+(?:\w+\.)*(\w+)")
_KOTLIN_PARENT = re.compile(r"[:,]\s*(?:\w+\.)*(\w+)")
_WILDCARD = re.compile(r"(?m)^import\s+(org\.(junit|testng|assertj|hamcrest|mockito)|junit|com\.google)[\w.]*\.\*")
_APART = re.compile(
    r"(?i:/src/(it|[\w-]*(integ|functional|android)[\w-]*)/)|/IT[A-Z]\w*\.(java|kt)$|[a-z\d]IT(Case)?\.(java|kt)$"
)
"""Integration tests, which the build runs in a step of their own."""
_GATHERS = re.compile(r"@(Suite|SuiteClasses)\b|@RunWith\(\s*Suite(\.|::)class")
_SUREFIRE = re.compile(r"(?s)<artifactId>maven-surefire-plugin</artifactId>.*?</plugin>")
_SUREFIRE_INCLUDES = ("**/Test*.java", "**/*Test.java", "**/*Tests.java", "**/*TestCase.java")
_JUDGES = ("Assert", "AssertJUnit", "Assertions", "MatcherAssert", "Matchers", "Mockito", "TestCase", "Truth")


def choose(change: Change, workdir: str, modules: Sequence[str] = ()) -> Targets:
    """The rest of the suite comes from `modules`, where only those are built."""
    texts = _test_sources(change, workdir)
    runnable = [path for path in _runnable(texts) if not modules or module_of(path) in modules]
    suite = [path for path in runnable if not _APART.search(f"/{path}") and not _GATHERS.search(texts[path])]
    included = _included(change.merged, workdir, suite)
    return ranked(change, changed_targets(change, workdir), included, Classes(change.merged).uses)


def changed_targets(change: Change, workdir: str) -> list[str]:
    texts = _test_sources(change, workdir)
    runnable = _runnable(texts)
    changed = [path for path in change.tests.paths if path in runnable]
    helpers = [path for path in change.tests.paths if path not in runnable and path in change.merged]
    # The runner says that it cannot run these. Other tests must not be taken for them.
    changed += [path for path in helpers if _is_foreign(path, change.merged.text(path))]
    if changed:
        bases = (path for path in helpers if HOLDS_TESTS.search(texts.get(path, "")))
        users = naming(change.merged, runnable, _names(texts, bases))
    else:
        near = set(map(module_of, helpers))
        runnable.sort(key=lambda path: module_of(path) not in near)
        users = naming(change.merged, runnable, _names(texts, helpers)) or readers(change.merged, runnable, helpers)
        users = users or runnable
    return list(dict.fromkeys([*changed, *users[:_MOST_READERS]]))


def _names(texts: Mapping[str, str], paths: Iterable[str]) -> Iterator[str]:
    for path in paths:
        yield from declared(PurePosixPath(path), texts.get(path, "")) if path.endswith(".kt") else [stem_of(path)]


def _is_foreign(path: str, text: str) -> bool:
    """Tests in a language or a framework for which nothing can be planted."""
    is_spec = path.endswith((".groovy", ".scala", ".kt")) and bool(SPECIFICATION.search(text))
    return "/resources/" not in path and (
        is_spec or (path.endswith((".groovy", ".scala")) and bool(HOLDS_TESTS.search(text)))
    )


def reserved_names(change: Change, workdir: str) -> list[str]:
    """A class in a test's own package wins over one imported with `*`, so the source could supply the assertions."""
    tree = change.merged
    tests = _test_sources(change, workdir)
    names = {class_name(name, text) for text in tests.values() if _WILDCARD.search(text) for name in _JUDGES}
    names |= judges(text for path, text in tests.items() if path.endswith(".kt"))
    sources = [path for path in tree if path.endswith(".kt") and path not in tests] if names else []
    tree.preload(sources)
    names -= {name for path in sources for name in exposed(tree.text(path))}
    namesakes = (path for path in tree if path.endswith(".java") and PurePosixPath(path).stem in _JUDGES)
    return sorted(names - {class_name(PurePosixPath(path).stem, tree.text(path)) for path in namesakes})


def _test_sources(change: Change, workdir: str) -> dict[str, str]:
    tree = change.merged
    inside = (path for path in tree if path.endswith(SUFFIXES) and PurePosixPath(path).is_relative_to(workdir))
    files = [path for path in inside if change.role(path) is Kind.TEST and "/resources/" not in path]
    tree.preload(files)
    return {path: tree.text(path) for path in files}


def _runnable(texts: dict[str, str]) -> list[str]:
    """Concrete classes that have tests, or inherit some."""
    stems = {path: classes(text) if path.endswith(".kt") else [stem_of(path)] for path, text in texts.items()}
    parents = {
        path: set(_KOTLIN_PARENT.findall(outermost(masked(text))) if path.endswith(".kt") else _PARENT.findall(text))
        for path, text in texts.items()
    }
    holders = fresh = {path for path, text in texts.items() if HOLDS_TESTS.search(text)}
    while fresh:
        names = {stem for path in fresh for stem in stems[path]}
        fresh = {path for path in texts.keys() - holders if parents[path] & names}
        holders = holders | fresh
    abstract = r"\b(abstract\s+((?!class\b)\w+\s+)*class|interface)\s+{}\b"
    return sorted(
        path for path in holders if not all(re.search(abstract.format(re.escape(s)), texts[path]) for s in stems[path])
    )


def _included(tree: Tree, workdir: str, files: list[str]) -> Iterator[str]:
    """Those that Surefire's patterns take, where Maven builds the project."""

    @cache
    def patterns(folder: PurePosixPath, tag: str) -> list[str]:
        pom = re.sub(r"(?s)<!--.*?-->|<profiles>.*</profiles>", "", tree.text(str(folder / "pom.xml")))
        found = re.findall(rf"<{tag}>\s*(.*?)(?:\.java|\.class)?\s*</{tag}>", "".join(_SUREFIRE.findall(pom)))
        return [f"**/{name}.java" for name in found] or (patterns(folder.parent, tag) if folder.parts else [])

    usual = _SUREFIRE_INCLUDES if str(PurePosixPath(workdir, "pom.xml")) in tree else ("**",)
    for path in files:
        # The patterns are really for classes.
        folder, file = PurePosixPath(path).parent, str(PurePosixPath(path).with_suffix(".java"))
        includes = patterns(folder, "include")
        # A property or a regular expression is not read, and may take anything.
        taken = matches(file, includes or usual) or any(re.search(r"[$%]", name) for name in includes)
        if taken and not matches(file, patterns(folder, "exclude")):
            yield path
