"""A Harbor task of any maker, as the checks read it. Each file is read at most once, and no link is followed."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from legoflow_curator.domain.outcome import BrokenTask
from legoflow_curator.grader.classify import Conventions
from legoflow_curator.grader.spec import Spec
from legoflow_curator.languages.bash import Command, script_commands, split_documents
from legoflow_curator.languages.classify import Kind, conventions, language_of, with_roles
from legoflow_curator.sources.diffs import ChangedFile, read_changes
from legoflow_curator.tasks.layout import LARGEST_FILE, TaskDir

PATCH_SUFFIXES = (".patch", ".diff")
_LONGEST_SCRIPT = 2**18


class TooLarge(BrokenTask):
    """The task may be sound, but a file of it is past what the audit reads."""


@dataclass(frozen=True)
class Fix:
    """The reference solution's patch."""

    name: str
    """The file of the task that is it, or holds it."""
    patch: bytes
    files: list[ChangedFile]
    conventions: Conventions

    @property
    def sources(self) -> list[ChangedFile]:
        return [file for file in self.files if self.conventions.classify(file.path) is Kind.SOURCE]


class Subject:
    def __init__(self, task: TaskDir) -> None:
        self.task = task
        self._contents: dict[str, bytes] = {}

    @cached_property
    def config(self) -> dict[str, Any]:
        return self.task.read_toml()

    def read(self, name: str) -> bytes:
        """Empty where there is no such regular file."""
        if name not in self._contents:
            path = os.path.join(self.task.root, name)
            try:
                is_file = os.path.isfile(path) and not os.path.islink(path)
                if is_file and os.path.getsize(path) > LARGEST_FILE:
                    raise self._too_large(name, f"{LARGEST_FILE >> 20} MiB")
                self._contents[name] = Path(path).read_bytes() if is_file else b""
            except OSError as error:
                raise BrokenTask(f"{self.task.id}: cannot read {name}: {error.strerror}") from error
        return self._contents[name]

    def text(self, name: str) -> str:
        return self.read(name).decode("utf-8-sig", "replace").replace("\r\n", "\n")

    def script(self, name: str) -> str:
        """The text of a shell script or a Dockerfile that is short enough to parse."""
        text = self.text(name)
        if len(text) > _LONGEST_SCRIPT and sum(map(len, split_documents(text)[0])) > _LONGEST_SCRIPT:
            raise self._too_large(name, f"{_LONGEST_SCRIPT >> 10} KiB of commands")
        return text

    def commands(self, name: str) -> list[Command]:
        return script_commands(name, self.script(name))

    def names(self, folder: str) -> list[str]:
        """The files below `folder`, from the task's root."""
        names, folders = [], [folder]
        while folders:
            path = os.path.join(self.task.root, prefix := folders.pop())
            for entry in list(os.scandir(path)) if os.path.isdir(path) and not os.path.islink(path) else ():
                if entry.is_dir(follow_symlinks=False):
                    folders.append(f"{prefix}/{entry.name}")
                elif entry.is_file(follow_symlinks=False):
                    names.append(f"{prefix}/{entry.name}")
        return sorted(names)

    def _too_large(self, name: str, limit: str) -> TooLarge:
        remedy = "Move its data to another file, or leave the task out."
        return TooLarge(f"{self.task.id}: {name} is over the limit of {limit}. {remedy}")

    @cached_property
    def has_our_grader(self) -> bool:
        return "-m grader" in self.text("tests/test.sh") and self.task.spec.exists() and self.task.expected.exists()

    @cached_property
    def verifier_files(self) -> list[str]:
        return self.names("tests")

    @cached_property
    def verifier_commands(self) -> list[Command]:
        """Those of test.sh, each followed by those of a script beside it that it calls."""
        scripts = [name for name in self.verifier_files if name.endswith(".sh") and name != "tests/test.sh"]
        commands = []
        for command in self.commands("tests/test.sh"):
            commands.append(command)
            for name in (name for name in scripts if f"/{name}" in command.text):
                if not command.text.startswith(("cp ", "chmod ")):
                    commands += self.commands(name)
        return commands

    @cached_property
    def test_code(self) -> list[str]:
        """The hidden tests that are files of code."""
        prefix = "tests/files/" if self.has_our_grader else "tests/"
        return [name for name in self.verifier_files if name.startswith(prefix) and language_of(name)]

    @cached_property
    def test_patches(self) -> list[ChangedFile]:
        names = (name for name in self.verifier_files if name.endswith(PATCH_SUFFIXES) and name.count("/") == 1)
        patches = [*map(self.read, names), _embedded_patch(self.read("tests/test.sh"))]
        return [file for patch in patches for file in _files(patch)]

    @cached_property
    def fix(self) -> Fix | None:
        """None where the solution is not a patch."""
        patches = (name for name in self.names("solution") if name.endswith(PATCH_SUFFIXES))
        for name in ("solution/fix.patch", *patches, "solution/solve.sh"):
            patch = self.read(name) if name.endswith(PATCH_SUFFIXES) else _embedded_patch(self.read(name))
            if files := _files(patch):
                return Fix(name, patch, files, self._conventions())
        return None

    def _conventions(self) -> Conventions:
        """A task of ours knows the paths whose names mislead. Any other goes by the names."""
        try:
            return with_roles(Spec.from_json(self.text("tests/spec.json")).conventions)
        except (ValueError, TypeError, AttributeError, RecursionError):
            return conventions()

    @property
    def source_paths(self) -> list[str]:
        return [file.path for file in self.fix.sources] if self.fix else []


def _files(patch: bytes) -> list[ChangedFile]:
    return read_changes(patch.decode(errors="replace")).files


def _embedded_patch(script: bytes) -> bytes:
    """The first here-document of a script that holds a patch."""
    documents = split_documents(script.decode(errors="surrogateescape"))[1].values()
    patches = (document.encode(errors="surrogateescape") for document in documents)
    return next(filter(_files, patches), b"")
