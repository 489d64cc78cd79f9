import json

import pytest

from legoflow_curator.environments.frozen import SharedFreeze
from legoflow_curator.environments.period import own_moment
from legoflow_curator.languages import load_language
from tests.support.history import REPORT, History
from tests.support.java_projects import GRADLE, MAVEN, MONEY, TESTS, shop
from tests.support.tasks import change_of


def shared(history, number):
    with change_of(history, number) as change:
        recipe = next(load_language(change.language).recipes(change))
        return SharedFreeze.of(history.path.parent / "frozen", change, recipe, "toolchain", own_moment(change))


def change_again(history, number, files):
    changed = (MONEY, f"{TESTS}/CartTest.java")
    longer = {path: (history.path / path).read_text() + f"class More{number} {{}}\n" for path in changed}
    history.squash(number, "Show more amounts", longer | files)


def test_pull_requests_share_a_freeze_until_a_pom_changes(tmp_path):
    history = shop(tmp_path / "shop", MAVEN)
    change_again(history, 2, {})
    change_again(history, 3, {"cart/pom.xml": MAVEN["cart/pom.xml"].replace("4.13.2", "4.13.1")})
    (tmp_path / "first").mkdir()
    (tmp_path / "first/artifacts.lock").write_text("junit:junit:4.13.2\n")

    for _ in range(2):
        shared(history, 1).keep(tmp_path / "first")

    assert shared(history, 2).restore(tmp_path / "second")
    assert (tmp_path / "second/artifacts.lock").read_text() == "junit:junit:4.13.2\n"
    assert not shared(history, 3).restore(tmp_path / "third")


def test_gradle_is_asked_every_time(tmp_path):
    assert shared(shop(tmp_path / "shop", GRADLE), 1) is None


MANIFEST = {
    "name": "sums",
    "version": "1.0.0",
    "scripts": {"test": "mocha"},
    "devDependencies": {"mocha": "^10.1.0", "prettier": "^3.0.0", "helper": "file:vendor/helper.tgz"},
}
PNPM = {"pnpm-lock.yaml": "lockfileVersion: '9.0'\n"}


def two_fixes(folder, between, lock=PNPM):
    files = {"package.json": json.dumps(MANIFEST), "index.js": "exports.sum = 0;\n", "vendor/helper.tgz": "one"}
    history = History(folder / "sums", files | lock)
    for number in (1, 2):
        fix = {"index.js": f"exports.sum = {number};\n", f"test/{number}/sum.js": "it('sums', () => {});\n"}
        history.squash(number, "Fix the sum", fix, REPORT)
        if number == 1:
            history.commit("Update", between)
    return [shared(history, number) for number in (1, 2)]


@pytest.mark.parametrize(
    ("between", "same"),
    [
        ({"package.json": json.dumps(MANIFEST | {"version": "1.0.1"})}, True),
        ({"eslint.config.js": "require('prettier');\n"}, True),
        ({"format.js": "require('prettier/standalone');\n"}, False),
        ({"package.json": json.dumps(MANIFEST | {"dependencies": {"left-pad": "1"}})}, False),
        ({"pnpm-lock.yaml": "lockfileVersion: '9.0'\npackages: {}\n"}, False),
        ({".npmrc": "node-linker=hoisted\n"}, False),
        ({"patches/mocha.patch": "a patch\n"}, False),
        ({"vendor/helper.tgz": "two"}, False),
    ],
)
def test_a_locked_node_project_shares_a_freeze_until_something_changes_that_it_reads(tmp_path, between, same):
    first, second = two_fixes(tmp_path, between)
    assert first and second and (first == second) == same


def test_npm_goes_by_the_date_and_is_asked_every_time(tmp_path):
    assert two_fixes(tmp_path, {"README.md": "Sums.\n"}, {"package-lock.json": "{}"}) == [None, None]
