from datetime import UTC, datetime

import pytest

from legoflow_curator.domain.brief import Brief, Failure, GradedTest, Material, Secrets, Signature
from legoflow_curator.domain.pull import Issue, PullRequest
from legoflow_curator.instructions.extracted import describe, thinness
from legoflow_curator.instructions.release_notes import new_entries
from legoflow_curator.instructions.review import review

FAILURE = Failure(test="t", case_of="test_area", message="AssertionError: assert 5 == 6")
FINE = "The area of a rectangle is wrong: two by three gives five, and it must give six. "
BODY = ("box = shapes.Box(width=4, height=9)", "box.scale(factor=3, keep=True)", "size = box.area(unit='cm')")


def brief(title="Fix the area of a rectangle", body="", issues=(), **fields):
    pr = PullRequest(
        repository="acme/shapes",
        number=41,
        base_commit="b" * 40,
        merge_commit="9fceb02d" * 5,
        merged_at=datetime(2024, 1, 1, tzinfo=UTC),
        title=title,
        body=body,
        issues=issues,
    )
    secrets = Secrets(
        source_paths=("src/shapes/flat.py",),
        test_paths=("tests/test_flat.py",),
        test_names=("test_area",),
        test_lines=("def test_area(grid):", *BODY, "assert size == grid.cells(324)"),
        fix_lines=("return multiply(width, height, mode='exact')",),
        inner_names=("_cached_area",),
    )
    return Material(brief=Brief(pr=pr, language="python", **{"failures": (FAILURE,)} | fields), secrets=secrets)


def thin(material):
    return thinness(describe(material).instruction, material)


LEAKS = [
    'It should have `return multiply( width,height, mode="exact");` there.',
    "It must meet `assert size == grid.cells(324)` too.",
    "It has been like that since 9fceb02d was merged.",
    "More is told at https://example.com/acme/shapes/commit/abc today.",
    "The cause lies in src/shapes/flat.py somewhere.",
    "The cause lies in flat.py somewhere.",
    "That is why test_area is red now.",
    "The regression test shows it very well.",
]


@pytest.mark.parametrize("leak", [*LEAKS, "This PR mends it.", "See #41."])
def test_the_review_finds_each_kind_of_leak(leak):
    assert not review(FINE, brief())
    assert {finding.kind for finding in review(FINE + leak, brief())} == {"leak"}


@pytest.mark.parametrize("leak", LEAKS)
def test_a_leak_in_the_pull_requests_text_goes_and_the_rest_stays(leak):
    description = describe(brief(body=f"Areas come out too small. {leak} Squares suffer as well.\n\nFixes #12"))
    assert "Areas come out too small. Squares suffer as well.\n" in description.instruction
    assert "12" not in description.instruction
    assert not review(description.instruction, brief())


def test_the_review_wants_every_new_name_and_exact_message():
    demanding = brief(required_names=("volume",), required_messages=("sides must be positive",))
    assert [finding.kind for finding in review(FINE, demanding)] == ["omission", "omission"]
    assert not review(describe(demanding).instruction, demanding)


def test_a_feature_shows_its_signature_and_is_labelled():
    signature = Signature(name="volume", module="shapes.flat", text="def volume(a, b, c)", doc="The volume of a box.")
    description = describe(brief("feat(core): add volume for boxes and tests", signatures=(signature,)))
    assert description.instruction.startswith("# Add volume for boxes\n")
    assert "def volume(a, b, c)" in description.instruction
    assert (description.category, description.tags) == ("feature", ("python", "library", "general", "missing-api"))


def test_hostile_text_stays_text():
    text = 'Sizes like "{{ 7*7 }}" and $(id) and C:\\new and <script> break the area.'
    assert text in describe(brief(body=text)).instruction


def test_a_title_alone_needs_an_instruction_and_nothing_of_the_tests_stands_in_for_it():
    text = describe(brief(added_tests={"tests/test_flat.py": "+    assert area(2, 3) == 6"})).instruction
    assert ([finding.kind for finding in thinness(text, brief())], "assert" in text) == (["thin"], False)


@pytest.mark.parametrize(
    ("body", "is_enough"),
    [
        (FINE, True),
        ("Rectangles come out too small. `area(2, 3)` returns 5. It should return 6.", True),
        ("Previously, the area of a rectangle was wrong, and `area(2, 3)` failed with no warning at all.", False),
        ("`area(2, 3)` gives the sum of the two sides instead of their product, with no warning at all.", True),
        ("Use multiplication instead of addition when the area is computed, which is faster as well.", False),
        ("The area of a rectangle is reported as the sum of its sides, where it should be their product.", True),
        ("Take a floor of two by three. Ask for its area. The answer is five. It should be six.", True),
        ("The sides of a rectangle must be two numbers, of which the first is always its width.", False),
        ("Having `area` after `box`, instead of `box_area`, keeps the emphasis on the most important part.", False),
        ("The area of a box fails today, and that should perhaps be looked at by somebody with more time.", False),
        ("The cause is a sum. Additionally, a square gives 8 instead of 16, with no warning to its caller.", False),
        ("* tidy up the area code\n* add more cases for the area of squares\n* address comments on the area", False),
        ("The area is wrong because `_cached_area` adds the sides, and it should multiply them instead.", False),
    ],
)
def test_a_short_report_is_enough_and_an_account_of_the_work_is_not(body, is_enough):
    assert (not thin(brief(body=body))) == is_enough


def test_the_authors_account_of_the_cause_the_fix_and_the_testing_is_left_out():
    body = (
        f"## Problem\n\n{FINE}The cause is an addition. It should be a product.\n\n"
        "We mend it by using the operator module, like so:\n\n```python\nimport operator\n```\n\n"
        "## Solution\n\nThe sides are multiplied now.\n\n**Testing**\n\nIt was tried on three machines.\n\n"
        "## Expected\n\nA square of side four should give sixteen.\n"
    )
    told = describe(brief(body=body)).instruction.split("\n\n")[2:]
    assert told == [FINE.strip(), "A square of side four should give sixteen.\n"]


@pytest.mark.parametrize(
    "account",
    [
        "Walk the sides and take their product instead. That is exact for every size.",
        "This adds an explicit product call in the handler of the shape.",
        "Check that both sides are known before the product is taken.",
        "We now keep both sides.\n\nA square then has only one of them.",
        "The product is taken last; restore the sides if it overflows.",
        "This also updates the table of sides to hold both of them.",
        "Only take the product when a side is wrong",
        "The area of a box uses a product instead of a sum.",
        "Because of the default unit, each side is read twice.",
        "This will fix a couple of other bugs as well.",
    ],
)
def test_an_author_who_has_turned_to_the_work_is_read_no_further_but_for_what_is_wanted(account):
    wanted = "A square of side four should give sixteen.\n"
    told = describe(brief(body=f"{FINE}\n\n{account}\n\n{wanted}")).instruction.split("\n\n")[2:]
    assert told == [FINE.strip(), wanted]


def test_a_reporter_may_speak_of_what_they_did():
    report = "When I ask for the area of two by three, I get five. We expected six."
    assert report in describe(brief(issues=(Issue(number=3, title="Areas are wrong", body=report),))).instruction


@pytest.mark.parametrize("mark", ["", "* "])
def test_one_step_of_a_series_of_commits_does_not_describe_the_whole(mark):
    steps = [f"{mark}{step}" for step in ("Give boxes a depth too", "Mend the area of boxes", "Name the new unit")]
    series = "\n\n".join([*steps[:2], FINE, steps[2]])
    assert thin(brief(body=series))
    assert not thin(brief(body=f"{FINE}\n\n{series}"))


def test_a_sentence_does_not_end_at_an_abbreviation():
    body = f"The root cause is a sum of sides (e.g. `width`) that is taken for the area of the whole shape.\n\n{FINE}"
    assert describe(brief(body=body)).instruction.split("\n\n")[2:] == [FINE.strip() + "\n"]


def test_a_changelog_entry_that_was_only_corrected_tells_of_another_change():
    before = "- Boxes of any depth may be stacked on top of\n  one another, as long as they are flat.\n"
    corrected = "- Boxes of any depth may be stacked on top of one\n  another, as long as they are level.\n"
    entry = "- The area of a rectangle is the product of\n  its sides, rather than their sum."
    assert new_entries(corrected + entry, before) == entry


@pytest.mark.parametrize("title", ["Move the area into its own class", "The area uses operator.mul"])
def test_under_a_title_that_tells_of_the_work_only_an_issue_describes_the_problem(title):
    assert thin(brief(title, FINE))
    assert not thin(brief("Fix", FINE))
    assert not thin(brief(title, issues=(Issue(number=3, body=FINE),)))


@pytest.mark.parametrize(
    ("secrets", "names"),
    [
        ({"test_lines": ("check()",) * 40}, ()),
        ({"fix_lines": ("size = compute(width, height)",) * 12}, ()),
        ({"source_paths": ("a.py", "b.py", "c.py")}, ()),
        ({}, ("volume", "depth")),
    ],
)
def test_a_larger_change_needs_more_words(secrets, names):
    def larger(body):
        material = brief(body=body, required_names=names)
        return material.model_copy(update={"secrets": material.secrets.model_copy(update=secrets)})

    more = "A square of side four should give sixteen. A side of zero should give nothing, whatever the other is."
    assert "too short" in thin(larger(FINE))[0].detail
    assert not thin(larger(FINE + more))


def test_a_new_name_needs_only_a_wish():
    wish = "Floor layers have boxes too, and `volume` should give the product of all three sides."
    signature = Signature(name="volume", module="shapes", text="def volume(a, b, c)")
    assert thin(brief(body=wish))
    assert not thin(brief(body=wish, signatures=(signature,)))


@pytest.mark.parametrize(
    ("path", "named", "is_leak"),
    [
        ("include/shapes/flat.h", "shapes/flat.h", False),
        ("include/shapes/flat.h", "include/shapes/flat.h", True),
        ("include/shapes/detail/flat.h", "flat.h", True),
        ("src/flat.h", "flat.h", True),
        ("shapes.h", "shapes.h", False),
        ("flat.h", "flat.h", True),
        ("include/flat.c", "flat.c", True),
    ],
)
def test_a_header_that_users_include_may_be_named(path, named, is_leak):
    about = brief(readme="Include shapes.h first.").brief.model_copy(update={"language": "c"})
    material = Material(brief=about, secrets=Secrets(source_paths=(path,)))
    assert bool(review(f"{FINE}It shows with `{named}`.", material)) == is_leak


def test_a_tests_lines_in_a_row_are_a_copy_unless_a_reporter_wrote_them():
    example = "\n```python\n" + "\n".join(BODY).replace("'", '"') + "\n```\n"
    assert ["copies a hidden test" in finding.detail for finding in review(FINE + example, brief())] == [True]
    assert not review(FINE + example, brief(issues=(Issue(number=3, body=example),)))
    assert not review(f"{FINE}Try `{BODY[0]}`.", brief())


@pytest.mark.parametrize(
    ("sentence", "readme", "is_talk"),
    [
        ("The test client drops the cookie.", "", False),
        ("The test runner's output is cut.", "", False),
        ("The test fails today.", "", True),
        ("Make the tests pass.", "", True),
        ("The tests of a class run twice.", "A testing framework.", False),
        ("The hidden tests call it.", "A testing framework.", True),
    ],
)
def test_a_feature_with_test_in_its_name_is_no_talk_of_the_tests(sentence, readme, is_talk):
    assert bool(review(FINE + sentence, brief(readme=readme))) == is_talk


@pytest.mark.parametrize(
    ("title", "test", "topic"),
    [("Fix parsing of dates", "test_parse_date", "date-time"), ("Keep it up to date", "test_area", "general")],
)
def test_a_topic_needs_more_than_a_stray_word(title, test, topic):
    tags = describe(brief(title, "It needs a token.", tests=(GradedTest(name=test, ids=(test,)),))).tags
    assert tags == ("python", "library", topic, "wrong-result")
