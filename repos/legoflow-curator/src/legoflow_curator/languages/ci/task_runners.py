"""What tox, nox, a makefile and a dev container say, for a job that calls them or a repository that has no CI."""

import ast
import configparser
import json
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress

from legoflow_curator.languages.ci import services
from legoflow_curator.languages.ci.job import Job, Step, read_yaml, steps_of, table, texts, variables
from legoflow_curator.languages.python.syntax import parse
from legoflow_curator.sources.git import Folder, Tree

TEST_GOALS = ("test", "check", "tests")
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_DEEPEST = 4
_TOOLS = {"python": "python", "node": "node", "go": "go", "golang": "go", "rust": "rust", "java": "java"}


def standing_jobs(tree: Tree) -> Iterator[Job]:
    """In the order in which they are trusted."""
    root = Folder(tree, ".")
    for name, command in (("tox.ini", "tox"), ("noxfile.py", "nox")):
        if root.has(name):
            yield Job(name, [Step((command,))])
    if goal := next((goal for goal in TEST_GOALS if goal in _rules(root)), None):
        yield Job(f"make {goal}", [Step(("make", goal))])


def expand(job: Job, tree: Tree) -> None:
    """Put after each call of a task runner the commands that it runs."""
    job.steps = [inner for step in job.steps for inner in _expanded(job, tree, step, _DEEPEST)]


def _expanded(job: Job, tree: Tree, step: Step, depth: int) -> Iterator[Step]:
    yield step
    folder = Folder(tree, step.folder)
    if not depth or len(job.steps) > 500:
        return
    if step.program == "make":
        steps = _make(tree, step)
    elif "tox" in step.words[:3] and "install" not in step.words:
        steps = _tox(job, folder)
    elif "nox" in step.words[:3] and "install" not in step.words:
        steps = _nox(job, folder)
    else:
        return
    for inner in list(steps)[:20]:
        yield from _expanded(job, tree, inner, depth - 1)


def _rules(folder: Folder) -> dict[str, tuple[list[str], str]]:
    """Each goal's prerequisites and commands."""
    text = next(filter(None, map(folder.text, _MAKEFILES)), "").replace("\\\n", " ")
    found = re.findall(r"(?m)^([\w. -]+)::?(?!=)([^\n=]*)\n((?:\t.*\n?)*)", text)
    return {goal: (needs.split(), body) for goals, needs, body in found for goal in goals.split()}


def _make(tree: Tree, step: Step) -> Iterator[Step]:
    moved = re.search(r"-C ?(\S+)", step.text)
    place = posixpath.normpath(posixpath.join(step.folder, moved[1])) if moved else step.folder
    rules = _rules(Folder(tree, place))
    for goal in (word for word in step.words[1:] if re.fullmatch(r"[a-z][\w-]*", word)):
        needs, body = rules.get(goal) or rules.get(".DEFAULT", ([], ""))
        yield from (Step(("make", need), place) for need in needs if need in rules)
        for line in body.splitlines():
            line = line.lstrip("\t @-+").replace("$@", goal).replace("$(MAKE)", "make")
            yield from steps_of(re.sub(r"\$[({](\w+)[)}]", lambda name: name[1].lower(), line), place)


def _tox(job: Job, folder: Folder) -> Iterator[Step]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    with suppress(configparser.Error):
        parser.read_string(folder.text("tox.ini"))

    def lines(section: str, key: str) -> list[str]:
        """Those that hold for every environment."""
        listed = parser.get(section, key, fallback="").replace("\\\n", " ").splitlines()
        return [line.strip() for line in listed if line.strip() and not re.match(r"\s*[\w!,{}.-]+: ", line)]

    names = " ".join(lines("tox", "envlist") + lines("tox", "env_list"))
    minors = (m for group in re.findall(r"py(\{[^}]*\}|[\d.]+)", names) for m in re.findall(r"3\.?(\d+)", group))
    job.versions["python"] = job.versions.get("python") or [f"3.{minor}" for minor in minors]
    settings = [
        re.sub(r"\s*=\s*", "=", line, count=1) for line in lines("testenv", "setenv") + lines("testenv", "set_env")
    ]
    job.env = variables(settings) | job.env
    for line in lines("testenv", "commands"):
        yield from steps_of(
            re.sub(r"\{posargs:?([^}]*)\}", r"\1", line).replace("{envpython}", "python"), folder.folder
        )


def _nox(job: Job, folder: Folder) -> Iterator[Step]:
    module = parse(folder.text("noxfile.py"))

    def constants(node: ast.AST) -> list[str]:
        return [item.value for item in ast.walk(node) if isinstance(item, ast.Constant) and isinstance(item.value, str)]

    for session in (node for node in module.body if isinstance(node, ast.FunctionDef) and "test" in node.name):
        job.versions["python"] = job.versions.get("python") or [t for d in session.decorator_list for t in constants(d)]
        for call in (node for node in ast.walk(session) if isinstance(node, ast.Call)):
            start = {"run": (), "install": ("pip", "install")}.get(getattr(call.func, "attr", ""))
            if start is not None and (words := [text for argument in call.args for text in constants(argument)]):
                yield Step((*start, *words), folder.folder)


def dev_container(tree: Tree) -> Job:
    """It runs no tests, but tells what they need."""
    path = next((p for p in (".devcontainer/devcontainer.json", ".devcontainer.json") if p in tree), "")
    # It is JSON with comments and trailing commas.
    text = re.sub(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*[\s\S]*?\*/|,(?=\s*[}\]])', lambda m: m[1] or "", tree.text(path))
    try:
        settings = table(json.loads(re.sub(r",(?=\s*[}\]])", "", text)))
    except (ValueError, RecursionError):
        return Job()
    job = Job(path, env=variables(settings.get("containerEnv")))
    features = (
        f"{name.split(':')[0]}:{table(each).get('version', '')}"
        for name, each in table(settings.get("features")).items()
    )
    for image in (*texts(settings.get("image")), *features):
        if (found := re.search(r"(\w+):(?:\d-(?=\d))?([\d.]+)", image)) and found[1] in _TOOLS:
            job.versions[_TOOLS[found[1]]] = [found[2]]
    for name in texts(settings.get("dockerComposeFile")):
        compose = read_yaml(tree, posixpath.normpath(f"{path}/../{name}"))
        job.services += services.of_containers(compose.get("services"))
    job.run("\n".join(text for key in ("onCreateCommand", "postCreateCommand") for text in texts(settings.get(key))))
    return job
