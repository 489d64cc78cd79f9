"""A path's role comes from evidence, and its name is only the first guess."""

import json

import pytest

from legoflow_curator.audit.static.checks import audit_files
from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.environments.context import snapshot
from legoflow_curator.grader.runner import load_runner
from legoflow_curator.grader.spec import Spec
from legoflow_curator.languages.layout import folders_above
from legoflow_curator.sources.change import Diff
from legoflow_curator.sources.git import Repo, Tree
from legoflow_curator.tasks.assemble import write_solution
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.tests_folder import make_spec, write_tests
from legoflow_curator.tasks.trees import restore_change
from legoflow_curator.triage.examine import examine
from tests.support.history import History
from tests.support.host_grader import host_task
from tests.support.runners import runner_for
from tests.support.shapes import BUGGY, FILES, FIX, PYPROJECT, SOURCE, TESTS, shapes
from tests.support.tasks import change_of

CASE = "def test_it():\n    assert True\n"
GO = {"go.mod": "module x.io/shop\n", "shop.go": "package shop\n"}
CARGO = '[package]\nname = "{}"\nversion = "1.0.0"\n'
POM = "<project><artifactId>{}</artifactId>{}</project>"
READS = "from pathlib import Path\nimport shapes\n\n\ndef test_it():\n    assert Path({!r}).read_text()\n"


def package(**fields):
    return json.dumps({"name": "shop", **fields})


def project_of(folder, files):
    history = History(folder / "project", files)
    tree = Tree(Repo(history.path), "HEAD")
    return examine(Diff(tree, tree))


ROLES = {
    "python: what the source imports": (
        FILES
        | {
            SOURCE: "from .tests.fake import Fake\n",
            "src/shapes/tests/fake.py": "",
            "src/shapes/tests/test_a.py": CASE,
        },
        {"src/shapes/tests/fake.py": "source"},
    ),
    "python: a packaged folder with no tests": (
        FILES | {"src/shapes/test/__init__.py": "", "src/shapes/test/kit.py": "", "src/shapes/testing.py": ""},
        {"src/shapes/test/__init__.py": "source", "src/shapes/test/kit.py": "source"},
    ),
    "python: the real tests are shipped, with a function that runs them": (
        FILES
        | {SOURCE: "def selftest():\n    from .tests import helpers\n", "src/shapes/tests/__init__.py": ""}
        | {"src/shapes/tests/helpers.py": "", "src/shapes/tests/unit/test_a.py": CASE},
        {},
    ),
    "python: the packaging leaves the folder out": (
        FILES
        | {"pyproject.toml": PYPROJECT + "[tool.setuptools.packages.find]\nexclude = ['*.test']\n"}
        | {"src/shapes/test/__init__.py": ""},
        {},
    ),
    "python: helpers, but no script and nothing that the build needs": (
        FILES
        | {TESTS: "import checks, release, table\nfrom shapes import testing\n" + CASE, "src/shapes/testing.py": ""}
        | {"checks.py": "import close\n", "close.py": "", "release.py": "if __name__ == '__main__': pass\n"}
        | {"table.py": "", "setup.py": "import table\n"},
        {"checks.py": "test", "close.py": "test"},
    ),
    "python: data by its name, in the package and among the docs": (
        FILES
        | {"tests/test_a.py": READS.format("src/shapes/square.out"), "src/shapes/square.out": ""}
        | {"tests/test_b.py": READS.format("docs/table.md"), "docs/table.md": "", "docs/index.md": ""}
        | {"tests/test_c.py": READS.format("samples/made.py"), "samples/made.py": ""}
        | {"tests/test_d.py": READS.format("README.md"), "README.md": ""},
        dict.fromkeys(("src/shapes/square.out", "docs/table.md", "samples/made.py"), "test-data"),
    ),
    "python: data by its folder, and code that is compared as text": (
        FILES
        | {"tests/test_a.py": READS.format("answers/{name}.txt"), "answers/a.txt": "", "answers/more/b.txt": ""}
        | {"tests/test_b.py": READS.format("out/model.py"), "out/model.py": ""},
        dict.fromkeys(("answers/a.txt", "answers/more/b.txt", "out/model.py"), "test-data"),
    ),
    "python: what the source reads too": (
        FILES
        | {SOURCE: "open('data/units.csv')\n", "data/units.csv": "", "data/want.txt": ""}
        | {"src/shapes/words.py": "open(f'words/{tongue}.txt')\n", "words/de.txt": ""}
        | {
            f"tests/test_{n}.py": READS.format(p)
            for n, p in enumerate(("data/units.csv", "data/want.txt", "words/de.txt"))
        },
        {"data/want.txt": "test-data"},
    ),
    "node": (
        {
            "package.json": package(exports={".": "./dist/index.js", "./kit": "./dist/test/kit.js"}),
            "src/index.ts": "import './test'\n",
            "src/test.ts": "",
            "src/test/kit.ts": "",
            "src/test/setup.ts": "",
            "src/mocks/clock.ts": "",
            "src/Cart.vue": "",
            "src/cart.stories.ts": "import './test/setup'\n",
            "src/cart.test.ts": "import './mocks/clock'\nimport './Cart.vue'\ntest('a', () => readFileSync('../bills/a.txt'))\n",
            "bills/a.txt": "",
        },
        {
            "src/test.ts": "source",
            "src/test/kit.ts": "source",
            "src/mocks/clock.ts": "test",
            "bills/a.txt": "test-data",
        },
    ),
    "go": (
        GO
        | {"shop.go": 'package shop\nimport "x.io/shop/test/client"\n//go:embed words\nvar words embed.FS\n'}
        | {"test/client/client.go": "package client\n", "test/mock/mock.go": "package mock\n", "words/de.txt": ""}
        | {"internal/check/check.go": "package check\n", "shoptest/server.go": "package shoptest\n", "bill.golden": ""}
        | {
            "shop_test.go": 'package shop\nimport (\n"x.io/shop/internal/check"\n"x.io/shop/shoptest"\n"x.io/shop/test/mock"\n)\n'
            'var a, b = os.ReadFile("bill.golden"), os.ReadFile("words/de.txt")\n'
        },
        {"test/client/client.go": "source", "internal/check/check.go": "test", "bill.golden": "test-data"},
    ),
    "rust": (
        {
            "Cargo.toml": CARGO.format("shop"),
            "src/lib.rs": "pub mod test;\npub mod test_utils;\nmod tests;\n#[cfg(test)]\nmod carts;\n"
            '#[cfg(test)]\nmod more {\n    const A: &str = include_str!("../bills/a.txt");\n}\n',
            "src/test/mod.rs": "mod client;\n",
            "src/test/client.rs": "",
            "src/test_utils.rs": "",
            "src/tests.rs": "#[test]\nfn a() {}\n",
            "src/carts.rs": "",
            "bills/a.txt": "",
        },
        dict.fromkeys(("src/test/mod.rs", "src/test/client.rs", "src/test_utils.rs"), "source")
        | {"src/carts.rs": "test", "bills/a.txt": "test-data"},
    ),
    "java": (
        {
            "pom.xml": POM.format("shop", ""),
            "src/main/java/shop/Cart.java": "package shop;\nimport kit.Client;\n// See Helper.\n",
            "testing/src/main/java/kit/Client.java": "package kit;\n",
            "src/test/java/shop/Helper.java": "package shop;\n",
            "src/test/java/shop/CartTest.java": 'package shop;\n@Test Path.of("bills", "a.txt")\n',
            "bills/a.txt": "",
        },
        {"testing/src/main/java/kit/Client.java": "source", "bills/a.txt": "test-data"},
    ),
    "c": (
        {
            "src/cart.c": '#include <string.h>\n#include "test/probe.h"\n#ifdef SELF_TEST\n#include "test/unit.h"\n#endif\n',
            "src/test/probe.h": "",
            "src/test/probe.c": "",
            "src/test/unit.h": "",
            "include/shop/test/kit.h": "",
            "tests/string.h": "",
            "mocks/clock.h": "",
            "tests/test_cart.c": '#include "../mocks/clock.h"\nint main() { fopen("bills/a.txt", "r"); }\n',
            "bills/a.txt": "",
        },
        dict.fromkeys(("src/test/probe.h", "src/test/probe.c", "include/shop/test/kit.h"), "source")
        | {"mocks/clock.h": "test", "bills/a.txt": "test-data"},
    ),
}


@pytest.mark.parametrize(("files", "roles"), ROLES.values(), ids=ROLES)
def test_evidence_overrules_exactly_these_names(tmp_path, files, roles):
    found = project_of(tmp_path, files).conventions
    assert found.roles == roles
    assert all(found.evidence[path] for path in roles)


def test_a_private_package_that_others_need_only_for_tests_is_test_code(tmp_path):
    private = CARGO + "publish = false\n"
    needs = '[dependencies]\nfake-money = {path = "fake-money"}\n[dev-dependencies]\nmocks = {path = "mocks"}\n'
    files = {"Cargo.toml": CARGO.format("shop") + needs, "src/lib.rs": ""}
    for name in ("mocks", "fake-money"):
        files |= {f"{name}/Cargo.toml": private.format(name), f"{name}/src/lib.rs": ""}
    project = project_of(tmp_path, files)
    assert project.conventions.roles == {"mocks/src/lib.rs": "test"}
    assert (project.packages[0].needs, project.packages[0].needs_for_tests) == ({"fake-money"}, {"mocks"})


def test_the_packages_of_several_languages_are_found_with_what_they_need(tmp_path):
    files = {
        "py/a/pyproject.toml": "[project]\nname = 'a'\ndependencies = ['b', 'idna']\n",
        "py/b/pyproject.toml": "[project]\nname = 'b'\n",
        "py/a/a.py": "",
        "web/package.json": package(dependencies={"ui": "*", "react": "*"}),
        "web/ui/package.json": package(name="ui"),
        "web/index.js": "",
        "jvm/pom.xml": POM.format("app", "<dependency><artifactId>core</artifactId></dependency>"),
        "jvm/core/pom.xml": POM.format("core", ""),
        "jvm/src/main/java/A.java": "",
    }
    found = {item.folder: (item.language, set(item.needs)) for item in project_of(tmp_path, files).packages}
    assert found == {
        "py/a": ("python", {"b"}),
        "py/b": ("python", set()),
        "web": ("javascript", {"ui"}),
        "web/ui": ("javascript", set()),
        "jvm": ("java", {"core"}),
        "jvm/core": ("java", set()),
    }


def test_what_a_pull_request_is_all_about_is_no_helper(tmp_path):
    history = shapes(tmp_path, **{"ledger.py": "A = 1\n"})
    history.squash(1, "Fix the ledger", {"ledger.py": "A = 2\n", TESTS: "import ledger\n" + CASE})
    with change_of(history, 1) as change:
        assert change.source_paths == ("ledger.py",)


def test_expected_output_that_is_removed_goes_with_the_tests(tmp_path):
    history = shapes(tmp_path, **{"tests/test_a.py": READS.format("old.out"), "old.out": "5"})
    history.squash(
        1, "Fix the area", FIX | {"tests/test_a.py": READS.format("new.out"), "old.out": None, "new.out": "6"}
    )
    with change_of(history, 1) as change:
        assert change.fix.paths == (SOURCE,)


KIT = "src/shapes/test/kit.py"
COMPARES = "from shapes.test.kit import area\n\n\ndef test_{0}():\n    assert str(area(2, {1})) == open('answers/{0}').read()\n"


@pytest.fixture
def kit(tmp_path):
    """The bug is in a shipped folder named test, and the answers lie outside the tests."""
    old = COMPARES.format("square", 2)
    history = shapes(tmp_path, **{KIT: BUGGY, "src/shapes/test/__init__.py": "", TESTS: old, "answers/square": "4"})
    history.squash(1, "Fix", {KIT: FIX[SOURCE], TESTS: old + COMPARES.format("oblong", 3), "answers/oblong": "6"})
    with change_of(history, 1) as change:
        yield change


def test_shipped_code_is_the_solvers_to_fix_and_expected_output_is_restored(kit, tmp_path, monkeypatch):
    assert (kit.fix.paths, kit.tests.paths) == ((KIT,), ("answers/oblong", TESTS))
    task = host_task(monkeypatch, tmp_path, kit, lambda: Recipe(runner="pytest", env={"PYTHONPATH": "src"}))
    assert task.passes({KIT: FIX[SOURCE]})
    cheat = {KIT: "def area(a, b):\n    return 6\n", "answers/square": "6"}
    assert not task.passes(cheat)
    del task.spec.conventions.roles["answers/square"]
    assert task.passes(cheat)


def test_a_task_gives_its_project_back_and_a_solvers_new_file_goes_by_its_name(kit, tmp_path):
    task = TaskDir(tmp_path / "task")
    write_tests(task, kit, make_spec(kit, Recipe(runner="pytest"), [TESTS], 60))
    write_solution(task, kit)
    (task.root / "task.toml").write_text("[metadata]\nlanguage = 'python'\n")
    (tmp_path / "trees").mkdir()
    assert restore_change(task, snapshot(kit.base), tmp_path / "trees").project == kit.project
    runner = load_runner(Spec.from_json(task.spec.read_text()))
    assert (runner.protects(KIT), runner.protects("src/shapes/test/conftest.py")) == (False, True)


def test_a_go_solver_may_change_a_testing_package_only_where_the_source_imports_it(tmp_path):
    files = GO | {"shop.go": 'package shop\nimport "x.io/shop/testing/client"\n'}
    files |= {f"testing/{name}/{name}.go": f"package {name}\n" for name in ("client", "judge")}
    runner = runner_for("go-test", conventions=project_of(tmp_path, files).conventions)
    assert runner.admit("testing/client/client.go", b"new", b"old") == b"new"
    assert runner.admit("testing/judge/judge.go", b"new", b"old") == b"old"


def test_the_audit_takes_shipped_code_for_source(kit, tmp_path):
    task = TaskDir(tmp_path / "task")
    write_tests(task, kit, make_spec(kit, Recipe(runner="pytest"), [TESTS], 60))
    write_solution(task, kit)
    (task.root / "task.toml").write_text("")
    assert "tests-in-fix" not in [finding.flaw for finding in audit_files(task).findings]
    task.spec.unlink()
    assert "tests-in-fix" in [finding.flaw for finding in audit_files(task).findings]


def test_a_suite_at_the_root_beside_shipped_test_folders_is_examined_to_the_end(tmp_path):
    case = "def test_it():\n    assert True\n"
    files = {
        "setup.py": "from setuptools import setup\nsetup(name='kit')\n",
        "test_top.py": case,
        "kit/__init__.py": "SIZE = 1\n",
    }
    history = History(
        tmp_path / "kit",
        files | {"kit/tests/__init__.py": "", "kit/tests/helper.py": "", "kit/tests/test_kit.py": case},
    )
    history.squash(
        1,
        "Fix the size",
        {
            "kit/__init__.py": "from kit.tests import helper\nSIZE = 2\n",
            "kit/tests/helper.py": "X = 1\n",
            "kit/tests/test_kit.py": case * 2,
        },
    )
    with change_of(history, 1) as change:
        assert "kit/tests/test_kit.py" in change.tests.paths
    assert list(folders_above("/_")) == ["."]
