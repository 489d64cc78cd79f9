"""Collects a project's requirements from wherever its tooling keeps them."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from legoflow_curator.languages.python.project import Project, dig, parse_ini


class Breadth(IntEnum):
    RUNTIME = 0
    TESTS = 1
    EVERYTHING = 2


_FOR_TESTS = re.compile(r"(?i)(.*[-_./])?(unit)?(tests?|testing|pytest)([-_./].*)?")
_FOR_DEVELOPMENT = re.compile(r"(?i)(.*[-_./])?(dev|develop|development|ci|default)([-_./].*)?")
_NEVER = re.compile(
    r"(?i)(.*[-_./])?(docs?|lint\w*|typing|types|mypy|pyright|bench\w*|release|style|gpu|cuda)([-_./].*)?"
)
# No test needs these, they are large, and some pin what the tests do need. A test that imports one gets it back.
_CHORES = re.compile(
    r"black|ruff|flake8.*|pylint|isort|mypy|pyright|types-.*|pre-commit.*|tox.*|nox|twine|sphinx.*|mkdocs.*|furo"
    r"|codecov|coveralls|ipython|ipdb|bump.*|towncrier|pytest-(mypy.*|black|flake8|ruff|sugar|pretty)"
)


def build_requirements(project: Project) -> list[str]:
    requires = dig(project.pyproject, "build-system", "requires", default=[]) or ["setuptools"]
    backend = dig(project.pyproject, "build-system", "build-backend", default="setuptools")
    helpers = ["wheel"] * backend.startswith("setuptools") + ["editables"] * backend.startswith(("hatch", "pdm"))
    legacy = [*dig(project.setup_py, "setup_requires", default=[]), *_lines(_option(project, "setup_requires"))]
    tools = ["meson", "ninja"] if backend == "mesonpy" else ["cmake", "ninja"] if "scikit" in backend else []
    return list(_valid([*requires, *helpers, *legacy, *tools]))


def requirements(project: Project, breadth: Breadth) -> list[str]:
    """Lines for a resolver. A line that starts with `.` asks the build backend, for what only it can tell."""
    extras, groups = _extras(project), _groups(project)
    tox_lines, tox_names = _tox(project)
    names = [*extras, *groups]
    chosen = {name for name in names if _FOR_TESTS.fullmatch(name) and not _NEVER.fullmatch(name)} | tox_names
    if not chosen and not tox_lines:
        chosen = {name for name in names if _FOR_DEVELOPMENT.fullmatch(name)}
    if breadth is Breadth.EVERYTHING:
        chosen |= {name for name in names if not _NEVER.fullmatch(name)}
    if breadth is Breadth.RUNTIME:
        chosen, tox_lines = set(), []
    optional = [*tox_lines, *(line for name in sorted(chosen) for line in extras.get(name, []) + groups.get(name, []))]
    found = [*_runtime(project), *(line for line in _valid(optional) if not _CHORES.fullmatch(name_of(line)))]
    if _is_dynamic(project):
        wanted = ",".join(["dev"] * (breadth is Breadth.EVERYTHING) + ["test", "testing", "tests"])
        found.append(f".[{wanted}]" if breadth else ".")
    return sorted(set(_expand(found, project.name, extras, set())))


def name_of(line: str) -> str:
    return canonicalize_name(re.split(r"[^\w.-]", line, maxsplit=1)[0])


def _expand(lines: Iterable[str], own_name: str, extras: dict[str, list[str]], seen: set[str]) -> Iterator[str]:
    """Replace `own-name[extra]` by what the extra holds, so that no release of the project is asked for."""
    for line in lines:
        if line.startswith(".") or name_of(line) != own_name:
            yield line
            continue
        for extra in sorted(Requirement(line).extras - seen):
            yield from _expand(_valid(extras.get(extra, [])), own_name, extras, seen | {extra})


def _is_dynamic(project: Project) -> bool:
    dynamic = dig(project.pyproject, "project", "dynamic", default=[])
    if "project" in project.pyproject:
        return bool({"dependencies", "optional-dependencies"} & set(dynamic))
    unread = set(re.findall(r"install_requires|extras_require|pbr", project.text("setup.py"))) - project.setup_py.keys()
    return bool(unread) or "file:" in _option(project, "install_requires")


def _runtime(project: Project) -> Iterator[str]:
    yield from _valid(dig(project.pyproject, "project", "dependencies", default=[]))
    yield from _valid(dig(project.pyproject, "tool", "flit", "metadata", "requires", default=[]))
    yield from _valid(_lines(_option(project, "install_requires")))
    yield from _valid(_lines(project.setup_py.get("install_requires")))
    poetry = dig(project.pyproject, "tool", "poetry", "dependencies", default={})
    yield from _valid(
        _poetry({name: spec for name, spec in poetry.items() if not dig(spec, "optional", default=False)})
    )
    if not project.is_package:
        yield from _valid(_file(project, "requirements.txt"))


def _extras(project: Project) -> dict[str, list[str]]:
    poetry = dig(project.pyproject, "tool", "poetry", default={})
    optional = dig(poetry, "dependencies", default={})
    tables = [
        {
            extra: _poetry({name: optional.get(name, "*") for name in names})
            for extra, names in dig(poetry, "extras", default={}).items()
        },
        dig(project.pyproject, "tool", "flit", "metadata", "requires-extra", default={}),
        project.setup_cfg.get("options.extras_require", {}),
        dig(project.setup_py, "extras_require", default={}),
        dig(project.pyproject, "project", "optional-dependencies", default={}),
    ]
    return {name: _lines(value) for table in tables for name, value in table.items()}


def _groups(project: Project) -> dict[str, list[str]]:
    """Every other named list of requirements: groups, environments and requirements files."""
    tool = dig(project.pyproject, "tool", default={})
    declared = dig(project.pyproject, "dependency-groups", default={})
    hatch = dig(tool, "hatch", "envs", default={}) | dig(project.toml("hatch.toml"), "envs", default={})
    own = f"{project.name}[{{}}]".format
    named: list[tuple[str, list[str]]] = [
        *((name, list(_group(declared, name, ()))) for name in declared),
        *((name, _lines(lines)) for name, lines in dig(tool, "pdm", "dev-dependencies", default={}).items()),
        *(
            (name, _poetry(dig(group, "dependencies", default={})))
            for name, group in dig(tool, "poetry", "group", default={}).items()
        ),
        *(
            (name, _lines(dig(env, key, default=[])))
            for name, env in hatch.items()
            for key in ("dependencies", "extra-dependencies")
        ),
        *((name, [own(extra) for extra in dig(env, "features", default=[])]) for name, env in hatch.items()),
        *(
            (file, _file(project, file))
            for file in project.files
            if re.fullmatch(r"((tests?|ci|requirements)/)?[^/]*\.txt", file) and "requirements" in file
        ),
        ("dev", _poetry(dig(tool, "poetry", "dev-dependencies", default={}))),
        ("dev", _lines(dig(tool, "uv", "dev-dependencies", default=[]))),
        ("tests", _lines(project.setup_py.get("tests_require")) + _lines(_option(project, "tests_require"))),
    ]
    groups: dict[str, list[str]] = {}
    for name, lines in named:
        if lines:
            groups.setdefault(name, []).extend(lines)
    return groups


def _group(groups: dict[str, Any], name: str, seen: tuple[str, ...]) -> Iterator[str]:
    for item in dig(groups, name, default=[]) if name not in seen else []:
        if isinstance(item, str):
            yield item
        else:
            yield from _group(groups, dig(item, "include-group", default=""), (*seen, name))


def _tox(project: Project) -> tuple[list[str], set[str]]:
    """What tox's default environment installs: requirements, and names of extras and groups."""
    tool = dig(project.pyproject, "tool", "tox", default={})
    ini = project.ini("tox.ini") or parse_ini(dig(tool, "legacy_tox_ini", default=""))
    env = ini.get("testenv") or dig(tool or project.toml("tox.toml"), "env_run_base", default={})
    # A line such as `py38: x` or `crypto: crypto` holds for some environments only.
    deps = [line for line in _lines(env.get("deps")) if not re.match(r"[\w!,{}.-]+:\s", line)]
    listed = _lines(env.get("extras")) + _lines(env.get("dependency_groups"))
    names = {name.strip() for line in listed for name in line.rpartition(":")[2].split(",")}
    lines = list(_includes(project, [line.replace("{toxinidir}/", "") for line in deps], ".", ()))
    return lines, {name for name in names if not _NEVER.fullmatch(name)}


def _file(project: Project, name: str, seen: tuple[str, ...] = ()) -> list[str]:
    lines = _lines(project.text(name).replace("\\\n", " ")) if name not in seen else []
    return list(_includes(project, lines, posixpath.dirname(name), (*seen, name)))


def _includes(project: Project, lines: list[str], folder: str, seen: tuple[str, ...]) -> Iterator[str]:
    for line in lines:
        if included := re.match(r"(?:-r|--requirement)[ =]*(\S+)", line):
            yield from _file(project, posixpath.normpath(posixpath.join(folder, included[1])), seen)
        elif own := re.fullmatch(r"(?:-e\s*)?\.(\[.*\])", line):
            yield f"{project.name}{own[1]}"
        else:
            yield line


def _poetry(table: dict[str, Any]) -> list[str]:
    lines = []
    for name, value in table.items():
        for spec in value if isinstance(value, list) else [value]:
            if name == "python" or (isinstance(spec, dict) and "version" not in spec):
                continue
            spec = spec if isinstance(spec, dict) else {"version": spec}
            python = re.findall(r"([<>=!]+)([\d.*]+)", poetry_range(spec.get("python", "")))
            markers = [f"python_full_version {operator} '{version}'" for operator, version in python]
            markers += [f"({spec['markers']})"] if "markers" in spec else []
            extras = f"[{','.join(spec['extras'])}]" if spec.get("extras") else ""
            lines.append(f"{name}{extras}{poetry_range(spec['version'])}{'; ' * bool(markers)}{' and '.join(markers)}")
    return lines


def poetry_range(text: str) -> str:
    """Poetry's `^1.2` and `~1.2` as standard specifiers. Of alternatives, the last is taken."""
    clauses = []
    for operator, version in re.findall(r"([\^~<>=!]*)\s*(\d[\w.*]*)", str(text).split("|")[-1]):
        numbers = [int(number) for number in re.findall(r"\d+", version)[:3]]
        if operator in ("^", "~"):
            first_nonzero = next((index for index, number in enumerate(numbers) if number), len(numbers) - 1)
            index = first_nonzero if operator == "^" else min(1, len(numbers) - 1)
            clauses += [f">={version}", "<" + ".".join(map(str, [*numbers[:index], numbers[index] + 1]))]
        else:
            clauses.append(f"{operator if operator not in ('', '=') else '=='}{version}")
    return ",".join(clauses)


def _option(project: Project, name: str) -> str:
    return str(dig(project.setup_cfg, "options", name, default=""))


def _lines(value: object) -> list[str]:
    items = value.splitlines() if isinstance(value, str) else value if isinstance(value, list | tuple) else []
    cleaned = (re.sub(r"(^|\s)#.*|\s--hash\S*", "", item).strip() for item in items if isinstance(item, str))
    return [line for line in cleaned if line]


def _valid(lines: Iterable[str]) -> Iterator[str]:
    """Options are dropped, and so are addresses: what cannot be had from the registry by date cannot be frozen."""
    for line in lines:
        try:
            requirement = Requirement(line)
        except InvalidRequirement:
            continue
        requirement.url = None
        yield str(requirement)
