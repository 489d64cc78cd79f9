"""The main job on a later Docker than Debian 12's, with the containerd image store."""

import subprocess

import pytest

from tests.support.cli import curator_json
from tests.support.current_docker import current_docker, fetch_programs
from tests.support.shapes import QUICK, two_fixes

pytestmark = [pytest.mark.docker, pytest.mark.extended]


def test_tasks_are_made_published_and_checked_again(tmp_path):
    (root := tmp_path / "workspace").mkdir()
    (root / "config.yaml").write_text(QUICK)
    with current_docker(fetch_programs(tmp_path / "programs"), tmp_path / "data") as host:
        env = {"DOCKER_HOST": host}
        checks = {check["name"]: check for check in curator_json(root, "check", "--for", "create", env=env)["checks"]}
        assert "Engine 20." not in checks["docker"]["detail"]
        assert checks["docker disk"]["status"] == "ok"
        made = curator_json(root, "farm", two_fixes(tmp_path).path, env=env)["pull_requests"]
        assert [each["status"] for each in made] == ["verified"] * 2
        assert curator_json(root, "publish", "--image-dir", tmp_path / "images", env=env)["prebuilt"] == 2
        subprocess.run(f"tar -C images -c . | docker --host {host} load", shell=True, cwd=tmp_path, check=True)
        assert curator_json(root, "recheck", env=env)["counts"]["sound"] == 2
        assert curator_json(root, "clean", "--all", env=env)["freed_bytes"] > 0
