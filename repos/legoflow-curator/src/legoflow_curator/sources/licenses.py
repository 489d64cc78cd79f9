"""A commit's licence as an SPDX expression: what its manifest declares, else what its licence files say."""

import io
import json
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression

from legoflow_curator.domain.languages import profiles
from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.sources.git import Repo, decode

_LICENSE_FILE = re.compile(r"(?:\w+-)?(?:(?:un)?licen[cs]e|copying)(?:[._-][\w.-]+)?", re.IGNORECASE)
_BSD = "redistribution and use in source and binary forms"
_ISC = "distribute this software for any purpose with or without fee is hereby granted"

# Matched against lower-case words. A licence comes before any whose phrases it contains.
_PHRASES = {
    "AGPL-3.0": ("gnu affero general public license version 3",),
    "LGPL-3.0": ("gnu lesser general public license version 3",),
    "LGPL-2.1": ("gnu lesser general public license version 2 1",),
    "GPL-3.0": ("gnu general public license version 3",),
    "GPL-2.0": ("gnu general public license version 2",),
    "MPL-2.0": ("mozilla public license version 2 0",),
    "EPL-2.0": ("eclipse public license v 2 0",),
    "EPL-1.0": ("eclipse public license v 1 0",),
    "Apache-2.0": ("apache license version 2 0",),
    "BSL-1.0": ("boost software license version 1 0",),
    "PSF-2.0": ("python software foundation license version 2",),
    "CC0-1.0": ("cc0 1 0 universal",),
    "Unlicense": ("free and unencumbered software released into the public domain",),
    "JSON": ("permission is hereby granted free of charge", "shall be used for good not evil"),
    "MIT": ("permission is hereby granted free of charge", "shall be included in all copies"),
    "BSD-4-Clause": (_BSD, "all advertising materials"),
    "BSD-3-Clause": (_BSD, "to endorse or promote products"),
    "BSD-2-Clause": (_BSD,),
    "ISC": (_ISC, "provided that the above copyright notice"),
    "0BSD": (_ISC,),
    "Zlib": ("altered source versions must be plainly marked",),
}


def detect_license(repo: Repo, commit: str) -> str | None:
    return detect_licenses(repo, [commit])[0]


def detect_licenses(repo: Repo, commits: Sequence[str]) -> list[str | None]:
    return [_license(repo, blobs) for blobs in _top_files(repo, commits)]


def _top_files(repo: Repo, commits: Sequence[str]) -> Iterator[dict[str, str]]:
    """Each commit's, with their blobs. `ls-tree` takes one commit a call, so the trees are read as git stores them."""
    trees = io.BytesIO(
        repo.git("cat-file", "--batch", stdin="".join(f"{name}^{{tree}}\n" for name in commits).encode())
    )
    for commit in commits:
        name, *_, size = trees.readline().split()
        if not size.isdigit():
            raise Halt(Reason.SOURCE, f"{repo.path} lacks the files of {commit}. Use a full clone, not a partial one.")
        entries = re.findall(rb"(?s)(\d+) ([^\0]+)\0(.{%d})" % (len(name) // 2), trees.read(int(size) + 1))
        yield {decode(path): blob.hex() for mode, path, blob in entries if mode.startswith(b"100")}


def _license(repo: Repo, blobs: Mapping[str, str]) -> str | None:
    for name, keys in (item for profile in profiles().values() for item in profile.license_keys.items()):
        if name in blobs and (declared := _declared(repo, name, keys, blobs[name])):
            return declared
    files = {name: blob for name, blob in blobs.items() if _LICENSE_FILE.fullmatch(name)}
    found = {spdx for blob in files.values() if (spdx := _recognised(repo, blob))}
    if any(spdx.startswith("LGPL") for spdx in found):
        # The LGPL is shipped with the GPL that it amends.
        found -= {"GPL-2.0", "GPL-3.0"}
    # Files alone do not say that there is a choice, so the stricter reading stands.
    return " AND ".join(sorted(found)) or None


@lru_cache(maxsize=4096)
def _declared(repo: Repo, manifest: str, keys: tuple[str, ...], blob: str) -> str | None:
    text = repo.git("cat-file", "blob", blob).decode("utf-8-sig", errors="replace")
    try:
        data = json.loads(text) if manifest.endswith(".json") else tomllib.loads(text)
    except (ValueError, RecursionError):
        return None
    for dotted in keys:
        value = data
        for key in dotted.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        if isinstance(value, str):
            try:
                # Older manifests write MIT/Apache-2.0.
                return canonicalize_license_expression(value.replace("/", " OR "))
            except InvalidLicenseExpression:
                continue
    return None


@lru_cache(maxsize=4096)
def _recognised(repo: Repo, blob: str) -> str | None:
    """The licence that comes first in the file. Later ones cover bundled code, or are only mentioned."""
    words = " ".join(re.findall(r"[a-z0-9]+", repo.text("cat-file", "blob", blob).lower()))
    matches = [spdx for spdx, phrases in _PHRASES.items() if all(phrase in words for phrase in phrases)]
    return min(matches, key=lambda spdx: words.index(_PHRASES[spdx][0]), default=None)
