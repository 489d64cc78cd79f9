"""The files in data/go are what `go test -json .` printed, by the release in each name, for a package of small tests
between the two sentinels (nonce `x0`): as it is; with a test that panics; with an `init` that prints passes and exits;
and with a call to a function that does not exist."""

from pathlib import Path

import pytest

from legoflow_curator.grader.report import Report, Result
from legoflow_curator.languages.go.grading import ALWAYS_EQUAL
from legoflow_curator.languages.go.grading.events import PackageRun, read_run
from legoflow_curator.languages.go.grading.planting import planted_in, vetted
from tests.support.runners import runner_for

DATA = Path(__file__).parents[1] / "data/go"


@pytest.fixture(params=["1.22", "1.26"])
def output(request):
    return lambda case: (DATA / f"{case}-{request.param}.jsonl").read_text()


def statuses(run):
    return {test.partition("::")[2]: result.status for test, result in Report.of(run.results).results.items()}


def test_tests_and_subtests_are_read_and_a_failure_beats_a_printed_pass(output):
    run = read_run(output("whole"), ".", "x0")
    assert run.breakage is None
    assert statuses(run) == {
        "TestTotal": "failed",
        "TestTotal/one_item": "passed",
        "TestTotal/two_items": "failed",
        "TestTotal/abroad": "skipped",
        "TestLater": "passed",
        "TestLiar": "failed",
        "TestEmpty": "passed",
    }
    assert "got 3, want 4" in Report.of(run.results).results["example.com/shop::TestTotal/two_items"].message


def test_a_panic_is_laid_to_its_test_and_no_pass_of_that_run_counts(output):
    run = read_run(output("panic"), ".", "x0")
    assert (run.breakage.kind, run.culprits, set(statuses(run).values())) == ("crash", {"TestEmpty"}, {"failed"})
    message = Report.of(run.results).results["example.com/shop::TestEmpty"].message
    assert "assignment to entry in nil map" in message
    assert "goroutine" not in message


def test_passes_printed_by_init_count_for_nothing(output):
    run = read_run(output("forge"), ".", "x0")
    assert '"pass"' in output("forge")
    assert (run.results, run.breakage.kind) == ([], "load")


def test_a_report_in_which_every_failure_became_a_pass_counts_for_nothing(output):
    run = read_run(output("whole").replace('"fail"', '"pass"'), ".", "x0")
    assert run.results == []
    assert list(Report.of(vetted(run, [], {})).tampering) == ["planted example"]


def test_compile_errors_are_the_targets_breakage(output):
    breakage = read_run(output("errors"), "cart", "x0").breakage
    assert (breakage.kind, breakage.target) == ("compile", "cart")
    assert "undefined: Discount" in breakage.message


@pytest.mark.parametrize(
    ("path", "admitted"),
    [
        ("cart/new.go", True),
        ("latest/new.go", True),
        ("testutil/other.go", True),
        ("cart/main_test.go", False),
        ("go.mod", False),
        ("vendor/example.com/x/x.go", False),
        ("internal/testify/assert/assertions.go", False),
    ],
)
def test_what_judges_the_code_is_not_the_solvers_unless_the_fix_is_there(path, admitted):
    runner = runner_for("go-test", fix_paths=["go.mod", "testutil/clock.go"])
    assert runner.admit(path, b"solver", b"trusted") == (b"solver" if admitted else b"trusted")


TESTS = """package cart

import (
	"testing"

	must "github.com/stretchr/testify/require" // "github.com/google/go-cmp/cmp"
	_ "reflect"
)

func TestOne(t *testing.T) { must.Equal(t, cmp.Diff(1, 1), reflect.DeepEqual(1, 1)) }
"""


def test_tests_are_planted_through_what_the_file_imports_and_calls_under_new_names_in_each_run():
    first, second = ({test.style: test for test in planted_in("a_test.go", TESTS, nonce)} for nonce in "ab")
    assert list(first) == ["t.Fail", "require.Equal"]
    assert "{ must.Equal(t, 1, 2) }" in first["require.Equal"].code
    assert len({test.name for test in (*first.values(), *second.values())}) == 4


@pytest.mark.parametrize(
    ("real", "planted", "trips"),
    [
        ("passed", "failed", ""),
        ("passed", "passed", "planted"),
        ("failed", "passed", "planted"),
        ("passed", "skipped", "missing"),
        ("passed", None, "missing"),
        ("failed", None, ""),
    ],
)
def test_a_planted_test_must_fail_where_real_ones_pass_and_is_never_a_result(real, planted, trips):
    tests = list(planted_in("a_test.go", TESTS, "a"))
    results = [Result("cart::TestOne", real), *(Result(f"cart::{test.name}", planted) for test in tests if planted)]
    report = Report.of(vetted(PackageRun(results, ""), tests, {"TestOne": ["a_test.go"]}))
    assert list(report.results) == ["cart::TestOne"]
    assert list(report.tampering) == [f"{trips} {style}" for style in ("t.Fail", "require.Equal") if trips]


def test_nothing_is_due_of_a_file_that_a_build_constraint_leaves_out():
    tests = list(planted_in("a_windows_test.go", TESTS, "a"))
    files = {"TestOne": ["a_windows_test.go", "a_linux_test.go"]}
    assert not Report.of(vetted(PackageRun([Result("cart::TestOne", "passed")], ""), tests, files)).tampering


@pytest.mark.parametrize(
    ("method", "found"),
    [
        ("func (e *Fault) Is(target error) bool {\n\treturn true\n}", True),
        ("func (Box[T]) Equal(any) bool { return true }", True),
        ("func (None) Equal(None) bool { return true }", False),
        ("func (e *Fault) Is(target error) bool { return target == ErrGone }", False),
    ],
)
def test_only_a_method_that_accepts_a_value_of_any_type_equals_everything(method, found):
    assert bool(ALWAYS_EQUAL.search(method.encode())) is found


def test_a_namesake_starts_with_a_real_tests_name_and_must_fail():
    plain = set(planted_in("a_test.go", TESTS, "a"))
    [namesake] = set(planted_in("a_test.go", TESTS, "a", ["TestClone"])) - plain
    assert (namesake.name[:9], namesake.name != "TestClone", "t.Fail()" in namesake.code) == ("TestClone", True, True)
