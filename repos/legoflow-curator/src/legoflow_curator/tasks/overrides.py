"""The settings that a published copy has in place of its source's. It records both, so that digests can read past them.

Only a value that is as `publish` recorded it is read past. Any other is an edit.
"""

from collections.abc import Mapping, MutableMapping
from typing import Any

from legoflow_curator.grader.spec import FAIL_FAST

CHANGES_KEY, ORIGINALS_KEY = "published_changes", "published_from"
IMAGE, IMAGE_OF = "image", "image_of"
"""The latter is the digest of the environment/ that the image was built from."""
_SETTINGS = {
    IMAGE: ("environment", "docker_image"),
    "solver_timeout": ("agent", "timeout_sec"),
    "solver_user": ("agent", "user"),
    "setup_network": ("environment", "network_mode"),
    "fail_fast": ("verifier", "env"),
}

type _Table = MutableMapping[str, Any]


def override(config: _Table, changes: Mapping[str, Any]) -> dict[str, Any]:
    """In a parsed task.toml that has no override. Gives the values that were replaced, for `ORIGINALS_KEY`."""
    originals: dict[str, Any] = {}
    for name, (section, key) in _SETTINGS.items():
        if name in changes:
            table = config.setdefault(section, {})
            originals |= {name: table[key]} if key in table else {}
            table[key] = _setting(name, changes[name])
    return originals


def restore(config: _Table, environment: str | None = None) -> None:
    """Take the overrides back. Given the digest of environment/, an image that was built from another one stays."""
    changes, originals = (_recorded(config, key) for key in (CHANGES_KEY, ORIGINALS_KEY))
    for name, (section, key) in _SETTINGS.items():
        table = config.get(section, {})
        is_stale = name == IMAGE and environment not in (None, changes.get(IMAGE_OF))
        if name not in changes or table.get(key) != _setting(name, changes[name]) or is_stale:
            continue
        if name in originals:
            table[key] = originals[name]
        else:
            del table[key]
            if not table:
                del config[section]


def published_image(config: Mapping[str, Any]) -> str | None:
    """The image that `publish` gave the copy, if that is what it runs in."""
    image = _recorded(config, CHANGES_KEY).get(IMAGE)
    return image if isinstance(image, str) and image == config.get("environment", {}).get("docker_image") else None


def _setting(name: str, recorded: object) -> object:
    return {FAIL_FAST: "1"} if name == "fail_fast" else recorded


def _recorded(config: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    table = config.get("metadata", {}).get(key)
    return table if isinstance(table, dict) else {}
