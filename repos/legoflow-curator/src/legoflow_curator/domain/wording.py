"""Phrases that many messages share."""

from collections.abc import Sequence

_NAMED = 5


def a_few(names: Sequence[str]) -> str:
    """The first names of a list that may be long, and how many more there are."""
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED:,} more" if names[_NAMED:] else "")
