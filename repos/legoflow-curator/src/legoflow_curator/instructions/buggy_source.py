"""The source that the graded tests call, as the solver finds it, cut to what a model can read."""

from collections.abc import Set
from pathlib import PurePosixPath

from legoflow_curator.languages import load_language
from legoflow_curator.languages.classify import language_of
from legoflow_curator.sources.change import Change

_ROOM, _MOST_OTHER_FILES, _LINES_AROUND = 36_000, 3, 25
_GAP = "[lines left out]"


def buggy_source(change: Change, called: Set[str]) -> dict[str, str]:
    """The files that the fix changes, then a few that are named in the tests. `called` are the tests' words."""
    changed = [path for path in change.source_paths if path in change.base]
    named = (path for path in change.base if PurePosixPath(path).stem in called and language_of(path))
    others = [path for path in change.project.sources(tuple(named)) if path not in changed][:_MOST_OTHER_FILES]
    paths, room, shown = [*changed, *others], _ROOM, {}
    for position, path in enumerate(paths):
        share = room // max(len(changed) - position, 1) if path in changed else room // 2
        if text := _excerpt(change, path, called, share):
            shown[path], room = text, room - len(text)
    return shown


def _excerpt(change: Change, path: str, called: Set[str], room: int) -> str:
    text = change.base.text(path)
    if len(text) <= room:
        return text
    lines, undo = text.split("\n"), change.fix.undone
    outline = load_language(change.language).outline(path, text, change.role(path))
    functions = [item for item in outline if item.kind == "function"]
    steps = range(1, len(lines) + 1, _LINES_AROUND)
    spans = [
        *((item.first, item.last) for item in functions if undo.touches(path, item.first, item.last)),
        *((n - _LINES_AROUND, n + 2 * _LINES_AROUND) for n in steps if undo.touches(path, n, n + _LINES_AROUND)),
        *((item.first, item.last) for item in functions if item.name in called),
        (1, 2 * _LINES_AROUND),
    ]
    kept: set[int] = set()
    for first, last in spans:
        new = set(range(max(first, 1), min(last, len(lines)) + 1)) - kept
        if (size := sum(len(lines[number - 1]) + 1 for number in new)) <= room:
            kept, room = kept | new, room - size
    return with_gaps(lines, kept)


def with_gaps(lines: list[str], kept: Set[int]) -> str:
    """`kept` are line numbers."""
    return "\n".join(f"{_GAP}\n" * (n > 1 and n - 1 not in kept) + lines[n - 1] for n in sorted(kept))
