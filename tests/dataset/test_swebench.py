"""A record's script, as swebench's own code reads its output. The grader's files are written here, with no Docker."""

import base64
import io
import json
import subprocess
import sys
import tarfile

import pytest
from swebench.harness.grading import get_eval_report
from swebench.harness.utils import make_test_spec

from legoflow_curator.dataset.copies import Changes, make_copy
from legoflow_curator.dataset.export import to_record
from legoflow_curator.dataset.pool import load_pool
from tests.support.datasets import make_task, write_jsonl

ODD = ["t.py::test[a b] (1)", " two\nlines\r", ">>>>> Tests Errored", "größe"]
IMAGE = "registry.example.invalid/tasks@sha256:0"


@pytest.fixture
def record(tmp_path):
    task = make_task(tmp_path / "source")
    task.expected.write_text(json.dumps({"fail_to_pass": ODD[:2], "pass_to_pass": ODD[2:]}))
    (tmp_path / "copy").mkdir()
    make_copy(task, tmp_path / "copy", Changes(image=IMAGE), foreign=False)
    return to_record(load_pool(tmp_path / "copy").items[0])


@pytest.mark.parametrize(
    ("reward", "statuses", "resolved"),
    [
        (1, ["passed"] * 4, True),
        (1, ["passed", "passed", "failed", "passed"], True),
        (0, ["passed"] * 4, False),
        (0, ["passed", "passed", "skipped", "passed"], False),
        (0.5, ["passed", "failed", "passed", "passed"], False),
    ],
    ids=["fixed", "second try", "tampering", "skipped", "half"],
)
def test_the_harness_resolves_just_what_the_grader_rewards(record, tmp_path, reward, statuses, resolved):
    packed = record["eval_script"].split("END_OF_TESTS")[1].partition("\n")[2]
    with tarfile.open(fileobj=io.BytesIO(base64.b64decode(packed))) as archive:
        archive.extractall(tmp_path / "tests", filter="data")
    results = {test: {"status": status} for test, status in zip(ODD, statuses, strict=True)}
    (tmp_path / "report.json").write_text(json.dumps({"runs": [{"results": results}]}))
    (tmp_path / "reward.txt").write_text(f"{reward}\n")
    said = subprocess.check_output([sys.executable, tmp_path / "tests/swebench/verdicts.py", tmp_path])
    (tmp_path / "log").write_bytes(b">>>>> Start Test Output\n%s>>>>> End Test Output\n" % said)
    prediction = {"instance_id": record["instance_id"], "model_patch": "x"}
    [report] = get_eval_report(make_test_spec(record), prediction, tmp_path / "log", False).values()
    assert (report["patch_successfully_applied"], report["resolved"]) == (True, resolved)


def test_a_record_keeps_its_script_in_another_format_and_a_task_with_no_image_has_none(record, tmp_path):
    assert record["image"] == IMAGE
    assert to_record(load_pool(write_jsonl(tmp_path / "one.jsonl", [record])).items[0]) == record
    assert to_record(load_pool(tmp_path / "source").items[0])["eval_script"] == ""
