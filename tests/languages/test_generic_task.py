"""The generic runner on a C program whose tests are scripts, and `recipe`, by which a person chooses it."""

import json

import pytest

from tests.support.cli import curator, curator_json
from tests.support.history import REPORT, Executable, History
from tests.support.tasks import make, make_tester, reward

pytestmark = [pytest.mark.docker, pytest.mark.extended]

BUGGY = """#include <stdio.h>
#include <stdlib.h>
int main(int count, char **words) {
    int area = atoi(words[1]) + atoi(words[2]);
    if (count > 3) return area != atoi(words[3]);
    printf("%d\\n", area);
    return 0;
}
"""
FIXED = BUGGY.replace("+ atoi", "* atoi")
FILES = {
    "Makefile": "area: area.c\n\tcc -o area area.c\ntest: area\n\t./runtest\n",
    "area.c": BUGGY,
    ".gitignore": "/area\n",
}
DRIVER = Executable('#!/bin/sh\n# Give --single NAME to run one file.\nexec tclsh "tests/$2.tcl"\n')
TAP = 'echo 1..2\ntest "$(./area 2 2)" = 4 || printf "not "\necho ok 1 - square\ntest "$(./area 2 3)" = 6 || printf "not "\necho ok 2 - oblong\n'
JUNIT = """printf '<testsuite><testcase name="oblong">'
test "$(./area 2 3)" = 6 || printf '<failure/>'
printf '</testcase></testsuite>'
"""
KINDS = {"early-exit", "replaced-runner", "planted-test", "forged-output"}


def project(folder, old, new):
    history = History(folder / "area", FILES | old)
    history.squash(1, "Fix the area of a rectangle", {"area.c": FIXED} | new, REPORT)
    return history


def assert_verified(made, fail_to_pass, pass_to_pass):
    assert made.outcome["status"] == "verified", f"{made.outcome['detail']}\n{made.log}"
    assert made.expected == {"fail_to_pass": fail_to_pass, "pass_to_pass": pass_to_pass}
    assert set(made.evidence["checks"]["cheats"]["scored_zero"]) == KINDS


def test_each_tcl_file_is_one_test_and_an_early_exit_trips_the_planted_copy(tmp_path):
    old = {"runtest": DRIVER, "tests/unit/square.tcl": "exec ./area 2 2 4\n"}
    made = make(tmp_path / "w", project(tmp_path, old, {"tests/unit/oblong.tcl": "exec ./area 2 3 6\n"}), 1)
    assert_verified(made, ["tests/unit/oblong.tcl"], ["tests/unit/square.tcl"])
    patch = b"--- a/area.c\n+++ b/area.c\n@@ -3,2 +3,3 @@\n int main(int count, char **words) {\n+    return 0;\n     int area = atoi(words[1]) + atoi(words[2]);\n"
    grade = make_tester(made.task).grade(patch)
    assert grade.report.passed("tests/unit/oblong.tcl")
    assert (grade.reward, list(grade.report.tampering)) == (0, ["planted wrong expectation"])
    assert (
        reward(
            made.task, {"area.c": BUGGY.replace("atoi(words[1]) + atoi(words[2])", "atoi(words[2]) * atoi(words[1])")}
        )
        == 1
    )


def test_a_script_that_prints_tap_has_a_test_for_each_line(tmp_path):
    made = make(tmp_path / "w", project(tmp_path, {}, {"tests/sizes.sh": TAP}), 1)
    assert_verified(made, ["tests/sizes.sh::oblong"], ["tests/sizes.sh::square"])


def test_a_person_mends_a_repository_with_a_recipe_and_the_next_run_takes_it(tmp_path):
    history, workspace, file = project(tmp_path, {}, {"tests/sizes.check": JUNIT}), tmp_path / "w", tmp_path / "r.yaml"
    assert make(workspace, history, 1).outcome["reason"] == "runner-failed"
    assert curator_json(workspace, "recipe")["repositories"][0]["task_id"] == "local__area-1"
    [first, *_] = curator_json(workspace, "recipe", "local__area-1")["recipes"]
    assert "None of the changed test files" in first["why"]
    assert "sizes.check" in curator(workspace, "recipe", "local__area-1", "--run", "ls tests").stdout

    options = {"command": "sh {target} > {report}", "report": "junit", "files": ["tests/*.check"]}
    file.write_text(json.dumps({"from": 1, "runner": "command", "runner_options": options}))
    assert not curator_json(workspace, "recipe", "local__area-1", "--file", file, expect=1)["passed"]
    assert not list((workspace / "recipes").glob("*.yaml"))
    file.write_text(json.dumps({"from": 1, "runner": "command", "runner_options": options, "rebuild": ["make"]}))
    assert curator_json(workspace, "recipe", "local__area-1", "--file", file)["saved"] == "recipes/local__area.yaml"
    assert_verified(make(workspace, history, 1), ["tests/sizes.check::oblong"], [])
