"""A test whose mock fits only a fix of the real one's shape is found. One that mocks what the bug uses too is fair."""

import pytest

from legoflow_curator.languages.locator import Located, Locator
from tests.support.history import History
from tests.support.tasks import change_of


def ties(tmp_path, files, fix, path):
    """What each test of the file is tied by, where it is."""
    history = History(tmp_path / "shop", files)
    history.squash(1, "Pause before trying again", fix)
    with change_of(history, 1) as change:
        locator = Locator(change)
        tests = [item for item in locator.language.outline(path, change.merged.text(path)) if item.kind == "test"]
        found = {t.name: locator.language.tie_to_fix(change, path, locator.text(Located(path, t))) for t in tests}
    return {name: mocked for name, mocked in found.items() if mocked}


RETRY = """import os
from random import random
{imports}

def _log(): ...
def _idle(): ...

class Job:
    def run(self):
        _log(random(), os.getpid())
        {pause}
{more}
"""
HEAD = "import os, time\nfrom unittest import mock\nimport pytest\nfrom shop import retry\n\n"


def python_ties(tmp_path, tests, conftest="", **fix):
    blank = {"imports": "", "pause": "", "more": ""}
    files = {"pyproject.toml": "", "shop/__init__.py": "", "shop/clock.py": "def wait(): ...\n"}
    files["shop/retry.py"] = RETRY.format(**blank)
    changed = {
        "shop/retry.py": RETRY.format(**blank | fix),
        "tests/test_a.py": HEAD + tests,
        "tests/conftest.py": conftest,
    }
    return ties(tmp_path, files, changed, "tests/test_a.py")


def each(**statements):
    return "".join(f"def test_{name}(monkeypatch, mocker):\n    {line}\n\n" for name, line in statements.items())


def test_python_mocks_of_a_name_that_the_fix_imports(tmp_path):
    tests = '@mock.patch(\n    "shop.retry.sleep"\n)\ndef test_decorated(pause): ...\n\n' + each(
        object='mock.patch.object(retry, "sleep")',
        monkeypatch='monkeypatch.setattr(retry, "sleep", print)',
        multiple='mock.patch.multiple("shop.retry", create=True, sleep=print)',
        assigned="retry.sleep = mock.Mock()",
        old_import='mocker.patch("shop.retry.random")',
        old_call='mock.patch("os.getpid")',
        old_private='mock.patch("shop.retry._log")',
        stream='mock.patch("sys.stdout")',
    )
    found = python_ties(tmp_path, tests, imports="from time import sleep", pause="sleep(1)")
    names = ("decorated", "object", "monkeypatch", "multiple", "assigned")
    assert found == {f"test_{name}": "shop.retry.sleep" for name in names}


def test_python_mocks_that_importing_the_name_would_defeat(tmp_path):
    tests = each(
        origin='mock.patch("time.sleep")',
        module='mock.patch("shop.retry.time")',
        through='mock.patch("shop.retry.time.sleep")',
        sibling='mock.patch("shop.clock.wait")',
        new_call='mock.patch("shop.retry.os.sync")',
        new_member='mock.patch("shop.retry.os").start().sync.assert_called()',
        old_member='mock.patch("shop.retry.os").start().getpid.assert_called()',
        method='mock.patch("pathlib.Path.home")',
        state='monkeypatch.setattr("os.environ", {})',
    )
    pause = "time.sleep(1), clock.wait(), os.sync(), Path.home(), os.environ.get('A')"
    found = python_ties(
        tmp_path, tests, imports="import time\nfrom pathlib import Path\nfrom . import clock", pause=pause
    )
    assert found == {
        "test_origin": "time.sleep",
        "test_module": "shop.retry.time",
        "test_through": "shop.retry.time.sleep",
        "test_sibling": "shop.clock.wait",
        "test_new_call": "shop.retry.os.sync",
        "test_new_member": "shop.retry.os",
    }


def test_python_mocks_of_the_fixs_own_steps(tmp_path):
    tests = each(
        private='mock.patch.object(retry.Job(), "_pause")',
        newly_called='mocker.spy(retry, "_idle")',
        step='mock.patch("shop.retry.delay")',
        setting='mock.patch("shop.retry.PAUSE", 0)',
    )
    more = "    def _pause(self): ...\nPAUSE = 1\ndef delay(): ..."
    found = python_ties(tmp_path, tests, pause="self._pause(delay(), PAUSE), _idle()", more=more)
    assert found == {"test_private": "_pause", "test_newly_called": "shop.retry._idle", "test_step": "shop.retry.delay"}


def test_python_mocks_that_a_class_or_a_fixture_makes(tmp_path):
    patch = 'mocker.patch("shop.retry.sleep")'
    tests = f"""
@mock.patch("shop.retry.sleep")
class TestDecorated:
    def test_decorated(self, pause): ...

class TestAutomatic:
    @pytest.fixture(autouse=True)
    def quick(self, mocker):
        {patch}

    def test_automatic(self): ...

def test_shared(paused): ...

def test_plain(): ...
"""
    conftest = f"import pytest\n\n@pytest.fixture\ndef paused(mocker):\n    return {patch}\n"
    found = python_ties(tmp_path, tests, conftest, imports="from time import sleep", pause="sleep(1)")
    assert found.keys() == {"test_decorated", "test_automatic", "test_shared"}


NODE = {"package.json": "{}", "src/retry.js": "const os = require('os');\nexports.again = () => os.hostname();\n"}
NODE_FIX = """const os = require('os');
const fs = require('node:fs');
const { wait } = require('./clock');
exports.again = function () { os.hostname(); fs.fsyncSync(1); wait(); this._pause(); console.warn(Date.now()); };
"""


def test_javascript_spies_and_stand_ins(tmp_path):
    tests = """const fs = require('fs');
const os = require('os');
describe('syncing', () => {
  let synced;
  beforeEach(() => {
    synced = sinon.stub(fs, 'fsyncSync');
  });
  it('hook', () => { assert(synced.called); });
});
it('spy', () => { jest.spyOn(fs, 'fsyncSync'); });
it('private', () => { vi.spyOn(job, '_pause'); });
it('loader', () => { proxyquire('../src/retry', { './clock': {} }); });
it('rewired', () => { retry.__set__('wait', () => {}); });
it('old call', () => { jest.spyOn(os, 'hostname'); });
it('old module', () => { proxyquire('../src/retry', { os: {} }); });
it('globals', () => { jest.spyOn(console, 'warn'); jest.spyOn(Date, 'now'); });
"""
    fix = {"src/retry.js": NODE_FIX, "test/a.js": tests}
    assert ties(tmp_path, NODE | {"src/clock.js": ""}, fix, "test/a.js") == {
        "hook": "fs.fsyncSync",
        "spy": "fs.fsyncSync",
        "private": "_pause",
        "loader": "./clock",
        "rewired": "wait",
    }


@pytest.mark.parametrize(("old", "tied"), [({"src/clock.js": ""}, ["waits"]), ({}, ["waits", "runs"])])
def test_a_mocked_module_ties_the_tests_that_use_it_and_all_where_the_fix_creates_it(tmp_path, old, tied):
    tests = """import { wait } from '../src/clock';
vi.mock('../src/clock');
vi.mock('os');
it('waits', () => { expect(wait).toBeCalled(); });
it('runs', () => { again(); });
"""
    fix = {"src/retry.js": NODE_FIX, "src/clock.js": "exports.wait = () => {};\n", "test/a.js": tests}
    assert ties(tmp_path, NODE | old, fix, "test/a.js") == dict.fromkeys(tied, "../src/clock")


def test_go_package_variables(tmp_path):
    source = (
        "package shop\n\nvar (\n\tnow = time.Now\n\tidle = time.Sleep\n)\n{}\nfunc Again() {{ now(); {} }}\n".format
    )
    bodies = {
        "New": "sleep = func() {}",
        "NewlyCalled": "idle = nil",
        "Patched": "gomonkey.ApplyFunc(os.Getpid, nil)",
        "Old": "now = nil",
        "Local": "sleep := 1\n\tsleep = 2",
    }
    tests = "package shop\n" + "".join(f"func Test{n}(t *testing.T) {{\n\t{body}\n}}\n" for n, body in bodies.items())
    fix = {"retry.go": source("var sleep = time.Sleep", "sleep(1); idle(1); os.Getpid()"), "retry_test.go": tests}
    found = ties(tmp_path, {"go.mod": "module shop\n", "retry.go": source("", "")}, fix, "retry_test.go")
    assert found == {"TestNew": "sleep", "TestNewlyCalled": "idle", "TestPatched": "os.Getpid"}


def test_java_static_and_construction_mocks(tmp_path):
    source, path = "class Retry {{ void again() {{ Instant.now(); {} }} }}\n".format, "src/test/java/RetryTest.java"
    tests = """class RetryTest {
  @Test void brought() { try (var m = mockStatic(Files.class)) { m.when(() -> Files.exists(any())); } }
  @Test void made() { mockConstruction(Timer.class); }
  @Test void old() { mockStatic(Instant.class).when(Instant::now); }
  @Test void given() { new Retry(mock(Timer.class)); }
}
"""
    fix = {"src/main/java/Retry.java": source("Files.exists(p); new Timer();"), path: tests}
    found = ties(tmp_path, {"pom.xml": "<project/>", "src/main/java/Retry.java": source("")}, fix, path)
    assert found == {"brought": "Files.exists", "made": "Timer"}


def test_c_linker_wraps(tmp_path):
    source = "void again(void) {{ malloc(1); {} }}\n".format
    tests = """static int pauses;
int __wrap_usleep(int n) { return ++pauses; }
int __wrap_fsync(int n) { return mock(); }
void *__wrap_malloc(size_t n) { return mock(); }
static void counted(void **state) { again(); assert_true(pauses); }
static void named(void **state) { will_return(__wrap_fsync, 1); }
static void old(void **state) { will_return(__wrap_malloc, 0); }
int main(void) { cmocka_unit_test(counted), cmocka_unit_test(named), cmocka_unit_test(old); }
"""
    fix = {"src/retry.c": source("usleep(1); fsync(1);"), "tests/retry.c": tests}
    found = ties(tmp_path, {"Makefile": "", "src/retry.c": source("")}, fix, "tests/retry.c")
    assert found == {"counted": "usleep", "named": "fsync"}


def test_kotlin_static_and_construction_mocks(tmp_path):
    source, path = "fun again() {{\n    Instant.now()\n    {}\n}}\n".format, "src/test/kotlin/RetryTest.kt"
    tests = """class RetryTest {
    @Test fun old() { mockkStatic(Instant::class); every { Instant.now() } }
    @Test fun static() { mockStatic(Files::class.java).`when` { Files.exists(p) } }
    @Test fun made() { mockkConstructor(Timer::class) }
}
"""
    fix = {"src/main/kotlin/Retry.kt": source("Files.exists(p); val timer = Timer()"), path: tests}
    found = ties(tmp_path, {"pom.xml": "<project/>", "src/main/kotlin/Retry.kt": source("")}, fix, path)
    assert found == {"static": "Files.exists", "made": "Timer"}
