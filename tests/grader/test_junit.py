"""The shared reader of JUnit XML, on a report that pytest writes."""

import subprocess
import sys

import pytest

from legoflow_curator.grader.junit import read_junit

TESTS = """import pytest
@pytest.mark.parametrize("text", ["a <b>"])
def test_passes(text): pass
def test_fails(): assert 1 == 2
def test_skips(): pytest.skip("no printer")
def test_errs(missing): pass
"""


def test_a_real_report_gives_each_case(tmp_path):
    (tmp_path / "test_a.py").write_text(TESTS)
    command = [sys.executable, "-m", "pytest", "--junitxml=report.xml"]
    subprocess.run(command, cwd=tmp_path, env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}, capture_output=True, check=False)
    cases = list(read_junit((tmp_path / "report.xml").read_text()))
    assert [(case.name, case.status) for case in cases] == [
        ("test_passes[a <b>]", "passed"),
        ("test_fails", "failed"),
        ("test_skips", "skipped"),
        ("test_errs", "failed"),
    ]
    assert (cases[1].classname, cases[1].suites) == ("test_a", ("pytest",))
    assert "assert 1 == 2" in cases[1].message


@pytest.mark.parametrize("text", ["", "ok 1", '<testsuite><testcase name="a"/>'])
def test_a_report_that_is_missing_or_cut_short_has_no_cases(text):
    assert list(read_junit(text)) == []


@pytest.mark.parametrize(
    ("case", "status"),
    [('status="notrun">', "skipped"), ("><flakyFailure/>", "failed"), ("><failure>\x1b[31m&#27;</failure>", "failed")],
)
def test_only_a_clean_pass_has_passed(case, status):
    assert [item.status for item in read_junit(f"<testsuite><testcase {case}</testcase></testsuite>")] == [status]
