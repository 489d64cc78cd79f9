"""Finds the servers that a job starts, and those that a failed run looked for."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from pydantic import ValidationError

from legoflow_curator.domain.recipe import SERVERS, Service, ServiceName
from legoflow_curator.languages.ci.job import Job, read_yaml, table, texts, variables
from legoflow_curator.sources.git import Tree

_NAMES: dict[ServiceName, str] = {
    "redis": r"redis|valkey",
    "postgresql": r"postgres|postgis",
    "mysql": r"mysql|mariadb",
    "memcached": r"memcached",
}
_COMPOSE_FILES = ("compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml")
_REFUSED = r"(?i:refused|can.t connect|could not connect|connection to server)"


def named(name: str, env: Mapping[str, str] | None = None, ports: list[str] | None = None) -> Iterator[Service]:
    """`name` is that of an image, an action or a package. `ports` are Docker's mappings."""

    def setting(kind: str) -> str | None:
        found = (value for key, value in (env or {}).items() if re.search(rf"(?i)^(\w+[_ -])?({kind})$", key))
        return next((value for value in found if re.fullmatch(r"[A-Za-z_][\w-]{0,62}", value, re.ASCII)), None)

    for kind, pattern in _NAMES.items():
        if re.search(pattern, name.lower()):
            usual = SERVERS[kind].port
            mapped = re.search(rf"(\d+):{usual}\b", " ".join(ports or []))
            port = int(mapped[1]) if mapped and int(mapped[1]) != usual else None
            with suppress(ValidationError):
                yield Service(name=kind, port=port, user=setting("user|username"), database=setting("db|database"))
            return


def of_containers(containers: object) -> Iterator[Service]:
    """A workflow's `services` have the shape of Compose's."""
    for key, container in table(containers).items():
        settings = table(container)
        env = variables(settings.get("env")) | variables(settings.get("environment"))
        yield from named("".join(texts(settings.get("image"))) or key, env, texts(settings.get("ports")))


def started_by(job: Job, tree: Tree) -> Iterator[Service]:
    for step in job.steps:
        if "up" in step.words and re.match(r"docker[ -]compose", step.text):
            given = re.findall(r"(?:-f|--file)[ =](\S+)", step.text)
            for name in given or _COMPOSE_FILES:
                containers = table(read_yaml(tree, f"{step.folder}/{name}".replace("./", "")).get("services"))
                asked = {key: value for key, value in containers.items() if key in step.words}
                yield from of_containers(asked or containers)
        elif step.words[:2] == ("docker", "run"):
            images = (word for word in step.words[2:] if "=" not in word)
            yield from named(" ".join(images), variables(list(step.words)), list(step.words))
        elif step.program in ("systemctl", "service") and "start" in step.words:
            yield from named(step.text)
        elif step.program in ("redis-server", "memcached", "pg_ctl", "pg_ctlcluster", "mysqld"):
            yield from named(step.program.replace("pg_", "postgres"))


def looked_for(log: str) -> Iterator[Service]:
    lines = [line[:400] for line in log.splitlines() if re.search(_REFUSED, line[:400])]
    for kind, server in SERVERS.items():
        if any(re.search(rf"\b{server.port}\b|(?i:{_NAMES[kind]}) server", line) for line in lines):
            yield Service(name=kind)
