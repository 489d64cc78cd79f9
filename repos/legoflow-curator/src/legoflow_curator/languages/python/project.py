"""What a Python project declares about itself, read without running any of it."""

import ast
import configparser
import posixpath
import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import tomli_w
from packaging.utils import canonicalize_name

from legoflow_curator.languages.python import syntax
from legoflow_curator.languages.python.linters import without_linters
from legoflow_curator.sources.git import Folder, Tree

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")


def project_folder(tree: Tree, paths: Iterable[str]) -> str:
    """The nearest folder above most of `paths` that is a package's root."""
    folders = [_nearest(tree, path) for path in paths]
    return max(folders, key=folders.count, default=".")


def _nearest(tree: Tree, path: str) -> str:
    while path := posixpath.dirname(path):
        if any(f"{path}/{name}" in tree for name in MANIFESTS) and f"{path}/__init__.py" not in tree:
            return path
    return "."


def dig(table: Any, *keys: str, default: Any) -> Any:
    """A nested value, or `default` where it is missing or of another type."""
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, type(default)) else default


@dataclass(frozen=True)
class Project(Folder):
    @cached_property
    def files(self) -> list[str]:
        """Paths from the project's folder."""
        prefix = "" if self.folder == "." else f"{self.folder}/"
        return [path.removeprefix(prefix) for path in self.tree if path.startswith(prefix)]

    def toml(self, name: str) -> dict[str, Any]:
        try:
            return tomllib.loads(self.text(name))
        except tomllib.TOMLDecodeError:
            return {}

    def ini(self, name: str) -> dict[str, dict[str, str]]:
        return parse_ini(self.text(name))

    @cached_property
    def pyproject(self) -> dict[str, Any]:
        return self.toml("pyproject.toml")

    @cached_property
    def setup_cfg(self) -> dict[str, dict[str, str]]:
        return self.ini("setup.cfg")

    @cached_property
    def setup_py(self) -> dict[str, Any]:
        """The arguments of `setup()` that are literals, or names bound to literals."""
        module = syntax.parse(self.text("setup.py"))
        named = {ast.unparse(n.targets[0]): n.value for n in ast.walk(module) if isinstance(n, ast.Assign)}
        calls = [n for n in ast.walk(module) if isinstance(n, ast.Call) and ast.unparse(n.func).endswith("setup")]
        arguments = {}
        for keyword in (keyword for call in calls for keyword in call.keywords if keyword.arg):
            try:
                arguments[str(keyword.arg)] = ast.literal_eval(named.get(ast.unparse(keyword.value), keyword.value))
            except (ValueError, TypeError):
                continue
        return arguments

    @property
    def is_package(self) -> bool:
        declared = {"project", "build-system"} & self.pyproject.keys() or "metadata" in self.setup_cfg
        poetry = dig(self.pyproject, "tool", "poetry", default={})
        return bool(declared or poetry or self.has("setup.py")) and poetry.get("package-mode", True)

    @cached_property
    def name(self) -> str:
        return canonicalize_name(
            dig(self.pyproject, "project", "name", default="")
            or dig(self.pyproject, "tool", "poetry", "name", default="")
            or dig(self.pyproject, "tool", "flit", "metadata", "module", default="")
            or dig(self.setup_cfg, "metadata", "name", default="")
            or dig(self.setup_py, "name", default="")
        )

    @property
    def requires_python(self) -> str:
        return str(
            dig(self.pyproject, "project", "requires-python", default="")
            or dig(self.setup_cfg, "options", "python_requires", default="")
            or dig(self.setup_py, "python_requires", default="")
        )

    @property
    def classified_minors(self) -> set[int]:
        text = "\n".join(self.text(name) for name in MANIFESTS)
        return {int(minor) for minor in re.findall(r"Programming Language :: Python :: 3\.(\d+)", text)}

    @cached_property
    def import_root(self) -> str:
        """The folder, from the repository's root, that holds the top-level packages."""
        for folder in ("src", "lib"):
            if not self.has(f"{folder}/__init__.py") and any(re.match(rf"{folder}/.*\.py$", f) for f in self.files):
                return self.path(folder)
        return self.folder

    @property
    def has_extensions(self) -> bool:
        declared = re.search(r"ext[_-]modules|cythonize|mesonpy|scikit.build", "\n".join(map(self.text, MANIFESTS)))
        return bool(declared) and any(file.endswith((".c", ".cc", ".cpp", ".pyx")) for file in self.files)

    @property
    def has_build_hooks(self) -> bool:
        """Does its install run code that may write more into the tree than a version number?"""
        tool = dig(self.pyproject, "tool", default={})
        hatch = dig(tool, "hatch", "build", default={})
        homes = (hatch, dig(hatch, "targets", "wheel", default={}))
        return bool(
            self.has("setup.py")
            or self.has("pdm_build.py")
            or {hook for home in homes for hook in dig(home, "hooks", default={})} - {"vcs", "version"}
            or dig(self.pyproject, "build-system", "backend-path", default=[])
            or dig(tool, "setuptools", "cmdclass", default={})
            or "cmdclass" in self.setup_cfg.get("options", {})
            or dig(tool, "pdm", "build", "custom-hook", default="")
            or "build" in dig(tool, "poetry", default={})
        )

    def pytest_config(self) -> dict[str, object]:
        """The settings that pytest would use, in a form that the solver cannot reach."""
        for name in ("pytest.toml", ".pytest.toml"):
            if self.has(name):
                return _as_toml(dig(self.toml(name), "pytest", default={}))
        for name in ("pytest.ini", ".pytest.ini"):
            if self.has(name):
                return _as_toml({"ini_options": self.ini(name).get("pytest", {})})
        if settings := dig(self.pyproject, "tool", "pytest", default={}):
            return _as_toml(settings)
        settings = self.ini("tox.ini").get("pytest") or self.setup_cfg.get("tool:pytest", {})
        return _as_toml({"ini_options": settings})


def _as_toml(declared: dict[str, Any]) -> dict[str, object]:
    settings = without_linters(declared)
    if set(settings) == {"ini_options"} and all(isinstance(value, str) for value in settings["ini_options"].values()):
        # Every version of pytest reads this form.
        lines = (f"{key} = " + value.strip().replace("\n", "\n    ") for key, value in settings["ini_options"].items())
        return {"config_name": "pytest.ini", "config": "\n".join(["[pytest]", *lines, ""])}
    return {"config_name": "pyproject.toml", "config": tomli_w.dumps({"tool": {"pytest": settings}})}


def parse_ini(text: str) -> dict[str, dict[str, str]]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    try:
        parser.read_string(text)
    except configparser.Error:
        return {}
    return {section: dict(parser[section]) for section in parser.sections()}
