"""Frozen dependencies, kept for the pull requests whose freeze would give the same."""

import hashlib
import json
import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.environments.period import Moment
from legoflow_curator.grader.classify import Kind
from legoflow_curator.languages import load_language
from legoflow_curator.sources.change import Change


@dataclass(frozen=True)
class SharedFreeze:
    folder: Path

    @classmethod
    def of(cls, store: Path, change: Change, recipe: Recipe, toolchain: str, moment: Moment) -> "SharedFreeze | None":
        """None where each pull request needs a freeze of its own."""
        language, tree = load_language(change.language), moment.tree
        inputs: object
        if moment.is_shared:
            inputs = (
                {path: tree.entries[path].blob for path in tree if change.role(path) is Kind.MANIFEST},
                moment.stamp,
            )
        elif (inputs := language.freeze_inputs(change, recipe)) is None:
            return None
        facts = [change.pr.repository, recipe.key, toolchain, language.helper_files(), inputs]
        return cls(store / hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:24])

    def restore(self, deps: Path) -> bool:
        if known := self.folder.is_dir():
            shutil.copytree(self.folder, deps, symlinks=True)
        return known

    def keep(self, deps: Path) -> None:
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.folder.parent) as scratch:
            copy = shutil.copytree(deps, Path(scratch) / "deps", symlinks=True)
            # Another worker may have been first.
            with suppress(OSError):
                copy.rename(self.folder)
