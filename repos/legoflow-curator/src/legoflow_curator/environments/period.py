"""The quarter of a year within which pull requests share their frozen dependencies.

They are frozen as of its first day, so they hold nothing that is later than any of those pull requests, and neither
the order of the work nor the machine that does it changes them.
"""

from dataclasses import dataclass
from datetime import UTC, datetime

from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.languages import load_language
from legoflow_curator.sources.change import Change, period_start
from legoflow_curator.sources.git import Tree


@dataclass(frozen=True)
class Moment:
    """What `freeze` is given."""

    tree: Tree
    as_of: datetime
    is_shared: bool = False

    @property
    def stamp(self) -> str:
        return self.as_of.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def own_moment(change: Change) -> Moment:
    return Moment(change.merged, change.pr.merged_at)


def shared_moment(change: Change, recipe: Recipe) -> Moment | None:
    tree = load_language(change.language).period_tree(change, recipe)
    return Moment(tree, period_start(change.pr.merged_at), is_shared=True) if tree else None
