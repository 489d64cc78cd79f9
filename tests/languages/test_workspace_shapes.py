"""Workspaces, vendoring, old toolchains and further runners, each in a small repository that becomes a verified task."""

import json
from datetime import UTC, datetime

import pytest

from legoflow_curator.tasks.record import read_record
from tests.support.history import REPORT, History
from tests.support.tasks import container_of, make

pytestmark = [pytest.mark.docker, pytest.mark.extended]


def packages(link, runner):
    core = {
        "name": "plane-core",
        "version": "1.0.0",
        "main": "dist/index.js",
        "scripts": {"build": "mkdir -p dist && cp src/*.js dist"},
    }
    app = {"name": "plane-app", "version": "1.0.0", "scripts": {"test": runner}, "dependencies": {"plane-core": link}}
    return {
        "packages/core/package.json": json.dumps(core),
        "packages/core/src/index.js": "exports.area = (width, height) => width + height;\n",
        "packages/app/package.json": json.dumps(app | {"devDependencies": {runner: "*"}}),
        "packages/app/index.js": "exports.area = require('plane-core').area;\n",
    }


def node_fix(path, assertion):
    test = f"const {{ area }} = require('..');\ndescribe('area', () => {{\n  it('multiplies', () => {{\n    {assertion};\n  }});\n}});\n"
    return {
        "packages/core/src/index.js": "exports.area = (width, height) => width * height;\n",
        f"packages/app/{path}": test,
    }


GO = "package plane\n\nfunc Area(width, height int) int { return width + height }\n"
GO_TEST = 'package app\n\nimport (\n\t"testing"\n\n\t"example.invalid/plane"\n)\n\nfunc TestArea(t *testing.T) {\n\tif plane.Area(2, 3) != 6 {\n\t\tt.Fatal("wrong")\n\t}\n}\n'
VENDORED = GO.replace(
    "func Area(width, height int) int { return width + height }",
    'import "example.invalid/sums"\n\nfunc Area(width, height int) int { return sums.Add(width, height) }',
)
RUST = "pub fn area(width: u32, height: u32) -> u32 {\n    width + height\n}\n"
HEADER = "#pragma once\ninline int area(int width, int height) { return width + height; }\n"
CMAKE = "cmake_minimum_required(VERSION 3.16)\nproject(plane CXX)\nfind_package(Catch2 REQUIRED)\nenable_testing()\nadd_executable(unit tests/test_area.cpp)\ntarget_include_directories(unit PRIVATE include)\ntarget_link_libraries(unit Catch2::Catch2)\nadd_test(NAME unit COMMAND unit)\n"
MAIN = "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>\n"
CATCH = '#include <catch2/catch.hpp>\n#include "plane.hpp"\nTEST_CASE("square") { REQUIRE(area(2, 2) == 4); }\n'

# Each has its files, its pull request, its year, and its fail-to-pass test.
SHAPES = {
    "pnpm": (
        packages("workspace:*", "mocha")
        | {
            "package.json": '{"name": "root", "private": true}',
            "pnpm-workspace.yaml": "packages: ['packages/*']\n",
            "pnpm-lock.yaml": "lockfileVersion: '9.0'\n",
        },
        node_fix("test/area.js", "require('assert').strictEqual(area(2, 3), 6)"),
        2025,
        "packages/app/test/area.js::area > multiplies",
    ),
    "yarn-jasmine": (
        packages("1.0.0", "jasmine")
        | {
            "package.json": '{"name": "root", "private": true, "workspaces": ["packages/*"], "resolutions": {"jasmine": "5.1.0"}}',
            "yarn.lock": "# yarn lockfile v1\n",
        },
        node_fix("test/area.spec.js", "expect(area(2, 3)).toBe(6)"),
        2025,
        "packages/app/test/area.spec.js::area > multiplies",
    ),
    "go-modules": (
        {
            "go.mod": "module example.invalid/plane\n\ngo 1.18\n",
            "plane.go": GO,
            "app/go.mod": "module example.invalid/plane/app\n\ngo 1.18\n\nrequire example.invalid/plane v0.0.0\n\nreplace example.invalid/plane => ../\n",
            "app/app.go": "package app\n",
        },
        {"plane.go": GO.replace("+", "*"), "app/app_test.go": GO_TEST},
        2022,
        "example.invalid/plane/app::TestArea",
    ),
    "old-go-vendored": (
        {
            "go.mod": "module example.invalid/plane\n\ngo 1.14\n\nrequire example.invalid/sums v1.0.0\n",
            "vendor/modules.txt": "# example.invalid/sums v1.0.0\n## explicit\nexample.invalid/sums\n",
            "vendor/example.invalid/sums/sums.go": "package sums\n\nfunc Add(a, b int) int { return a + b }\n",
            "plane.go": VENDORED,
            "app/app.go": "package app\n",
        },
        {"plane.go": VENDORED.replace("Add(width, height)", "Add(width*height, 0)"), "app/app_test.go": GO_TEST},
        2020,
        "example.invalid/plane/app::TestArea",
    ),
    "go-before-modules": (
        {"plane.go": GO.replace("\nfunc", '\nimport _ "github.com/pkg/errors"\n\nfunc')},
        {
            "plane.go": GO.replace("\nfunc", '\nimport _ "github.com/pkg/errors"\n\nfunc').replace("+", "*"),
            "plane_test.go": GO_TEST.replace("package app", "package plane_test").replace(
                "example.invalid", "example.invalid/local"
            ),
        },
        2017,
        "example.invalid/local/plane::TestArea",
    ),
    "old-cargo-workspace": (
        {
            "Cargo.toml": '[workspace]\nmembers = ["core", "app"]\n',
            "core/Cargo.toml": '[package]\nname = "plane"\nversion = "0.1.0"\nedition = "2018"\n\n[dependencies]\nitoa = "0.4"\n',
            "core/src/lib.rs": RUST,
            "app/Cargo.toml": '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2018"\n\n[dependencies]\nplane = { path = "../core" }\n',
            "app/src/lib.rs": "pub use plane::area;\n",
        },
        {
            "core/src/lib.rs": RUST.replace("+", "*"),
            "app/tests/area.rs": "#[test]\nfn multiplies() {\n    assert_eq!(app::area(2, 3), 6);\n}\n",
        },
        2019,
        "app/tests/area.rs::multiplies",
    ),
    "catch2": (
        {
            "CMakeLists.txt": CMAKE.replace("unit tests/", "unit tests/main.cpp tests/"),
            "include/plane.hpp": HEADER,
            "tests/main.cpp": MAIN,
            "tests/test_area.cpp": CATCH,
        },
        {
            "include/plane.hpp": HEADER.replace("+", "*"),
            "tests/test_area.cpp": CATCH + 'TEST_CASE("oblong") { REQUIRE(area(2, 3) == 6); }\n',
        },
        2024,
        "unit::oblong",
    ),
}
TOOLCHAINS = {"old-go-vendored": "go-nocgo<1.16", "old-cargo-workspace": "rust<1.42"}


@pytest.mark.parametrize("name", SHAPES)
def test_the_detected_recipe_makes_a_verified_task(tmp_path, name):
    files, fix, year, test = SHAPES[name]
    history = History(tmp_path / "plane", files, datetime(year, 6, 3, tzinfo=UTC))
    history.squash(1, "Fix the area of a rectangle", fix, REPORT)
    made = make(tmp_path / "workspace", history, 1)
    assert made.outcome["status"] == "verified", f"{made.outcome['detail']}\n{made.log}"
    assert made.expected["fail_to_pass"] == [test]
    assert "--- Recipe 2" not in made.log
    assert name not in TOOLCHAINS or read_record(made.task).recipe.toolchain == (TOOLCHAINS[name],)


def test_a_release_of_the_project_that_another_member_pulls_in_is_not_in_the_image(tmp_path):
    package = '[package]\nname = "{}"\nversion = "9.0.0"\nedition = "2021"\n'
    files = {
        "Cargo.toml": package.format("itoa") + '\n[workspace]\nmembers = ["compare"]\n',
        "src/lib.rs": RUST,
        "compare/Cargo.toml": package.format("compare") + '\n[dependencies]\nitoa = "1"\n',
        "compare/src/lib.rs": "",
    }
    test = "#[test]\nfn multiplies() {\n    assert_eq!(itoa::area(2, 3), 6);\n}\n"
    history = History(tmp_path / "plane", files, datetime(2024, 6, 3, tzinfo=UTC))
    history.squash(1, "Fix the area", {"src/lib.rs": RUST.replace("+", "*"), "tests/area.rs": test}, REPORT)
    made = make(tmp_path / "workspace", history, 1)
    assert made.outcome["status"] == "verified", f"{made.outcome['detail']}\n{made.log}"
    with container_of(made.task) as container:
        found = container.run("cat /opt/deps/releases.txt; find /opt/cargo -name 'itoa-*'", timeout=60).output
    assert len(found.split()) == 1 and found.startswith("itoa-1.")
