"""The launchers and the thin entry points, from a clean export and a separate workspace."""

import json
import subprocess
import threading

import pytest
import yaml

from legoflow_curator.domain.languages import LANGUAGES
from legoflow_curator.runs.ledger import Ledger
from legoflow_curator.sandbox.engine import WORKSPACE_LABEL, Engine
from tests.support.checkout import borrow_environment, export
from tests.support.cli import clean_env, curator, curator_json
from tests.support.collecting import pool, write_config
from tests.support.datasets import make_task
from tests.support.github_server import TOKEN, GitHubServer
from tests.support.github_world import Project, Pull, sample_project
from tests.support.model_server import Fail, ModelServer
from tests.support.waiting import alive, until

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    folder = export(tmp_path_factory.mktemp("export") / "the checkout")
    borrow_environment(folder, folder / ".venv")
    return folder


@pytest.fixture
def github():
    with GitHubServer([Project("acme/shop", [Pull(1), Pull(2)])]) as server:
        yield server


@pytest.fixture
def script(checkout, github, tmp_path):
    def run(name, *arguments, expect=0, cwd=tmp_path):
        environment = clean_env(tmp_path / ".home", **github.variables)
        command = [checkout / name, *map(str, arguments)]
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=600)
        assert done.returncode == expect, done.stdout + done.stderr
        return done.stdout + done.stderr

    yield run
    curator(tmp_path, "stop", "--grace", "5", expect=None)


def configure(root, **settings):
    (root / "config.yaml").write_text(yaml.safe_dump({"runtime_info": {"input": settings}}))


def give_pool(root, language, *lines):
    (root / "artifacts/collected_prs").mkdir(parents=True, exist_ok=True)
    (root / f"artifacts/collected_prs/{language}_pr_ids.txt").write_text("\n".join(lines))


def job_statuses(root, *wait):
    return {job["name"]: job["status"] for job in curator_json(root, "status", *wait)["jobs"]}


def test_the_collector_runs_on_after_its_launcher_and_a_second_one_is_refused(script, github, tmp_path):
    write_config(tmp_path)
    release = threading.Event()
    github.interfere = lambda asked: release.wait() and None

    script("scripts/collect_all_bg.sh")
    assert "already running" in script("scripts/collect_all_bg.sh", "--workspace", tmp_path, cwd="/", expect=1)
    release.set()

    assert job_statuses(tmp_path, "--wait", "600") == {"collect": "completed"}
    (log,) = tmp_path.glob("artifacts/logs/collect_all_*.log")
    assert "acme/shop: 2 kept" in log.read_text()
    assert TOKEN not in log.read_text()


def test_the_python_entry_points_take_the_existing_tools_flags(script, tmp_path):
    write_config(tmp_path, output_dir="elsewhere")
    flags = ("--languages", "python,go", "--repo_num", 1, "--max_prs_per_repo", 1)
    script("repos/legoflow-curator/tools/collect_prs_wo_image.py", *flags, "--output_dir", "artifacts/collected_prs")
    make_task(tmp_path / "artifacts/swe_tasks/py-cc", "acme/shop", 1)
    script("scripts/extract_verified_tasks.py", "--output-dir", "out", "--force", "--quiet")

    assert pool(tmp_path) == ["acme/shop:pr-2"]
    assert (tmp_path / "out/verifiable_tasks.txt").read_text() == "acme__shop-1\n"
    assert "--datasets-dir" in script("repos/legoflow-curator/tools/tag_task_metadata.py", "--help")


def test_read_params_is_safe_to_eval(script, tmp_path):
    other = tmp_path / "it's $(here)"
    other.mkdir()
    languages = {"py": {"params": {"timeout": 90, "n_concurrent": 3}}, "cpp": {}, "go": {"enabled": False}}
    configure(other, languages=languages)

    printed = script("scripts/read_params.py", "--lang", "python", "--config-yaml", other / "config.yaml")
    echo = 'eval "$0"; echo "$TIMEOUT $CC_TIMEOUT $N_CONCURRENT $MAX_VERIFIED_TASKS $SWE_TASKS_DIR"'

    assert (
        subprocess.check_output(["sh", "-c", echo, printed], text=True)
        == f"90 2400 3 all {other}/artifacts/swe_tasks\n"
    )
    assert script("scripts/read_params.py", "--list-enabled", cwd=other) == "py cpp\n"


def test_every_language_has_its_launcher(checkout):
    for entry in LANGUAGES.values():
        assert f'--languages {entry.short}"' in (checkout / f"scripts/create_{entry.short}.sh").read_text()


def test_start_says_what_is_wrong_with_the_pools_and_starts_nothing(script, tmp_path):
    assert "Run collect first" in script("scripts/start.sh", expect=2)
    give_pool(tmp_path, "python", "acme/shop:pr-1")
    give_pool(tmp_path, "go", "acme/shop:pr-2", "nonsense")

    assert "go_pr_ids.txt, line 2" in script("scripts/create_all_bg.sh", expect=2)
    assert job_statuses(tmp_path) == {}


def test_no_worker_starts_when_the_proxy_cannot(script, tmp_path):
    give_pool(tmp_path, "python", "acme/shop:pr-1")
    with ModelServer([Fail(500)]) as model:
        taken = model.server_port
        llm_api = {"cc_provider_mode": "openai_proxy", "api_base_url": model.openai_url, "pr_model": "x"}
        configure(tmp_path, llm_api=llm_api | {"cc_proxy_port": taken})

        assert f"{taken}" in script("scripts/start.sh", expect=1)

    assert job_statuses(tmp_path) == {"proxy": "failed"}


@pytest.mark.docker
def test_stop_in_mid_run_leaves_no_process_and_no_container(script, github, tmp_path):
    github.projects["acme/timespan"] = sample_project(tmp_path / "timespan")
    give_pool(tmp_path, "python", "acme/timespan:pr-2", "acme/timespan:pr-4")
    give_pool(tmp_path, "go", "acme/timespan:pr-1")
    give_pool(tmp_path, "rust", "acme/timespan:pr-3")
    with ModelServer([Fail(500)]) as model:
        llm_api = {"cc_provider_mode": "openai_proxy", "api_base_url": model.openai_url, "pr_model": "x"}
        configure(tmp_path, llm_api=llm_api | {"cc_proxy_port": 0}, languages={"py": {}, "go": {}})
        started = [job["name"] for job in json.loads(script("scripts/start.sh", "--json"))["started"]]
        assert "create-py is already running" in script("scripts/create_py.sh", expect=1)
        ours = {WORKSPACE_LABEL: Ledger(tmp_path / "artifacts/state").id}
        until(lambda: Engine.connect().containers(ours), seconds=900)
        processes = json.loads(script("scripts/stop.sh", "--dry-run", "--json"))["jobs"].values()

        script("scripts/stop.sh")

    assert started == ["proxy", "create-py", "create-go", "aggregate"]
    assert (alive(*(pid for job in processes for pid in job)), Engine.connect().containers(ours)) == ([], {})
    report = curator_json(tmp_path, "status")
    assert {run["language"]: run["status"] for run in report["runs"]}["python"] == "stopped"
    assert (report["busy"], report["counts"]["error"], report["counts"]["running"]) == (False, 0, 0)
