"""A recipe: everything needed to build and test one commit, as data."""

import hashlib
import re
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from legoflow_curator.domain.languages import runners


def _inside(path: str) -> str:
    if PurePosixPath(path).is_absolute() or ".." in PurePosixPath(path).parts or not path.isprintable():
        raise ValueError(f"{path!r} must be a relative path with no '..'")
    return path


def _runner(name: str) -> str:
    if name not in runners():
        raise ValueError(f"unknown runner {name!r}; use one of: {', '.join(runners())}")
    return name


def _one_line(value: str) -> str:
    if re.search(r"[\r\n\0]", value):
        raise ValueError("must be one line")
    return value


RelativePath = Annotated[str, AfterValidator(_inside)]
CondaSpec = Annotated[str, StringConstraints(pattern=r"^[a-z0-9_][\w.*<>=!,|+ -]*$")]
DebianPackage = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9+.-]+$")]
Glob = Annotated[RelativePath, StringConstraints(pattern=r"^\w[\w.*/+-]*$")]
Variable = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_]\w*$")]
Word = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][\w-]{0,62}$")]
ServiceName = Literal["redis", "postgresql", "mysql", "memcached"]
_LATER_FIELDS = ("regenerate", "build_env", "prepare", "services", "tools")


class Server(NamedTuple):
    title: str
    package: str
    """Debian's."""
    port: int


SERVERS: dict[ServiceName, Server] = {
    "redis": Server("Redis", "redis-server", 6379),
    "postgresql": Server("PostgreSQL", "postgresql", 5432),
    "mysql": Server("MariaDB", "mariadb-server", 3306),
    "memcached": Server("Memcached", "memcached", 11211),
}


class Service(BaseModel):
    """A server on loopback, which starts empty for each run and takes any password. MariaDB stands in for MySQL."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)

    name: ServiceName
    port: Annotated[int, Field(ge=1024, le=65535)] | None = None
    """By default, the usual one."""
    user: Word | None = None
    database: Word | None = None

    @property
    def address(self) -> int:
        return self.port or SERVERS[self.name].port

    @property
    def title(self) -> str:
        return f"{SERVERS[self.name].title} on port {self.address}"


class Recipe(BaseModel):
    """Each command list runs as one `bash -e` script. A recipe holds no date, so that nearby commits can share it."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)

    format_version: Literal[1] = 1
    toolchain: tuple[CondaSpec, ...] = ()
    """conda-forge specs such as `python=3.11`. They are installed in /opt/toolchain, whose bin is on PATH."""
    tools: tuple[CondaSpec, ...] = ()
    """Specs that would clash with those, such as a newer release of one tool. They go in /opt/tools, off PATH."""
    prune: tuple[Glob, ...] = ()
    """Files of the toolchain that are removed before they become a layer, such as bundled copies of libraries."""
    system_packages: tuple[DebianPackage, ...] = ()
    """Debian packages."""
    services: tuple[Service, ...] = ()
    """Servers that the tests need. They are installed in the image, and started before each run."""
    prepare: tuple[str, ...] = ()
    """Readies the toolchain for every project that uses it. Runs as root, with the network and no source."""
    env: dict[Variable, Annotated[str, AfterValidator(_one_line)]] = Field(default_factory=dict)
    """Variables for every later step, for the solver and for the tests. `$PATH` and the like are expanded."""
    build_env: dict[Variable, Annotated[str, AfterValidator(_one_line)]] = Field(default_factory=dict)
    """Variables for Curator's own steps and the grader's. The solver, and an agent's installer, do not get them."""
    files: dict[RelativePath, str] = Field(default_factory=dict)
    """Text files put in /opt/deps before `freeze`."""
    freeze: tuple[str, ...] = ()
    """Resolves the dependencies as of `$AS_OF` (the merge time, ISO 8601) and leaves the pins in /opt/deps. Runs once,
    as root, with the network, in a throwaway copy of the merged tree. What is left in /opt/deps ships in the task and
    in its image, so it must hold no project source and no download address."""
    install: tuple[str, ...] = ()
    """Installs the frozen dependencies outside /app. Runs as root in /opt/deps, with the network and no source."""
    build: tuple[str, ...] = ()
    """Builds the buggy tree in the image, as root. Outputs may go in the tree or under /app/build."""
    regenerate: tuple[str, ...] = ()
    """Makes again all the untracked files that `build` left in the tree. They are deleted first. It runs before
    `rebuild` and as that does, but only where there are such files and the submission changed something."""
    rebuild: tuple[str, ...] = ()
    """Brings the build up to date before each test run: unprivileged, offline, and able to write only under /app."""
    workdir: RelativePath = "."
    """The folder of the repository in which `freeze`, `build`, `rebuild` and the runner start."""
    runner: Annotated[str, AfterValidator(_runner)]
    runner_options: dict[str, Any] = Field(default_factory=dict)

    @property
    def key(self) -> str:
        # Ledgers and what was learnt of a repository hold keys, which a step that is not used must not change.
        text = self.model_dump_json(exclude={name for name in _LATER_FIELDS if not getattr(self, name)})
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    @property
    def debian_packages(self) -> list[str]:
        return sorted({*self.system_packages, *(SERVERS[service.name].package for service in self.services)})

    def with_system_packages(self, *packages: str) -> "Recipe":
        return self.model_copy(update={"system_packages": tuple(sorted({*self.system_packages, *packages}))})
