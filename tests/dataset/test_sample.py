from collections import Counter
from datetime import date

import pytest

from legoflow_curator.dataset.exclusions import Ruling, save_exclusions
from legoflow_curator.dataset.pool import Item, load_pool
from legoflow_curator.dataset.request import Request
from legoflow_curator.dataset.sample import take_sample, write_sample
from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.tasks.metadata import Metadata
from legoflow_curator.workspace import Workspace
from tests.support.datasets import invoke, make_task


def item(number, label="easy", language="python", repository="a/b", **facts):
    metadata = Metadata(difficulty_label=label, language=language, repository=repository, **facts)
    return Item(f"task-{number}", metadata, {"instance_id": f"task-{number}"})


# Mostly easy and mostly Python, over 30 repositories.
SKEWED = [
    item(n, (["easy"] * 5 + ["medium", "hard"])[n % 7], ["go", "rust", "python"][min(n % 5, 2)], f"o/r{n % 30}")
    for n in range(630)
]


def drawn(items=SKEWED, **request):
    return take_sample(items, Request(**request))


def tally(items, field):
    return Counter(getattr(each.metadata, field) for each in items)


def test_a_skewed_pool_gives_a_level_sample():
    sample = drawn(size=90)
    chosen = sample.splits["all"]
    assert set(tally(chosen, "difficulty_label").values()) == set(tally(chosen, "language").values()) == {30}
    assert len({(each.metadata.difficulty_label, each.metadata.language) for each in chosen}) == 9
    assert sample.shortfalls == []


def test_the_seed_alone_decides():
    assert drawn(size=20, seed=1).splits == drawn(SKEWED[::-1], size=20, seed=1).splits != drawn(size=20, seed=2).splits


def test_the_cap_is_never_exceeded_and_the_shortfall_names_it():
    sample = drawn(size=100, max_per_repo=2)
    assert set(tally(sample.splits["all"], "repository").values()) == {2}
    assert sample.shortfalls[0] == "Drew 60 of 100: 630 qualify, and at most 2 may come from one repository."


def test_a_scarce_value_is_named_and_the_others_fill_in():
    sample = drawn([item(0, "hard"), *(item(n) for n in range(1, 20))], size=10)
    assert tally(sample.splits["all"], "difficulty_label") == {"easy": 9, "hard": 1}
    assert sample.shortfalls == ["An even share by difficulty is 5, but hard has 1 (of 1 in the pool)."]


def test_filters_say_what_the_pool_lacks_and_unmeasured_strength_is_not_zero():
    items = [item(1, test_strength=0.0, tags=("CLI",)), item(2, tags=("cli",)), item(3, test_strength=1.0)]
    sample = drawn(items, languages=("python", "java"), tags=("cli",), min_strength=0)
    assert sample.splits["all"] == items[:1]
    assert sample.shortfalls[0] == "No qualifying task has the language java."
    assert sample.shortfalls[1].startswith("Left out 1 with no test strength")


DATED = [
    item(1, merged_at="2024-12-31T23:30:00-02:00", license="MIT", instruction_source="model", solve_rate=0.0),
    item(2, merged_at="2025-01-01T00:30:00+02:00", license="MIT OR GPL-3.0", solve_rate=0.5, solver="a"),
    item(
        3, merged_at="2025-03-01", license="GPL-3.0 AND MIT", instruction_source="extracted", solve_rate=1.0, solver="b"
    ),
    item(4),
]


@pytest.mark.parametrize(
    ("asked", "numbers", "said"),
    [
        ({"merged_after": date(2025, 1, 1)}, [1, 3], "Left out 1 with no known merge date."),
        ({"merged_before": date(2025, 1, 1)}, [2], "Left out 1 with no known merge date."),
        ({"merged_after": date(2025, 3, 1)}, [3], "Left out 1 with no known merge date."),
        ({"licenses": ("mit", "isc")}, [1, 2], "No qualifying task has the licence isc."),
        ({"licenses": ("mit", "gpl-3.0")}, [1, 2, 3], "Left out 1 with no known licence."),
        ({"instruction_sources": ("model",)}, [1], "Left out 2 with no known instruction source."),
        ({"max_solve_rate": 0}, [1], "Left out 1 with no solve rate. `analyze` measures it."),
        ({"min_solve_rate": 0.5}, [2, 3], "The solve rates are of different solvers, so they do not compare: a; b."),
    ],
)
def test_a_filter_takes_what_is_known_to_meet_it(asked, numbers, said):
    sample = drawn(DATED, **asked)
    assert [each.id for each in sample.splits["all"]] == [f"task-{number}" for number in numbers]
    assert said in sample.shortfalls


def test_a_sample_is_level_over_the_bands_of_solve_rate():
    rates = [0.0] * 50 + [1.0] * 30 + [0.1, 0.3333, 0.4, 0.5, 0.6667, 0.9]
    sample = drawn([item(n, solve_rate=rate) for n, rate in enumerate(rates)], size=10, by=("solve_rate",))
    bands = sample.report()["splits"]["all"]["counts"]["solve_rate"]
    assert bands == dict.fromkeys(("never", "seldom", "sometimes", "often", "always"), 2)


def test_the_command_reads_its_filters_as_they_are_typed(tmp_path):
    merged = Workspace(tmp_path).merged
    wanted = {"license": "Apache-2.0 WITH LLVM-exception", "solve_rate": 0.25, "merged_at": "2025-02-01T00:00:00Z"}
    for number, change in enumerate([{}, {"license": "ISC"}, {"solve_rate": 1}, {"merged_at": "2020-01-01"}], 1):
        make_task(merged, number=number, **wanted | change)
    options = (
        "--license",
        "mit, apache-2.0 WITH llvm-exception",
        "--max-solve-rate",
        0.9,
        "--merged-after",
        "2025-01-01",
    )
    report = invoke(tmp_path, "sample", *options, "--instruction-source", "Extracted", "--by", "solve-rate", "--json")
    assert (report["splits"]["all"]["tasks"], report["request"]["merged_after"]) == (["acme__widgets-1"], "2025-01-01")
    assert "Write it as 2025-06-30" in invoke(tmp_path, "sample", "--merged-after", "01/02/2025", expect=2)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"by": ("colour",)}, "Cannot balance by 'colour'"),
        ({"test_fraction": 20}, "between 0 and 1"),
        ({"test_fraction": 0.5}, "two repositories"),
        ({"test_fraction": 0.5, "size": 1}, "a task on each side"),
        ({"instruction_sources": ("human",)}, "does not know 'human'"),
        ({"min_solve_rate": 0.6, "max_solve_rate": 0.5}, "must not be above"),
        ({"merged_after": date(2025, 1, 1), "merged_before": date(2024, 1, 1)}, "must be earlier"),
        ({"difficulties": ("hard",)}, "No qualifying task has the difficulty hard"),
    ],
)
def test_an_impossible_request_is_refused(asked, message):
    with pytest.raises(UsageError, match=message):
        drawn([item(1), item(2)], **asked)


def test_a_sample_of_records_is_a_dataset_of_records(tmp_path):
    sample = drawn(size=3)
    write_sample(sample, tmp_path)
    assert [each.id for each in load_pool(tmp_path).items] == [each.id for each in sample.splits["all"]]


def test_the_command_leaves_out_excluded_broken_and_changed_tasks(tmp_path):
    workspace = Workspace(tmp_path)
    tasks = [
        make_task(workspace.merged, f"acme/r{number}", number, merged_at=f"2024-0{number}-20") for number in range(1, 6)
    ]
    tasks[0].toml.write_text("[")
    tasks[1].test_script.write_text("exit 0")
    save_exclusions(workspace, {"bench": Ruling(repositories={"acme/r3"})})
    arguments = ("sample", "-n", 4, "--language", "py", "--test-after", "2024-05-01", "--json")
    report = invoke(tmp_path, *arguments, expect=1)
    assert [problem.partition(":")[0] for problem in report["problems"]] == [tasks[0].id, tasks[1].id]
    written = [each.id for name in ("train", "test") for each in load_pool(tmp_path / "artifacts/sample" / name).items]
    assert (sorted(written), report["excluded"]) == ([tasks[3].id, tasks[4].id], 1)
