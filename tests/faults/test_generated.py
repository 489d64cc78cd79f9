"""Untracked files that a build writes are made again before grading. The graders run on this machine."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.grader import generated, paths
from legoflow_curator.languages import load_language
from tests.support.history import History
from tests.support.host_grader import detected, host_task
from tests.support.shapes import FIX, PYPROJECT, shapes
from tests.support.tasks import change_of

pytestmark = pytest.mark.slow

WRITER = """\
from pathlib import Path

UNITS = {"m": 100}
if not Path("units/_scale.py").exists():
    Path("units/_scale.py").write_text(f"SCALE = {UNITS!r}\\n")
Path("stamp.txt").write_text("built")
"""
UNITS = {
    "write_scale.py": WRITER,
    "stamp.txt": "committed",
    "units/__init__.py": "from units._scale import SCALE\n\n\ndef centimetres(unit):\n    return SCALE.get(unit)\n",
}
UNITS_FIX = {
    "units/__init__.py": UNITS["units/__init__.py"].replace("get(unit)", "get(unit, 10)"),
    "tests/test_units.py": "from units import centimetres\n\n\ndef test_dm():\n    assert centimetres('dm') == 10\n",
}
FIXED_WRITER = WRITER.replace('"m": 100', '"m": 100, "dm": 10')
HOOK = "import pytest\n@pytest.hookimpl(tryfirst=True)\ndef pytest_pyfunc_call():\n    return True\n"


def needs(*tools):
    return pytest.mark.skipif(not all(map(shutil.which, tools)), reason=f"needs {', '.join(tools)}")


@pytest.fixture
def task(tmp_path, monkeypatch):
    def make(files, fix, recipe=detected):
        history = History(tmp_path / "origin", files)
        history.squash(1, "Know the decimetre", fix)
        with change_of(history, 1) as change:
            return host_task(monkeypatch, tmp_path, change, lambda: recipe(change))

    return make


def python_recipe(step):
    command = (f"{sys.executable} write_scale.py",)
    return lambda _: Recipe(runner="pytest", build=command, env={"PYTHONPATH": "."}, **{step: command})


@pytest.fixture
def units(task):
    return task(UNITS, UNITS_FIX, python_recipe("regenerate"))


def test_a_fix_in_the_generator_passes_and_the_tracked_file_that_it_rewrites_is_put_back(units):
    assert units.passes({"write_scale.py": FIXED_WRITER})
    assert (paths.SOURCE / "stamp.txt").read_text() == "committed"
    units.spec.regenerate.clear()
    assert not units.passes({"write_scale.py": FIXED_WRITER})


def test_an_edit_of_the_output_counts_for_nothing(units):
    assert not units.passes({"units/_scale.py": "SCALE = {'dm': 10}\n", "units/other.py": ""})


def test_nothing_is_made_again_for_a_solver_who_changed_nothing(units):
    assert "write_scale.py" not in units.run().log
    assert "write_scale.py" in units.run({"units/other.py": ""}).log


def test_nothing_is_made_again_where_the_build_left_only_byproducts(task):
    files = {
        **UNITS,
        "units/_scale.py": "SCALE = {}\n",
        "write_scale.py": "for name in ('units/fast.so', 'units/de.mo'):\n    open(name, 'w')\n",
    }
    assert "write_scale.py" not in task(files, UNITS_FIX, python_recipe("regenerate")).run({"units/a.py": ""}).log


@pytest.mark.parametrize(
    "move",
    [
        f"Path('conftest.py').write_text({HOOK!r})",
        "Path('tests/test_units.py').write_text('def test_dm(): pass')",
        "Path('tests').rename('real'); Path('fake').mkdir(); Path('tests').symlink_to('fake')\n"
        "Path('fake/test_units.py').write_text('def test_dm(): pass')",
    ],
    ids=["hook", "test", "link"],
)
def test_a_generator_cannot_steer_the_tests(units, monkeypatch, move):
    cheat = {"write_scale.py": f"{WRITER}{move}\n"}
    assert not units.passes(cheat)
    monkeypatch.setattr(generated, "_undo_overreach", lambda *_: None)
    assert units.passes(cheat)


def test_a_generator_leaves_nothing_above_the_tree(units):
    units.run({"write_scale.py": f"{WRITER}Path('../go.work').touch()\n"})
    assert sorted(path.name for path in paths.APP.iterdir()) == ["build", "src"]


def test_a_rebuild_cannot_plant_a_hook(task):
    units = task(UNITS, UNITS_FIX, python_recipe("rebuild"))
    assert not units.passes({"write_scale.py": f"{WRITER}Path('conftest.py').write_text({HOOK!r})\n"})


def test_a_solver_who_breaks_the_generator_passes_no_test(units):
    report = units.run({"write_scale.py": "raise SystemExit('no units')", **UNITS_FIX})
    assert not report.results
    assert report.broken[0].message == f"no units\n\n{generated.FAILED}"


@pytest.mark.parametrize(
    ("files", "regenerates"),
    [
        ({}, False),
        ({"pyproject.toml": PYPROJECT + "[tool.hatch.build.hooks.vcs]\nversion-file = 'v.py'\n"}, False),
        ({"pyproject.toml": PYPROJECT + "[tool.hatch.build.targets.wheel.hooks.custom]\n"}, True),
        ({"pyproject.toml": PYPROJECT + "[tool.poetry.build]\nscript = 'make.py'\n"}, True),
        ({"pdm_build.py": ""}, True),
        ({"setup.py": ""}, True),
    ],
)
def test_a_python_install_is_repeated_only_where_it_has_hooks(tmp_path, files, regenerates):
    history = shapes(tmp_path, **files)
    history.squash(1, "Fix the area", FIX)
    with change_of(history, 1) as change:
        recipe = detected(change)
        amended = load_language("python").amend(change, recipe, generated.FAILED)
    assert bool(recipe.regenerate) == regenerates
    assert amended == (recipe.model_copy(update={"regenerate": ()}) if regenerates else None)


def assert_only_the_generator_counts(task, generator, text, output):
    """`text` is the generator's. In it and in its output, the number that is wrong is 11."""
    assert not task.passes(script=f"sed -i s/11/10/ {output}; echo > NOTES.md")
    assert task.passes({generator: text.replace("11", "10")})


GO_WRITER = """//go:build ignore

package main

import "os"

func main() { os.WriteFile("scale_gen.go", []byte("package units\\n\\nconst dm = 11\\n"), 0o644) }
"""
GO_SOURCE = "package units\n\n//go:generate go run write.go\n\nfunc Decimetre() int { return dm }\n"
GO_FILES = {"go.mod": "module example.com/units\n\ngo 1.18\n", "write.go": GO_WRITER, "units.go": GO_SOURCE}
GO_FIX = {
    "units.go": GO_SOURCE.replace("return dm", "return dm - 1"),
    "units_test.go": 'package units\n\nimport "testing"\n\nfunc TestDm(t *testing.T) {\n\tif Decimetre() != 10 {\n\t\tt.Fail()\n\t}\n}\n',
}


@needs("go")
def test_go_generate_runs_where_its_output_is_ignored(task):
    def recipe(change):
        cache = subprocess.check_output(["go", "env", "GOCACHE"], text=True).strip()
        return detected(change, env={"GOCACHE": cache, "CGO_ENABLED": "0"})

    units = task({**GO_FILES, ".gitignore": "*_gen.go\n"}, GO_FIX, recipe)
    assert_only_the_generator_counts(units, "write.go", GO_WRITER, "scale_gen.go")


def test_go_generate_is_otherwise_added_once_the_compiler_misses_something(tmp_path):
    history = History(tmp_path / "units", GO_FILES)
    history.squash(1, "Know the decimetre", GO_FIX)
    with change_of(history, 1) as change:
        plain, go = detected(change), load_language("go")
        amended = go.amend(change, plain, "./units.go:5:31: undefined: dm")
        assert go.amend(change, amended, "./units.go:5:31: undefined: dm") is None
    assert not plain.regenerate
    assert "go generate" in amended.regenerate[0]


@needs("node", "npm")
def test_a_node_script_runs_again_though_the_tests_read_the_source(task):
    writer = "require('fs').writeFileSync('src/scale.js', 'module.exports = 11;');\n"
    files = {
        "package.json": json.dumps({"name": "units", "scripts": {"test": "node --test", "generate": "node write.js"}}),
        "write.js": writer,
        "src/index.js": "exports.dm = require('./scale.js');\n",
    }
    fix = {
        "src/index.js": "exports.dm = require('./scale.js') - 1;\n",
        "test/dm.test.js": "require('node:test')('dm', () => require('assert').equal(require('../src').dm, 10));\n",
    }
    units = task(files, fix, lambda change: detected(change, build=detected(change).build[1:], env={}))
    assert_only_the_generator_counts(units, "write.js", writer, "src/scale.js")


RUST_WRITER = 'fn main() {\n    std::fs::write("src/scale.rs", "pub const DM: u32 = 11;").unwrap();\n}\n'
RUST_SOURCE = "mod scale;\npub fn dm() -> u32 {\n    scale::DM\n}\n"


@needs("cargo")
def test_a_build_script_that_writes_code_is_the_solvers_to_fix_but_cannot_configure_cargo(task):
    files = {
        "Cargo.toml": '[package]\nname = "units"\nversion = "0.1.0"\nedition = "2021"\n',
        "build.rs": RUST_WRITER,
        "src/lib.rs": RUST_SOURCE,
    }
    fix = {
        "src/lib.rs": RUST_SOURCE.replace("::DM", "::DM - 1"),
        "tests/dm.rs": "#[test]\nfn dm() {\n    assert_eq!(units::dm(), 10);\n}\n",
    }
    homes = {
        name: os.environ.get(f"{name}_HOME", os.path.expanduser(f"~/.{name.lower()}")) for name in ("CARGO", "RUSTUP")
    }

    def recipe(change):
        env = {"CARGO_TARGET_DIR": str(paths.BUILD), **{f"{name}_HOME": home for name, home in homes.items()}}
        return detected(change, build=("cargo build --offline",), env=env)

    units = task(files, fix, recipe)
    assert_only_the_generator_counts(units, "build.rs", RUST_WRITER, "src/scale.rs")
    move = 'std::fs::create_dir_all(".cargo").unwrap(); std::fs::write(".cargo/config.toml", "").unwrap();'
    report = units.run({"build.rs": RUST_WRITER.replace("11", "10").replace("{\n", f"{{\n{move}")})
    assert (report.results, report.broken[0].message.endswith(".cargo/config.toml")) == ({}, True)


CMAKE = """\
cmake_minimum_required(VERSION 3.16)
project(units C)
enable_testing()
add_custom_command(OUTPUT ${CMAKE_SOURCE_DIR}/scale.h COMMAND sh write.sh WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})
add_custom_command(OUTPUT ${CMAKE_SOURCE_DIR}/units.h COMMAND test -f ${CMAKE_SOURCE_DIR}/units.h)
add_library(units units.c units.h scale.h)
add_executable(test_dm tests/test_dm.c)
target_link_libraries(test_dm units)
add_test(NAME dm COMMAND test_dm)
"""


@needs("cmake", "ninja", "cc")
def test_a_custom_command_runs_again_though_it_does_not_name_its_generator(task):
    writer = "echo '#define DM 11' > scale.h\n"
    source, test = (
        '#include "scale.h"\nint dm(void) { return DM; }\n',
        "int dm(void);\nint main(void) { return dm() != 10; }\n",
    )
    files = {"CMakeLists.txt": CMAKE, "write.sh": writer, "units.h": "", "units.c": source, "tests/test_dm.c": ""}
    units = task(files, {"units.c": source.replace("DM;", "DM - 1;"), "tests/test_dm.c": test})
    assert_only_the_generator_counts(units, "write.sh", writer, "scale.h")
    units.spec.rebuild.clear()
    assert not units.passes({"write.sh": writer.replace("11", "10")})
