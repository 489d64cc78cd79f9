"""The order in which recipes are tried, and which probe is kept. Nothing is built."""

from types import SimpleNamespace

import pytest

from legoflow_curator.clock import Clock
from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.grader.report import Report, Result
from legoflow_curator.languages.locator import Locator
from legoflow_curator.probe import search
from legoflow_curator.tasks.results import Scope, TestResults
from tests.support.shapes import TESTS, fixed_shapes
from tests.support.tasks import change_of

BROKEN = Halt(Reason.INSTALL_FAILED, "It does not install.")


def recipe(name):
    return Recipe(runner="pytest", env={"NAME": name})


def results(*, lacking=""):
    """One fail-to-pass test and, where a tool is `lacking`, another that fails on both sides for want of it."""
    others = [Result("other", "failed", TESTS, message=f"lacks {lacking}")] if lacking else []
    after, before = (Report.of([Result("new", status, TESTS), *others]) for status in ("passed", "failed"))
    return TestResults(Scope((TESTS,)), (TESTS,), (after,), (before,), {"new": "code"})


@pytest.fixture
def find(tmp_path, monkeypatch):
    """Gives the names of the recipes tried, and the winner's. A recipe that `script` does not name fails to install."""
    with change_of(fixed_shapes(tmp_path), 1) as change:

        def run(script, saved=(), refusal=None):
            tried = []

            def detect(change):
                if refusal:
                    raise refusal
                return [recipe("detected"), recipe("variant")]

            def amend(change, old, log):
                return recipe(f"with-{log.rpartition('lacks ')[2]}") if "lacks " in log else None

            def probe(environment, task):
                tried.append(environment.recipe.env["NAME"])
                if isinstance(outcome := script.get(tried[-1], BROKEN), Halt):
                    raise outcome
                return outcome

            monkeypatch.setattr(search, "detection", SimpleNamespace(detect=detect, amend=amend))
            build = lambda recipe, folder, moment: SimpleNamespace(recipe=recipe, image="image")  # noqa: E731
            builder = SimpleNamespace(change=change, clock=Clock(), build=build)
            finder = search.Search(
                builder, SimpleNamespace(probe=probe, targets=id), Locator(change), tmp_path, tmp_path / "memory"
            )
            return tried, finder.run(map(recipe, saved)).environment.recipe.env["NAME"]

        yield run


def test_saved_recipes_come_first_then_the_detected_one_then_its_variants(find):
    assert find({"variant": results()}, saved=["mine", "agents"]) == (
        ["mine", "agents", "detected", "variant"],
        "variant",
    )


def test_the_search_ends_at_the_first_recipe_that_works(find):
    assert find({"mine": results(), "detected": results()}, saved=["mine"]) == (["mine"], "mine")


def test_an_amended_recipe_goes_next_and_a_later_pull_request_starts_with_it(find):
    script = {"detected": Halt(Reason.BUILD_FAILED, "It fails.", "lacks less"), "with-less": results()}
    assert find(script) == (["detected", "with-less"], "with-less")
    assert find(script, saved=["mine"]) == (["mine", "with-less"], "with-less")


@pytest.mark.parametrize("reason", [Reason.TIMEOUT, Reason.RESOURCE_LIMIT])
def test_a_good_probe_is_kept_when_an_amended_recipe_runs_out(find, reason):
    script = {"detected": results(lacking="less"), "with-less": Halt(reason, "It ran out.")}
    assert find(script) == (["detected", "with-less"], "detected")


def test_the_verdict_is_that_of_the_recipe_under_which_the_changed_tests_ran(find):
    def both_sides(status):
        run = Report.of([Result("new", status, TESTS, message="needs a library"), Result("old", "passed", TESTS)])
        return TestResults(Scope((TESTS,)), (TESTS,), (run,), (run,), {"new": "code"})

    with pytest.raises(Halt) as verdict:
        find({"detected": both_sides("skipped"), "variant": both_sides("passed")})
    assert verdict.value.reason is Reason.NO_FAIL_TO_PASS


def test_trouble_ends_the_search(find):
    with pytest.raises(Halt) as halt:
        find({"detected": Halt(Reason.REGISTRY, "No."), "variant": results()})
    assert halt.value.reason is Reason.REGISTRY


def test_after_a_timeout_one_more_recipe_is_tried_and_a_second_is_no_verdict(find):
    late = Halt(Reason.TIMEOUT, "No.")
    assert find({"detected": late, "variant": results()}) == (["detected", "variant"], "variant")
    with pytest.raises(Halt) as halt:
        find({"mine": late, "more": late, "detected": results()}, saved=["mine", "more"])
    assert halt.value.is_error


def test_a_languages_refusal_is_the_verdict_only_if_no_saved_recipe_works(find):
    refusal = Halt(Reason.NO_RECIPE, "A dependency is private.")
    assert find({"mine": results()}, saved=["mine"], refusal=refusal) == (["mine"], "mine")
    with pytest.raises(Halt, match="private"):
        find({}, saved=["mine"], refusal=refusal)


def test_the_verdict_has_the_cause_that_the_language_finds_in_a_log(find, monkeypatch):
    monkeypatch.setattr(type(search.load_language("python")), "explain", lambda _, log: "No plugin." * ("404" in log))
    with pytest.raises(Halt) as verdict:
        find({"detected": Halt(Reason.INSTALL_FAILED, "It does not install.", "plugin: 404")})
    assert verdict.value.detail == "It does not install. No plugin."
