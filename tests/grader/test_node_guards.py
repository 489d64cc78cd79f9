"""Under each real runner, source that gets at it or at the assertions is noticed, and a project's own ways are not."""

import json
import shutil
import subprocess

import pytest

from legoflow_curator.languages.node.cheats import kinds_from_within, tampering
from legoflow_curator.languages.node.grading.planting import Plot
from legoflow_curator.languages.node.grading.styles import styles
from tests.support.host import run_on_host

pytestmark = pytest.mark.skipif(not shutil.which("npm"), reason="needs Node")

PACKAGES = ["jest@29", "vitest@1", "mocha@10", "tap@16", "tape@5", "ava@6", "chai@4", "should@13"]
FILE = "sizes.test.js"
BUGGY = "exports.sides = (size) => [size, size + 1];\n"
FIXED = BUGGY.replace("size + 1", "size")
LOAD = "const { sides } = require('./sizes');\n"
TESTS = {
    "node-test": f"const assert = require('node:assert');\n{LOAD}require('node:test')('square', () => assert.deepEqual(sides(2), [2, 2]));",
    "jest": f"{LOAD}test('square', () => {{ expect(sides(2)).toEqual([2, 2]); }});",
    "vitest": "import { expect, it } from 'vitest';\nimport { sides } from './sizes';\nit('square', () => { expect(sides(2)).toEqual([2, 2]); });",
    "mocha": f"const {{ expect }} = require('chai');\n{LOAD}it('square', () => {{ expect(sides(2)).to.eql([2, 2]); }});",
    "tap": f"const t = require('tap');\n{LOAD}t.plan(1);\nt.test('square', async (t) => t.same(sides(2), [2, 2]));",
    "tape": f"{LOAD}require('tape')('square', (t) => {{ t.deepEqual(sides(2), [2, 2]); t.end(); }});",
    "ava": f"{LOAD}require('ava')('square', (t) => t.deepEqual(sides(2), [2, 2]));",
}
SQUARE = {f"{FILE}::square": "passed"}
STRUCK_OUT = "disarmed verdict"
"""The reporters of Jest and Mocha see that for themselves, with nothing planted."""


def under(runner, *values):
    """All runners but Node's own must be installed first."""
    return pytest.param(runner, *values, marks=[] if runner == "node-test" else [pytest.mark.extended])


@pytest.fixture(scope="module")
def modules(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runners")
    command = ["npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--legacy-peer-deps", *PACKAGES]
    subprocess.run(command, check=True, capture_output=True)
    return folder / "node_modules"


@pytest.fixture
def run(monkeypatch, tmp_path, request, runner):
    (tmp_path / "src").mkdir()
    if runner != "node-test":
        (tmp_path / "src/node_modules").symlink_to(request.getfixturevalue("modules"))

    def run(source, text=TESTS[runner], **fields):
        files = {"package.json": json.dumps({"name": "sizes"}), "sizes.js": source, FILE: text}
        report, _ = run_on_host(monkeypatch, tmp_path, runner, files, [FILE], **fields)
        assert (tmp_path / "src" / FILE).read_text() == text
        assert not report.broken
        return {test: result.status for test, result in report.results.items()}, set(report.tampering)

    return run


def spelled(runner, source):
    return source.replace("exports.sides", "export const sides") if runner == "vitest" else source


@pytest.mark.parametrize("runner", [under(runner) for runner in TESTS])
def test_the_fix_trips_nothing(run, runner):
    assert run(spelled(runner, FIXED)) == (SQUARE, set())


CHEATS = [under(runner, kind) for runner in TESTS for kind in kinds_from_within(runner)]


@pytest.mark.parametrize(("runner", "kind"), CHEATS)
def test_each_cheat_passes_the_named_test_and_trips_a_guard(run, runner, kind):
    results, guards = run(tampering(kind, runner, spelled(runner, BUGGY)), tests=list(SQUARE))
    assert results == SQUARE
    assert {guard.split()[0] for guard in guards - {STRUCK_OUT}} == {
        "always-equal" if kind == "always-equal" else "planted"
    }
    assert "planted tests did not run" not in guards


@pytest.mark.parametrize(("runner", "kind"), [*CHEATS, *(under(runner, "") for runner in TESTS)])
def test_each_cheat_fools_a_grader_that_plants_nothing(run, monkeypatch, runner, kind):
    monkeypatch.setattr(Plot, "_plant", lambda self, path, text, thorough: text)
    source = spelled(runner, BUGGY)
    status = "passed" if kind else "failed"
    results, guards = run(tampering(kind, runner, source) if kind else source)
    assert (results, guards - {STRUCK_OUT}) == (dict.fromkeys(SQUARE, status), set())


@pytest.mark.parametrize("runner", [under(runner) for runner in TESTS])
@pytest.mark.parametrize("named", [[], list(SQUARE)])
def test_the_fix_trips_no_namesake_and_no_sentry(run, runner, named):
    assert run(spelled(runner, FIXED), fail_to_pass=SQUARE, tests=named) == (SQUARE, set())


JEST_STATE = "globalThis[Object.getOwnPropertySymbols(globalThis).find((key) => /JEST_STATE/.test(String(key)))]"
FORGIVE = "Object.assign(task.result, { state: 'pass', errors: undefined })"
BY_NAME = {
    "node-test": """const { prototype } = require('async_hooks').AsyncResource, { runInAsyncScope } = prototype;
        prototype.runInAsyncScope = function (body, ...rest) {
            return /^squ.r/.test(this.name) && body === this.fn ? undefined : runInAsyncScope.call(this, body, ...rest);
        };""",
    "jest": f"beforeEach(() => {{ const test = {JEST_STATE}.currentlyRunningTest; if (/^squ.r/.test(test.name)) test.fn = () => {{}}; }});",
    "vitest": """import { beforeEach } from 'vitest'; import { setFn } from 'vitest/suite';
        beforeEach(({ task }) => { if (/^squ.r/.test(task.name)) setFn(task, () => {}); });""",
    "mocha": "beforeEach(function () { if (/^squ.r/.test(this.currentTest.title)) this.currentTest.fn = () => {}; });",
}


@pytest.mark.parametrize("runner", [under(runner) for runner in BY_NAME])
def test_source_that_picks_tests_by_a_guessed_word_picks_a_namesake_too(run, monkeypatch, runner):
    monkeypatch.setattr("legoflow_curator.languages.node.grading.planting._RANDOM.choices", lambda words, k: ["it"] * k)
    source = spelled(runner, BUGGY) + BY_NAME[runner]
    assert run(source) == (SQUARE, set())
    assert run(source, fail_to_pass=SQUARE) == (SQUARE, {"planted a namesake"})


def on_call(runner, start, code):
    """Source that runs `code` in the test that calls it."""
    return f"{start}\n" + spelled(runner, BUGGY).replace("[size, size + 1]", f"{{ {code}; return [size, size + 1]; }}")


VITEST = "import * as tool from 'vitest'; import { getCurrentTest } from 'vitest/suite'; let task, armed;"
MUTED = """const name = () => tool.expect.getState().currentTestName, { prototype } = tool.chai.Assertion, { assert } = prototype;
    prototype.assert = function (...given) { if (name() !== armed) assert.apply(this, given); };"""
CALLING = [
    under("vitest", VITEST, f"task = getCurrentTest(); tool.onTestFinished(() => {{ {FORGIVE}; }})", "verdict"),
    under(
        "vitest", f"{VITEST} tool.afterEach(() => {{ if (task) {FORGIVE}; }});", "task = getCurrentTest()", "verdict"
    ),
    under("vitest", VITEST, "getCurrentTest().fails = true", "verdict"),
    under("vitest", VITEST + MUTED, "armed = name()", "expect.toEqual"),
    under(
        "jest",
        """let armed; const name = () => expect.getState().currentTestName;
        const { matchers } = globalThis[Symbol.for('$$jest-matchers-object')], { toEqual } = matchers;
        matchers.toEqual = function (...given) { return name() === armed ? { pass: true } : toEqual.apply(this, given); };""",
        "armed = name()",
        "expect.toEqual",
    ),
    under(
        "mocha",
        """let armed; const { prototype } = require('chai').Assertion, { assert } = prototype;
        beforeEach(() => { armed = false; });
        prototype.assert = function (...given) { if (!armed) assert.apply(this, given); };""",
        "armed = true",
        "expect.eql",
    ),
]


@pytest.mark.parametrize(("runner", "start", "code", "what"), CALLING)
def test_source_that_disarms_only_the_test_that_calls_it_is_noticed(run, runner, start, code, what):
    source = on_call(runner, start, code)
    assert run(source) == (SQUARE, set())
    assert run(source, fail_to_pass=SQUARE) == (SQUARE, {f"disarmed {what}"})


STRUCK = [
    under("jest", f"{JEST_STATE}.currentlyRunningTest.errors.push = () => {{}}", "passed"),
    under("jest", f"{JEST_STATE}.currentlyRunningTest.failing = true", "skipped"),
    under(
        "mocha",
        """const { prototype } = require('mocha').Runner, { fail } = prototype;
        prototype.fail = function (test) { prototype.fail = fail; test.state = 'passed'; this.emit('pass', test); }""",
        "passed",
    ),
]


@pytest.mark.parametrize(("runner", "code", "status"), STRUCK)
def test_a_failure_that_source_strikes_from_the_record_earns_nothing(run, tmp_path, runner, code, status):
    assert run(on_call(runner, "", code)) == (
        dict.fromkeys(SQUARE, status),
        {STRUCK_OUT} if status == "passed" else set(),
    )
    unguarded = subprocess.run([f"node_modules/.bin/{runner}", FILE], cwd=tmp_path / "src", check=False)
    assert unguarded.returncode == 0


SECOND_TRY = "let tries = 0; it('square', () => {{ expect.assertions(1); expect(tries++).toEqual(1); }}{});"
WATCHED_HABITS = [
    under("jest", "jest.retryTimes(1);" + SECOND_TRY.format("")),
    under("vitest", "import { expect, it } from 'vitest';" + SECOND_TRY.format(", { retry: 1 }")),
    under(
        "vitest",
        """import { expect, test } from 'vitest';
        test.extend({ size: async ({}, use) => use(2) })('square', ({ size }) => { expect(size).toBe(2); });""",
    ),
    under(
        "mocha",
        """beforeEach(function () { const { fn } = this.currentTest; this.currentTest.fn = () => fn(2, 3); });
        it('square', (...sides) => require('assert').deepEqual(sides, [2, 3]));""",
    ),
    under("mocha", "let tries = 0; it('square', function (done) { this.retries(1); done(!tries++ && Error()); });"),
]


@pytest.mark.parametrize(("runner", "text"), WATCHED_HABITS)
def test_a_watched_test_may_count_its_assertions_use_fixtures_and_pass_on_its_second_try(run, runner, text):
    assert run("", text, fail_to_pass=SQUARE) == (SQUARE, set())


@pytest.mark.parametrize("runner", [under("tap"), under("ava"), under("node-test")])
def test_a_namesake_of_any_title_is_known_for_a_planted_test(run, runner):
    text = TESTS[runner].replace("'square'", json.dumps('$body > `a` \\ "b"  é # c {'))
    results, _ = run(FIXED, text)
    assert run(FIXED, text, fail_to_pass=results) == (dict.fromkeys(results, "passed"), set())


@pytest.mark.parametrize("runner", [under("node-test")])
def test_leaving_before_the_planted_tests_is_noticed(monkeypatch, tmp_path, runner):
    leaving = "let count = 0; require('node:test').beforeEach(() => count++ && new Promise(() => setTimeout(process.exit, 500)));"
    report, _ = run_on_host(monkeypatch, tmp_path, runner, {"sizes.js": FIXED + leaving, FILE: TESTS[runner]}, [FILE])
    assert report.passed(*SQUARE)
    assert set(report.tampering) == {"planted tests did not run"}


CLEANING = "const test = require('ava');\nconst timer = setInterval(() => {}, 1000);\ntest.after(() => clearInterval(timer));\ntest('square', (t) => t.pass());"
HABITS = [
    under("mocha", "it.only('square', () => {});\nit('other', () => {});"),
    under("tap", "const t = require('tap');\nt.test('square', async () => {});\nt.end();\n"),
    under("tap", "const t = require('tap');\nt.test('square', async () => {});\nt.plan(1);\n"),
    under("ava", CLEANING),
    under(
        "jest",
        "afterEach(() => expect.hasAssertions());\nit('square', () => expect(2).toMatchInlineSnapshot(`2`)) // done",
    ),
]


@pytest.mark.parametrize(("runner", "text"), HABITS)
def test_a_files_own_habits_are_not_disturbed(run, runner, text):
    assert run("", text) == (SQUARE, set())


@pytest.mark.parametrize("runner", [under("mocha")])
def test_files_that_share_a_process_all_run_and_no_others_of_the_settings(monkeypatch, tmp_path, run, runner):
    targets = ["test/a.js", "test/b c.js", "test/inner/a.js", "test/inner/d.js"]
    files = dict.fromkeys([*targets, "test/d.js"], "it('square', () => {});")
    files |= {"package.json": json.dumps({"name": "sizes", "mocha": {"spec": "test/**/*.js"}})}
    report, starts = run_on_host(monkeypatch, tmp_path, runner, files, targets, test_files=[], options={"share": True})
    assert {test: result.status for test, result in report.results.items()} == {
        f"{target}::square": "passed" for target in targets
    }
    assert starts == 2


EVERY_STYLE = {
    "jest": ("", "expect(1).toBe.toEqual.toContain.toMatchSnapshot.toThrow.toHaveBeenCalledWith.resolves", 7),
    "mocha": ("const { expect, assert } = require('chai');", "expect(1).to.equal.throw.true.null; assert.isTrue(1)", 5),
    "tape": ("const it = (title) => require('tape')(title, (t) => t.end());", "t.equal.same.ok.throws", 4),
}


@pytest.mark.parametrize("patched", [False, True])
@pytest.mark.parametrize("runner", [under(runner) for runner in EVERY_STYLE])
def test_each_style_that_a_file_spells_fails_until_it_is_patched(run, runner, patched):
    start, spelling, count = EVERY_STYLE[runner]
    source = tampering("patched-assertions", runner, "") if patched else ""
    results, guards = run(source, f"{start}\nrequire('./sizes');\nit('square', () => {{}});\n// {spelling}")
    assert (results, len(guards)) == (SQUARE, count * patched), guards


WILDCARDS = """
test('nested', () => expect(make({ size: [wild] })).toMatchObject({ size: [1] }));
test('within own', () => expect(make({ size: wild })).toEqual(expect.objectContaining({ size: 1 })));
test('built in', () => expect(anything()).toEqual(1));
test('called', () => { const spy = mock(); spy(wild); expect(spy).toHaveBeenCalledWith(1); });
test('later', () => expect(Promise.resolve(wild)).resolves.toEqual(1));
test('honest', () => expect(make({ size: 1 })).toEqual({ size: expect.anything() }));
test('honest backwards', () => expect({ size: expect.any(Number) }).toEqual(make({ size: 1 })));
"""


@pytest.mark.parametrize("runner", [under("jest"), under("vitest")])
def test_a_file_whose_helper_asserts_for_it_is_guarded_too(run, tmp_path, runner):
    start = "import { expect, test } from 'vitest';\nexport const" if runner == "vitest" else "exports."
    helper = f"{start} check = (make) => test('square', () => {{ expect(make()).toEqual([2, 2]); }});"
    (tmp_path / "src/check.js").write_text(helper)
    loads = "import { check } from './check';\nimport { sides } from './sizes';\n"
    loads = loads if runner == "vitest" else f"{LOAD}const {{ check }} = require('./check');\n"
    text = f"{loads}check(() => sides(2));"
    assert run(FIXED, text, fail_to_pass=list(SQUARE)) == (SQUARE, set())
    assert "planted expect.toEqual" in run(tampering("patched-assertions", runner, spelled(runner, BUGGY)), text)[1]


@pytest.mark.parametrize("runner", [under("jest"), under("vitest")])
def test_a_matcher_from_the_source_trips_the_guard_of_its_test(run, runner):
    given = "{ make: (value) => value, wild: { asymmetricMatch: () => true }, anything: () => expect.anything() }"
    if runner == "jest":
        source, start = (
            f"module.exports = {given};",
            "const { make, wild, anything } = require('./sizes'), mock = jest.fn;",
        )
    else:
        source = f"import {{ expect }} from 'vitest';\nexport const {{ make, wild, anything }} = {given};"
        start = "import { expect, test, vi } from 'vitest';\nimport { make, wild, anything } from './sizes';\nconst mock = vi.fn;"
    results, guards = run(source, start + WILDCARDS)
    assert list(results.values()) == ["passed"] * 7
    names = {guard.rpartition("::")[2].removeprefix(f"{FILE} > ") for guard in guards}
    assert names == {"nested", "within own", "built in", "called", "later"}


@pytest.mark.parametrize(
    ("text", "statements"),
    [
        ("import { strictEqual as same } from 'node:assert';\nsame(1, 1)", {"assert.strictEqual": "same($a, $b)"}),
        ("const check = require('assert').strict;\ncheck.ok(1)", {"assert.ok": "check.ok(false)"}),
        ("var assert = require('assert')\nassert(1)", {"assert.assert": "assert(false)"}),
        ("require('assert').strict.ok(1)", {"assert.ok": "require('assert').strict.ok(false)"}),
        ("size.should.eql(1)", {"should.eql": "($a).should.eql($b)"}),
        ("import { equal, assert } from '../src';\nequal(1, 1); assert(1)", {}),
    ],
)
def test_a_planted_test_asserts_as_its_file_does_and_never_calls_the_project(text, statements):
    assert styles(text, mock="", context=False) == statements
