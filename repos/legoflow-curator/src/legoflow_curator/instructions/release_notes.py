"""What a pull request says of itself in a changelog."""

import re

from legoflow_curator.languages.classify import Kind
from legoflow_curator.sources.change import Change, Diff

_CHANGELOG = re.compile(r"(?i)(.*/)?(change(s|log)|history|news|release.?notes|\.changeset|newsfragments).*")
_ENTRY_START = re.compile(r"(?m)^(?=[-*+]\s)|(?<=\n\n)")
_PHRASE = 3


def release_notes(change: Change) -> str:
    paths = (p for p in change.fix.paths if _CHANGELOG.fullmatch(p) and change.role(p) in (Kind.DOCS, Kind.OTHER))
    return "\n".join(new_entries(_added(change.fix, path), _added(change.fix.undone, path)) for path in paths).strip()


def new_entries(added: str, removed: str) -> str:
    """An entry that was only moved, wrapped anew or reworded tells of another change."""
    known = _phrases(removed)
    entries = ((entry, _phrases(entry)) for entry in _ENTRY_START.split(added))
    return "".join(entry for entry, own in entries if 4 * len(own & known) <= len(own))


def _added(diff: Diff, path: str) -> str:
    return "\n".join(diff.added_lines(path).values())


def _phrases(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.lower())
    return {tuple(words[start : start + _PHRASE]) for start in range(len(words) - _PHRASE + 1)}
