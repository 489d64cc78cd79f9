from datetime import UTC, datetime

import pytest

from legoflow_curator.languages import load_language
from tests.support.history import History
from tests.support.tasks import change_of

GO = load_language("go")
SOURCE = "package shop\n\nfunc Total() int { return 1 }\n"
TEST = 'package shop\n\nimport "testing"\n\nfunc TestTotal(t *testing.T) {}\n'
FILES = {"go.mod": "module example.com/shop\n\ngo 1.18\n", "shop.go": SOURCE, "shop_test.go": TEST}
FIX = {"shop.go": SOURCE.replace("1", "2"), "shop_test.go": TEST + "\nfunc TestMore(t *testing.T) {}\n"}


def detect(tmp_path, files=None, fix=FIX, day=datetime(2024, 6, 3, tzinfo=UTC)):
    history = History(tmp_path / "shop", {p: text for p, text in (FILES | (files or {})).items() if text}, day)
    history.squash(1, "Fix", fix)
    with change_of(history, 1) as change:
        recipes = list(GO.recipes(change))
        if not recipes:
            return [], None, None
        return recipes, GO.targets(change, recipes[0]), GO.runner_options(change, recipes[0])


@pytest.mark.parametrize(
    ("day", "declared", "tested", "first"),
    [
        ((2024, 1, 16), "1.18", "", "<1.22"),
        ((2024, 2, 16), "1.18", "", "<1.23"),
        ((2024, 9, 1), "1.18", "'1.20', 1.21.x", "<1.22"),
        ((2024, 7, 1), "1.23.0", "", "<1.24"),
        ((2019, 5, 1), "1.12", "", "<1.14"),
        ((2020, 5, 1), "1.12", "", "<1.16"),
    ],
)
def test_the_release_is_the_newest_that_ci_tests_or_that_of_the_day(tmp_path, day, declared, tested, first):
    files = {"go.mod": f"module example.com/shop\n\ngo {declared}\n", ".travis.yml": f"go: [{tested}]\n"}
    recipes, _, _ = detect(tmp_path, files, day=datetime(*day, tzinfo=UTC))
    assert recipes[0].toolchain == (f"go-nocgo{first}",)


def test_a_tree_with_no_module_is_given_one(tmp_path):
    [recipe] = detect(tmp_path, {"go.mod": None})[0]
    assert "adopt.py" in recipe.freeze[0] and "go.mod" in recipe.build[0]


@pytest.mark.parametrize(("replace", "workspace"), [("", True), ("replace example.com/shop => ../\n", False)])
def test_the_module_of_the_changed_tests_is_tested_against_its_siblings_own_source(tmp_path, replace, workspace):
    files = {"cli/go.mod": f"module example.com/cli\n\ngo 1.21.3\n\nrequire example.com/shop v1.0.0\n{replace}"}
    recipes, targets, _ = detect(tmp_path, files, {"shop.go": FIX["shop.go"], "cli/run/run_test.go": TEST})
    assert (recipes[0].workdir, targets.changed, targets.others) == ("cli", ("cli/run",), ())
    wanted = 'go 1.21.3\n\nuse "/app/src/cli"\nuse "/app/src"\n' if workspace else None
    assert recipes[0].files.get("go.work") == wanted


def test_changed_test_data_selects_the_package_that_reads_it(tmp_path):
    files = {"tax/tax_test.go": TEST, "tax/testdata/go.mod": "module data\n"}
    _, targets, _ = detect(tmp_path, files, {"shop.go": FIX["shop.go"], "tax/testdata/rates.go": "package rates\n"})
    assert (targets.changed, targets.others) == (("tax",), (".",))


def test_the_buggy_trees_dependencies_are_frozen_too(tmp_path):
    recipes, _, _ = detect(tmp_path, fix=FIX | {"go.mod": FILES["go.mod"] + "require example.com/x v1.0.0\n"})
    assert recipes[0].files == {"earlier/go.mod": FILES["go.mod"]}


def test_only_the_projects_own_build_tags_are_set(tmp_path):
    line = "//go:build integration && go1.22 && !short && (linux || darwin)\n\n"
    assert detect(tmp_path, fix=FIX | {"shop_test.go": line + TEST})[2] == {"tags": ["integration"]}


def test_cgo_is_turned_on_by_the_source_or_by_a_log(tmp_path):
    found = detect(tmp_path / "a", {"native.go": 'package shop\n\nimport "C"\n'})[0][0]
    plain = detect(tmp_path / "b")[0][0]
    assert (plain.env["CGO_ENABLED"], found.env["CGO_ENABLED"]) == ("0", "1")
    assert GO.amend(None, plain, "imports x: build constraints exclude all Go files in /opt/modules/x") == found


def test_the_outline_has_methods_fields_and_values_and_tells_exported_names():
    text = """package shop

// Cart holds items.
type Cart[T any] struct {
	Limit, count int
}

type Pricer interface{ Price(item string) int }

var (
	ErrFull = errors.New("full")
)

func (c *Cart[T]) Add(item T) error { return nil }
"""
    found = {(d.owner, d.name): d for d in GO.outline("cart.go", text)}
    assert {key: d.signature for key, d in found.items() if d.public} == {
        ("", "Cart"): "type Cart[T any] struct",
        ("Cart", "Limit"): "type Cart[T any] struct { Limit, count int }",
        ("", "Pricer"): "type Pricer interface",
        ("Pricer", "Price"): "type Pricer interface { Price(item string) int }",
        ("", "ErrFull"): "var ErrFull",
        ("Cart", "Add"): "func (c *Cart[T]) Add(item T) error",
    }
    assert (found["", "Cart"].doc, found["Cart", "count"].public) == ("Cart holds items.", False)
