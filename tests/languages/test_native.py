"""Detection, targets and outlines for C and C++, on the host alone."""

import pytest

from legoflow_curator.grader.report import Result
from legoflow_curator.languages import load_language
from tests.support.history import Executable, History
from tests.support.native_projects import BUGGY, BUILD_FILES, CMAKE, FIXED, HIGH_TEST, LOW_TEST, c_history, cpp_history
from tests.support.tasks import change_of

C, CPP = load_language("c"), load_language("cpp")


def history_with(tmp_path, files, changes, name="tally"):
    history = History(tmp_path / name, {"CMakeLists.txt": CMAKE, "src/tally.c": BUGGY, "tests/low.c": LOW_TEST} | files)
    history.squash(1, "Clamp large values", {"src/tally.c": FIXED} | changes)
    return history


@pytest.mark.parametrize("system", BUILD_FILES)
def test_each_build_system_is_detected(tmp_path, system):
    with change_of(c_history(tmp_path / "tally", system), 1) as change:
        recipe = next(C.recipes(change))
        targets = C.targets(change, recipe)

        assert (change.language, recipe.runner) == ("c", system)
        assert (targets.changed, targets.others) == (("tests/high.c",), ("tests/low.c",))
        assert change.fix.paths == ("src/tally.c",)


def test_options_turn_tests_on_and_costly_extras_off(tmp_path):
    names = ("WITH_TESTS", "DISABLE_TESTS", "X_CUDA_TEST", "SANITIZE", "DISABLE_WERROR", "X_BUILD_EXAMPLES", "X_LATEST")
    text = "cmake_minimum_required(VERSION 3.28)\n" + "".join(f'option({name} "")\n' for name in names)
    with change_of(history_with(tmp_path, {"CMakeLists.txt": text}, {"tests/high.c": HIGH_TEST}), 1) as change:
        recipe = next(C.recipes(change))

    assert recipe.toolchain == ("cmake=3.28",)
    assert recipe.build[0].endswith(
        "-DBUILD_TESTING=ON -DDISABLE_TESTS=OFF -DDISABLE_WERROR=ON -DSANITIZE=OFF -DWITH_TESTS=ON "
        "-DX_BUILD_EXAMPLES=OFF -DX_CUDA_TEST=OFF"
    )


def test_the_projects_name_in_an_option_says_nothing_of_what_it_does(tmp_path):
    text = 'project(perf-kit C)\noption(PERF_KIT_TESTS "")\noption(PERFKIT_THREADS "")\noption(PERF_KIT_PERF "")\n'
    with change_of(history_with(tmp_path, {"CMakeLists.txt": text}, {"tests/high.c": HIGH_TEST}), 1) as change:
        assert next(C.recipes(change)).build[0].endswith("-DBUILD_TESTING=ON -DPERF_KIT_PERF=OFF -DPERF_KIT_TESTS=ON")


def test_a_switch_that_the_project_says_to_disable_is_turned_off(tmp_path):
    text = 'option(X_GTEST_TESTS "")\noption(X_TESTS "")\n'
    log = (
        "CMake Error at CMakeLists.txt:3 (message):\n  No sources. Give a path, or disable\n  X_GTEST_TESTS / X_TESTS."
    )
    with change_of(history_with(tmp_path, {"CMakeLists.txt": text}, {"tests/high.c": HIGH_TEST}), 1) as change:
        amended = C.amend(change, next(C.recipes(change)), log)
        assert amended.build[0].endswith("-DX_GTEST_TESTS=OFF -DX_TESTS=ON") and not C.amend(change, amended, log)


def test_a_switch_that_is_on_by_default_is_turned_off_too(tmp_path):
    log = "CMake Error at CMakeLists.txt:3 (message):\n  No sources. Give a path, or disable X_USE_BUNDLED."
    with change_of(history_with(tmp_path, {}, {"tests/high.c": HIGH_TEST}), 1) as change:
        amended = C.amend(change, next(C.recipes(change)), log)
        assert "-DX_USE_BUNDLED=OFF" in amended.build[0] and not C.amend(change, amended, log)


@pytest.mark.parametrize(
    "error",
    ["size of array 'altStackMem' is not an integral", "call to non-'constexpr' function 'long int sysconf(int)'"],
)
def test_an_old_framework_is_built_without_its_signal_handlers(tmp_path, error):
    with change_of(cpp_history(tmp_path / "span"), 1) as change:
        amended = CPP.amend(change, next(CPP.recipes(change)), error)
        assert amended.env["CXXFLAGS"] == "-DCATCH_CONFIG_NO_POSIX_SIGNALS -DDOCTEST_CONFIG_NO_POSIX_SIGNALS"
        assert not CPP.amend(change, amended, error)


def test_a_lesson_that_is_learnt_hides_no_other_in_the_same_log(tmp_path):
    log = "fatal: Could not resolve host\nundefined reference to `helper'"
    with change_of(cpp_history(tmp_path / "span"), 1) as change:
        twice = CPP.amend(change, CPP.amend(change, next(CPP.recipes(change)), log), log)
        assert "FETCHCONTENT_TRY_FIND_PACKAGE_MODE" in twice.build[0] and twice.runner_options == {"whole": True}


def test_a_makefile_beside_the_tests_is_tried_last(tmp_path):
    files = {"tests/Makefile": "test: high.c\n\t$(CC) -o test high.c ../src/tally.c\n"}
    with change_of(history_with(tmp_path, files, {"tests/high.c": HIGH_TEST}), 1) as change:
        assert [(each.runner, each.workdir) for each in C.recipes(change)] == [("cmake", "."), ("make", "tests")]


def test_a_file_of_cases_is_run_by_the_script_that_names_it(tmp_path):
    scripts = {"tests/all.sh": "tally --run tally.test\n", "tests/help.sh": "tally -h\n"}
    build = CMAKE + "".join(f"add_test(NAME x COMMAND {name})\n" for name in scripts)
    files = scripts | {"CMakeLists.txt": build, "tests/tally.test": "1\n"}
    with change_of(history_with(tmp_path, files, {"tests/tally.test": "1\n2\n"}), 1) as change:
        assert C.targets(change, next(C.recipes(change))).changed == ("tests/all.sh",)


def test_tests_that_are_compiled_into_the_program_are_run_by_every_script(tmp_path):
    scripts = {"tests/self.sh": "tally --self-test\n", "tests/paths.sh": "tally src\n"}
    files = scripts | {"CMakeLists.txt": CMAKE + "".join(f"add_test(NAME x COMMAND {name})\n" for name in scripts)}
    history = history_with(tmp_path, files, {"src/tally_test.c": "void check_clamp(void) {}\n"})
    with change_of(history, 1) as change:
        assert "tests/self.sh" in C.targets(change, next(C.recipes(change))).changed


def test_a_fix_for_undefined_behaviour_is_tried_under_the_sanitizer_first(tmp_path):
    with change_of(c_history(tmp_path / "tally", "cmake", "Fix a signed overflow"), 1) as change:
        assert ["-fsanitize=undefined" in recipe.build[0] for recipe in C.recipes(change)] == [True, False]


def test_a_test_behind_a_feature_macro_asks_for_a_new_standard(tmp_path):
    history = cpp_history(tmp_path / "span")
    guarded = "#ifdef __cpp_lib_expected\nTEST(a, b) {}\n#endif\n"
    history.squash(2, "Support expected", {"include/span/span.h": "int f();\n", "test/width_test.cc": guarded})

    for number, wanted in ((1, False), (2, True)):
        with change_of(history, number) as change:
            assert ("CXX_STANDARD=23" in next(CPP.recipes(change)).build[0]) is wanted


def test_a_missing_library_is_learnt_unless_it_is_the_project_itself(tmp_path):
    with change_of(history_with(tmp_path, {}, {"tests/high.c": HIGH_TEST}, name="cmocka"), 1) as change:
        recipe = next(C.recipes(change))
        missing = "a.c:1:10: fatal error: {}: No such file or directory"

        assert "libcmocka-dev" not in recipe.system_packages
        assert C.amend(change, recipe, missing.format("cmocka.h")) is None
        assert "zlib1g-dev" in C.amend(change, recipe, missing.format("zlib.h")).system_packages


@pytest.mark.parametrize(
    ("changes", "target"),
    [
        ({"tests/low.expected": "0\n"}, "tests/low.c"),
        ({"tests/data/tally_clamp.json": "{}\n"}, "tests/low.c"),
        ({"tests/cli.sh": Executable("#!/bin/sh\n./tally 12\n")}, "tests/cli.sh"),
    ],
)
def test_changed_data_and_scripts_lead_to_a_test(tmp_path, changes, target):
    files = {"tests/CMakeLists.txt": "add_test(NAME cli COMMAND cli.sh)\n"}
    with change_of(history_with(tmp_path, files, changes), 1) as change:
        assert C.targets(change, next(C.recipes(change))).changed == (target,)


def test_a_header_is_outlined_through_its_macros():
    text = """\
LIB_BEGIN_NAMESPACE
#define LIB_TWICE(x) ((x) * 2)
/** Counts the items. */
_LIB_NODISCARD LIB_EXPORT size_t lib_count(const list_t *list);
typedef enum { LIB_RED } lib_colour;
namespace lib {
class Parser {
  int depth;
public:
  template <typename T> LIB_CONSTEXPR auto get(int key = 0) const -> T { return T(); }
};
namespace detail { void grow(); }
}
LIB_END_NAMESPACE
"""
    found = {item.name: item for item in CPP.outline("include/lib.h", text)}

    assert {name for name, item in found.items() if not item.public} == {"depth", "grow"}
    assert found["lib_count"].signature == "size_t lib_count(const list_t *list)"
    assert found["lib_count"].doc == "Counts the items."
    assert found["LIB_TWICE"].signature == "#define LIB_TWICE(x)"
    assert found["LIB_RED"].owner == "lib_colour"
    assert (found["get"].owner, found["get"].signature) == (
        "Parser",
        "template <typename T> auto get(int key = 0) const -> T",
    )


@pytest.mark.parametrize(
    ("text", "test_id", "span"),
    [
        ("TEST(a, runs) {}\nTEST_P(b, runs) {\n  f('}');\n}\n", "unit::Sizes/b.runs/0", (2, 4)),
        ('TEST_CASE("reads 1.5") {}\nTEST_CASE("5" * suite("s")) {}\n', "unit::reads 1.5", (1, 1)),
        ('SCENARIO("a walk", "[slow]") {\n  // }\n}\n', "unit::Scenario: a walk", (1, 3)),
        (LOW_TEST, "low::tests.raises_small_values", (7, 7)),
        (HIGH_TEST, "high", (1, 10)),
    ],
)
def test_a_result_leads_to_its_test(text, test_id, span):
    tests = [item for item in CPP.outline("tests/unit.cc", text) if item.kind == "test"]

    found = CPP.locate(Result(test_id, "failed"), tests)

    assert (found.first, found.last) == span


def test_adjacent_literals_are_one_string():
    text = '#include "a.h"\n// "no"\nf("too " \n  "deep\\n", \'"\', R"x(a")x");\n'

    assert CPP.strings("a.cc", text) == [(3, "too deep\n"), (4, 'a"')]
