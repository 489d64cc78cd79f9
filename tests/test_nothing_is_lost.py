"""Random commands, edits and removals on a workspace. Only the user ever loses a user's work or a task's last copy."""

import contextlib
import io
import re
import shutil
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from legoflow_curator.cli.app import main
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.manifest import Manifest
from legoflow_curator.tasks.metadata import update_metadata
from tests.support.datasets import make_task, write_jsonl

MADE, MERGED, SAMPLE = "artifacts/swe_tasks/py-cc", "artifacts/merged_swe_tasks", "artifacts/sample"
EXPORT = "artifacts/exports/swebench.jsonl"
FOLDERS = st.sampled_from([MERGED, MADE, SAMPLE, "picked"])
FORCE = st.sampled_from([["--force"], []])
NUMBERS = st.integers(1, 3)


def found(pattern, place):
    files = [place] if place.is_file() else [path for path in place.rglob("*") if path.is_file()]
    # A receipt quotes task.toml, and is no place for a user to find their work.
    return {
        match for file in files if file.parent.name != "receipts" for match in re.findall(pattern, file.read_bytes())
    }


class Workspace(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        self.marks, self.count = set(), 0

    def teardown(self):
        shutil.rmtree(self.root)

    def run(self, *arguments):
        before = self.tasks()
        with (
            patch.object(sys, "argv", ["legoflow-curator", *arguments, "--json"]),
            patch("os.fsync"),
            contextlib.chdir(self.root),
            contextlib.redirect_stdout(io.StringIO()),
            contextlib.redirect_stderr(io.StringIO()) as errors,
            pytest.raises(SystemExit) as ended,
        ):
            main()
        assert "Traceback" not in errors.getvalue()
        assert self.marks <= found(rb"mine-\d+-", self.root), "a user's work is gone"
        assert before <= self.tasks(), "a task's last copy is gone"
        return ended.value.code

    def tasks(self):
        """Each task that exists as a folder, and each whose fix exists in any form."""
        folders = {path.parents[1].name for path in self.root.rglob("solution/fix.patch")}
        return folders | found(rb"secret_fix = '[\w-]+'", self.root)

    def mark(self):
        self.count += 1
        self.marks.add(f"mine-{self.count}-".encode())
        return f"mine-{self.count}-"

    def delete(self, path):
        if path.exists():
            self.marks -= found(rb"mine-\d+-", path)
            (shutil.rmtree if path.is_dir() else Path.unlink)(path)

    def task(self, folder, number):
        return TaskDir(self.root / folder / f"acme__widgets-{number}")

    @initialize()
    def a_dataset_was_made(self):
        for number in (1, 2):
            self.create(number)
        assert [self.run("publish", "--no-dashboard", "--quiet"), self.run("sample"), self.run("export")] == [0, 0, 0]

    @rule(number=NUMBERS)
    def create(self, number):
        if not self.task(MADE, number).root.exists():
            make_task(self.root / MADE, number=number)

    @rule(force=FORCE, options=st.sampled_from([[], [], ["--solver-network", "open"], ["--output-dir", "picked"]]))
    def publish(self, force, options):
        self.run("publish", "--no-dashboard", "--quiet", *force, *options)

    @rule(source=FOLDERS, output=FOLDERS, size=NUMBERS, force=FORCE)
    def sample(self, source, output, size, force):
        self.run("sample", source, "--output", output, "--size", str(size), *force)

    @rule(source=FOLDERS | st.just(EXPORT), output=st.sampled_from([[], ["--output", EXPORT]]), force=FORCE)
    def export(self, source, output, force):
        self.run("export", source, *output, *force)

    @rule(number=NUMBERS, how=st.sampled_from([["--note", "Vague"], ["--undo"]]))
    def reject(self, number, how):
        self.run("reject", f"acme__widgets-{number}", *how)

    @rule(folder=FOLDERS)
    def score(self, folder):
        self.run("score", folder)

    @rule(number=NUMBERS, reset=st.sampled_from([[], ["--reset"]]))
    def decontaminate(self, number, reset):
        write_jsonl(self.root / f"bench-{number}.jsonl", [{"instance_id": f"acme__widgets-{number}"}])
        self.run("decontaminate", MERGED, "--against", f"bench-{number}.jsonl", *reset)
        self.publish([], [])

    @rule(
        folder=FOLDERS,
        number=NUMBERS,
        name=st.sampled_from(["task.toml", "instruction.md", "notes.txt", "../notes.txt"]),
    )
    def type_into_a_task(self, folder, number, name):
        if (task := self.task(folder, number)).toml.exists():
            with (task.root / name).open("a") as file:
                file.write(f"# {self.mark()}\n")

    @rule(folder=FOLDERS, number=NUMBERS)
    def tag_a_task(self, folder, number):
        if (task := self.task(folder, number)).toml.exists():
            update_metadata(task, {"tags": [*task.read_toml()["metadata"]["tags"], self.mark()]})

    @rule()
    def add_a_record_to_the_export(self):
        if (self.root / EXPORT).exists():
            with (self.root / EXPORT).open("a") as file:
                file.write(f'{{"instance_id": "{self.mark()}1"}}\n')

    @rule(folder=FOLDERS, number=NUMBERS)
    def unlist(self, folder, number):
        if (self.root / folder).exists():
            Manifest(self.root / folder).remove(self.task(folder, number).id)

    @rule(folder=FOLDERS, number=NUMBERS)
    def remove_a_task(self, folder, number):
        self.delete(self.task(folder, number).root)

    @rule(path=st.sampled_from([MADE, MERGED, SAMPLE, EXPORT, "artifacts/state", f"{MERGED}/.publish/receipts"]))
    def remove(self, path):
        self.delete(self.root / path)


TestWorkspace = Workspace.TestCase
TestWorkspace.settings = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=10,
    stateful_step_count=30,
    suppress_health_check=list(HealthCheck),
)
