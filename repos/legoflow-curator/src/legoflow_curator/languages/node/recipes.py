"""The recipe for a package, its variants, and what a failure teaches."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.files import packaged
from legoflow_curator.languages.ci.choice import chosen_job
from legoflow_curator.languages.node import building, imports, origins, scope, targets, toolchain, unserved
from legoflow_curator.languages.node.commands import calls
from legoflow_curator.languages.node.project import Package, package_of
from legoflow_curator.languages.origins import UnusableOrigin
from legoflow_curator.sources.change import Change
from legoflow_curator.templating import render

_SCRIPTS = "languages/node/scripts"
_REDECLARE = "/usr/bin/python3 /opt/deps/redeclare.py /opt/deps/redeclare.json /app/src"
_RUNNERS = ("vitest", "jest", "mocha", "ava", "tap", "tape", "jasmine")
_IMPORTED = {"node:test": "node-test", "@jest/globals": "jest"} | {name: name for name in _RUNNERS}
_UNBUILT_ADDON = re.compile(r"locate the bindings file|No native build was found|\.node'|esbuild: Failed to install")
_UNBUILT = re.compile(r"Cannot find module '(/app/|\.)|Failed to resolve (entry|import)|ERR_MODULE_NOT_FOUND.*/app/")
_OLD_OPENSSL = "ERR_OSSL_EVP_UNSUPPORTED"
# The tree's node_modules are links, which a package manager must neither inspect nor replace.
_MANAGER_ENV = {
    "pnpm": {
        "npm_config_manage_package_manager_versions": "false",
        "npm_config_package_manager_strict": "false",
        "pnpm_config_pm_on_fail": "ignore",
        "pnpm_config_verify_deps_before_run": "false",
    },
    "yarn": {"YARN_IGNORE_PATH": "1", "SKIP_YARN_COREPACK_CHECK": "1"},
    "berry": {"YARN_NODE_LINKER": "node-modules", "YARN_ENABLE_GLOBAL_CACHE": "1", "YARN_ENABLE_TELEMETRY": "0"},
}


@dataclass(frozen=True)
class Plan:
    package: Package
    runner: str
    manager: toolchain.Manager
    node: int
    redeclared: tuple[tuple[str, str, str], ...]
    """(manifest, name, range) of the dependencies that the fix drops. With no range, of those that are left out."""
    build: tuple[str, ...] = ()
    rebuild: tuple[str, ...] = ()
    lean: bool = True
    """Leave out the tools that no test needs."""
    locked: bool = True
    scripts: bool = False
    """Let the dependencies run their install scripts."""

    def recipe(self) -> Recipe:
        root = self.package.root
        lock = self.manager.lock
        values = {"root": root.folder, "lock": lock, "manager": self.manager, "scripts": self.scripts}
        flags = ["lean"] * self.lean + ["builds"] * bool(self.build)
        source_lock = lock if self.locked and root.has(lock) else "none"
        folders = dict.fromkeys((self.package.folder, root.folder))
        tools = [*(f"/opt/node/project/{folder}".removesuffix("/.") for folder in folders), "/opt/node/tools"]
        path = ":".join([*(f"{folder}/node_modules/.bin" for folder in tools), "$PATH"])
        files = {name: packaged(f"{_SCRIPTS}/{name}").read_text() for name in ("freeze.py", "modules.py")}
        freeze = _lines("freeze", **values, flags=flags, source_lock=source_lock, redeclared=self.redeclared)
        if self.redeclared:
            files["redeclare.py"] = packaged(f"{_SCRIPTS}/redeclare.py").read_text()
            files["redeclare.json"] = json.dumps(self.redeclared)
            freeze = (_REDECLARE, "rm /opt/deps/redeclare.*", *freeze)
        return Recipe(
            toolchain=(f"nodejs={self.node}",),
            system_packages=("build-essential",) if self.scripts else (),
            env={"PATH": path, "npm_config_update_notifier": "false"} | _MANAGER_ENV.get(self.manager.name, {}),
            # The headers for addons are beside Node itself.
            build_env={"npm_config_nodedir": "/opt/toolchain"} if self.scripts else {},
            files=files,
            freeze=freeze,
            install=_lines("install", **values, filters=self._filters()),
            build=("/usr/bin/python3 /opt/deps/modules.py link", *self.build),
            regenerate=() if self.rebuild else self.build,
            rebuild=self.rebuild,
            workdir=self.package.folder,
            runner=self.runner,
        )

    def _filters(self) -> str:
        """For pnpm to install only the tested member, the root, and the members that those depend on."""
        member = posixpath.relpath(self.package.folder, self.package.root.folder)
        is_part = self.lean and member != "." and self.package in self.package.root.members.values()
        return "".join(f" --filter {shlex.quote(f'{{{folder}}}...')}" for folder in (f"./{member}", ".") if is_part)


def detect(change: Change) -> Iterator[Recipe]:
    tests = targets.changed_tests(change)
    if (package := package_of(change.merged, tests)) and scope.only_karma_runs([package, *package.above], tests):
        raise Halt(Reason.NO_RECIPE, "The project runs the changed tests in a browser, by Karma, which Curator cannot.")
    if plan := _plan(change):
        yield from (variant.recipe() for variant in _variants(plan))


def own_plan(change: Change, recipe: Recipe) -> Plan | None:
    """None for a recipe that is not of Curator's own making."""
    try:
        first = _plan(change)
    except UnusableOrigin:
        return None
    first = first and _without(first, json.loads(recipe.files.get("redeclare.json", "[]")))
    plans = [plan for variant in _variants(first) for plan in (variant, _built(variant))] if first else []
    plans += [replace(plan, scripts=True) for plan in plans]
    return next((p for p in plans if _advised(p.recipe(), recipe) == recipe), None)


def amend(change: Change, recipe: Recipe, log: str) -> Recipe | None:
    if (plan := own_plan(change, recipe)) is None:
        return None
    if gone := list(unserved.dispensable(plan.package.root, log)):
        better = _without(plan, gone)
    elif _UNBUILT_ADDON.search(log) and not plan.scripts:
        better = replace(plan, scripts=True)
    elif _OLD_OPENSSL in log:
        better = replace(plan, node=plan.manager.node)
    else:
        better = _built(plan) if _UNBUILT.search(log) else plan
    return _advised(better.recipe(), recipe) if better != plan else None


def _advised(own: Recipe, tried: Recipe) -> Recipe:
    """With the packages, variables and services that CI or a log added to the one that was tried."""
    more = {"env": own.env | tried.env, "services": tried.services}
    return own.with_system_packages(*tried.system_packages).model_copy(update=more)


def _plan(change: Change) -> Plan | None:
    tests = targets.changed_tests(change)
    nearest = package_of(change.merged, tests or change.source_paths)
    found = _runner(nearest, tests) if nearest else None
    if nearest is None or found is None:
        return None
    package, runner = found
    manager = toolchain.manager(package.root)
    # Before Node 20, node:test takes no reporter, or tells it too little.
    wanted = toolchain.node_major(package, change.pr.merged_at, chosen_job(change, "node").numbers("node"))
    node = max(wanted, toolchain.oldest_for(package.root, manager), 20 if runner == "node-test" else 0)
    omitted = ((*pair, "") for pair in origins.omitted(nearest, package.root, manager.lock))
    plan = Plan(package, runner, manager, node, (*omitted, *origins.dropped(change.base, package.root, manager.lock)))
    sources = building.within_reach(nearest, tests, change.source_paths)
    if not building.needs_build(nearest, [*tests, *sources]):
        return plan
    # Tests that read the fixed code as source need a new build only for what is untracked.
    once = building.reads_source(nearest, tests, change.source_paths)
    quick = not building.generates_source(nearest, change.source_paths)
    return replace(_built(plan), rebuild=() if once else building.build_commands(package, quick=quick))


def _runner(nearest: Package, tests: list[str]) -> tuple[Package, str] | None:
    """The runner that the tests import, else the one that scripts call, else one that is installed."""
    names = [name for path in tests for name in imports.specifiers(nearest.tree.text(path))]
    imported = [_IMPORTED[name] for name in names if name in _IMPORTED]
    packages = [nearest, *nearest.above]
    called = [(package, call.runner) for package in packages for call in calls(package)]
    installed = [(package, name) for package in packages for name in _RUNNERS if name in package.dependencies]
    if not imported:
        return next(iter(called + installed), None)
    runner = max(imported, key=imported.count)
    return next((found for found in called + installed if found[1] == runner), (nearest, runner))


def _variants(plan: Plan) -> Iterator[Plan]:
    full = replace(plan, lean=False)
    yield plan
    if plan.node < plan.manager.node:
        yield replace(plan, node=plan.manager.node)
    if plan.build and _built(plan) != plan:
        yield _built(plan)
    yield full
    if _built(full) != full:
        yield _built(full)
    root, lock = plan.package.root, plan.manager.lock
    suits_npm = plan.manager.name == "npm" or len(plan.package.members) == 1
    if root.has(lock) and suits_npm and origins.can_unlock(root, lock):
        yield replace(plan, manager=toolchain.NPM, locked=False)
    if plan.node > plan.manager.node and plan.runner != "node-test":
        yield replace(plan, node=plan.node - 2)


def _built(plan: Plan) -> Plan:
    commands = building.build_commands(plan.package)
    return replace(plan, build=commands, rebuild=commands)


def _without(plan: Plan, declared: Iterable[Sequence[str]]) -> Plan:
    """Each of `declared` starts with a manifest and a name. One that the plan redeclares already stays as it is."""
    known = {(manifest, name) for manifest, name, _ in plan.redeclared}
    more = tuple((manifest, name, "") for manifest, name, *_ in declared if (manifest, name) not in known)
    return replace(plan, redeclared=plan.redeclared + more)


def _lines(script: str, **values: object) -> tuple[str, ...]:
    return tuple(render(f"{_SCRIPTS}/{script}.sh.j2", **values).splitlines())
