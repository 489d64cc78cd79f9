"""Adds to a detected recipe what the repository's own job has, and what a failed run looked for."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from legoflow_curator.domain.outcome import Halt
from legoflow_curator.domain.recipe import SERVERS, Recipe, Service
from legoflow_curator.languages.ci import services
from legoflow_curator.languages.ci.job import Job
from legoflow_curator.languages.learning import known_packages
from legoflow_curator.sources.change import Change
from legoflow_curator.sources.git import decode

_NOT_NEEDED = re.compile(
    r"(g\+\+|gcc|crossbuild|clang|llvm|lld|libc\+\+|libstdc|valgrind|qemu|lcov|gcovr|doxygen|graphviz|texlive|ccache|wine|mingw"
    r"|python|nodejs|npm|golang|rust|cargo|openjdk|docker|sudo|software-properties|apt-|musl|.*multilib).*"
)
_MACHINERY = re.compile(
    r"(?i)CI|HOME|CC|CXX|SHELL|LANG|LC_\w+|TERM|OS|.*(PATH|FLAGS|COLORS?|PROXY|TOKEN|SECRET|_KEY|VERSION|_DIR|_OPTS|OPTIONS)"
    r"|.*(COVER|INDEX|REGISTRY).*|(GITHUB|RUNNER|CARGO|NPM|YARN|PIP|UV|LD|GIT|BASH|JAVA|NODE)_.*|(PYTHON|GO|RUST).*"
)
_OF_A_SERVICE = re.compile(r"PG[A-Z]+|(POSTGRES|MYSQL|REDIS|DATABASE|DB)_\w+")


def with_job(change: Change, recipe: Recipe, job: Job, read: set[str], *, everything: bool = False) -> Recipe:
    """Of its packages, only those that are known to be in Debian, unless `everything` is asked for.

    `read` is what `named_by_tests` gives.
    """
    wanted = (name for name in job.packages if not _NOT_NEEDED.fullmatch(name) and not _is_project(change, name))
    packages = {name for name in wanted if everything or name in known_packages()} - set(recipe.system_packages)
    recipe = _with_services(change, recipe.with_system_packages(*packages) if packages else recipe, job.services)
    return recipe.model_copy(update={"env": recipe.env | dict(_variables(recipe, job, read))})


def amended(change: Change, recipe: Recipe, log: str) -> Recipe | None:
    kinds = {service.name for service in recipe.services}
    better = _with_services(change, recipe, (each for each in services.looked_for(log) if each.name not in kinds))
    return None if better == recipe else better


def _with_services(change: Change, recipe: Recipe, wanted: Iterable[Service]) -> Recipe:
    # A client library may bear its server's name. Only one in C can be that server.
    others = (
        s for s in wanted if change.language not in ("c", "cpp") or not _is_project(change, SERVERS[s.name].package)
    )
    return recipe.model_copy(update={"services": (*recipe.services, *others)})


def _is_project(change: Change, package: str) -> bool:
    """Debian's release of the project itself may hold the fix."""
    name = change.pr.repository.rpartition("/")[2].lower().removeprefix("lib")
    return bool(re.fullmatch(rf"(lib|python3-|node-)?{re.escape(name)}[\d.]*(-\w+)?", package))


def _plain_variables(job: Job) -> dict[str, str]:
    return {
        name: value
        for name, value in job.env.items()
        if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and not _MACHINERY.fullmatch(name)
        if value.isprintable() and not re.search(r"[${`]|EXPRESSION", value)
    }


def _variables(recipe: Recipe, job: Job, read: set[str]) -> Iterator[tuple[str, str]]:
    """Those that the tests read, and those that tell where a service is."""
    for name, value in _plain_variables(job).items():
        if name in recipe.env:
            continue
        if name in read or (recipe.services and _OF_A_SERVICE.fullmatch(name)):
            # Where the job runs in a container, a service's name is its host.
            hosts = r"(?:(?<=@)|(?<=//))(?:{0})(?=[:/]|$)" + (r"|^(?:{0})$" if "HOST" in name else "")
            yield name, re.sub(hosts.format(r"redis|postgres(?:ql)?|mysql|mariadb|memcached|db"), "localhost", value)


def named_by_tests(change: Change, job: Job) -> set[str]:
    """Of the job's variables. It searches the whole tree."""
    tree, names, found = change.merged, _plain_variables(job), b""
    # Git ends with a failure where it finds nothing.
    with suppress(Halt):
        patterns = [f"-e{name}" for name in names]
        found = tree.repo.git("grep", "-zowFI", *patterns, tree.name) if names else b""
    hits = (line.removeprefix(f"{tree.name}:").partition("\0") for line in decode(found).splitlines())
    return {name for path, _, name in hits if change.project.is_test(path)}
