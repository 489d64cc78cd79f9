"""The tests that a solver finds in the tree, from which it can guess the inputs of the hidden ones."""

from legoflow_curator.instructions.buggy_source import with_gaps
from legoflow_curator.languages.locator import Locator
from legoflow_curator.sources.change import Diff

_ROOM, _MOST_FILES, _STEP = 12_000, 4, 10


def existing_tests(locator: Locator) -> dict[str, str]:
    """The changed test files as they were before, by path. Of a long one, the lines nearest to the change."""
    change, shown = locator.change, {}
    found = [path for path in locator.changed_files if path in change.base and path not in change.parts][:_MOST_FILES]
    undo = Diff(change.merged, change.base)
    for path in found:
        lines, room, kept = change.base.text(path).split("\n"), _ROOM // len(found), set[int]()
        near = [n for n in range(1, len(lines) + 1, _STEP) if undo.touches(path, n, n + _STEP)] or [len(lines)]
        for number in sorted(range(1, len(lines) + 1), key=lambda n: min(abs(n - each) for each in near)):
            if (room := room - len(lines[number - 1]) - 1) < 0:
                break
            kept.add(number)
        shown[path] = with_gaps(lines, kept)
    return shown
