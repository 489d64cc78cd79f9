"""The programs that a trainer runs, as they are installed: Harbor's command, and swebench's harness."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.cli import clean_env


def harbor_run(root, dataset, *options, env=None):
    """Each trial's result.json, by its task's name, with the trial's folder as `folder`."""
    jobs = Path(tempfile.mkdtemp(dir=root))
    command = [Path(sys.executable).with_name("harbor"), "run", "-p", dataset, "-o", jobs, "-y", *options]
    environment = clean_env(root / ".home", **(env or {}))
    done = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True, timeout=1800)
    assert done.returncode == 0, done.stdout + done.stderr
    results = [json.loads(path.read_text()) | {"folder": path.parent} for path in jobs.glob("*/*/result.json")]
    assert [result["exception_info"] for result in results] == [None] * len(results)
    return {result["task_name"].removeprefix("curator/"): result for result in results}


def rewards(results):
    return {name: result["verifier_result"]["rewards"]["reward"] for name, result in results.items()}


def swebench_run(root, records, patches, env=None):
    """The harness's report on one patch for each instance."""
    folder = Path(tempfile.mkdtemp(dir=root))
    lines = [{"instance_id": name, "model_name_or_path": "m", "model_patch": text} for name, text in patches.items()]
    (folder / "patches.json").write_text(json.dumps(lines))
    options = ["--dataset_name", records, "--predictions_path", "patches.json", "--run_id", folder.name]
    command = [sys.executable, "-m", "swebench.harness.run_evaluation", *options, "--max_workers", "2"]
    environment = clean_env(root / ".home", HF_HUB_OFFLINE="1", **(env or {}))
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=1800)
    assert done.returncode == 0, done.stdout + done.stderr
    report = json.loads((folder / f"m.{folder.name}.json").read_text())
    assert report["error_ids"] == [], done.stdout + done.stderr
    return report
