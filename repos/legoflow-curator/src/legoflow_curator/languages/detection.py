"""The recipes to try for a change: its language's, with what the repository's own CI adds, then the generic ones."""

from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.languages import load_language
from legoflow_curator.languages.ci import advice
from legoflow_curator.languages.ci.choice import chosen_job
from legoflow_curator.languages.generic import recipes as generic
from legoflow_curator.sources.change import Change


def detect(change: Change) -> list[Recipe]:
    language = load_language(change.language)
    job, own = chosen_job(change, language.ci_tool), list(language.recipes(change))
    plain = [*own, *generic.detect(change, language.for_scripts(change, own), job)]
    read = advice.named_by_tests(change, job)
    advised = [advice.with_job(change, recipe, job, read) for recipe in plain]
    # What CI has may be wrong for Debian, and what was left out of it may be needed.
    spare = [advice.with_job(change, recipe, job, read, everything=True) for recipe in plain[:1]]
    return list({recipe.key: recipe for recipe in (*advised, *spare, *plain[:1])}.values())


def amend(change: Change, recipe: Recipe, log: str) -> Recipe | None:
    """A recipe that may get past what `log` shows, or None where there is nothing to learn from it."""
    better = load_language(change.language).amend(change, recipe, log)
    return advice.amended(change, better or recipe, log) or better
