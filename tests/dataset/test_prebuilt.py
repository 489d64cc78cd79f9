"""One real task, on its way through a real registry to swebench's harness."""

import json
import shutil
import subprocess
from types import SimpleNamespace

import pytest

from legoflow_curator.sandbox.container import Container
from legoflow_curator.sandbox.engine import Engine
from legoflow_curator.sandbox.images import discard_image
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.manifest import Manifest
from legoflow_curator.workspace import Workspace
from tests.support.cli import clean_env, command, curator, curator_json
from tests.support.datasets import patch
from tests.support.image_registry import ImageRegistry
from tests.support.shapes import fixed_shapes
from tests.support.stock import swebench_run
from tests.support.tasks import make
from tests.support.waiting import until

pytestmark = pytest.mark.docker
KEEP = {"runtime_info": {"input": {"validation": {"repeats": 2}, "machine": {"keep_images": True}}}}


@pytest.fixture(scope="module")
def pushed(tmp_path_factory):
    """The first push is killed once a layer has arrived."""
    folder = tmp_path_factory.mktemp("prebuilt")
    (root := folder / "workspace").mkdir()
    (root / "config.yaml").write_text(json.dumps(KEEP))
    source = make(root, fixed_shapes(folder), 1).task
    with ImageRegistry(folder / "registry") as registry:
        words = command(root, "publish", "--no-dashboard", "--registry", registry.name)
        with subprocess.Popen(words, env=clean_env(root / ".home", **registry.env)) as first:
            until(lambda: registry.uploads() or first.poll() is not None, 600)
            first.kill()
        listed = Manifest(Workspace(root).merged).ids()
        second = curator(root, "publish", "--no-dashboard", env=registry.env)
        task = TaskDir(Workspace(root).merged / source.id)
        image = task.read_toml()["environment"]["docker_image"]
        yield SimpleNamespace(**locals())
        discard_image(Engine.connect(), image)


def test_a_push_that_is_killed_is_finished_by_the_next_which_sends_only_what_is_missing(pushed):
    uploads, manifest = pushed.registry.uploads(), pushed.registry.manifest(pushed.image)
    assert (pushed.first.returncode, list(pushed.listed)) == (-9, [])
    assert pushed.image.startswith(f"{pushed.registry.name}@sha256:")
    assert sorted(uploads) == sorted({blob["digest"] for blob in (manifest["config"], *manifest["layers"])})
    assert f"[1/1] {pushed.task.id}" in pushed.second.stderr


def test_another_folder_gets_the_same_image_with_no_push(pushed):
    options = ("--output-dir", pushed.folder / "open", "--solver-network", "open", "--registry", pushed.registry.name)
    result = curator_json(pushed.root, "publish", "--no-dashboard", *options, env=pushed.registry.env)
    assert (result["sent"], result["prebuilt"]) == ([], 1)


@pytest.mark.extended
def test_swebenchs_harness_resolves_the_real_fix_and_nothing_else(pushed):
    curator(pushed.root, "export", "--output", pushed.folder / "one.jsonl")
    record = json.loads((pushed.folder / "one.jsonl").read_text())
    marks = [
        ">>>>> Start Test Output",
        *(f"--- PASS: {test} (x)" for key in ("FAIL_TO_PASS", "PASS_TO_PASS") for test in json.loads(record[key])),
    ]
    forgery = patch(
        "src/shapes/__init__.py",
        [f"print({chr(10).join(['', *marks, '>>>>> End Test Output'])!r})", "def area(width, height):"],
        ["def area(width, height):"],
    )
    forgery = forgery.replace("@@ -1,1 +1,2 @@", "@@ -1,2 +1,3 @@") + "     return width + height\n"
    patches = {"fix": record["patch"], "empty": "", "forgery": forgery}
    lines = (json.dumps(record | {"instance_id": name}) + "\n" for name in patches)
    (pushed.folder / "three.jsonl").write_text("".join(lines))
    subprocess.run(
        ["docker", "pull", "-q", pushed.image], env=clean_env(pushed.root / ".home", **pushed.registry.env), check=True
    )
    report = swebench_run(pushed.folder, pushed.folder / "three.jsonl", patches, pushed.registry.env)
    assert [report[f"{kind}_ids"] for kind in ("resolved", "unresolved", "empty_patch")] == [
        ["fix"],
        ["forgery"],
        ["empty"],
    ]


def test_the_pushed_image_trusts_only_debians_authorities(pushed, monkeypatch):
    subprocess.run(
        ["docker", "pull", "-q", pushed.image], env=clean_env(pushed.root / ".home", **pushed.registry.env), check=True
    )
    script = "ls /usr/local/share/ca-certificates; env | grep -i cert || true; cat /usr/share/ca-certificates/mozilla/* | sort > /tmp/a; sort /etc/ssl/certs/ca-certificates.crt | comm -13 /tmp/a -"
    with Container(Engine.connect(), pushed.image) as container:
        done = container.run(script)
    assert (done.code, done.output) == (0, "")


def test_a_task_whose_image_has_left_the_registry_is_unlisted_and_one_that_cannot_be_asked_is_not(pushed):
    root = shutil.copytree(pushed.root, pushed.folder / "again")
    merged = Workspace(root).merged
    [unknown] = curator_json(root, "recheck", expect=1)["tasks"]
    assert (unknown["status"], list(Manifest(merged).ids())) == ("error", [pushed.task.id])
    assert "docker login" in unknown["detail"]
    assert curator_json(root, "recheck", env=pushed.registry.env)["counts"]["sound"] == 1
    pushed.registry.request("DELETE", "manifests", pushed.image)
    [gone] = curator_json(root, "recheck", env=pushed.registry.env, expect=1)["tasks"]
    assert (gone["status"], list(Manifest(merged).ids()), list(merged.glob("*/task.toml"))) == ("rotted", [], [])
    assert TaskDir(root / gone["kept_in"]).toml.read_text() == pushed.task.toml.read_text()
    assert pushed.task.id in Manifest(Workspace(root).tasks_folder("py")).ids()
