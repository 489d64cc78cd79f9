import json
import random
import re
from datetime import date

import pytest

from legoflow_curator.dataset.pool import Item
from legoflow_curator.dataset.request import Request
from legoflow_curator.dataset.sample import take_sample
from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.tasks.metadata import Metadata
from tests.support.datasets import invoke, write_jsonl

NEW_YEAR = date(2025, 1, 1)


def item(repository, number=1, root=None, **facts):
    name = f"{(repository or 'x').replace('/', '__')}-{number}"
    return Item(name, Metadata(repository=repository, root_commit=root, **facts), {"instance_id": name})


def pool(repositories, each=3):
    """Every third repository records no root commit."""
    return [
        item(f"o/r{r}", n, f"{r:040x}" if r % 3 else None, language=["go", "c"][n % 2], merged_at=f"{2023 + n}-06-01")
        for r in range(repositories)
        for n in range(1, each + 1)
    ]


def sides(items, pins=(), **request):
    sample = take_sample(items, Request(**{"test_fraction": 0.3} | request), pins=pins)
    return {each.id: side for side, split in sample.splits.items() for each in split}


@pytest.mark.parametrize("seed", range(3))
def test_no_task_changes_sides_as_the_pool_grows_or_the_request_narrows(seed):
    large = pool(200)
    settled = sides(large, seed=seed)
    assert sides(random.Random(seed).sample(large, 150), seed=seed).items() <= settled.items()
    assert sides(large, seed=seed, size=50, languages=("go",), max_per_repo=1).items() <= settled.items()
    assert 0.2 < list(settled.values()).count("test") / len(large) < 0.4
    assert len({(name.rpartition("-")[0], side) for name, side in settled.items()}) == 200


def test_the_rule_is_the_same_in_every_release():
    assert [name for name, side in sides(pool(12, 1)).items() if side == "test"] == ["o__r0-1", "o__r4-1", "o__r5-1"]


def test_a_size_is_shared_out_by_the_fraction_and_each_side_is_level():
    sample = take_sample(pool(200, 4), Request(size=120, test_fraction=0.25, by=("language",)))
    counts = {side: split["counts"]["language"] for side, split in sample.report()["splits"].items()}
    assert counts == {"train": {"c": 45, "go": 45}, "test": {"c": 15, "go": 15}}


def test_forks_stay_together_and_a_new_fork_moves_nothing():
    parents = [each for each in pool(60, 1) if each.metadata.root_commit]
    forks = [item(f"a/fork{n}", root=each.metadata.root_commit) for n, each in enumerate(parents)]
    before, after = sides(parents), sides(parents + forks)
    assert (
        [after[each.id] for each in forks]
        == [after[each.id] for each in parents]
        == [before[each.id] for each in parents]
    )


def test_a_repository_whose_new_tasks_record_a_root_stays_where_it_was_and_its_fork_joins_it():
    old = [item(f"o/r{r}") for r in range(40)]
    new = [item(name, 2, f"{r:040x}") for r in range(40) for name in (f"O/R{r}", f"a/fork{r}")]
    before, after = sides(old), sides(old + new)
    assert [after[each.id] for each in new] == [before[each.id] for each in old for _ in range(2)]
    assert before.items() <= after.items()


def test_what_could_leak_is_left_out_and_what_cannot_be_known_is_said():
    sample = take_sample([*pool(12, 1), item(None)], Request(test_fraction=0.3))
    assert sample.shortfalls[:2] == [
        "Left out 1 with no known repository, which could leak across the split.",
        "No task records the root commit of o/r0, o/r3, o/r6, o/r9, so a fork of one counts as another repository.",
    ]


def test_an_empty_side_is_refused_with_a_seed_that_works():
    with pytest.raises(UsageError, match=r"The test side would be empty.* --seed \d+ puts 3 in test") as refusal:
        sides(pool(2), test_fraction=0.1, seed=1)
    seed = int(re.search(r"--seed (\d+)", str(refusal.value))[1])
    assert list(sides(pool(2), test_fraction=0.1, seed=seed).values()).count("test") == 3
    with pytest.raises(UsageError, match="not forks of each other"):
        sides([item("a/b", root="1"), item("c/d", root="1")])


def test_a_split_by_date_puts_the_later_tasks_in_test():
    items = [*pool(1), item("o/undated"), item("o/midnight", merged_at="2025-01-01T00:00:00Z")]
    assert sides(items, test_fraction=None, test_after=NEW_YEAR) == {
        "o__r0-1": "train",
        **dict.fromkeys(("o__r0-2", "o__r0-3", "o__midnight-1"), "test"),
    }
    with pytest.raises(UsageError, match=r"train side would be empty.*from 2024-06-01 to 2026-06-01"):
        sides(items, test_fraction=None, test_after=date(2020, 1, 1))


def test_with_both_splits_the_test_side_is_later_and_of_other_repositories():
    by_repository, by_date = sides(pool(30)), sides(pool(30), test_fraction=None, test_after=NEW_YEAR)
    assert sides(pool(30), test_after=NEW_YEAR) == dict(by_repository.items() & by_date.items())


def test_a_pin_holds_for_a_fork_whose_parent_has_left_the_pool():
    forks = [item(f"a/fork{r}", root=f"{r:040x}") for r in range(20)]
    pin = {side: {f"o/r{r}": [f"{r:040x}"] for r in range(odd, 20, 2)} for odd, side in enumerate(("train", "test"))}
    assert sides(forks, [pin]) == {each.id: ("train", "test")[r % 2] for r, each in enumerate(forks)}


def test_forks_that_were_pinned_apart_lose_their_test_side_and_nothing_moves():
    items = [item("a/parent", root="1"), item("b/fork", root="1"), item("c/other", root="2")]
    pin = {"train": {"a/parent": []}, "test": {"b/fork": [], "c/other": []}}
    assert sides(items, [pin]) == {"a__parent-1": "train", "c__other-1": "test"}


def records(path, repositories):
    return write_jsonl(path, [{"instance_id": f"o__r{r}-1", "root_commit": f"{r:040x}"} for r in repositories])


def tasks_of(report, side):
    return set(report["splits"][side]["tasks"])


def first_format(folder, train, test):
    """As a sample.json is that lists no sides."""
    splits = {side: {"tasks": [f"o__r{r}-7" for r in some]} for side, some in (("train", train), ("test", test))}
    folder.mkdir(parents=True)
    record = {"format_version": 1, "request": {"seed": 0, "test_fraction": 0.5}, "splits": splits}
    (folder / "sample.json").write_text(json.dumps(record))
    return folder


def test_a_pin_is_handed_on_through_a_sample_that_lacks_its_repositories(tmp_path):
    old = first_format(tmp_path / "old", range(10), range(10, 20))
    invoke(tmp_path, "sample", records(tmp_path / "few.jsonl", [0, 10]), "--pin", old, "--output", tmp_path / "few")
    options = ("--pin", tmp_path / "few/sample.json", "--seed", 5, "--json")
    report = invoke(tmp_path, "sample", records(tmp_path / "all.jsonl", range(20)), *options)
    assert tasks_of(report, "test") == {f"o__r{r}-1" for r in range(10, 20)}


def test_the_sample_that_is_replaced_pins_the_next_unless_the_split_is_another(tmp_path):
    first_format(tmp_path / "artifacts/sample", range(10), range(10, 20))
    arguments = ("sample", records(tmp_path / "all.jsonl", range(20)), "--test-fraction", 0.5, "--dry-run", "--json")
    assert tasks_of(invoke(tmp_path, *arguments), "train") == {f"o__r{r}-1" for r in range(10)}
    assert invoke(tmp_path, *arguments, "--seed", 1)["pinned_by"] == []


def test_a_pin_whose_sides_are_misspelt_goes_by_its_tasks(tmp_path):
    path = first_format(tmp_path / "old", range(10), range(10, 20)) / "sample.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"sides": {"Test": {"o/r10": []}}}))
    report = invoke(tmp_path, "sample", records(tmp_path / "all.jsonl", range(20)), "--pin", path, "--json")
    assert tasks_of(report, "test") == {f"o__r{r}-1" for r in range(10, 20)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not JSON"),
        ("[]", "is no sample's record"),
        ('{"format_version": 9, "request": {}, "splits": {}}', "newer Curator"),
        ('{"format_version": 1, "request": {}, "splits": {"all": {"tasks": []}}}', "is not split"),
        ('{"format_version": 1, "request": {"test_after": "2025-01-01"}, "splits": SIDES}', "--test-after 2025-01-01"),
        ('{"format_version": 1, "request": {"test_fraction": 0.5}, "splits": SIDES}', "whose repository is not known"),
    ],
)
def test_a_pin_that_pins_nothing_is_refused(tmp_path, text, message):
    (tmp_path / "pin.json").write_text(text.replace("SIDES", '{"train": {"tasks": ["odd"]}, "test": {"tasks": []}}'))
    with pytest.raises(UsageError, match=message):
        invoke(tmp_path, "sample", records(tmp_path / "all.jsonl", range(9)), "--pin", tmp_path / "pin.json")
