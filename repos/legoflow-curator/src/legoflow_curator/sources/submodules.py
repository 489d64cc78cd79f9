"""A commit's submodules, frozen into one archive."""

import configparser
import io
import logging
import posixpath
import tarfile
from collections.abc import Callable, Iterator

from legoflow_curator.domain.outcome import Halt, UsageError
from legoflow_curator.sources.git import SUBMODULE, Repo, Tree

MAX_BYTES = 256 * 2**20
_DEEPEST = 3
_log = logging.getLogger(__name__)

Finder = Callable[[str, str], Repo | None]
"""Is given a submodule's URL and commit, and gives a repository that holds it, if one may be used."""


def declared(tree: Tree) -> dict[str, str]:
    """The URL of each submodule, by its path."""
    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        parser.read_string("\n".join(line.strip() for line in tree.text(".gitmodules").splitlines()))
    except configparser.Error:
        return {}
    pairs = ((section.get("path") or "", section.get("url") or "") for section in parser.values())
    return {posixpath.normpath(path.strip('"')): url.strip('"') for path, url in pairs if path and url}


def missing(tree: Tree, archive: bytes) -> list[str]:
    """The paths of the submodules that `archive` lacks."""
    with tarfile.open(fileobj=io.BytesIO(archive or bytes(1024))) as tar:
        names = tar.getnames()
    paths = (path for path, entry in tree.entries.items() if entry.mode == SUBMODULE)
    return [path for path in paths if not any(name.startswith(f"{path}/") for name in names)]


def freeze(tree: Tree, find: Finder) -> bytes:
    """One that cannot be had is left out, since perhaps no test needs it. With none, the archive is empty."""
    packed, room = io.BytesIO(), MAX_BYTES
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.GNU_FORMAT) as whole:
        for path, inner in _available(tree, find, "", _DEEPEST):
            if (size := sum(entry.size for entry in inner.entries.values())) > room:
                _log.warning("The submodule %s is left out: all together may have %d MiB.", path, MAX_BYTES // 2**20)
                continue
            room -= size
            with inner.repo.scratch() as raw:
                archive = raw.git("archive", "--format=tar", f"--prefix={path}/", inner.name)
            with tarfile.open(fileobj=io.BytesIO(archive)) as part:
                for member in part:
                    whole.addfile(member, part.extractfile(member) if member.isfile() else None)
        if not whole.getmembers():
            return b""
    return packed.getvalue()


def _available(tree: Tree, find: Finder, prefix: str, depth: int) -> Iterator[tuple[str, Tree]]:
    for path, url in declared(tree).items() if depth else ():
        entry = tree.entries.get(path)
        if entry is None or entry.mode != SUBMODULE:
            continue
        try:
            repo = find(url, entry.blob)
        except (Halt, UsageError) as error:
            _log.warning("The submodule %s is left out. %s", prefix + path, error)
            continue
        if repo:
            inner = Tree(repo, entry.blob)
            yield prefix + path, inner
            yield from _available(inner, find, f"{prefix}{path}/", depth - 1)
