from legoflow_curator.environments.frozen import SharedFreeze
from legoflow_curator.environments.period import own_moment
from legoflow_curator.languages import load_language
from tests.support.java_projects import GRADLE, MAVEN, MONEY, TESTS, shop
from tests.support.tasks import change_of


def shared(history, number):
    with change_of(history, number) as change:
        recipe = next(load_language("java").recipes(change))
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
