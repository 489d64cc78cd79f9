import errno
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from legoflow_curator.cli.errors import report
from legoflow_curator.runs.ledger import Ledger

# Root may write anywhere, so it gives up that power. Another user could not import from a checkout in a private folder.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.getuid() == 0 else []


def caught(action):
    with pytest.raises(Exception) as raised:
        action()
    return raised.value


def test_a_copy_onto_a_full_disk_is_one_sentence_and_a_remedy(tmp_path):
    def full(source, destination):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), destination)

    (tmp_path / "task").mkdir()
    (tmp_path / "task/file").touch()
    text, status = report(caught(lambda: shutil.copytree(tmp_path / "task", tmp_path / "copy", copy_function=full)))
    assert status == 1
    assert text.startswith(
        f"error: Copying {tmp_path}/task/file to {tmp_path}/copy/file: No space left on device. Free"
    )


def test_a_ledger_that_cannot_grow_is_a_full_disk(tmp_path):
    database = sqlite3.connect(tmp_path / "ledger")
    database.execute("PRAGMA max_page_count = 1")
    assert "Free some space" in report(caught(lambda: database.execute("CREATE TABLE t (a)")))[0]


def test_a_loop_of_links_deep_in_a_folder_is_named(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    text, _ = report(caught(lambda: (tmp_path / "loop").resolve(strict=True)))
    assert text.startswith(f"error: {tmp_path}/loop: Too many levels of symbolic links. A link there")


def test_a_fault_of_our_own_keeps_its_traceback():
    assert report(caught(lambda: 1 / 0))[0].startswith("Traceback")


def test_a_read_only_workspace_is_not_taken_for_a_damaged_ledger():
    with tempfile.TemporaryDirectory() as name:
        Ledger(Path(name, "artifacts/state")).close()
        for path in (*Path(name).rglob("*"), Path(name)):
            path.chmod(0o555)
        command = [*UNPRIVILEGED, sys.executable, "-c", "from legoflow_curator.cli import app; app.main()", "status"]
        done = subprocess.run(command, cwd=name, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert "read-only. Make it writable" in done.stderr
    assert "Move it away" not in done.stderr
