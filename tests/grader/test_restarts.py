"""One target that cannot load, or that ends the process, hides no other."""

import pytest

from legoflow_curator.grader.restarts import MOST_RUNS
from tests.support.host import run_on_host

pytestmark = pytest.mark.slow
PASSES = "def test_it():\n    assert 1\n"
FILES = {"tests/test_a.py": PASSES, "tests/odd/test_b.py": PASSES, "tests/test_c.py": PASSES}


@pytest.mark.parametrize(
    ("trouble", "starts"),
    [
        ({"tests/odd/test_b.py": "import nothing_of_the_kind\n"}, 1),
        ({"tests/odd/conftest.py": "import nothing_of_the_kind\n"}, 2),
        ({"tests/odd/test_b.py": "raise SystemExit(0)\n"}, 2),
        ({"tests/odd/test_b.py": "import os\ndef test_it():\n    os._exit(0)\n"}, 2),
    ],
)
def test_pytest_runs_the_other_files(monkeypatch, tmp_path, trouble, starts):
    report, started = run_on_host(monkeypatch, tmp_path, "pytest", FILES | trouble, FILES)
    assert {result.target: result.status for result in report.results.values()} == {
        "tests/test_a.py": "passed",
        "tests/test_c.py": "passed",
    }
    assert ([item.target for item in report.broken], started) == (["tests/odd/test_b.py"], starts)


def test_a_conftest_above_every_target_costs_one_start(monkeypatch, tmp_path):
    files = FILES | {"tests/conftest.py": "import nothing_of_the_kind\n"}
    report, started = run_on_host(monkeypatch, tmp_path, "pytest", files, FILES)
    assert ([item.target for item in report.broken], started) == ([""], 1)
    assert "nothing_of_the_kind" in report.broken[0].message


def test_source_that_always_ends_the_process_is_given_up_on(monkeypatch, tmp_path):
    tests = {f"tests/test_{number}.py": f"import shop\n{PASSES}" for number in range(20)}
    report, started = run_on_host(monkeypatch, tmp_path, "pytest", tests | {"shop.py": "import os; os._exit(0)"}, tests)
    assert (report.results, {item.target for item in report.broken}, started) == ({}, set(tests), MOST_RUNS)
