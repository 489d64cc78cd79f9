"""Which trials handed in the same patch, going by the trees that Harbor collected from them."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

from legoflow_curator.audit.analysis.results import collected
from legoflow_curator.audit.analysis.solving import Trial
from legoflow_curator.gates.trials import EXPECTED_REWARDS
from legoflow_curator.grader import tree
from legoflow_curator.ownership import content_digest

_NOT_THE_SOLVERS = (".git", "__pycache__")

type _Rules = tuple[tuple[str, GitIgnoreSpec], ...]


def varying(trials: Sequence[Trial]) -> tuple[list[list[Trial]], int]:
    """The groups of one patch and several rewards, and how many trials could not be compared.

    No tree is read where all the rewards are equal.
    """
    graded = [trial for trial in trials if trial.reward is not None and not trial.tree_lost]
    if len({trial.reward for trial in graded}) < 2:
        return [], 0
    groups: dict[str | None, list[Trial]] = defaultdict(list)
    for trial in graded:
        groups[trial.patch or (trial.agent if trial.agent in EXPECTED_REWARDS else _trees(trial.folder))].append(trial)
    unknown = len(groups.pop(None, []))
    return [group for group in groups.values() if len({trial.reward for trial in group}) > 1], unknown


def _trees(trial: Path) -> str | None:
    """None where the folder holds none. What git would ignore is left out, since builds and test runs leave it."""
    roots = sorted(path for source, path in collected(trial).items() if path and not source.startswith("/logs/"))
    try:
        facts = [fact for root in roots for fact in _facts(root, "", ())]
    except (OSError, ValueError):
        return None
    return hashlib.sha256(b"".join(facts)).hexdigest() if facts else None


def _facts(path: Path, name: str, rules: _Rules) -> Iterator[bytes]:
    """The solver made this tree, so no link is followed and git is not run in it."""
    if path.is_symlink():
        yield os.fsencode(f"{name}\0link {path.readlink()}\0")
    elif path.is_file():
        yield os.fsencode(f"{name}\0file ") + content_digest(str(path), None)
    elif path.is_dir() and not tree.is_too_deep(name):
        if (own := tree.read(path / ".gitignore")) and not own.link:
            rules = (*rules, (name, GitIgnoreSpec.from_lines(own.content.decode(errors="replace").splitlines())))
        for child in sorted(os.listdir(path)):
            relative = str(PurePosixPath(name, child))
            if child not in _NOT_THE_SOLVERS and not _is_ignored(relative + "/" * (path / child).is_dir(), rules):
                yield from _facts(path / child, relative, rules)


def _is_ignored(name: str, rules: _Rules) -> bool:
    """The nearest rule decides."""
    verdicts = (spec.check_file(name.removeprefix(f"{folder}/")).include for folder, spec in reversed(rules))
    return next((verdict for verdict in verdicts if verdict is not None), False)
