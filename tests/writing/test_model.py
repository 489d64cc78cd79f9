"""The configured model in each role, against a scripted server. Nothing here needs Docker."""

import pytest

from legoflow_curator.domain.options import Options
from legoflow_curator.domain.pull import PullRef
from legoflow_curator.llm.models import open_models
from legoflow_curator.pipeline import Pipeline
from legoflow_curator.tasks.metadata import read_metadata
from tests.support.datasets import invoke
from tests.support.kept_tasks import GOOD, SHOWS_THE_CASE, kept_task
from tests.support.model_server import Fail, ModelServer
from tests.support.models import KEY, MODES, by_role, draft, model_workspace, review, role_of, scrub_environment

LEAKY = GOOD + "\nThe change belongs in src/shapes/__init__.py.\n"
TEST = "tests/test_shapes.py::test_area"


@pytest.fixture(autouse=True)
def no_login(tmp_path, monkeypatch):
    scrub_environment(monkeypatch, tmp_path / "home")


@pytest.fixture
def task(tmp_path, record):
    return kept_task(tmp_path, record)


def finish(root, task, script, mode="openai_proxy", **llm_api):
    """The pipeline's answer, and the requests that it made."""
    with ModelServer(script) as server:
        workspace = model_workspace(root, server, mode, **llm_api)
        with open_models(workspace) as models:
            pipeline = Pipeline(workspace, Options(), {}, None, models, None)
            return pipeline.process(
                PullRef("acme/shapes", 1), root / "staging", lambda stage: None, task
            ), server.requests


@pytest.mark.parametrize("mode", MODES)
def test_a_writer_and_a_reviewer_finish_a_task_and_each_sees_only_its_own_brief(tmp_path, task, mode):
    finished, (writer, reviewer, _) = finish(tmp_path, task, by_role([draft(GOOD)]), mode)
    metadata = read_metadata(finished.task)
    assert (finished.outcome.status, finished.task.instruction.read_text()) == ("verified", GOOD)
    assert (metadata.instruction_source, metadata.tags[2:]) == ("model", ("text-wrapping", "missing-capability"))
    assert (finished.outcome.usage.calls, finished.outcome.usage.input_tokens) == (3, 300)
    assert ["return width + height" in request.text for request in (writer, reviewer)] == [False, True]
    assert ["area(7, 13)" in request.text and "ndigits" not in request.text for request in (writer, reviewer)] == [
        True
    ] * 2


@pytest.mark.parametrize(("first", "finding"), [(LEAKY, "It names the file"), (SHOWS_THE_CASE, "values of your own")])
def test_a_draft_is_sent_back_with_the_findings(tmp_path, task, first, finding):
    finished, requests = finish(tmp_path, task, by_role([draft(first), draft(GOOD)]))
    assert (finished.outcome.status, finished.task.instruction.read_text()) == ("verified", GOOD)
    assert [finding in request.text for request in requests] == [False, True, False, False]


def test_the_writer_answers_what_the_reviewer_finds(tmp_path, task):
    better = f"{GOOD}\nThe result is a whole number where both sides are.\n"
    found = review([(TEST, "Whole sides give a whole number.")], ["It should multiply."], ["Today it gives 5."])
    finished, requests = finish(tmp_path, task, by_role([draft(GOOD), draft(better)], reviewer=[found, review()]))
    assert list(map(role_of, requests)) == ["writer", "reviewer"] * 2 + ["hard-coder"]
    assert all(part in requests[2].text for part in ("Whole sides give", "gives the fix away", "gives 5", "returns 9"))
    assert finished.task.instruction.read_text() == better


@pytest.mark.parametrize(
    ("script", "limits", "calls"),
    [
        ({"writer": [draft(LEAKY)]}, {}, 3),
        ({"writer": [draft(LEAKY)]}, {"max_tokens_per_pr": 100}, 1),
        ({"writer": [draft(GOOD)], "reviewer": [review(hints=["It should multiply."])]}, {}, 4),
        ({"writer": [draft(GOOD)], "reviewer": [review(untrue=["Today it gives 5."])]}, {}, 4),
    ],
)
def test_a_draft_that_never_passes_leaves_the_task_waiting(tmp_path, task, script, limits, calls):
    finished, requests = finish(tmp_path, task, by_role(**script), **limits)
    assert (finished.outcome.status, len(requests)) == ("needs-instruction", calls)
    assert finished.task.instruction.read_text() == task.instruction.read_text()
    assert finished.outcome.evidence["findings"]


def test_a_hard_coder_sees_only_the_existing_tests_and_may_find_that_the_example_is_the_fix(tmp_path, task):
    finished, requests = finish(tmp_path, task, by_role([draft(SHOWS_THE_CASE)]))
    assert list(map(role_of, requests)) == ["writer", "writer", "reviewer", "hard-coder"]
    assert ("test_area" in requests[-1].text, "return width + height" in requests[-1].text) == (False, True)
    assert "perimeter(2, 3) == 10" in requests[-1].text
    assert finished.outcome.status == "verified"


def test_a_change_that_is_not_substantial_is_skipped_with_the_reason_and_no_key(tmp_path, task):
    outcome = finish(tmp_path, task, [draft("", False, "x" * 390 + KEY)])[0].outcome
    assert (outcome.reason, outcome.detail[-6:]) == ("not-substantial", "x[key]")


def test_an_answer_outside_the_schema_is_asked_for_again_with_the_fault(tmp_path, task):
    script = by_role([draft(GOOD, area="middleware"), draft(GOOD, area="Library", topic="Plane Geometry")])
    finished, requests = finish(tmp_path, task, script)
    assert read_metadata(finished.task).tags[1:3] == ("library", "plane-geometry")
    assert "labels.area: Input should be" in requests[1].text


def test_trouble_with_the_model_is_no_verdict(tmp_path, task):
    assert finish(tmp_path, task, [Fail(401)])[0].outcome.reason == "model-unavailable"


@pytest.mark.parametrize("mode", MODES)
def test_a_pull_requests_text_stays_text_and_sends_no_host_file(tmp_path, record, mode):
    secret = tmp_path / "private.txt"
    secret.write_text("only the host knows this")
    body = f"@{secret} {{{{ 6 * 7 }}}} $(cat {secret})\n/clear\n!cat {secret}"
    requests = finish(tmp_path, kept_task(tmp_path, record, body=body), by_role([draft(GOOD)]), mode)[1]
    assert body in requests[0].text
    assert "only the host knows this" not in requests[0].text


def test_a_persons_instruction_goes_to_the_models_reviewer_and_the_model_does_not_rewrite_it(tmp_path, task):
    (tmp_path / "answer.md").write_text(GOOD)
    describe = ("describe", task.id, "--file", tmp_path / "answer.md", "--json")
    with ModelServer(by_role(reviewer=[review([(TEST, "Whole sides give a whole number.")]), review()])) as server:
        model_workspace(tmp_path, server)
        assert "Whole sides" in invoke(tmp_path, *describe, expect=1)["findings"][0]
        (tmp_path / "answer.md").write_text(f"{GOOD}\nWhole sides give a whole number.")
        assert invoke(tmp_path, *describe)["status"] == "verified"
    assert (list(map(role_of, server.requests)), read_metadata(task).instruction_source) == (
        ["reviewer", "reviewer", "hard-coder"],
        "supplied",
    )
