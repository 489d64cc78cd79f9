"""What every dataset card says of its tasks: counts, what a model wrote, and credit."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from legoflow_curator.dataset.selection import Exported
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.rewards import reward_kind

_UNKNOWN = "unknown"


def card_values(splits: Mapping[str, Sequence[Exported]]) -> dict[str, Any]:
    """For a template that includes card_counts.md.j2 and card_credit.md.j2."""
    items = [each for split in splits.values() for each in split]
    facts = [each.item.metadata for each in items]
    sources = Counter((each.repository or _UNKNOWN, each.license or _UNKNOWN) for each in facts)
    return {
        "total": len(items),
        "splits": {name: len(split) for name, split in splits.items()},
        "verified": sum(each.is_verified for each in items),
        "fractional": sum(map(_gives_fraction, items)),
        "tallies": {
            name: Counter(getattr(each, name) or _UNKNOWN for each in facts).most_common()
            for name in ("language", "difficulty_label", "category", "license")
        },
        "model_instructions": sum(each.instruction_source == "model" for each in facts),
        "model_tags": sum("model" in (each.instruction_source, each.tagged_by) for each in facts),
        "unrecorded": sum(not each.instruction_source for each in facts),
        "sources": sorted((*source, count) for source, count in sources.items()),
        "text": _plain,
    }


def _gives_fraction(exported: Exported) -> bool:
    task = exported.item.source
    return exported.is_verified and isinstance(task, TaskDir) and reward_kind(task) == "fraction"


def _plain(value: str) -> str:
    """Users' text as Markdown that shows just that text."""
    value = "".join(char if char.isprintable() or char.isspace() else "\ufffd" for char in value)
    return re.sub(r"[\\`*_\[\]<>|&]", r"\\\g<0>", " ".join(value.split()))
