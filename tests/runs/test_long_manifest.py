"""Real runs on a manifest that is long enough to be rewritten in batches. The pipeline is scripted."""

import signal
import subprocess
import sys

import pytest

from legoflow_curator.tasks.manifest import Manifest
from tests.support.cli import ROOT, clean_env

pytestmark = pytest.mark.slow

EARLIER = [f"acme__a-long-name-{number:05}" for number in range(3000)]


def test_a_kill_before_the_rewrite_loses_no_task_and_the_cap_holds(driver):
    driver.clone("shop", "one,two,three,four")
    (manifest := Manifest(driver.root / "artifacts/swe_tasks/py-cc")).replace(EARLIER)
    farm = ["farm", "acme/shop", "--clones", driver.clones, "--max-pr", "3", "--n-concurrent", "2"]
    crash = [sys.executable, "-m", "tests.support.crash", r"os\.rename.*verifiable_tasks", "1"]

    killed = subprocess.run(
        [*crash, "--workspace", driver.root, *farm],
        cwd=ROOT,
        env=clean_env(driver.stage / "home", **driver.env),
        capture_output=True,
        check=False,
    )
    listed = manifest.ids()[len(EARLIER) :]
    assert (killed.returncode, manifest.path.read_text().split()) == (-signal.SIGKILL, EARLIER), killed.stderr
    assert listed
    driver(*farm)

    assert manifest.path.read_text().split() == [*EARLIER, "acme__shop-2", "acme__shop-3", "acme__shop-4"]
    assert [driver.begun.count(name) for name in listed] == [1] * len(listed)
