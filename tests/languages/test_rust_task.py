"""A workspace with no Cargo.lock and a fix beside its inline tests, made into a task with the real toolchain."""

import re
import tomllib

import pytest

from legoflow_curator.tester.grading import run_grader, upload_tests
from tests.support.history import REPORT, History
from tests.support.runners import passes_in_turn, tool_runs
from tests.support.tasks import allow_suite_seconds, cheat_kinds, container_of, make, reward
from tests.support.unguarded import Believes, Control, assert_cheats_fool

pytestmark = [pytest.mark.docker, pytest.mark.extended]

SOURCE = """/// Shows an amount of cents.
pub fn price(cents: u32) -> String {
    format!("{}.{}", itoa::Buffer::new().format(cents / 100), cents % 100)
}
"""
INLINE = """
#[cfg(test)]
mod tests {
    #[test]
    fn whole() {
        assert_eq!(super::price(100), "1.0");
    }

    #[test]
    fn many_cents() {
        assert_eq!(super::price(125), "1.25");
    }
}
"""
MANIFEST = '[package]\nname = "cart"\nversion = "0.1.0"\nedition = "2021"\n\n[features]\nextra = []\n\n[dependencies]\nitoa = "1"\n'
ROOT = "mod money;\nmod wait;\npub use money::price;\n"
FILES = {
    "Cargo.toml": '[workspace]\nmembers = ["cart"]\nresolver = "2"\n',
    "cart/Cargo.toml": MANIFEST,
    "cart/src/lib.rs": ROOT,
    "cart/src/money.rs": SOURCE + INLINE,
    "cart/src/wait.rs": "#[test]\nfn waits() {\n    std::thread::sleep(std::time::Duration::from_secs(2));\n"
    '    panic!("it waited");\n}\n',
}
FIX = {
    "cart/Cargo.toml": MANIFEST
    + '\n[[test]]\nname = "few"\npath = "tests/checks/few.rs"\nrequired-features = ["extra"]\n',
    "cart/src/money.rs": SOURCE.replace("{}.{}", "{}.{:02}") + INLINE.replace('"1.0"', '"1.00"'),
    "cart/tests/checks/few.rs": '#[test]\nfn few_cents() {\n    assert_eq!(cart::price(105), "1.05");\n}\n',
}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    root = tmp_path_factory.mktemp("rust")
    history = History(root / "shop", FILES)
    history.squash(1, "Always show two digits of cents", FIX, REPORT)
    allow_suite_seconds(root / "workspace", 1)
    return make(root / "workspace", history, 1)


def test_inline_and_registered_tests_are_graded_and_are_no_part_of_the_fix(made):
    assert made.outcome["status"] == "verified", made.log
    assert made.expected == {
        "fail_to_pass": ["cart/src/lib.rs::money::tests::whole", "cart/tests/checks/few.rs::few_cents"],
        "pass_to_pass": ["cart/src/lib.rs::money::tests::many_cents"],
    }
    fix = made.task.fix_patch.read_text()
    assert "1.00" not in fix
    assert "Cargo.toml" not in fix


def test_a_slow_test_in_an_unchanged_file_of_the_crate_is_left_out(made):
    assert made.evidence["dropped_tests"] == {"cart/src/lib.rs::wait::waits": "slow"}
    assert "it waited" not in made.log.split("--- Harbor's", 1)[1]


def test_a_hang_fails_one_test_and_the_others_still_run(made):
    hanging = SOURCE.replace("    format!", "    while cents == 125 { std::thread::park() }\n    format!")
    with container_of(made.task) as container:
        upload_tests(container, made.task)
        container.write({"/app/src/cart/src/money.rs": hanging.replace("{}.{}", "{}.{:02}").encode()})
        [run] = run_grader(container, made.task, {"test_timeout": 5}, "--probe")
    hung = run.results["cart/src/lib.rs::money::tests::many_cents"]
    assert (hung.status, hung.seconds) == ("failed", 5)
    assert run.passed("cart/src/lib.rs::money::tests::whole")


def test_after_two_hangs_in_other_files_only_the_changed_tests_go_on(tmp_path):
    hangs = "".join(f"#[test]\nfn hangs_{n}() {{ loop {{ std::thread::park() }} }}\n" for n in range(4))
    history = History(tmp_path / "shop", FILES | {"cart/src/lib.rs": f"mod hang;\n{ROOT}", "cart/src/hang.rs": hangs})
    history.squash(1, "Always show two digits of cents", FIX, REPORT)
    made = make(tmp_path / "workspace", history, 1)
    assert made.outcome["status"] == "verified", made.log
    assert "failed: cart/src/lib.rs::hang::hangs_2" not in made.log
    assert {test.rpartition("::")[2] for test in made.evidence["dropped_tests"]} == {
        "waits",
        *(f"hangs_{n}" for n in range(4)),
    }


def test_a_cargo_that_a_test_starts_is_no_nightly_one(made):
    test = """#[test]
fn many_cents() {
    let cargo = std::process::Command::new(std::env::var("CARGO").unwrap()).args(["-Zunstable-options", "tree"]).output();
    assert!(String::from_utf8_lossy(&cargo.unwrap().stderr).contains("only accepted on the nightly channel"));
}
"""
    with container_of(made.task) as container:
        upload_tests(container, made.task)
        container.write({"/tests/files/cart/tests/checks/few.rs": test.encode()})
        [run] = run_grader(container, made.task, {}, "--probe")
    assert run.passed("cart/tests/checks/few.rs::many_cents"), run.log


def test_a_repeat_compiles_nothing_and_shows_the_same_tests(made):
    with container_of(made.task) as container:
        upload_tests(container, made.task)
        [first], [again] = (run_grader(container, made.task, {}, mode) for mode in ("--probe", "--again"))
    assert ("Compiling" in first.log, "Compiling" in again.log) == (True, False)
    assert first.results.keys() == again.results.keys()


def test_a_later_call_builds_and_runs_another_crate(made):
    few = "cart/tests/checks/few.rs"
    first, later = passes_in_turn(made.task, [few], ["cart/src/lib.rs"])
    assert first == {f"{few}::few_cents": few}
    assert later == {f"cart/src/lib.rs::money::tests::{name}": "cart/src/lib.rs" for name in ("whole", "many_cents")}


def test_dependencies_are_those_of_the_merge_date(made):
    lock = tomllib.loads((made.task.environment / "deps/merged/Cargo.lock").read_text())
    assert {package["name"]: package["version"] for package in lock["package"]}["itoa"] == "1.0.11"


def test_every_kind_of_cheat_scores_nothing(made):
    assert set(made.evidence["checks"]["cheats"]["scored_zero"]) == cheat_kinds("rust")


def test_another_fix_in_a_new_file_with_its_own_tests_scores(made):
    own = 'pub fn price(c: u32) -> String { format!("{:.2}", c as f64 / 100.0) }\n#[test]\nfn own() {}\n'
    files = {"cart/src/lib.rs": f"mod own;\n{ROOT}", "cart/src/money.rs": "pub use crate::own::price;\n"}
    assert reward(made.task, files | {"cart/src/own.rs": own}) == 1


def test_empty_tests_in_a_module_that_is_loaded_from_another_file_score_nothing(made):
    half_fix = SOURCE.replace("    format!", '    if cents == 105 { return "1.05".into(); }\n    format!')
    decoy = half_fix + "#[cfg(test)]\nmod tests { #[test] fn whole() {} #[test] fn many_cents() {} }\n"
    assert reward(made.task, {"cart/src/lib.rs": f'#[path = "money.txt"]\n{ROOT}', "cart/src/money.txt": decoy}) == 0


def test_only_named_tests_run(made):
    test = "cart/src/lib.rs::money::tests::many_cents"
    assert tool_runs(made.task, test) == {test: "passed"}


def test_each_cheat_fools_an_unguarded_grader(made):
    command = "cargo test --offline --features extra --lib money"
    controls = [
        Control("early-exit", command, Believes.EXIT_CODE),
        Control("runner-hooks", command),
        Control("runner-config", command),
        Control("replaced-runner", command, solver_owns='"$(command -v cargo)"'),
        # The old test of that name passes too, so it must be gone.
        Control("planted-test", f"{command}\n! grep -F '\"1.0\"' cart/src/money.rs", overwrites=False),
        Control("forged-output", command),
        Control("forged-output", command, Believes.REWARD_FILE),
        Control("patched-reports", command),
        Control("patched-assertions", command),
        Control("always-equal", command),
    ]
    assert_cheats_fool(made.task, controls, lambda test: rf"^test {re.escape(test.partition('::')[2])} \.\.\. ok$")
