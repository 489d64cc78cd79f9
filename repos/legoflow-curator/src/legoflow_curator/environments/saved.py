"""Recipes that a user or the repair agent saved: one YAML file for each repository, one document for each recipe."""

import os
from pathlib import Path

import yaml
from pydantic import ValidationError

from legoflow_curator.config.load import explain
from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.files import MB, read_user_text, write_atomic
from legoflow_curator.user_yaml import with_plain_types, yaml_documents
from legoflow_curator.workspace import Workspace


def recipe_stem(repository: str) -> str:
    return repository.replace("/", "__").lower()


def recipe_lock(workspace: Workspace, repository: str) -> Path:
    """Whoever saves a recipe for the repository holds it."""
    return workspace.recipes / f".{recipe_stem(repository)}.lock"


def recipe_file(workspace: Workspace, repository: str) -> Path:
    """`recipes/<owner>__<name>.yaml`, or the file that a user named so in another case or with `.yml`."""
    stem = recipe_stem(repository)
    spellings = (path for path in workspace.recipes.glob("*.y*ml") if path.stem.lower() == stem)
    return min(spellings, default=workspace.recipes / f"{stem}.yaml")


def saved_recipes(workspace: Workspace, repository: str) -> list[Recipe]:
    """The repository's recipes, in the order of the file."""
    path = recipe_file(workspace, repository)
    if not os.path.lexists(path):
        return []
    documents = yaml_documents(read_user_text(path, 10 * MB), path)
    return [read_recipe(document, f"{path}, recipe {number}") for number, document in enumerate(documents, 1)]


def save_recipe(workspace: Workspace, repository: str, recipe: Recipe, note: str) -> Path:
    """Add `recipe` at the end, so that a user's text and comments stay. The caller holds the repository's lock."""
    path = recipe_file(workspace, repository)
    if recipe not in saved_recipes(workspace, repository):
        before = read_user_text(path).rstrip("\n") + "\n" if path.exists() else ""
        fields = {"format_version": recipe.format_version} | recipe.model_dump(mode="json", exclude_defaults=True)
        comment = "".join(character if character.isprintable() else " " for character in note)
        write_atomic(path, f"{before}---\n# {comment}\n{dump(fields)}")
    return path


def dump(fields: dict[str, object]) -> str:
    """Scripts are written as blocks, which a person can edit."""

    class Dumper(yaml.SafeDumper):
        def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
            return super().represent_scalar(tag, value, "|" if "\n" in value else style)

    return yaml.dump(fields, Dumper=Dumper, sort_keys=False, width=120)


def read_recipe(document: object, where: str) -> Recipe:
    if not isinstance(document, dict):
        raise UsageError(f"{where} must be a mapping with a `runner` key. Put a `---` line between two recipes.")
    # The schema converts no text to a version, and says nothing of a runner's options.
    typed = {key: with_plain_types(document[key]) for key in ("format_version", "runner_options") if key in document}
    try:
        return Recipe.model_validate(document | typed)
    except ValidationError as error:
        faults = explain(error, Recipe).replace("a valid tuple", "a list").replace("a valid string", "text; quote it")
        raise UsageError(f"{where} is not valid:\n{faults}") from error
