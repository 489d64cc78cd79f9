"""`cli.curator` in this process, which saves half a second of imports a call. For commands that start no job."""

import io
import json
import os
import signal
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

import pytest

from legoflow_curator.cli.app import main
from tests.support.cli import clean_env


def curator(workspace, *args, expect=0, env=None):
    arguments, out, err = (
        ["legoflow-curator", "--workspace", *map(str, (workspace, *args))],
        io.StringIO(),
        io.StringIO(),
    )
    with (
        patch.dict(os.environ, clean_env(Path(workspace) / ".home", **(env or {})), clear=True),
        patch.object(sys, "argv", arguments),
        patch.object(signal, "signal"),
        redirect_stdout(out),
        redirect_stderr(err),
        pytest.raises(SystemExit) as ended,
    ):
        main()
    done = subprocess.CompletedProcess(arguments, ended.value.code, out.getvalue(), err.getvalue())
    assert expect in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


def curator_json(workspace, *args, **options):
    return json.loads(curator(workspace, *args, "--json", **options).stdout)
