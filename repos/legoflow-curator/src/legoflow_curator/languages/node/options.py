"""What the grader must know of one commit: the runner's arguments, and what of the tree it may trust."""

import json
import posixpath
import re
from collections.abc import Iterator

from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.languages.classify import language_of
from legoflow_curator.languages.node import imports, syntax, targets
from legoflow_curator.languages.node.commands import Call, calls
from legoflow_curator.languages.node.grading.base import STEERING_KEYS, is_for_types_only
from legoflow_curator.languages.node.project import Package
from legoflow_curator.sources.change import Change

_SETTINGS = re.compile(r"(.*/)?((jest|vitest|vite|ava|babel)\.[\w.]+|\.mocharc.*|\.taprc|\.babelrc.*|package\.json)")
_LOADS = re.compile(
    r"""\b(?:setupFiles\w*|globalSetup|globalTeardown|(?:test)?[eE]nvironment|(?:test)?[rR]unner|resolver|preset"""
    r"""|snapshot\w+|transform|plugins|require(?=["']?:\s*\[)|before)["']?\s*:\s*(\[[^\]]*\]|\{[^}]*\}|.*)"""
)
_ASSERTS_TYPES = re.compile(r"expectTypeOf|assertType|expectType|@ts-expect-error|Expect<|\bsatisfies\b")
_MOCHA_SETUP = re.compile(r"tests?/_?(setup|bootstrap|hooks|init|globals?)\.[cm]?[jt]s")


def runner_options(change: Change, recipe: Recipe) -> dict[str, object]:
    package = Package(change.merged, recipe.workdir)
    call = next((call for call in calls(package) if call.runner == recipe.runner), Call(recipe.runner))
    manifests = (path for path in change.fix.paths if posixpath.basename(path) == "package.json")
    options = {
        "arguments": [*call.arguments, *(_mocha_setup(package) if recipe.runner == "mocha" else [])],
        "node_arguments": call.node_arguments,
        "env": call.env,
        "hooks": sorted(set(_hooks(package, call)) - set(change.fix.paths)),
        "manifests": {path: _steering(Package(change.merged, posixpath.dirname(path) or ".")) for path in manifests},
        "typecheck": _typechecked(change, package),
        "types_only": [path for path in targets.changed_tests(change) if targets.is_for_the_compiler(change, path)],
        "share": recipe.runner == "mocha",
    }
    return {name: value for name, value in options.items() if value}


def _steering(package: Package) -> dict[str, object]:
    return {key: package.manifest[key] for key in STEERING_KEYS if key in package.manifest}


def _mocha_setup(package: Package) -> list[str]:
    """Given a whole folder, Mocha loads these along with the tests."""
    files = (posixpath.relpath(path, package.folder) for path in package.tree)
    return [f"--require=./{file}" for file in files if _MOCHA_SETUP.fullmatch(file) and _is_plain(package.text(file))]


def _is_plain(text: str) -> bool:
    return not re.search(r"(?m)^(before|after)(Each)?\(", text)


def _hooks(package: Package, call: Call) -> Iterator[str]:
    """The files that the runner's settings load. They steer the tests, wherever they are kept."""
    tree = package.tree
    words = (*call.arguments, *call.node_arguments, *filter(None, [call.env.get("TS_NODE_PROJECT")]))
    given = [imports.resolve(tree, package.path(word.rpartition("=")[2])) for word in words]
    yield from filter(None, given)
    settings = [path for owner in (package, package.root) for path in owner.own_files if _SETTINGS.fullmatch(path)]
    for path in (*settings, *(path for path in given if path and re.search("config|rc|json", path))):
        text = tree.text(path)
        if posixpath.basename(path) == "package.json":
            text = json.dumps(_steering(Package(tree, posixpath.dirname(path) or ".")) | {"scripts": {}}, indent=1)
        values = _LOADS.findall(text)
        if "mocharc" in path:
            values += re.findall(r"""(?:require|file|import)["']?\s*:\s*((?:-.*\s*)+|.*)""", text)
        names = (name for value in values for name in re.findall(r"[\w@./-]{3,}", value.replace("<rootDir>", ".")))
        named = [posixpath.normpath(posixpath.join(posixpath.dirname(path), name)) for name in names if "." in name]
        loaded = (imports.resolve(tree, name) for name in (*named, *imports.relative_imports(tree, path)))
        yield from (file for file in loaded if file and not file.endswith("package.json"))


def _typechecked(change: Change, package: Package) -> list[str]:
    """The changed tests that say something about types, where the runner would strip the types unchecked."""
    owners = (package, *package.above)
    if not any("typescript" in owner.dependencies for owner in owners):
        return []
    typed = [path for path in targets.changed_tests(change) if language_of(path) == "typescript"]
    apart = [path for path in typed if is_for_types_only(path) or targets.is_for_the_compiler(change, path)]
    if any("ts-jest" in owner.dependencies for owner in owners):
        return [path for path in typed if path in apart]
    only_types = all(
        syntax.runtime_tokens(path, change.base.text(path)) == syntax.runtime_tokens(path, change.fixed.text(path))
        for path in change.source_paths
    )
    added = {path: "\n".join(change.tests.added_lines(path).values()) for path in typed}
    return [path for path in typed if only_types or path in apart or _ASSERTS_TYPES.search(added[path])]
