"""The recipes that were tried for a pull request, as its log has them."""

import re
from contextlib import suppress
from dataclasses import dataclass

from pydantic import ValidationError

from legoflow_curator.domain.outcome import Halt
from legoflow_curator.domain.recipe import Recipe


@dataclass(frozen=True)
class Tried:
    recipe: Recipe
    why: str
    """Why it failed. Empty where it did not."""
    log: str


def heading(number: int, recipe: Recipe) -> str:
    return f"--- Recipe {number}: {recipe.model_dump_json(exclude_defaults=True)}"


def ending(failure: Halt) -> str:
    return f"--- It failed: {failure.reason}: {failure.detail}\n{failure.log}"


def read_attempts(log: str) -> list[Tried]:
    found = []
    for part in re.split(r"(?m)^--- Recipe \d+: ", log)[1:]:
        recipe, _, rest = part.partition("\n")
        why = re.match(r"--- It failed: (.*)\n?", rest)
        with suppress(ValidationError):
            text = rest[why.end() :] if why else rest
            found.append(Tried(Recipe.model_validate_json(recipe), why[1] if why else "", text))
    return found
