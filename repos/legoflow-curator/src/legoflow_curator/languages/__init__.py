"""One folder for each language: a light `Profile`, a `Language` for the host, and in grading/ its `Runner`s."""

from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from legoflow_curator.domain.languages import GENERIC_RUNNER, language_name

if TYPE_CHECKING:
    from legoflow_curator.domain.recipe import Recipe
    from legoflow_curator.languages.base import Language, Suite
    from legoflow_curator.sources.change import Change


@cache
def load_language(spelling: str) -> "Language":
    language: Language = resolve_name(language_name(spelling).profile.language)()
    return language


def suite_of(change: "Change", recipe: "Recipe") -> "Suite":
    if recipe.runner != GENERIC_RUNNER:
        return load_language(change.language)
    suite: Suite = resolve_name(f"{__name__}.generic.suite:Generic")()
    return suite
