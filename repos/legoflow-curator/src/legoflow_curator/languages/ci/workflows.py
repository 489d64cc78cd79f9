"""The Linux jobs of GitHub Actions and Travis CI."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from legoflow_curator.languages.ci import services
from legoflow_curator.languages.ci.job import Job, items, read_yaml, table, texts, variables
from legoflow_curator.sources.git import Tree

_WORKFLOW = re.compile(r"\.github/workflows/[^/]+\.ya?ml")
_EXPRESSION = re.compile(r"\$\{\{\s*(.*?)\s*\}\}")
_ELSEWHERE = re.compile(r"(?i)windows|macos|osx|darwin")
_VERSION_KEYS = {"python-version": "python", "node-version": "node", "go-version": "go", "java-version": "java"} | {
    "toolchain": "rust",
    "rust-version": "rust",
}
_TRAVIS_KEYS = {"python": "python", "node_js": "node", "go": "go", "rust": "rust"}
_MOST_STEPS = 200


@dataclass(frozen=True)
class _Context:
    """The values that an expression such as `matrix.python` may take."""

    values: dict[str, list[str]]

    def all(self, value: object) -> list[str]:
        text = "".join(texts(value))
        whole = _EXPRESSION.fullmatch(text.strip())
        return self.values.get(whole[1], []) if whole else [self.first(text)] if text else []

    def first(self, value: object) -> str:
        """An expression that cannot be worked out stays as it is."""

        def fill(match: re.Match[str]) -> str:
            if port := re.fullmatch(r"job\.services\.\S+\.ports\W+(\d+)\W*", match[1]):
                return port[1]
            return next((text for text in self.values.get(match[1], []) if not _ELSEWHERE.search(text)), match[0])

        return _EXPRESSION.sub(fill, "".join(texts(value)))

    def having(self, prefix: str, more: dict[str, list[str]]) -> "_Context":
        return _Context(self.values | {f"{prefix}.{name}": values for name, values in more.items()})


def github_jobs(tree: Tree) -> Iterator[Job]:
    for path in filter(_WORKFLOW.fullmatch, tree):
        workflow = read_yaml(tree, path)
        for name, settings in table(workflow.get("jobs")).items():
            if job := _job(tree, workflow, table(settings), f"{path}: {name}"):
                yield job


def _job(tree: Tree, workflow: dict[str, Any], settings: dict[str, Any], origin: str) -> Job | None:
    context = _Context({}).having("matrix", _matrix(table(table(settings.get("strategy")).get("matrix"))))
    machines = [machine for label in texts(settings.get("runs-on")) for machine in context.all(label)]
    if machines and all(map(_ELSEWHERE.search, machines)):
        return None
    env = variables(workflow.get("env")) | variables(settings.get("env"))
    job = Job(origin, env={name: context.first(value) for name, value in env.items()})
    context = context.having("env", {name: context.all(value) for name, value in env.items()})
    for key, container in table(settings.get("services")).items():
        job.services += services.of_containers(
            {key: table(container) | {"image": context.first(table(container).get("image"))}}
        )
    defaults = (
        table(table(owner.get("defaults")).get("run")).get("working-directory") for owner in (settings, workflow)
    )
    _follow(tree, job, settings.get("steps"), context, context.first(next(filter(None, defaults), ".")))
    job.needs_more = len(job.services) < len(table(settings.get("services"))) or any(
        "secrets." in value and not re.search("TOKEN", name) for name, value in job.env.items()
    )
    return job


def _matrix(matrix: dict[str, Any]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    rows = [matrix, *map(table, items(matrix.get("include"))[:_MOST_STEPS])]
    for key, listed in (pair for row in rows for pair in row.items() if pair[0] not in ("include", "exclude")):
        values.setdefault(key, []).extend(texts(listed))
        for inner, value in (pair for entry in items(listed)[:_MOST_STEPS] for pair in table(entry).items()):
            values.setdefault(f"{key}.{inner}", []).extend(texts(value))
    return values


def _follow(tree: Tree, job: Job, steps: object, context: _Context, folder: str, *, nested: bool = False) -> None:
    for step in map(table, items(steps)[:_MOST_STEPS]):
        condition = "".join(texts(step.get("if")))
        if _ELSEWHERE.search(condition) and not re.search(r"(?i)!|linux|ubuntu", condition):
            continue
        job.env |= {name: context.first(value) for name, value in variables(step.get("env")).items()}
        script = _EXPRESSION.sub("EXPRESSION", context.first(step.get("run")))
        job.run(script, posixpath.normpath(context.first(step.get("working-directory")) or folder))
        action, given = context.first(step.get("uses")), table(step.get("with"))
        if action.startswith("./") and not nested:
            own = posixpath.normpath(action)
            composite = read_yaml(tree, f"{own}/action.yml") or read_yaml(tree, f"{own}/action.yaml")
            defaults = {name: table(each).get("default") for name, each in table(composite.get("inputs")).items()}
            inner = context.having("inputs", {name: context.all(value) for name, value in (defaults | given).items()})
            _follow(tree, job, table(composite.get("runs")).get("steps"), inner, folder, nested=True)
        elif action:
            _use(job, action, {name: context.all(value) for name, value in given.items()})


def _use(job: Job, action: str, given: dict[str, list[str]]) -> None:
    name, _, tag = action.partition("@")
    for key in given.keys() & _VERSION_KEYS.keys():
        job.versions.setdefault(_VERSION_KEYS[key], []).extend(word for text in given[key] for word in text.split())
    if name.endswith("/rust-toolchain") and "toolchain" not in given:
        job.versions.setdefault("rust", []).append(tag)
    first = {key: values[0] for key, values in given.items() if values}
    if name == "actions-rs/cargo":
        job.run(f"cargo {first.get('command', '')} {first.get('args', '')}")
    job.services += services.named(name.rpartition("/")[2], first)


def travis_jobs(tree: Tree) -> Iterator[Job]:
    if not (settings := read_yaml(tree, ".travis.yml")):
        return
    included = (table(settings.get(key)).get("include") for key in ("matrix", "jobs"))
    rows = [settings, *(table(row) for listed in included for row in items(listed)[:_MOST_STEPS])]
    job = Job(".travis.yml", env=variables(table(settings.get("env")).get("global")))
    job.versions = {tool: [text for row in rows for text in texts(row.get(key))] for key, tool in _TRAVIS_KEYS.items()}
    job.services = [service for name in texts(settings.get("services")) for service in services.named(name)]
    job.run(" ".join(["apt-get install", *texts(table(table(settings.get("addons")).get("apt")).get("packages"))]))
    for phase in ("before_install", "install", "before_script", "script"):
        job.run("\n".join(texts(settings.get(phase))))
    if "script" not in settings:
        # Travis then runs the language's usual test command.
        job.run("test-by-default")
    yield job
