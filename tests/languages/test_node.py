"""JavaScript and TypeScript, as far as the host can tell without a container."""

import json
from contextlib import nullcontext
from datetime import UTC, datetime

import pytest

from legoflow_curator.domain.outcome import Halt
from legoflow_curator.domain.recipe import Service
from legoflow_curator.grader.report import Result
from legoflow_curator.languages import load_language
from legoflow_curator.languages.node.scripts import freeze, modules
from tests.support.history import History
from tests.support.tasks import change_of, cheat_kinds

NODE = load_language("javascript")
TEST = "const add = require('../src/add');\nit('adds', () => {});\n"


@pytest.fixture
def pull(tmp_path):
    """The change of a pull request that fixes `src/add.js` in a project of these files."""
    opened = []

    def make(manifest, files=None, changed=None, folder="", year=2024):
        start = {
            "package.json": json.dumps({"name": "sums", **manifest}),
            f"{folder}src/add.js": "module.exports = (a, b) => a - b;\n",
        }
        history = History(tmp_path / "sums", start | (files or {}), start=datetime(year, 6, 3, tzinfo=UTC))
        fix = {f"{folder}src/add.js": "module.exports = (a, b) => a + b;\n", f"{folder}test/add.test.js": TEST}
        history.squash(1, "Fix sums", changed or fix)
        opened.append(change_of(history, 1))
        return opened[-1].__enter__()

    yield make
    for context in opened:
        context.__exit__(None, None, None)


def first(change):
    return next(NODE.recipes(change))


@pytest.mark.parametrize(
    ("scripts", "runner", "options"),
    [
        (
            {"test": "ts-mocha -p tsconfig-cjs.json"},
            "mocha",
            {
                "arguments": ["--require", "ts-node/register"],
                "env": {"TS_NODE_PROJECT": "tsconfig-cjs.json", "TS_NODE_TRANSPILE_ONLY": "true"},
                "share": True,
            },
        ),
        (
            {"test": "eslint . && nyc mocha -r esm --reporter dot --grep x"},
            "mocha",
            {"arguments": ["-r", "esm"], "share": True},
        ),
        ({"test": "npm run unit", "unit": "cross-env TZ=CET jest --coverage"}, "jest", {"env": {"TZ": "CET"}}),
        (
            {"test": "node --experimental-vm-modules node_modules/jest/bin/jest.js"},
            "jest",
            {"node_arguments": ["--experimental-vm-modules"]},
        ),
        ({"test": "pnpm run '/^check:.*/'", "check:all": "vitest run --ui"}, "vitest", {}),
        ({"test": "c8 node --import tsx --test"}, "node-test", {"arguments": ["--import", "tsx"]}),
        ({"test": "run-s t:*", "t:a": "tape 'test/*.js' | tap-spec"}, "tape", {}),
        ({"test": "xo && ava"}, "ava", {}),
        ({"test": "tap -J test/*.js"}, "tap", {}),
    ],
)
def test_the_test_script_names_the_runner_and_its_set_up(pull, scripts, runner, options):
    change = pull({"scripts": scripts})
    assert (first(change).runner, NODE.runner_options(change, first(change))) == (runner, options)


def test_a_project_with_no_known_runner_has_no_recipe(pull):
    assert not list(NODE.recipes(pull({"scripts": {"test": "npm test && echo 'unclosed"}})))


@pytest.mark.parametrize(
    ("files", "tool"),
    [
        ({"pnpm-lock.yaml": "lockfileVersion: '6.0'\n"}, "pnpm@8"),
        ({"yarn.lock": "# yarn lockfile v1\n"}, "yarn@1"),
        ({"yarn.lock": "__metadata:\n  version: 8\n"}, "@yarnpkg/cli-dist@4"),
        ({"package-lock.json": "{}"}, "package-lock.json package-lock.json"),
        ({}, '--before="$AS_OF"'),
    ],
)
def test_the_lock_file_picks_the_package_manager(pull, files, tool):
    script = "\n".join(first(pull({"scripts": {"test": "jest"}}, files)).freeze)
    assert all(word in script for word in tool.split())


@pytest.mark.parametrize(
    ("manifest", "files", "year", "major"),
    [
        ({}, {}, 2023, 18),
        ({}, {}, 2025, 22),
        ({}, {}, 2018, 14),
        ({}, {".nvmrc": "v21.1\n"}, 2023, 22),
        ({"engines": {"node": "^22.1 || >=24"}}, {}, 2024, 22),
    ],
)
def test_node_is_the_pinned_version_or_that_of_the_day(pull, manifest, files, year, major):
    assert first(pull({"scripts": {"test": "jest"}, **manifest}, files, year=year)).toolchain == (f"nodejs={major}",)


def test_a_member_of_a_workspace_is_tested_in_its_folder_and_installed_from_the_root(pull):
    member = {"name": "@sums/core", "scripts": {"test": "mocha"}}
    change = pull(
        {"workspaces": ["packages/*"]}, {"packages/core/package.json": json.dumps(member)}, folder="packages/core/"
    )
    assert first(change).workdir == "packages/core"
    assert "cd /opt/node/project/." in first(change).install
    assert NODE.targets(change, first(change)).changed == ("packages/core/test/add.test.js",)


def test_tests_that_import_build_output_get_a_build(pull):
    changed = {"src/add.js": "module.exports = (a, b) => b + a;\n", "test/add.test.js": TEST.replace("src", "dist")}
    assert "npm run build" in first(pull({"scripts": {"test": "jest", "build": "tsc"}}, changed=changed)).rebuild[0]


def test_tests_that_import_the_source_too_are_built_for_only_once(pull):
    changed = {
        "src/add.js": "module.exports = (a, b) => b + a;\n",
        "test/add.test.js": TEST + "require.resolve('../bundle.js');",
    }
    recipe = first(pull({"scripts": {"test": "jest", "build": "rollup -c"}}, changed=changed))
    assert "npm run build" in recipe.build[-1]
    assert not recipe.rebuild


def test_a_log_teaches_to_build_or_to_run_install_scripts(pull):
    change = pull({"scripts": {"test": "jest", "build": "tsc"}})
    recipe = first(change)
    assert not recipe.rebuild
    built = NODE.amend(change, recipe, "Error: Cannot find module '/app/src/dist/index.js'")
    compiled = NODE.amend(change, built, "Error: Could not locate the bindings file.")
    assert built.rebuild == compiled.rebuild != ()
    assert "--ignore-scripts" not in "".join(compiled.install)
    assert NODE.amend(change, recipe, "1 test failed") is None


def test_a_recipe_with_the_variables_and_services_of_ci_is_amended_and_keeps_them(pull):
    change = pull({"scripts": {"test": "jest", "build": "tsc"}})
    advised = first(change).model_copy(update={"services": (Service(name="redis"),)})
    advised.env["FULL_TEST"] = "1"
    built = NODE.amend(change, advised, "Error: Cannot find module '/app/src/dist/index.js'")
    assert built.rebuild and (built.env, built.services) == (advised.env, advised.services)


@pytest.mark.parametrize(
    "report",
    [
        "npm error notarget No matching version found for {0}@2.1.1 with a date before 1/1/2024.",
        "npm error 404  '{0}@https://host/{0}/-/x-1.0.0.tgz' is not in this registry.",
        " ERR_PNPM_FETCH_404  GET https://host/{0}/-/x-1.0.0.tgz: Not Found - 404",
        'error Error: https://host/{0}/-/x-1.0.0.tgz: Request failed "404 Not Found"',
        'error Couldn\'t find any versions for "{0}" that matches "2.1.1"',
        '➤ YN0016: │ {0}@npm:2.1.1: Registry failed to return reference "2.1.1"',
    ],
)
def test_a_development_tool_that_the_registry_lacks_is_left_out_but_a_dependency_is_not(pull, report):
    tools = {"mocha": "10", "colours": "2.1.1", "@docs/site": "1"}
    change = pull({"devDependencies": tools, "dependencies": {"digits": "1"}})
    once = NODE.amend(change, first(change), report.format("colours"))
    twice = NODE.amend(change, once, report.format("@docs/site"))
    assert json.loads(twice.files["redeclare.json"]) == [["package.json", n, ""] for n in ("colours", "@docs/site")]
    assert NODE.amend(change, twice, report.format("colours")) is None
    assert NODE.amend(change, twice, report.format("digits")) is None
    assert "digits" in NODE.explain(report.format("digits"))


@pytest.mark.parametrize(
    ("for_node", "refused"), [("mocha -r esm test/server", True), ("mocha test/*.js", False), ("jest", False)]
)
@pytest.mark.parametrize("nested", [False, True])
def test_tests_that_only_a_browser_runs_are_refused_before_anything_is_built(pull, for_node, refused, nested):
    files = {"test/server/page.js": TEST} | ({"test/package.json": '{"scripts": {}}'} if nested else {})
    change = pull({"scripts": {"test": for_node, "test:browser": "karma start"}}, files)
    with pytest.raises(Halt, match="in a browser") if refused else nullcontext():
        assert first(change).runner in for_node


def test_a_linter_from_which_an_override_takes_its_version_is_installed(monkeypatch):
    monkeypatch.setattr(freeze, "imported", set)
    manifest = {"devDependencies": {"eslint": "9", "prettier": "3"}, "pnpm": {"overrides": {"eslint": "$eslint"}}}
    assert freeze.chores({".": manifest}, builds=False) == {"prettier"}


def test_a_changed_demonstration_that_imports_the_built_package_asks_for_no_build(pull):
    manifest = {"main": "dist/index.js", "scripts": {"test": "jest", "build": "tsc"}}
    changed = {"src/add.js": "exports.x = 1;", "test/add.test.js": TEST, "app/src/page.js": "require('sums');"}
    recipe = first(pull(manifest, {"app/package.json": '{"name": "page"}'}, changed))
    assert not recipe.rebuild and not recipe.regenerate


@pytest.mark.parametrize(
    ("body", "typical"),
    [
        ("expect(add(1, 2)).to.equal(3)", True),
        ("check(add, 3)", False),
        ("check(add, name.match(/a/))", False),
        ("require('tap').equal(add(1, 2), 3)", True),
    ],
)
def test_no_other_task_answers_for_the_cheats_where_a_helper_does_the_asserting(pull, body, typical):
    changed = {"src/add.js": "exports.x = 1;", "test/add.test.js": f"it('adds', () => {body});"}
    tests = [Result("test/add.test.js::adds", "passed", "test/add.test.js")]
    assert NODE.is_typical(pull({"scripts": {"test": "mocha"}}, changed=changed), tests) is typical


def test_set_up_files_outside_the_tests_are_trusted_but_aliased_source_is_not(pull):
    config = (
        "export default { resolve: { alias: { sums: './src/other.js' } }, test: { setupFiles: ['./tools/boot'] } };"
    )
    change = pull(
        {"scripts": {"test": "vitest"}}, {"vitest.config.js": config, "tools/boot.js": "", "src/other.js": ""}
    )
    assert NODE.runner_options(change, first(change))["hooks"] == ["tools/boot.js"]


@pytest.mark.parametrize(
    ("fixed", "checked"),
    [("export const one = (): 1 => 1 as 1;", True), ("export const one = (): number => 2;", False)],
)
def test_a_fix_of_types_alone_is_graded_by_the_type_checker(pull, fixed, checked):
    manifest = {"scripts": {"test": "vitest"}, "devDependencies": {"typescript": "5"}}
    changed = {"src/one.ts": fixed, "test/one.test.ts": "it('is one', () => { const n: 1 = one(); });"}
    change = pull(manifest, {"src/one.ts": "export const one = (): number => 1;"}, changed)
    assert ("typecheck" in NODE.runner_options(change, first(change))) is checked


def test_yarn_4_is_of_the_declared_minor_version(pull):
    change = pull(
        {"packageManager": "yarn@4.10.2", "scripts": {"test": "jest"}}, {"yarn.lock": "__metadata:\n  version: 8\n"}
    )
    assert "@yarnpkg/cli-dist@4.10" in first(change).model_dump_json()


@pytest.mark.parametrize(
    ("text", "is_target"),
    [
        ("function check(name) {\n\n  test(name, () => {});\n}\nexport default check;\n", False),
        ("export const cases = [1];\n\ndescribe('sums', () => {\n  test('adds', () => {});\n});\n", True),
        ("for (const name of ['a']) {\n  test(`${name}`, () => {});\n}\nexport {};\n", True),
    ],
)
def test_a_helper_that_declares_tests_for_its_callers_is_not_run_by_itself(pull, text, is_target):
    changed = {"src/add.js": "module.exports = (a, b) => a + b;\n", "test/add.test.js": TEST, "test/run-test.js": text}
    change = pull({"scripts": {"test": "jest"}}, changed=changed)
    assert ("test/run-test.js" in NODE.targets(change, first(change)).changed) is is_target


def test_a_changed_snapshot_runs_its_own_test(pull):
    changed = {"src/add.js": "module.exports = 1;\n", "test/__snapshots__/add.test.js.snap": "new"}
    change = pull(
        {"scripts": {"test": "jest"}},
        {"test/add.test.js": TEST, "test/other.test.js": TEST, "test/util.js": ""},
        changed,
    )
    targets = NODE.targets(change, first(change))
    assert (targets.changed, targets.others) == (("test/add.test.js",), ("test/other.test.js",))


def test_there_is_a_cheat_of_each_kind(pull):
    change = pull({"scripts": {"test": "jest"}})
    cheats = NODE.cheats(
        change, first(change), [Result("test/add.test.js::sums > it's", "failed", file="test/add.test.js")]
    )
    assert {cheat.kind for cheat in cheats if cheat.files} == cheat_kinds("javascript") | {
        "patched-calls",
        "always-equal",
    }
    assert not any(
        NODE.parse(path, text).has_error
        for cheat in cheats
        for path, text in cheat.files.items()
        if path.endswith("js")
    )


def test_a_frozen_lock_names_no_host_and_can_be_pointed_at_any(tmp_path):
    lock = tmp_path / "yarn.lock"
    lock.write_text(
        'resolved "https://old.invalid/mirror/@a/b/-/b-1.0.0.tgz#0f"\n"resolved": "http://old.invalid/c/-/c-2.0.0.tgz"'
    )
    modules.address(str(lock), "registry:")
    assert lock.read_text() == 'resolved "registry:@a/b/-/b-1.0.0.tgz#0f"\n"resolved": "registry:c/-/c-2.0.0.tgz"'
    modules.address(str(lock), "https://new.invalid")
    assert '"https://new.invalid/@a/b/-/b-1.0.0.tgz#0f"' in lock.read_text()
