"""Pulls and pushes images, with the user's own Docker login for that one registry."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from docker import auth
from docker.credentials import StoreError
from docker.errors import APIError, DockerException

from legoflow_curator.domain.outcome import Halt, Reason, UsageError
from legoflow_curator.sandbox.engine import NO_SPACE, Engine, docker_errors

_PART = r"[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*"
_HOST = r"(?:localhost|[a-zA-Z0-9-]+(?:\.[a-zA-Z0-9-]+)+|[a-zA-Z0-9-]+(?=:))(?::\d{1,5})?"
_LONGEST_NAME = 255
_MISSING = re.compile(r"(?i)manifest[ _]unknown|name[ _]unknown|@sha256:\w+\"?: not found")
"""The distribution specification's codes, and containerd's words for them. Docker passes them on only as text."""


def check_repository(name: str) -> str:
    """The host is required, since Docker would push a bare name to its public registry."""
    if len(name) > _LONGEST_NAME or not re.fullmatch(rf"{_HOST}(?:/{_PART})+", name):
        raise UsageError(
            f"{name[:_LONGEST_NAME]!r} is not HOST/NAME. Write the registry's host and a lower-case name, "
            "with no https:// and no tag, such as registry.example.com/team/tasks."
        )
    return name


def ensure_image(engine: Engine, image: str, platform: str | None = None) -> None:
    """Pull it unless the engine has it. The classic builder would make do with one of any platform."""
    if not engine.has_image(image, platform):
        with _talking("pull", image) as login:
            _follow(engine.client.api.pull(image, stream=True, decode=True, auth_config=login, platform=platform))


def push(engine: Engine, image: str, repository: str, tag: str, on_sent: Callable[[int], None]) -> str:
    """Gives the image's name by digest. `on_sent` is told of the bytes so far; a layer that is there adds none."""
    api, name, sent = engine.client.api, f"{repository}:{tag}", dict[str, int]()

    def count(event: dict[str, Any]) -> None:
        if size := (event.get("progressDetail") or {}).get("current"):
            sent[event["id"]] = size
            on_sent(sum(sent.values()))

    with _talking("push", name) as login:
        api.tag(image, repository, tag)
        try:
            _follow(api.push(repository, tag, stream=True, decode=True, auth_config=login), count)
            digest = engine.client.images.get_registry_data(name, login).id
        finally:
            engine.remove_image(name)
    return f"{repository}@{digest}"


def is_in_registry(engine: Engine, image: str) -> bool:
    """False only where the registry answers, and says that it has no such image."""
    with _talking("look up", image) as login:
        try:
            engine.client.images.get_registry_data(image, login)
        except APIError as error:
            if not _MISSING.search(str(error.explanation)):
                raise
            return False
    return True


class _Refused(Exception):
    pass


def _follow(events: Iterable[dict[str, Any]], watch: Callable[[dict[str, Any]], None] = lambda event: None) -> None:
    for event in events:
        if failure := event.get("errorDetail"):
            raise _Refused(failure.get("message", ""))
        watch(event)


@contextmanager
def _talking(verb: str, image: str) -> Iterator[dict[str, Any]]:
    """Gives the login. Where its credential helper is missing or locked, a public registry is still within reach."""
    with docker_errors():
        host, helper = auth.resolve_repository_name(image)[0], ""
        try:
            login = auth.load_config().resolve_authconfig(host) or {}
        except (DockerException, StoreError) as error:
            login, helper = {}, f" Docker's credential helper failed: {error}."
        try:
            yield dict(login)
        except (APIError, _Refused) as error:
            cause = str(getattr(error, "explanation", None) or error).rstrip(".")
            if NO_SPACE in cause.lower():
                raise Halt(Reason.DISK, f"A disk is full, so Docker cannot {verb} {image}. Free some space.") from error
            remedy = f"Check the name, that {host} answers, and `docker login {host}`."
            raise Halt(Reason.REGISTRY, f"Docker cannot {verb} {image}: {cause}.{helper} {remedy}") from error
