"""Which test files to run for a change."""

import posixpath
import re
import tomllib
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Any

from legoflow_curator.languages.base import Targets
from legoflow_curator.languages.classify import Kind
from legoflow_curator.languages.python.doctests import holds_doctests
from legoflow_curator.languages.python.imports import Modules
from legoflow_curator.languages.python.project import Project, dig, parse_ini, project_folder
from legoflow_curator.languages.reach import ranked
from legoflow_curator.languages.readers import readers
from legoflow_curator.sources.change import Change

_NAMED_AS_TESTS = re.compile(r"test.*\.py|.*_tests?\.py")
_HOLDS_TESTS = re.compile(r"(?m)^[ \t]*(async )?def test|^class \w*\(.*TestCase")
_MOST_READERS = 12


def choose(change: Change, workdir: str) -> Targets:
    tree = change.merged
    tests = (path for path in tree if path.endswith(".py") and change.role(path) is Kind.TEST)
    inside = [path for path in tests if PurePosixPath(path).is_relative_to(workdir)]
    tree.preload(inside)
    files = [path for path in inside if _is_test_module(path, tree.text(path))]
    changed = [p for p in change.tests.paths if p in files or p in change.parts or _is_doctest_file(change, p)]
    if not changed:
        changed = (readers(tree, files, change.tests.paths) or files)[:_MOST_READERS]
    project = Project(tree, workdir)
    # A project within this one, such as an example, is not installed.
    homes = {project_folder(tree, [path]) for path in (project.path("x"), *changed)}
    suite = _collected(project, [path for path in files if project_folder(tree, [path]) in homes])
    return ranked(change, changed, suite, Modules(tree, [project.import_root, workdir, "."]).uses)


def _is_doctest_file(change: Change, path: str) -> bool:
    """Among data, such a file is the input of some other test."""
    return holds_doctests(path, change.merged.text(path)) and not re.search(r"/(\w*data|fixtures|cases|roots)/", path)


def _is_test_module(path: str, text: str) -> bool:
    name = posixpath.basename(path)
    if name in ("conftest.py", "__init__.py") or re.search(r"/(data|fixtures|testdata|cases)/(?!test_)", path):
        return False
    return bool(_NAMED_AS_TESTS.fullmatch(name) or _HOLDS_TESTS.search(text))


def _collected(project: Project, files: list[str]) -> list[str]:
    """Those that pytest would find by itself. It runs any file that it is given."""
    settings = _settings(project)

    def listed(key: str) -> list[str]:
        value = settings.get(key, [])
        return [word.strip("'\"") for word in (value if isinstance(value, list) else str(value).split())]

    ignored = [*map(project.path, re.findall(r"--ignore(?:-glob)?[= ]['\"]?(\S+)", " ".join(listed("addopts"))))]
    ignored += [pattern for name in listed("norecursedirs") for pattern in (project.path(name), f"*/{name}")]
    conftests = [project.path(name) for name in project.files if posixpath.basename(name) == "conftest.py"]
    project.tree.preload(conftests)
    for path in conftests:
        lists = " ".join(re.findall(r"(?m)^collect_ignore\w* = \[([^\]]*)", project.tree.text(path)))
        ignored += [posixpath.normpath(f"{path}/../{name}") for name in re.findall(r"['\"]([^'\"]+)['\"]", lists)]
    folders = [*map(project.path, listed("testpaths"))]
    names = listed("python_files") or ["*"]
    # Like pytest, this looks everywhere if `testpaths` leads to nothing.
    found = [path for path in files if _is_under(path, folders)] or files
    return [p for p in found if not _is_under(p, ignored) and any(map(PurePosixPath(p).match, names))]


def _settings(project: Project) -> dict[str, Any]:
    config = project.pytest_config()
    if config["config_name"] == "pytest.ini":
        return parse_ini(str(config["config"])).get("pytest", {})
    table: dict[str, Any] = tomllib.loads(str(config["config"]))["tool"]["pytest"]
    return table | dict(dig(table, "ini_options", default={}))


def _is_under(path: str, patterns: list[str]) -> bool:
    return any(
        pattern == "." or fnmatchcase(path, pattern) or fnmatchcase(path, f"{pattern}/*") for pattern in patterns
    )
