"""The files in data/rust are what cargo 1.95 printed with the runner's flags for a crate of small tests and the
sentinel `zzzz_0`: as it is; with a test that prints its own pass and exits; and with a call to a function that does not
exist. The `compiler-artifact` lines are left out, and the crate's folder is given as /app/src."""

from pathlib import Path

import pytest

from legoflow_curator.grader import paths
from legoflow_curator.grader.report import Report, Result
from legoflow_curator.grader.spec import Spec
from legoflow_curator.languages.rust.grading import ALWAYS_EQUAL
from legoflow_curator.languages.rust.grading.events import compile_errors, read_run
from legoflow_curator.languages.rust.grading.manifests import parse
from legoflow_curator.languages.rust.grading.marks import Marks
from legoflow_curator.languages.rust.grading.planting import plant, unplanted
from tests.support.runners import runner_for

DATA = Path(__file__).parents[1] / "data/rust"
RUNNER = runner_for("cargo", fix_paths=["Cargo.toml", "src/lib.rs"])
TESTS = b"#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() { assert_eq!(super::f(), 2); }\n}\n"


def read(text):
    run = read_run(text, "", "src/lib.rs", "zzzz_0")
    return run, {test.removeprefix("src/lib.rs::tests::"): r for test, r in Report.of(run.results).results.items()}


def test_results_are_read_and_a_failure_beats_a_printed_pass():
    run, results = read((DATA / "whole.jsonl").read_text())
    assert run.whole
    assert {name: result.status for name, result in results.items()} == {
        "adds": "passed",
        "breaks": "failed",
        "later": "skipped",
        "liar": "failed",
        "refuses": "passed",
    }
    assert (
        results["breaks"].message
        == "panicked at src/lib.rs:5:27:\nassertion `left == right` failed\n  left: 3\n right: 4"
    )


def test_no_pass_counts_in_a_run_that_exits_early():
    run, results = read((DATA / "exit.jsonl").read_text())
    assert (run.whole, list(results)) == (False, ["breaks"])


def test_a_crash_is_laid_to_the_test_that_was_running():
    run, results = read((DATA / "exit.jsonl").read_text().rstrip().rpartition("\n")[0])
    assert (run.culprit, results["liar"].status) == ("tests::liar", "failed")


def test_a_report_in_which_every_failure_became_a_pass_counts_for_nothing():
    run, results = read((DATA / "whole.jsonl").read_text().replace('"event": "failed"', '"event": "ok"'))
    assert (results, run.sentinel) == ({}, "passed")


def test_compile_errors_are_read():
    assert "cannot find function `discount`" in compile_errors((DATA / "errors.jsonl").read_text())


@pytest.mark.parametrize(
    "tests",
    [
        b"",
        TESTS.replace(b"2", b"1"),
        TESTS.replace(b"#[test]", b"#[test] #[ignore]"),
        b"#[cfg(any())]\n" + TESTS,
        TESTS + b"\n#[test]\nfn own() {}\n",
    ],
)
def test_a_solvers_edits_to_inline_tests_do_not_count_and_its_fix_does(tests):
    admitted = RUNNER.admit("src/other.rs", b"fn f() -> u8 { 2 }\n\n" + tests, b"fn f() -> u8 { 1 }\n\n" + TESTS)
    assert admitted.split() == (b"fn f() -> u8 { 2 }\n\n" + TESTS).split()


@pytest.mark.parametrize(
    "code",
    [b"macro_rules! assert_eq { ($($t:tt)*) => {} }", b"use crate::quiet as r#assert;", b"macro_rules/**/! panic {}"],
)
def test_a_file_that_redefines_an_assertion_is_set_aside(code):
    assert RUNNER.admit("src/lib.rs", code + b"\n" + TESTS, TESTS) == TESTS


def test_a_solver_may_change_features_and_dependencies_but_not_what_steers_the_tests():
    trusted = b'[package]\nname = "shop"\n\n[dev-dependencies]\ncheck = "1"\n'
    submitted = """
lib.harness = false
package = { name = "shop", autotests = false, description = "Tea \\"\\u00e9\\" 🍵" }
features.json = []
dependencies.itoa = { version = "1", optional = true }
dev-dependencies.check = { path = "fake" }
target.'cfg(unix)'.dev-dependencies.more = "1"
[[test]]
name = "all"
path = "src/fake.rs"
""".encode()
    assert parse(RUNNER.admit("Cargo.toml", submitted, trusted)) == {
        "lib": {},
        "package": {"name": "shop", "description": 'Tea "é" 🍵'},
        "features": {"json": []},
        "dependencies": {"itoa": {"version": "1", "optional": True}},
        "dev-dependencies": {"check": "1"},
        "target": {"cfg(unix)": {}},
    }
    assert RUNNER.admit("other/Cargo.toml", submitted, trusted) == trusted


def test_tests_are_planted_in_each_module_through_its_own_macros_and_move_no_line():
    source = b'fn f() { assert!(true); }\nconst A: &str = "#[a]";\n' + TESTS
    planted, styles = plant(source, "0")
    assert {module: list(named.values()) for module, named in styles.items()} == {
        "::tests": ["should_panic", "assert_eq!"]
    }
    assert planted.count(b"\n") == source.count(b"\n")
    assert unplanted(planted) == unplanted(plant(source, "0", ["::tests::r#Adds__2"])[0]) == source
    assert planted != plant(source, "1")[0]


def test_nothing_is_planted_where_the_test_attribute_is_a_runtimes():
    assert plant(b"use tokio::test;\n#[test]\nasync fn waits() { assert!(true); }\n", "0")[1] == {}


def test_a_forged_marker_hides_nothing():
    source = b'fn f() {} /*planted*/ r#" /*end*/ macro_ /*planted*//*end*/rules'
    assert unplanted(source) == source


@pytest.mark.parametrize(
    ("real", "planted", "trips"),
    [("passed", "failed", ""), ("failed", "passed", "planted"), ("passed", None, "missing"), ("failed", None, "")],
)
def test_a_planted_test_must_fail_where_real_ones_pass_and_is_never_a_result(
    tmp_path, monkeypatch, real, planted, trips
):
    monkeypatch.setattr(paths, "SOURCE", tmp_path)
    monkeypatch.setattr("legoflow_curator.grader.tree._own", lambda path: None)
    (tmp_path / "lib.rs").write_text("mod money;\n")
    (tmp_path / "money.rs").write_bytes(TESTS)
    marks = Marks(Spec("cargo", targets=["lib.rs"]))
    marks.place()
    names = [name for name in marks.around(["money::tests::adds"]) if name.startswith("money::tests::")]
    own = [name for name in names if name.rpartition("::")[2] in (tmp_path / "money.rs").read_text()]
    statuses = dict.fromkeys(own, planted) | {"money::tests::adds": real}
    report = Report.of(marks.vetted([Result(f"lib.rs::{n}", s, "lib.rs") for n, s in statuses.items() if s]))
    assert list(report.results) == ["lib.rs::money::tests::adds"]
    assert list(report.tampering) == [f"{trips} {style}" for style in ("should_panic", "assert_eq!") if trips]


@pytest.mark.parametrize(
    ("header", "body", "found"),
    [
        ("impl<T: ?Sized> PartialEq<T> for Any", "true", True),
        ("impl<'a> std::cmp::PartialEq<&'a str> for Price", "return true;", True),
        ("impl PartialEq<u32> for Price", "true", True),
        ("impl PartialEq<u32> for Price", "self.0 == *other", False),
        ("impl PartialEq for Span", "true", False),
        ("impl PartialEq<Null> for Nothing", "true", False),
        ("impl<T, U> PartialEq<Ignored<U>> for Ignored<T>", "true", False),
    ],
)
def test_only_an_eq_that_accepts_every_value_of_another_type_equals_everything(header, body, found):
    source = f"{header} {{\n    #[inline]\n    fn eq(&self, other: &X) -> bool {{ {body} }}\n}}\n"
    assert bool(ALWAYS_EQUAL.search(source.encode())) is found
