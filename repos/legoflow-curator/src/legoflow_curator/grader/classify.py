"""The one classifier of paths: source, test, or the rest."""

import re
from enum import StrEnum
from pathlib import PurePosixPath


class Kind(StrEnum):
    SOURCE = "source"
    TEST = "test"
    DOCS = "docs"
    CI = "ci"
    MANIFEST = "manifest"
    OTHER = "other"


SUFFIXES = {
    "python": (".py", ".pyi", ".pyx", ".pxd"),
    "javascript": (".js", ".jsx", ".mjs", ".cjs"),
    "typescript": (".ts", ".tsx", ".mts", ".cts"),
    "go": (".go",),
    "c": (".c", ".h"),
    "cpp": (".cc", ".cpp", ".cxx", ".c++", ".hh", ".hpp", ".hxx", ".ipp", ".inl", ".tpp"),
    "java": (".java",),
    "rust": (".rs",),
}
_LANGUAGE_OF = {suffix: language for language, suffixes in SUFFIXES.items() for suffix in suffixes}

_TEST_FOLDER = re.compile(
    r"(?i)(unit|integration|e2e|functional|regression)?[-_]?tests?|tests?[-_](data|suite|files|cases|fixtures|utils|d)"
    r"|test(data|suite|cases|fixtures)|__(tests|mocks|snapshots|fixtures)__|[\w-]+[-_]tests"
)
# These name tests only at the top: numpy/testing and openapi/spec are part of what ships.
_TOP_TEST_FOLDERS = frozenset({"testing", "spec", "specs", "t", "e2e", "fixtures"})
_TEST_FILE = re.compile(
    r"test_.*\.py|.*_tests?\.py|tests\.py|conftest\.py|\.?pytest\.(ini|toml)"
    r"|(.*[._-])?(test|test-d)\.[cm]?[jt]sx?|.*\.spec\.[cm]?[jt]sx?|tests\.[cm]?[jt]s|.*\.snap"
    r"|(jest|vitest|ava)\.(config|setup|workspace)\.\w+|\.mocharc(\.\w+)?|\.taprc|setupTests\.\w+"
    r"|.*_test\.go|tests?\.rs|.*_tests?\.rs"
    r"|(test[_-].*|.*[._-](unit)?tests?|tests?)\.(c|cc|cpp|cxx)"
)
_CI = re.compile(
    r"\.(github|circleci|gitlab|buildkite|ci|azure-pipelines|devcontainer)/.*|ci/.*|Jenkinsfile"
    r"|\.?(travis|gitlab-ci|appveyor|azure-pipelines|codecov|pre-commit-config|readthedocs|cirrus|drone)\.ya?ml"
)
_DOCS_FOLDERS = frozenset({"doc", "docs", "documentation", "website", "changelog.d", "newsfragments", ".changeset"})
_DOCS_FILE = re.compile(
    r"(?i).*\.(md|mdx|rst|adoc)|(readme|change(s|log)|history|news|licen[cs]e|authors|notice|copying)(\.txt)?"
)
_MANIFEST = re.compile(
    r"pyproject\.toml|setup\.(py|cfg)|tox\.ini|noxfile\.py|MANIFEST\.in|Pipfile|.*(requirements|constraints).*\.(txt|in)"
    r"|.*\.lock|package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|[tj]sconfig.*\.json"
    r"|go\.(mod|sum|work|work\.sum)|Cargo\.toml|rust-toolchain(\.toml)?"
    r"|pom\.xml|.*\.gradle(\.kts)?|gradle(-wrapper)?\.properties|.*\.versions\.toml"
    r"|CMakeLists\.txt|.*\.cmake|meson\.build|meson(_options\.txt|\.options)|configure\.(ac|in)"
    r"|(GNU)?[Mm]akefile(\.am|\.in)?|.*\.mk"
)
_ASIDE_FOLDERS = frozenset(
    {"example", "examples", "_examples", "bench", "benches", "benchmark", "benchmarks", "samples"}
)


def classify(path: str) -> Kind:
    *folders, name = path.split("/")
    if _CI.fullmatch(path):
        return Kind.CI
    if _is_test(folders, name):
        return Kind.TEST
    if _MANIFEST.fullmatch(name) or (folders[-1:] == ["requirements"] and name.endswith((".txt", ".in"))):
        return Kind.MANIFEST
    if _DOCS_FILE.fullmatch(name) or _DOCS_FOLDERS.intersection(folders[:1]):
        return Kind.DOCS
    if language_of(path) and not _ASIDE_FOLDERS.intersection(folders[:1]) and not name.startswith("."):
        return Kind.SOURCE
    return Kind.OTHER


def _is_test(folders: list[str], name: str) -> bool:
    if "src/main/" in "/".join([*folders, ""]):
        # Below Maven's src/main, a folder called test is a package of the product.
        folders = folders[: folders.index("main")]
    return bool(
        _TEST_FILE.fullmatch(name)
        or any(_TEST_FOLDER.fullmatch(folder) for folder in folders)
        or _TOP_TEST_FOLDERS.intersection(folders[:1])
    )


def language_of(path: str) -> str | None:
    return _LANGUAGE_OF.get(PurePosixPath(path).suffix)
