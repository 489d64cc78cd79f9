"""Runs the real command, as a user would, from a scrubbed environment."""

import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
_KEPT = ("PATH", "PYTHONPATH", "LANG", "TMPDIR", "DOCKER_HOST", "SSL_CERT_FILE", "SSL_CERT_DIR", "PIP_CERT")


def clean_env(home, **extra):
    """No token, key or login of the machine that runs the tests."""
    Path(home).mkdir(parents=True, exist_ok=True)
    kept = {name: os.environ[name] for name in _KEPT if name in os.environ}
    quiet = {"HARBOR_TELEMETRY": "off", "LITELLM_LOCAL_MODEL_COST_MAP": "True", "RAY_USAGE_STATS_ENABLED": "0"}
    return kept | quiet | {"HOME": str(home), "COLUMNS": "200"} | extra


def command(workspace, *args):
    return [sys.executable, "-m", "legoflow_curator", "--workspace", str(workspace), *map(str, args)]


def curator(workspace, *args, expect=0, env=None, timeout=1200):
    """The finished process. `expect=None` accepts any exit status."""
    environment = clean_env(Path(workspace) / ".home", **(env or {}))
    done = subprocess.run(
        command(workspace, *args), env=environment, capture_output=True, text=True, timeout=timeout, check=False
    )
    assert expect in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


def curator_json(workspace, *args, **options):
    return json.loads(curator(workspace, *args, "--json", **options).stdout)
