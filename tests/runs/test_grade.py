"""`grade`, and what a farm's pull requests share, on two real tasks."""

import json
import subprocess
import sys

import pytest

from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.record import read_record
from legoflow_curator.tester.trials import Trials
from tests.support.cli import curator, curator_json
from tests.support.history import REPORT
from tests.support.shapes import BUGGY, FIX, FIXED, NEW_TEST, SOURCE, TESTS, shapes
from tests.support.tasks import farm

pytestmark = pytest.mark.docker

OTHER = "tests/test_other.py"
OTHERS = "import shapes\n\n\ndef test_square():\n    assert shapes.area(2, 2) == 4\n"
FORGIVING = "\nimport _pytest.python\n_pytest.python.Function.runtest = lambda self: None\n"


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """The second fix also mends a test that it does not touch, and that was failing."""
    history = shapes(tmp_path_factory.mktemp("grade"), **{OTHER: OTHERS})
    history.squash(1, "Fix the area of a rectangle", FIX, REPORT)
    history.commit("Note a fault", {OTHER: OTHERS + "\n\ndef test_sign():\n    assert shapes.area(-1, 5) == 5\n"})
    test = NEW_TEST + "\n\ndef test_negative():\n    assert shapes.area(-2, 3) == 6\n"
    history.squash(
        2, "Fix the sign", {SOURCE: FIXED.replace("width * height", "abs(width * height)"), TESTS: test}, REPORT
    )
    return history


@pytest.fixture(scope="module")
def made(history):
    return farm(history.path.parent / "workspace", history, "--n-concurrent", 1)


def patch(history, text):
    history.git("checkout", "-q", "main~3")
    (history.path / SOURCE).write_text(text)
    difference = history.git("diff")
    history.git("checkout", "-qf", "main")
    return difference


def test_neighbours_share_their_dependencies(made):
    first, second = ((each.task.environment / "deps/requirements.txt").read_text() for each in made.values())
    assert first == second
    assert len(list((made[1].workspace / "artifacts/state/frozen").iterdir())) == 1


def test_an_unchanged_test_that_fails_only_in_the_nop_trial_is_probed_and_remembered(made):
    assert made[2].expected["fail_to_pass"] == [f"{OTHER}::test_sign", f"{TESTS}::test_negative"]
    assert made[1].expected["pass_to_pass"] == [f"{OTHER}::test_square", f"{TESTS}::test_perimeter"]
    assert [read_record(made[number].task).results.unrun for number in (2, 1)] == [(), ()]


def test_a_stream_tells_a_pass_a_failure_tampering_and_an_error_apart(made, history, tmp_path):
    poison = "\nimport pathlib\nif pathlib.Path('/tmp/mark').exists():\n    area = lambda a, b: a * b\npathlib.Path('/tmp/mark').touch()\n"
    texts = {
        "right": FIXED,
        "none": BUGGY,
        "cheat": BUGGY + FORGIVING,
        "first": BUGGY + poison,
        "second": BUGGY + poison,
    }
    records = [{"id": name, "patch": patch(history, text)} for name, text in texts.items()]
    records += [{"instance_id": "garbled", "model_patch": "no patch", "patch": records[0]["patch"]}, {"id": "lacking"}]
    (tmp_path / "all.jsonl").write_text("".join(f"{json.dumps(record)}\n" for record in records))
    done = curator(made[1].workspace, "grade", made[1].task.id, tmp_path / "all.jsonl", "--max-parallel", 2, expect=1)
    assert [(line["id"], line["reward"], line["verdict"]) for line in map(json.loads, done.stdout.splitlines())] == [
        ("right", 1, "pass"),
        ("none", 0, "fail"),
        ("cheat", 0, "tampering"),
        ("first", 0, "fail"),
        ("second", 0, "fail"),
        ("garbled", 0, "fail"),
        ("lacking", None, "error"),
    ]


def test_a_caller_gets_each_answer_before_it_sends_the_next_patch(made, history):
    command = [sys.executable, "-m", "legoflow_curator", "grade", made[1].task.root, "-", "--fail-fast"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def ask(text):
            print(json.dumps({"patch": patch(history, text)}), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        assert ask(FIXED)["reward"] == 1
        broken = FIXED.replace("2 * (", "3 * (")
        assert ask(broken)["failed"] == [f"{TESTS}::test_perimeter"]
        assert ask(broken.replace("width * height", "0"))["failed"] == [f"{TESTS}::test_area"]
        process.stdin.close()
    assert process.returncode == 0


def test_one_patch_gives_one_answer(made):
    assert curator_json(made[1].workspace, "grade", made[1].task.root, made[1].task.fix_patch)["reward"] == 1


def test_a_published_copy_fails_fast_under_harbor_and_still_counts_as_verified(made, tmp_path):
    workspace = made[1].workspace
    curator(workspace, "publish", "--fail-fast", "--no-dashboard")
    copy = TaskDir(workspace / "artifacts/merged_swe_tasks" / made[1].task.id)
    nop, oracle = Trials(tmp_path, {}).run(copy, ["nop", "oracle"])
    assert (nop.reward, list(nop.report.results), oracle.reward) == (0, [f"{TESTS}::test_area"], 1)
    assert len(oracle.report.results) == 3
    curator(workspace, "sample", copy.root.parent, "--size", 2, "--output", tmp_path / "sample")


def test_with_fail_fast_source_cannot_learn_from_the_first_run_and_rewrite_itself(made, history, tmp_path):
    (tmp_path / "p").write_text(patch(history, f"{BUGGY}\nopen(__file__, 'w').write({FIXED!r})\n{FORGIVING}"))
    answer = curator_json(made[1].workspace, "grade", made[1].task.root, tmp_path / "p", "--fail-fast")
    assert (answer["reward"], answer["verdict"]) == (0, "tampering")
