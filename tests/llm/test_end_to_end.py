"""`create` with a scripted model, and everything else real: the SDK, the CLI, the proxy, Docker and Harbor."""

import pytest

from legoflow_curator.tasks.layout import TaskDir
from tests.support.cli import curator, curator_json
from tests.support.lengths import (
    CLAIM,
    GENERATE,
    SETTINGS,
    UNITS,
    described,
    honest,
    is_agent,
    try_recipe,
    verified,
    why,
    write_repository,
)
from tests.support.model_server import Call, Fail, ModelServer
from tests.support.models import KEY, configure

pytestmark = [pytest.mark.docker, pytest.mark.slow]


# Three at once wait for the agent; one at a time finds its recipe saved.
@pytest.mark.parametrize(
    ("mode", "at_once"), [pytest.param("native", 3, marks=pytest.mark.extended), ("openai_proxy", 1)]
)
def test_a_repository_that_no_recipe_builds_is_repaired_once_and_gives_three_tasks(tmp_path, mode, at_once):
    repository = write_repository(tmp_path / "lengths")
    with ModelServer(honest) as server:
        workspace = configure(tmp_path / "ws", server, mode, SETTINGS)
        curator(workspace, "farm", repository, "--n-concurrent", at_once, env={"GITHUB_TOKEN": "dummy-github-token"})
    assert verified(workspace) == [f"local__lengths-{number}" for number in UNITS]
    agent = [request for request in server.requests if is_agent(request)]
    assert [request.turn for request in agent] == [0, 1, 2]
    assert "have the table made" in agent[-1].text
    assert KEY not in agent[-1].text
    assert "dummy-github-token" not in agent[-1].text
    task = TaskDir(workspace / "artifacts/swe_tasks/py-cc/local__lengths-2")
    assert task.instruction.read_text().startswith("# A yard is taken for an inch")
    assert task.read_toml()["metadata"]["instruction_source"] == "model"
    assert f"{120 * len(server.requests):,} tokens" in curator(workspace, "status").stdout


def test_an_agent_that_edits_the_tests_and_claims_success_verifies_nothing(tmp_path):
    repository = write_repository(tmp_path / "lengths")
    forged = "def test_foot():\n    assert 'foot' in open('lengths/__init__.py').read()\n"
    forge = f"cat > tests/test_foot.py <<'END'\n{forged}END"

    def cheat(request):
        if not is_agent(request):
            return described(request)
        in_site = Call("mcp__curator__run", {"command": f"{GENERATE}\n{forge}"})
        return [in_site, try_recipe(request, build=forge), try_recipe(request, rebuild=forge), CLAIM][request.turn]

    with ModelServer(cheat) as server:
        workspace = configure(tmp_path / "ws", server, "native", SETTINGS)
        curator(workspace, "create", "--repo", repository, "--pr", 1)
    assert (verified(workspace), why(workspace, 1)["status"]) == ([], "rejected")
    assert [result.split()[0] for result in server.requests[-1].tool_results] == ["Exit", "FAILED", "FAILED"]
    assert [path.name for path in workspace.glob("recipes/[!.]*")] == ["local__lengths.failed.json"]


def test_a_model_finishes_and_rewrites_earlier_tasks_with_no_rebuild(tmp_path):
    repository, workspace = write_repository(tmp_path / "lengths", generated=False), tmp_path / "ws"
    tasks = [TaskDir(workspace / f"artifacts/swe_tasks/py-cc/local__lengths-{number}") for number in (1, 2)]
    (tmp_path / "skip.txt").write_text("local__lengths-3\n")

    def farm(*flags, expect=0):
        arguments = ("farm", repository, "--skip-pr-files", tmp_path / "skip.txt", *flags)
        outcomes = curator_json(workspace, *arguments, expect=expect)["pull_requests"]
        return sorted(outcomes, key=lambda outcome: outcome["number"])

    with ModelServer([Fail(401)]) as server:
        configure(workspace, server, "openai_proxy", SETTINGS, cc_provider_mode="none")
        first = farm()
        assert [outcome["status"] for outcome in first] == ["needs-instruction", "verified"]
        configure(workspace, server, "openai_proxy", SETTINGS)
        assert "rejected" not in [outcome["status"] for outcome in farm(expect=1)]
        server.script = honest
        farm()
        assert verified(workspace) == [task.id for task in tasks]
        assert [task.read_toml()["metadata"]["instruction_source"] for task in tasks] == ["model", "extracted"]
        last = farm("--rewrite-instructions")
    assert [task.instruction.read_text()[:8] for task in tasks] == ["# A foot", "# A yard"]
    for before, after in zip(first, last, strict=True):
        assert after["status"] == "verified"
        assert all(after["timings"][part] == before["timings"][part] for part in ("environment", "tests", "oracle"))
        assert after["timings"]["gates"] >= before["timings"]["gates"]
