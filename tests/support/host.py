"""Runs a runner on this machine, over files that a test wrote. It needs no Docker, and guards nothing."""

import getpass
import os
import subprocess
import sys
from pathlib import Path

from legoflow_curator.grader import paths, tree
from legoflow_curator.grader.expected import Expected
from legoflow_curator.grader.report import Report
from legoflow_curator.grader.shell import Done, Shell
from tests.support.runners import runner_for


class HostShell(Shell):
    starts = 0

    def run(self, command, *, cwd=None, env=None, pass_fds=(), **_):
        self.starts += 1
        path = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        # Curator's own dependencies bring plugins that take seconds to load.
        plugins = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": "xdist.plugin"}
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        env = self.env | (env or {}) | path | plugins
        done = subprocess.run(command, cwd=cwd or self.workdir, env=env, pass_fds=pass_fds, check=False, **streams)
        return Done(done.returncode, done.stdout.decode())

    def close(self):
        raise AssertionError("The grader's shell ends every process of its user.")


def run_on_host(monkeypatch, folder, name, files, targets, options=None, fail_to_pass=(), **fields):
    """The report, and the number of commands that it took."""
    for path, text in files.items():
        (folder / "src" / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / "src" / path).write_text(text)
    (folder / "tracked").write_text("\0".join(files))
    (folder / "expected.json").write_text(Expected(list(fail_to_pass), []).to_json())
    places = {"APP": folder, "TESTS": folder, "SOURCE": folder / "src", "TRACKED": folder / "tracked"}
    for key, value in (places | {"USER": getpass.getuser()}).items():
        monkeypatch.setattr(paths, key, value)
    monkeypatch.setattr(tree, "_own", lambda path: None)
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    runner = runner_for(name, options, targets=list(targets), **fields)
    shell = HostShell(runner.spec)
    return Report.of(runner.run(shell)), shell.starts
