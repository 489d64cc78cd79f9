"""Builds the tree that is graded: the image's own, with the solver's source changes and the hidden tests."""

import os
from dataclasses import replace
from pathlib import Path, PurePosixPath

from . import paths, tree
from .runner import Runner
from .spec import Spec
from .tree import File

Changes = dict[str, File | None]


def prepare(spec: Spec, runner: Runner, changes: Changes | None = None) -> list[str]:
    """Returns the paths at which the solver's changes were set aside, in whole or in part.

    Whoever prepares twice reads `changes` once, since the solver's code may rewrite itself in the run between.
    """
    changes = read_changes(spec) if changes is None else changes
    admitted = {path: admit(runner, path, file) for path, file in changes.items()}
    tree.mirror(paths.PRISTINE, paths.APP)
    # A test that the pull request removes may stand where its fix puts a file.
    for path in spec.removed:
        tree.place(paths.SOURCE, path, None)
    for path, file in sorted(admitted.items(), key=lambda item: item[1] is not None):
        if file != tree.read(pristine() / path):
            tree.place(paths.SOURCE, path, file)
    for path, file in hidden_tests(spec).items():
        tree.place(paths.SOURCE, path, file, force=file is not None)
    for path in spec.parts:
        current = tree.read(paths.SOURCE / path)
        part = (paths.TESTS / "files" / path).read_bytes()
        grafted = runner.graft(path, current.content if current and not current.link else b"", part)
        tree.place(paths.SOURCE, path, File(grafted), force=True)
    return sorted(path for path in changes if admitted[path] != changes[path])


def hidden_tests(spec: Spec) -> dict[str, File | None]:
    """The test files that the pull request changed, those that it removed first."""
    files: dict[str, File | None] = dict.fromkeys(spec.removed)
    for path in spec.test_files:
        files[path] = File((paths.TESTS / "files" / path).read_bytes(), executable=path in spec.executables)
    return files | {path: File(os.fsencode(target), link=True) for path, target in spec.links.items()}


def pristine() -> Path:
    """The buggy tree, as it was built."""
    return paths.PRISTINE / paths.SOURCE.name


def tracked_paths() -> set[str]:
    """The files of the buggy tree."""
    return {os.fsdecode(path) for path in paths.TRACKED.read_bytes().split(b"\0") if path}


def read_changes(spec: Spec) -> Changes:
    """How the submitted tree differs from the buggy one. Build outputs, and all that is put among them, are ignored."""
    tracked = tracked_paths() | set(spec.fix_paths)
    folders = {str(parent) for path in tracked for parent in PurePosixPath(path).parents}

    def is_built(path: str) -> bool:
        return path not in tracked and path not in folders and os.path.lexists(pristine() / path)

    usable = paths.SOURCE.is_dir() and not paths.SOURCE.is_symlink()
    found = {path for path in tree.walk(paths.SOURCE, is_built) if not is_built(path)} if usable else set()
    changes = {}
    for path in found | tracked:
        before, after = tree.read(pristine() / path), tree.read(paths.SOURCE / path) if path in found else None
        # Harbor drops links that leave the tree on the way here, so a missing one was not the solver's doing.
        outside = _leaves(path, after) or (after is None and _leaves(path, before))
        if before != after and (path in spec.fix_paths or not outside):
            changes[path] = after
    return changes


def _leaves(path: str, file: File | None) -> bool:
    if file is None or not file.link:
        return False
    target = os.fsdecode(file.content)
    return os.path.isabs(target) or os.path.normpath(Path(path).parent / target).split("/")[0] == ".."


def admit(runner: Runner, path: str, submitted: File | None) -> File | None:
    """What to grade at a path where the solver, or code of the solver's, left `submitted`."""
    trusted = tree.read(pristine() / path)
    if path.startswith(tuple(f"{folder}/" for folder in runner.spec.submodules)):
        return trusted
    offered, original = (file.content if file else None for file in (submitted, trusted))
    content = runner.admit(path, offered, original)
    if content == original and (offered != original or runner.protects(path)):
        return trusted
    if content == offered:
        return submitted
    return None if content is None else replace(trusted or File(b""), content=content, link=False)
