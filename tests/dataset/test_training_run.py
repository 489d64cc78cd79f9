"""Tasks in three languages, taken the whole way: a registry or a folder, stock Harbor, and real agents."""

import json
import shutil
import subprocess
from types import SimpleNamespace

import pytest

from legoflow_curator.sandbox.engine import Engine
from legoflow_curator.sandbox.images import discard_image
from legoflow_curator.tasks.layout import TaskDir, find_tasks
from legoflow_curator.tasks.manifest import Manifest
from legoflow_curator.workspace import Workspace
from tests.support.areas import plots, tiles
from tests.support.cli import curator_json
from tests.support.datasets import mark_verified
from tests.support.image_registry import ImageRegistry
from tests.support.model_server import Call, ModelServer, Say
from tests.support.shapes import QUICK, SOURCE, fixed_shapes
from tests.support.stock import harbor_run, rewards
from tests.support.tasks import make

pytestmark = [pytest.mark.docker, pytest.mark.extended]
PYTHON = "local__shapes-1"
MEND = f"sed -i '2s/+/*/' {SOURCE}"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    (root := folder / "workspace").mkdir()
    (root / "config.yaml").write_text(QUICK)
    python = make(root, fixed_shapes(folder), 1).task
    with ImageRegistry(folder / "registry") as registry:
        yield SimpleNamespace(folder=folder, root=root, python=python, registry=registry)
    for toml in folder.glob("*/*/task.toml"):
        if image := image_of(TaskDir(toml.parent)):
            discard_image(Engine.connect(), image)


def image_of(task):
    return task.read_toml()["environment"].get("docker_image")


def publish(site, root, name, *options, expect=0):
    """Open, since stock Harbor pulls two images of its own to close a network."""
    where = ("--output-dir", site.folder / name, "--solver-network", "open", "--no-dashboard")
    return curator_json(root, "publish", *where, *options, env=site.registry.env, expect=expect)


def only_python(site, name):
    """A workspace with a copy of that task."""
    folder = Workspace(site.folder / f"{name}-workspace").tasks_folder("py")
    task = TaskDir(shutil.copytree(site.python.root, folder / PYTHON))
    Manifest(folder).add(PYTHON)
    return site.folder / f"{name}-workspace", task


def unbuildable(dataset):
    """So that a trial which gives a reward has built nothing."""
    tasks = find_tasks(dataset)
    for task in tasks:
        task.dockerfile.write_text("This is no Dockerfile.\n")
        assert Engine.connect().image_id(image_of(task)) is None
    return tasks


def test_stock_harbor_pulls_three_languages_and_builds_nothing(site):
    names = sorted([PYTHON, *(make(site.root, repository(site.folder), 1).task.id for repository in (tiles, plots))])
    result = publish(site, site.root, "pushed", "--registry", site.registry.name)
    assert result["sent"] == names
    manifests = [site.registry.manifest(image_of(task)) for task in unbuildable(site.folder / "pushed")]
    layers = [{layer["digest"] for layer in manifest["layers"]} for manifest in manifests]
    shared = set.intersection(*layers)
    assert shared
    assert [site.registry.uploads().count(layer) for layer in shared] == [1] * len(shared)
    for agent, reward in (("nop", 0), ("oracle", 1)):
        trials = harbor_run(site.folder, site.folder / "pushed", "-a", agent, env=site.registry.env)
        assert rewards(trials) == dict.fromkeys(names, reward)


def test_a_folder_carries_the_images_to_a_site_with_no_registry(site):
    root, _ = only_python(site, "carried")
    publish(site, root, "carried", "--image-dir", site.folder / "images", "--solver-user", "root")
    assert publish(site, root, "carried-too", "--image-dir", site.folder / "images")["sent"] == []
    unbuildable(site.folder / "carried")
    subprocess.run("tar -C images -c . | docker load", shell=True, cwd=site.folder, check=True)
    assert rewards(harbor_run(site.folder, site.folder / "carried", "-a", "oracle")) == {PYTHON: 1}


@pytest.fixture(scope="module")
def with_agents(site):
    root, _ = only_python(site, "agents")
    publish(
        site, root, "agents", "--registry", site.registry.name, "--agent", "claude-code", "--agent", "mini-swe-agent"
    )
    # The scripted model listens on the host's loopback.
    (site.folder / "host.yaml").write_text(json.dumps({"services": {"main": {"network_mode": "host"}}}))
    return site.folder / "agents"


def solve(site, dataset, *options, **variables):
    options = (*options, "--extra-docker-compose", site.folder / "host.yaml")
    return rewards(harbor_run(site.folder, dataset, *options, env=site.registry.env | variables))


def test_claude_code_solves_a_task_that_has_it_in_the_image(site, with_agents):
    def script(request):
        is_first = "Bash" in request.tools and not request.tool_results
        return Call("Bash", {"command": f"{MEND}; whoami; pwd"}) if is_first else Say("Done.")

    with ModelServer(script) as model:
        variables = {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "dummy"}
        assert solve(site, with_agents, "-a", "claude-code", "-m", "anthropic/claude-sonnet-4-5", **variables) == {
            PYTHON: 1
        }
    assert any("solver\n/app/src" in result for request in model.requests for result in request.tool_results)


def test_mini_swe_agent_solves_a_task_that_has_it_in_the_image(site, with_agents):
    commands = (f"{MEND}; which python", "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT")
    with ModelServer([Call("bash", {"command": command}) for command in commands]) as model:
        variables = {"OPENAI_BASE_URL": model.openai_url, "OPENAI_API_KEY": "dummy"}
        options = ("-a", "mini-swe-agent", "-m", "openai/scripted", "--ak", "skip_install=true")
        assert solve(site, with_agents, *options, "--ae", "LITELLM_LOCAL_MODEL_COST_MAP=True", **variables) == {
            PYTHON: 1
        }
    assert "/opt/venv/bin/python" in model.requests[-1].tool_results[0]


def test_a_rebuilt_image_that_holds_the_fix_is_not_pushed(site):
    root, task = only_python(site, "leaky")
    shutil.copy(task.fix_patch, task.environment / "fix.patch")
    task.dockerfile.write_text(f"{task.dockerfile.read_text()}COPY fix.patch /opt/\n")
    mark_verified(task)
    before = site.registry.uploads()
    result = publish(site, root, "leaky", "--registry", site.registry.name, expect=1)
    assert "/opt/fix.patch" in result["refused"][PYTHON]
    assert (result["total"], site.registry.uploads()) == (0, before)


def test_a_fresh_build_finds_the_task_whose_dependency_is_gone(site):
    root, sound = only_python(site, "rotting")
    rotted = TaskDir(shutil.copytree(sound.root, sound.root.with_name("local__shapes-2")))
    install = rotted.environment / "deps/install.sh"
    install.write_text(
        install.read_text().replace("cd /opt/deps", "cd /opt/deps\nuv pip install --system iniconfig==0.0.0.1")
    )
    mark_verified(rotted)
    Manifest(sound.root.parent).add(rotted.id)
    curator_json(root, "publish", "--no-dashboard")
    found = curator_json(root, "recheck", expect=1)["tasks"]
    assert [(each["status"], each["reason"]) for each in found] == [("sound", None), ("rotted", "build-failed")]
    assert [list(Manifest(folder).ids()) for folder in (Workspace(root).merged, sound.root.parent)] == [[PYTHON]] * 2
    assert install.exists()
    assert TaskDir(root / found[1]["kept_in"]).fix_patch.exists()
