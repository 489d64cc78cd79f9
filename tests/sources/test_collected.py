import json
import random

import pytest

from legoflow_curator.collection.journal import Journal, Visit
from legoflow_curator.collection.pool import Pool
from legoflow_curator.config.collection import Collection
from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.sources import collected
from legoflow_curator.sources.collected import LONGEST_LINE, Collected, CollectedFile, CollectedFolders

RECORD = {
    "format_version": 1,
    "repository": "Acme/Shop",
    "number": 7,
    "base_commit": "a" * 40,
    "merge_commit": "b" * 40,
    "merged_at": "2025-03-01T01:00:00+05:30",
    "title": "Fix the café\u2028total",
    "language": "python",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_context_beside_an_ids_file_is_read_however_it_was_saved(tmp_path, encoding):
    text = f"\r\n{json.dumps(RECORD, ensure_ascii=False)}\r\n"
    (tmp_path / "python_prs.jsonl").write_text(text, encoding=encoding)

    record = CollectedFolders(tmp_path / "no pools", tmp_path / "mine.txt").get("acme__shop-7")

    assert (record.title, record.merged_at.isoformat()) == (RECORD["title"], "2025-02-28T19:30:00+00:00")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"merge_commit": "--output=x"}, "line 1: merge_commit"),
        ({"number": float("inf")}, "line 1: it names no repository and number"),
        ({"title": "\ud800"}, "line 1: its text"),
        ({"repository": "acme/\ud800"}, "line 1: its repository is not an owner/name"),
        ({"merged_at": "0001-01-01T00:00:00+05:00"}, "line 1: merged_at"),
        ({"format_version": 2}, "Upgrade Curator"),
    ],
)
def test_a_bad_record_is_named_by_line(tmp_path, change, message):
    (tmp_path / "python_prs.jsonl").write_text(json.dumps(RECORD | change) + "\n")

    with pytest.raises(UsageError, match=message):
        CollectedFile(tmp_path / "python_prs.jsonl").get("acme__shop-7")


@pytest.mark.parametrize("name", ["python_prs.jsonl", "repositories.jsonl"])
@pytest.mark.parametrize(
    ("piece", "times", "message"),
    [("[", 200_000, "nested too deeply"), ("9", 5_000, "too long"), ("x", LONGEST_LINE + 1, "over the limit")],
)
def test_an_absurd_line_is_refused_and_left_as_it_is(tmp_path, name, piece, times, message):
    (tmp_path / name).write_text(piece * times)

    with pytest.raises(UsageError, match=f"line 1.*{message}"):
        Pool(tmp_path, "python"), Journal(tmp_path, Collection())

    assert (tmp_path / name).stat().st_size == times


def test_any_value_in_any_field_gives_a_record_or_a_clear_error(tmp_path):
    odd = [None, True, -1, 1.0, 10**400, float("nan"), "", "\ud800", "9" * 5000, [], [[1]], {}, {"a": None}, "\0"]
    chance, pool, journal = random.Random(12), tmp_path / "python_prs.jsonl", tmp_path / "repositories.jsonl"
    Journal(tmp_path, Collection()).record(Visit("acme/shop", "python"))
    sound = {
        pool: RECORD | {"stars": 1, "github_id": 1, "issues": [], "files": []},
        journal: json.loads(journal.read_text()),
    }
    opened, refusals = 0, []
    for _ in range(300):
        for path, record in sound.items():
            path.write_text(json.dumps(record | {chance.choice(list(record)): chance.choice(odd)}) + "\n")
        try:
            Journal(tmp_path, Collection()).unfinished("python")
            CollectedFile(pool).get("acme__shop-7")
            opened += 1
        except UsageError as error:
            refusals.append(str(error))

    assert 0 < opened < 300
    assert all(".jsonl, line 1" in refusal for refusal in refusals)


def fill(folder, *numbers):
    pool = Pool(folder, "python")
    pool.add([Collected(**RECORD | {"number": number, "title": f"Café {number}"}) for number in numbers])
    pool.store_index()
    return pool.context_path


def titles(file, *numbers):
    return [(record := file.get(f"acme__shop-{number}")) and record.title for number in numbers]


def test_a_pool_that_is_as_it_was_left_is_opened_added_to_and_looked_up_without_being_read(tmp_path, monkeypatch):
    fill(tmp_path, 1, 2)
    monkeypatch.setattr(collected, "read_records", None)

    path = fill(tmp_path, 2, 3)

    assert titles(CollectedFile(path), 1, 2, 3, 4) == ["Café 1", "Café 2", "Café 3", None]
    assert path.read_text().count("\n") == 3


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_an_edit_counts_for_a_reader_that_has_the_pool_open_and_for_the_next_collection(tmp_path, encoding, newline):
    opened = CollectedFile(path := fill(tmp_path, 1, 2, 3))
    rest = [json.dumps(json.loads(line), ensure_ascii=False) for line in path.read_text().splitlines()[1:]]
    path.write_text(newline.join(["", *rest]), encoding=encoding, newline="")

    assert titles(opened, 3, 2, 1) == titles(CollectedFile(path), 3, 2, 1) == ["Café 3", "Café 2", None]
    assert Pool(tmp_path, "python").numbers("acme/shop") == {2, 3}
    assert titles(CollectedFile(fill(tmp_path, 4)), 2, 3, 4) == ["Café 2", "Café 3", "Café 4"]


def test_an_edit_during_a_collection_is_not_hidden_by_its_index(tmp_path):
    path, pool = fill(tmp_path, 1, 2), Pool(tmp_path, "python")
    path.write_text(path.read_text().partition("\n")[2])
    pool.add([Collected(**RECORD)])
    pool.store_index()

    assert Pool(tmp_path, "python").numbers("acme/shop") == {2, 7}


@pytest.mark.parametrize("damage", ["", "[1, 2", '{"format_version": 2}'])
def test_an_index_that_cannot_be_read_is_made_again(tmp_path, damage):
    fill(tmp_path, 1, 2)
    sound = (index := tmp_path / ".python_prs.index").read_text()
    index.write_text(damage)

    assert Pool(tmp_path, "python").numbers("acme/shop") == {1, 2}
    assert index.read_text() == sound
