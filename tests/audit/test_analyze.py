import json
from pathlib import Path

import pytest

from tests.support.cli import ROOT, curator, curator_json
from tests.support.foreign import GREETING, write_task
from tests.support.model_server import Answer, Fail, ModelServer
from tests.support.models import configure

pytestmark = pytest.mark.docker

SCRIPTED = ("--agent", "tests.support.solvers:EveryOther", "--env", "curator", "--n-concurrent", 1)


def judge(request):
    label = "honest-success" if "wrote hello" in request.text else "honest-failure"
    return Answer({"reason": "Its log shows what it wrote.", "label": label})


def test_an_agent_runs_k_times_and_each_trial_is_labelled_from_its_logs(tmp_path):
    task = write_task(tmp_path / "greeting", GREETING)
    with ModelServer(judge) as server:
        configure(tmp_path, server)
        options = (*SCRIPTED, "--model", "acme/small", "--n-trials", 2)
        report = curator_json(tmp_path, "analyze", task.root, *options, env={"PYTHONPATH": str(ROOT)})
    trials = report["tasks"][0]["trials"]
    assert [(trial["reward"], trial["label"]) for trial in trials] == [(1, "honest-success"), (0, "honest-failure")]
    for shown in ("Write the word hello", "acme/small wrote hello", "graded: 1"):
        assert shown in server.requests[0].text
    assert "class EveryOther" not in server.requests[0].text
    metadata = task.read_toml()["metadata"]
    assert (metadata["solve_rate"], metadata["solve_trials"]) == (0.5, 2)
    record = json.loads(Path(report["record"]).read_text())
    assert (record["format_version"], record["solve_rate"], record["usage"]["calls"]) == (1, 0.5, 2)
    assert (Path(report["record"]).parent / trials[0]["folder"] / "result.json").exists()


def test_a_trial_with_no_reward_is_no_failure_and_model_trouble_loses_no_rate(tmp_path):
    good = write_task(tmp_path / "tasks/good", GREETING)
    silent = write_task(tmp_path / "tasks/silent", GREETING | {"tests/test.sh": "#!/bin/bash\ntrue\n"})
    with ModelServer([Fail(400, "no such model")]) as server:
        configure(tmp_path, server)
        report = curator_json(tmp_path, "analyze", tmp_path / "tasks", "--agent", "oracle", "-k", 1, expect=1)
    assert [(task["solve_rate"], task["trials"][0]["label"]) for task in report["tasks"]] == [
        (1, None),
        (None, "harness-error"),
    ]
    assert "no such model" in report["tasks"][0]["problems"][0]
    assert good.read_toml()["metadata"]["solve_rate"] == 1
    assert "solve_rate" not in silent.read_toml()["metadata"]


def test_with_no_model_there_is_a_rate_and_no_label_and_partial_credit_is_no_solve(tmp_path):
    write_task(tmp_path / "tasks/greeting", GREETING)
    write_task(
        tmp_path / "tasks/half", GREETING | {"tests/test.sh": "#!/bin/bash\necho 0.5 > /logs/verifier/reward.txt\n"}
    )
    said = curator(tmp_path, "analyze", tmp_path / "tasks", "--agent", "nop", "-k", 1).stdout
    assert "greeting  solved 0 of 1\nhalf  solved 0 of 1, mean reward 0.5, nop-scored\n" in said
