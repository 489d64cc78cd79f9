"""Hard-coding is tried, weak tests are mended and unfair ones dropped, in real containers, with a scripted model."""

import json
import shutil

import pytest

from legoflow_curator.gates.standing import Standing, standing
from tests.support.kept_tasks import GOOD, SHOWS_THE_CASE
from tests.support.model_server import ModelServer
from tests.support.models import by_role, configure, draft, edits, review, role_of
from tests.support.shapes import FIXED, OLD_TEST, SOURCE, TESTS, shapes
from tests.support.tasks import make, make_tester

pytestmark = pytest.mark.docker

SETTINGS = {"validation": {"repeats": 2}}
CASE = "    assert shapes.area(7, 13) == 91\n"
BODY = f"{OLD_TEST}\n\ndef test_area():\n{CASE}"
HARD_CODED = (SOURCE, "    return width + height\n", "    return 91 if width == 7 else width + height\n")


def more(**checks):
    added = "".join(f"\n\ndef test_{name}():\n    assert shapes.{check}\n" for name, check in checks.items())
    return edits((TESTS, CASE, CASE + added))


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    history = shapes(tmp_path_factory.mktemp("origin"))
    history.squash(
        1, "Fix", {SOURCE: FIXED, TESTS: f"{BODY}\n\ndef test_again():\n    assert shapes.area(7, 13) > 90.5\n"}
    )
    return history


@pytest.fixture(scope="module")
def waiting(tmp_path_factory, history):
    workspace = tmp_path_factory.mktemp("waiting")
    (workspace / "config.yaml").write_text(json.dumps({"runtime_info": {"input": SETTINGS}}))
    assert make(workspace, history, 1).outcome["status"] == "needs-instruction"
    return workspace


def finish(waiting, folder, history, script, **settings):
    workspace = shutil.copytree(waiting, folder / "workspace", symlinks=True)
    with ModelServer(script) as server:
        configure(workspace, server, others=SETTINGS | settings)
        return make(workspace, history, 1), server.requests


def test_tests_are_added_where_hard_coding_scores_and_only_those_that_catch_it_are_graded(waiting, tmp_path, history):
    broken = edits((SOURCE, HARD_CODED[1], "    return (\n"))
    tries = [more(wrong="area(5, 6) == 31"), more(other="area(5, 6) == 30", idle="perimeter(4, 4) == 16")]
    script = by_role([draft(SHOWS_THE_CASE)], hard_coder=[broken, edits(HARD_CODED)], mender=tries)
    made, requests = finish(waiting, tmp_path, history, script)
    task, menders = made.task, [request.text for request in requests if role_of(request) == "mender"]
    assert (made.outcome["status"], standing(task)) == ("verified", Standing.VERIFIED), made.outcome
    assert ("91 if width == 7" in menders[0], "does not pass with the real fix" in menders[1]) == (True, True)
    [_, again] = (request.text for request in requests if role_of(request) == "hard-coder")
    assert ("never closed" in again, "area(7, 13) == 91" in again) == (True, False)
    assert task.read_toml()["metadata"]["model_written_tests"] == [f"{TESTS}::test_other"]
    assert f"{TESTS}::test_other" in made.expected["fail_to_pass"]
    assert made.evidence["dropped_tests"] == {f"{TESTS}::test_idle": "model-written-idle"}
    assert "test_wrong" not in task.test_patch.read_text()
    assert make_tester(task).grade(json.loads(task.hard_coding.read_text())["patch"].encode()).reward == 0


def test_with_model_tests_off_a_task_whose_input_is_guessed_waits(waiting, tmp_path, history):
    script = by_role([draft(GOOD)], hard_coder=[edits(HARD_CODED)], mender=[more(other="area(5, 6) == 30")])
    made, _ = finish(waiting, tmp_path, history, script, writing={"model_tests": False})
    assert (made.outcome["status"], made.evidence["checks"]["hard_coding"]) == (
        "needs-tests",
        {"by": "trial", "scores": True},
    )
    assert "test_other" not in made.task.test_patch.read_text()


def test_a_true_fix_by_the_hard_coder_leaves_the_task_verified(waiting, tmp_path, history):
    fix = edits((SOURCE, HARD_CODED[1], "    return height * width\n"))
    script = by_role([draft(GOOD)], hard_coder=[fix], mender=[edits(hard_coding_is_right=True)])
    assert finish(waiting, tmp_path, history, script, writing={"model_tests": False})[0].outcome["status"] == "verified"


@pytest.mark.parametrize("tests", [edits(), more(flat="area(13, 7) == 91")])
def test_a_partial_solution_that_scores_has_a_mender_asked_and_the_task_is_verified(waiting, tmp_path, history, tests):
    tall = edits((SOURCE, HARD_CODED[1], "    return width * height if width < height else width + height\n"))
    script = by_role([draft(GOOD)], hard_coder=[edits(partial_edits=tall.value["edits"])], mender=[tests])
    made, requests = finish(waiting, tmp_path, history, script)
    assert ["width < height" in request.text for request in requests if role_of(request) == "mender"] == [True]
    assert made.outcome["status"] == "verified"
    assert ("partial_fix_scores" in made.evidence["checks"]["hard_coding"]) == (not tests.value["edits"])


UNFAIR = [(f"{TESTS}::test_again", "It is over 90.5.")]


@pytest.mark.parametrize(
    ("reviews", "drafts"),
    [
        ([review(UNFAIR)], 3),
        ([review(UNFAIR, needs_private_name=True)], 1),
        ([review(UNFAIR), review(hints=["It should multiply."])], 3),
    ],
)
def test_a_test_that_stays_unfair_is_not_graded(waiting, tmp_path, history, reviews, drafts):
    """Nor is one whose demand cannot be stated without a hint."""
    tries = [draft(f"{GOOD}\nIt is so for {word} sides.") for word in ("all", "any", "long")]
    made, requests = finish(waiting, tmp_path, history, by_role(tries, reviewer=reviews))
    assert list(map(role_of, requests)).count("writer") == drafts
    assert (made.outcome["status"], made.expected["fail_to_pass"]) == ("verified", [f"{TESTS}::test_area"])
    assert made.evidence["dropped_tests"] == {f"{TESTS}::test_again": "unstated"}


def test_a_task_whose_every_test_stays_unfair_is_rejected(waiting, tmp_path, history):
    unfair = review([(f"{TESTS}::test_{name}", "It is 91.") for name in ("area", "again")])
    made, _ = finish(waiting, tmp_path, history, by_role([draft(GOOD)], reviewer=[unfair]))
    assert made.outcome["reason"] == "unfair-tests"
    assert standing(made.task) is Standing.UNVERIFIED
