import tomllib
from datetime import UTC, datetime

import pytest

from legoflow_curator.languages import load_language
from tests.support.history import History
from tests.support.tasks import change_of

RUST = load_language("rust")
MANIFEST = '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n'
FEATURES = MANIFEST + '[features]\ndefault = ["std"]\nstd = []\njson = []\nfast = []\nsmall = []\n'
SOURCE, TEST = "pub fn total() -> u8 { 1 }\n", "#[test]\nfn adds() {}\n"
FILES = {"Cargo.toml": MANIFEST, "src/lib.rs": SOURCE}
FIX = {"src/lib.rs": SOURCE.replace("1", "2"), "tests/total.rs": TEST}


def detect(tmp_path, files=None, fix=FIX, day=datetime(2024, 6, 3, tzinfo=UTC)):
    history = History(tmp_path / "shop", FILES | (files or {}), day)
    history.squash(1, "Fix", fix)
    with change_of(history, 1) as change:
        recipes = list(RUST.recipes(change))
        return recipes, RUST.targets(change, recipes[0])


@pytest.mark.parametrize(
    ("day", "files", "shared", "exact"),
    [
        ((2024, 6, 3), {}, "<1.81", "<1.79"),
        ((2020, 1, 1), {}, "<1.42", "<1.42"),
        ((2021, 8, 1), {}, "<1.57", "<1.55"),
        ((2024, 6, 3), {"Cargo.toml": MANIFEST + 'rust-version = "1.82"\n'}, "<1.89", "<1.83"),
        ((2024, 6, 3), {"rust-toolchain.toml": '[toolchain]\nchannel = "1.75.0"\n'}, "<1.76", "<1.76"),
        ((2024, 6, 3), {"rust-toolchain": "stable"}, "<1.81", "<1.79"),
    ],
)
def test_neighbouring_commits_share_a_toolchain_unless_one_is_pinned(tmp_path, day, files, shared, exact):
    recipes, _ = detect(tmp_path, files, day=datetime(*day, tzinfo=UTC))
    assert [recipe.toolchain for recipe in recipes[:2]] == [(f"rust{shared}",), (f"rust{exact}",)]


def test_nightly_features_are_allowed_by_the_toolchain_file_or_by_a_log(tmp_path):
    nightly = detect(tmp_path / "a", {"rust-toolchain": "nightly-2024-05-01"})[0][0]
    stable = detect(tmp_path / "b")[0][0]
    assert "RUSTC_BOOTSTRAP" in nightly.env.keys() - stable.env.keys()
    assert RUST.amend(None, stable, "error[E0554]: `#![feature]` may not be used on the stable release") == nightly


@pytest.mark.parametrize(
    ("files", "change"),
    [
        ({}, {"tests/total.rs": f'#![cfg(all(feature = "json", feature = "std", not(feature = "small")))]\n{TEST}'}),
        (
            {"tests/total.rs": '#[cfg(feature = "fast")]\nmod a {}\n#[cfg(feature = "json")]\nmod b {\n}\n'},
            {"tests/total.rs": f'#[cfg(feature = "fast")]\nmod a {{}}\n#[cfg(feature = "json")]\nmod b {{\n{TEST}}}\n'},
        ),
        ({"Cargo.toml": FEATURES + '[[test]]\nname = "total"\nrequired-features = ["json"]\n'}, {}),
        (
            {"src/lib.rs": '#[cfg(feature = "json")]\nmod io;\n', "src/io.rs": "mod read;\n", "src/io/read.rs": SOURCE},
            {"src/lib.rs": '#[cfg(feature = "json")]\nmod io;\n', "src/io/read.rs": FIX["src/lib.rs"] + TEST},
        ),
    ],
)
def test_the_features_that_gate_the_changed_tests_are_turned_on(tmp_path, files, change):
    recipes, _ = detect(tmp_path, {"Cargo.toml": FEATURES} | files, FIX | change)
    assert recipes[0].runner_options == {"features": {"shop": ["json"]}}
    assert recipes[2].runner_options == {"features": {"shop": ["fast", "json", "small"]}}


def test_an_old_feature_that_a_new_one_turns_on_is_asked_for_by_name(tmp_path):
    manifest = FEATURES + 'wire = ["json", "framing", "std"]\nframing = []\n'
    change = {"Cargo.toml": manifest, "tests/total.rs": f'#![cfg(feature = "wire")]\n{TEST}'}
    recipes, _ = detect(tmp_path, {"Cargo.toml": FEATURES}, FIX | change)
    assert recipes[0].runner_options == {"features": {"shop": ["json", "wire"]}}


def test_a_shared_test_module_selects_the_crates_that_use_it_and_have_a_harness(tmp_path):
    files = {f"tests/{name}.rs": "mod common;\n" for name in ("a", "own")} | {"tests/b.rs": TEST}
    files["Cargo.toml"] = MANIFEST + '[[test]]\nname = "own"\nharness = false\n'
    _, targets = detect(tmp_path, files, {"src/lib.rs": FIX["src/lib.rs"], "tests/common/mod.rs": "fn f() {}\n"})
    assert (targets.changed, targets.others) == (("tests/a.rs",), ("tests/b.rs",))


@pytest.mark.parametrize(("members", "workdir"), [('"crates/*"', "."), ("", "crates/tax")])
def test_a_package_is_built_from_the_workspace_that_it_is_a_member_of(tmp_path, members, workdir):
    files = {"Cargo.toml": f"{MANIFEST}[workspace]\nmembers = [{members}]\n", "crates/tax/src/lib.rs": SOURCE}
    files["crates/tax/Cargo.toml"] = MANIFEST.replace("shop", "tax")
    recipes, targets = detect(tmp_path, files, {"crates/tax/src/lib.rs": FIX["src/lib.rs"] + TEST})
    assert (recipes[0].workdir, targets.changed) == (workdir, ("crates/tax/src/lib.rs",))


def test_only_a_change_of_dependencies_changes_what_is_frozen(tmp_path):
    first = detect(tmp_path / "a")[0][0]
    released = detect(
        tmp_path / "b", fix=FIX | {"Cargo.toml": MANIFEST.replace("1.0.0", "2.0.0") + 'license = "MIT"\n'}
    )
    grown = detect(tmp_path / "c", fix=FIX | {"Cargo.toml": MANIFEST + '[dependencies]\nitoa = "1"\n'})[0][0]
    assert released[0][0] == first
    assert tomllib.loads(grown.files["merged/Cargo.toml"])["dependencies"] == {"itoa": "1"}
    assert grown.files["earlier/Cargo.toml"] == first.files["merged/Cargo.toml"]


def test_the_outline_has_what_a_caller_can_name_even_within_macros():
    text = """
/// A cart.
#[derive(Clone)]
pub struct Cart { pub limit: u8, count: u8 }
pub enum Error { Full(u8) }
impl Cart { pub(crate) fn reset(&mut self) {} }
#[cfg(feature = "json")]
impl From<u8> for Cart { fn from(limit: u8) -> Self { todo!() } }
macro_rules! sized {
    ($t:ty) => {
        impl<const N: usize> Bits<$t, N> {
            /// Adds.
            #[inline]
            pub const fn add(self, other: [u8; N]) -> Self {
                self
            }
        }
    };
}
"""
    found = {(d.owner, d.name): d for d in RUST.outline("src/lib.rs", text)}
    assert {key: d.signature for key, d in found.items() if d.public} == {
        ("", "Cart"): "#[derive(Clone)]\npub struct Cart",
        ("Cart", "limit"): "struct Cart { pub limit: u8, .. }",
        ("", "Error"): "pub enum Error",
        ("Error", "Full"): "enum Error { Full(u8), .. }",
        ("Cart", "From"): '#[cfg(feature = "json")]\nimpl From<u8> for Cart',
        ("Cart", "from"): "fn from(limit: u8) -> Self",
        ("Bits", "add"): "pub const fn add(self, other: [u8; N]) -> Self",
        ("feature", "json"): '#[cfg(feature = "json")]',
    }
    assert {name for (_, name), d in found.items() if not d.public} == {"count", "reset", "sized"}
    assert (found["", "Cart"].doc, found["Bits", "add"].doc) == ("A cart.", "Adds.")


@pytest.mark.parametrize(("count", "built"), [(1, "--tests"), (20, "--lib")])
def test_the_image_is_built_in_the_profile_of_the_tests_and_without_very_many_of_them(tmp_path, count, built):
    recipes, _ = detect(tmp_path, {f"tests/case_{number}.rs": TEST for number in range(count)})
    assert recipes[0].build[-1].startswith(f"cargo test --no-run {built} ")


@pytest.mark.parametrize(
    ("library", "errors", "is_the_bug"),
    [
        ("[lib]\nproc-macro = true\n", "error[E0277]: no Display\n  in this derive macro expansion", True),
        ("[lib]\nproc-macro = true\n", "error: proc-macro derive panicked", True),
        ("[lib]\nproc-macro = true\n", "error[E0432]: unresolved import `other`", False),
        ("[lib]\nproc-macro = true\n", "   Compiling proc-macro2 v1.0.0\nerror[E0432]: unresolved import", False),
        ("", "error[E0277]: no Display\n  in this derive macro expansion", False),
    ],
)
def test_a_compile_error_is_the_bug_where_the_fix_is_in_a_procedural_macro(tmp_path, library, errors, is_the_bug):
    history = History(tmp_path / "shop", FILES | {"Cargo.toml": MANIFEST + library})
    history.squash(1, "Fix", FIX)
    with change_of(history, 1) as change:
        assert RUST.fails_in_the_compiler(change, errors) is is_the_bug
