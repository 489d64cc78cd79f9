"""`collect` as a user runs it."""

import shutil

import pytest

from legoflow_curator.domain.pull import PullRef
from legoflow_curator.sources.resolver import Sources
from legoflow_curator.workspace import Workspace
from tests.support.collecting import pool, records, write_config
from tests.support.github_server import TOKEN, GitHubServer
from tests.support.github_world import Project, Pull
from tests.support.history import History
from tests.support.inline import curator, curator_json

EXISTING_TOOLS_CONFIG = """
meta_info:
  name: curator
  description: Collects ${NOT_FILLED} pull requests
  dependencies: {from: [], to: [{block: trainer, field: tasks}]}
runtime_info:
  input:
    pr_collection:
      enabled: true
      languages: [c, cpp, go, java, javascript, typescript, python, rust]
      repo_num: 100
      max_prs_per_repo: 50
      output_dir: artifacts/collected_prs
      token_limit: 32
      filters: {min_stars: 30, min_merged_prs: 1, min_language_percentage: 0.4, max_days_since_push: 1095,
                min_issue_body_length: 10, min_files_changed: 1, max_files_changed: 25, max_lines_changed: 1500}
    github_token: human
    llm_api: {api_key: human, api_base_url: human, anthropic_base_url: human, pr_model: human, task_model: human,
              cc_provider_mode: human, cc_proxy_port: 4010}
    languages:
      py: {enabled: true, params: {timeout: 3200, cc_timeout: 2400, n_concurrent: 16, max_verified_tasks: all}}
  output:
    swe_tasks_dir: {path: artifacts/swe_tasks}
    merged_tasks_dir: {path: artifacts/merged_swe_tasks}
"""


@pytest.fixture
def github():
    with GitHubServer([Project("acme/shop", [Pull(1), Pull(2, ("README.md",))])]) as server:
        yield server


def test_a_config_in_the_existing_tools_form_drives_a_collection(tmp_path, github):
    (tmp_path / "config.yaml").write_text(EXISTING_TOOLS_CONFIG)

    done = curator(tmp_path, "collect", env=github.variables)

    assert pool(tmp_path) == ["acme/shop:pr-1"]
    assert "1  docs-only" in done.stdout
    assert TOKEN not in done.stdout + done.stderr


def test_with_no_token_a_listed_repository_is_collected_from_history_and_create_finds_it(tmp_path, github):
    history = History(tmp_path / "first/shop", {"shop/cart.py": "0\n"})
    history.merge(1, "Fix the total", {"shop/cart.py": "1\n", "tests/test_cart.py": "1\n"})
    history.squash(2, "Reword the guide", {"README.md": "x\n"})
    history.squash(3, "Fix the Go client", {"client/a.go": "1\n", "client/a_test.go": "1\n"})
    write_config(tmp_path / "first", repositories=["shop"], languages=["py", "go"])

    report = curator_json(tmp_path / "first", "collect", env={"GITHUB_API_URL": github.api_url})
    moved = shutil.move(tmp_path / "first", tmp_path / "moved")

    assert (pool(moved), pool(moved, "go")) == (["local/shop:pr-1"], ["local/shop:pr-3"])
    assert (report["dropped_prs"], github.asked, records(moved)[0]["location"]) == ({"docs-only": 1}, [], "shop")
    pull, repo = Sources(Workspace(moved, variables=github.variables)).get(PullRef("local/shop", 1))
    assert (pull.title, repo.path, github.asked) == ("Fix the total", moved / "shop", [])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "No GitHub token is set. Put GITHUB_TOKEN"),
        (("--languages", "cobol"), "Unknown language 'cobol'"),
        (("--output-dir", "~no-such-user/pools"), "there is no such user"),
        (("--repo", "./nowhere/at/all", "--background"), "There is no repository at"),
    ],
)
def test_bad_input_is_refused_before_any_work(tmp_path, github, arguments, message):
    done = curator(tmp_path, "collect", *arguments, env={"GITHUB_API_URL": github.api_url}, expect=2)

    assert message in done.stderr
    assert not (tmp_path / "artifacts").exists()
