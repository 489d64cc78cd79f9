"""The readers, on what the real tools wrote. tests/data/native/capture.sh made the files."""

from pathlib import Path

import pytest

from legoflow_curator.grader.junit import read_junit
from legoflow_curator.languages.native.grading import autotools, frameworks, make, meson
from legoflow_curator.languages.native.grading.building import diagnostics

DATA = Path(__file__).parents[1] / "data/native"
TITLED = {"doctest.xml": frameworks.read_doctest, "catch2.xml": frameworks.read_catch2}


def test_googletest_keeps_parameters_apart_and_passes_nothing_that_did_not_run():
    cases = read_junit((DATA / "googletest.xml").read_text())

    assert {f"{case.classname}.{case.name}": case.status for case in cases} == {
        "sums.passes": "passed",
        "sums.fails": "failed",
        "sums.skips": "skipped",
        "sums.DISABLED_waits": "skipped",
        "small/sizes.fit/0": "passed",
        "small/sizes.fit/1": "failed",
    }


@pytest.mark.parametrize("name", TITLED)
def test_a_titled_case_fails_with_any_of_its_parts(name):
    cases = {case.name: case for case in TITLED[name]((DATA / name).read_text())}

    assert {title: case.status for title, case in cases.items()} == {
        'a <b> & "c"': "passed",
        "fails": "failed",
        "throws": "failed",
        "excused": "skipped",
        "parts": "failed",
    }
    assert cases["fails"].message == "CHECK(two == 3) failed\nwith the values: 2 == 3"
    assert cases["throws"].message == "Exception: too deep"


def test_cmocka_is_read_across_groups_and_odd_names():
    cases = frameworks.read_cmocka((DATA / "cmocka.xml").read_text())

    assert [(*case.suites, case.name, case.status) for case in cases] == [
        ("one", "passes", "passed"),
        ("one", "fails", "failed"),
        ("two", "skips", "skipped"),
        ("two", 'a < "b"', "passed"),
    ]


@pytest.mark.parametrize(("name", "read"), [*TITLED.items(), ("cmocka.xml", frameworks.read_cmocka)])
def test_a_report_that_is_cut_short_holds_no_pass(name, read):
    assert list(read((DATA / name).read_text()[:-40])) == []


def test_meson_counts_only_ok_as_a_pass():
    lines = (DATA / "meson.jsonl").read_text().splitlines(keepends=True)

    assert list(map(meson.read_log, lines)) == [
        ("passed", ""),
        ("failed", "too deep\n"),
        ("skipped", ""),
        ("skipped", ""),
    ]
    assert meson.read_log("".join(lines))[0] == meson.read_log("")[0] == "failed"


@pytest.mark.parametrize(("name", "status"), [("passes", "passed"), ("skips", "skipped"), ("excused", "skipped")])
def test_automake_counts_only_pass_as_a_pass(name, status):
    assert autotools.read_verdict((DATA / f"automake-{name}.txt").read_text()) == status


def test_a_dry_run_of_make_shows_what_each_program_is_made_from():
    dry_run = (
        "cc -c -o src/a.o src/a.c\nmake[1]: Entering directory '/app/src/tests'\ncc -c \\\n one.c\n"
        "cc one.o ../src/a.o -o one && ./one\nmake[1]: Leaving directory '/app/src/tests'\ncc -shared -o a.so src/a.o\n"
    )

    (program,) = make.read_programs(dry_run, Path("/app/src"))

    assert (program.name, program.sources) == ("tests/one", {"tests/one.c", "src/a.c"})


def test_commands_are_no_part_of_a_compilers_errors():
    output = "[1/2] Building C object a.o\nFAILED: a.o\n/usr/bin/cc -DNEW_NAME -o a.o -c a.c\na.c:1:1: error: oops"

    assert diagnostics(output) == "a.c:1:1: error: oops"
