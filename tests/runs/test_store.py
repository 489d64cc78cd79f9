"""What a run, a quarantine and `validate` do to a task that is on disk already. The gates are toys."""

from dataclasses import replace

import pytest

from legoflow_curator.attempt import Finished
from legoflow_curator.audit.published import Originals
from legoflow_curator.domain.ledger import Outcome
from legoflow_curator.domain.options import Options
from legoflow_curator.domain.outcome import Reason, Status
from legoflow_curator.gates.registry import GATES, Gate
from legoflow_curator.runs.ledger import Ledger
from legoflow_curator.runs.listing import quarantine
from legoflow_curator.runs.store import TaskStore, contents
from legoflow_curator.runs.validation import Validator
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.manifest import Manifest
from legoflow_curator.tasks.metadata import update_metadata
from legoflow_curator.workspace import Workspace
from tests.support.datasets import make_task

NAME = "acme__widgets-1"


@pytest.fixture
def store(tmp_path):
    real = GATES[:]
    GATES[1:] = [Gate(name, "tests.support.toy_gates:tidy", ("solution",), round=1) for name in ("nop", "oracle")]
    workspace = Workspace(tmp_path)
    yield TaskStore(workspace, Ledger(workspace.state), Options(), "run")
    GATES[:] = real


def end(store, reason=None, *, with_task=True, resumed=False):
    """Commit what a run made of the pull request."""
    status = reason.status if reason else Status.VERIFIED
    outcome = Outcome(NAME, "acme/widgets", 1, status, "python", reason, stage="commit")
    staged = make_task(store.staging, listed=False) if with_task else None
    return store.commit(
        Finished(outcome, task=staged), store.ledger.get(NAME), contents(placed(store)) if resumed else None
    )


def placed(store):
    return TaskDir(store.workspace.tasks_folder("python") / NAME)


def validate(store, *, by_name=False, **options):
    validator = Validator(
        store.workspace, {}, "curator", ["nop", "oracle"], Originals([]), lambda: None, by_name, **options
    )
    return validator.validate(placed(store))


def set_aside(store):
    return list(store.root.glob("*/.set-aside/*/*"))


def test_a_task_is_replaced_only_while_it_is_as_it_was_written(store):
    end(store), end(store)
    assert not set_aside(store)
    update_metadata(placed(store), {"tags": ["mine"]})
    outcome = end(store)
    assert [store.workspace.portable(path) for path in set_aside(store)] == [outcome.evidence["set_aside"]]
    assert TaskDir(set_aside(store)[0]).read_toml()["metadata"]["tags"] == ["mine"]
    assert store.listed() == {NAME}


def test_edits_do_not_become_ours_by_passing_the_gates(store):
    end(store)
    (placed(store).root / "notes.md").write_text("mine")
    assert end(store, resumed=True).evidence["contents"] is None


@pytest.mark.parametrize("with_task", [False, True])
def test_an_error_leaves_a_verified_task_as_it_is(store, with_task):
    end(store)
    inode = placed(store).root.stat().st_ino
    assert end(store, Reason.MODEL, with_task=with_task).status is Status.ERROR
    assert (store.ledger.get(NAME).status, store.listed(), placed(store).root.stat().st_ino) == (
        "verified",
        {NAME},
        inode,
    )


def test_a_new_task_whose_writer_had_trouble_is_kept_unlisted(store):
    end(store, Reason.MODEL)
    assert (store.ledger.get(NAME).status, store.listed(), placed(store).toml.exists()) == ("error", set(), True)


def test_a_verdict_leaves_another_makers_task_of_the_same_name_listed(store):
    make_task(placed(store).root.parent, format_version=None).evidence.unlink()
    end(store, Reason.NO_TESTS, with_task=False)
    assert store.listed() == {NAME}


@pytest.mark.parametrize("reason", [Reason.QUARANTINED, Reason.NOT_SUBSTANTIAL, Reason.NO_FAIL_TO_PASS])
def test_what_no_gate_checks_outlives_an_error_and_any_validation(store, reason):
    end(store)
    if reason is Reason.QUARANTINED:
        quarantine(store.workspace, {placed(store): "Weak."})
    else:
        end(store, reason, with_task=False)
    end(store, Reason.DOCKER, with_task=False)
    fix = placed(store).fix_patch.read_text()
    placed(store).fix_patch.write_text("FIXME")
    assert not validate(store).passed
    placed(store).fix_patch.write_text(fix)
    result = validate(store, by_name=True)
    assert (result.passed, reason in result.detail, store.listed(), store.ledger.get(NAME).reason) == (
        True,
        True,
        set(),
        reason,
    )


def test_a_task_that_a_user_unlisted_comes_back_only_by_name(store):
    end(store)
    Manifest(placed(store).root.parent).remove(NAME)
    assert (validate(store).passed, store.listed()) == (True, set())
    assert (validate(store, by_name=True).passed, store.listed()) == (True, {NAME})


def test_a_task_that_lacks_its_fix_is_unlisted(store):
    end(store)
    placed(store).fix_patch.unlink()
    assert (validate(store).reason, store.listed()) == ("incomplete-task", set())


@pytest.mark.parametrize("damage", ["link", "record"])
def test_a_task_that_cannot_be_read_is_an_error_and_stays_listed(store, tmp_path, damage):
    end(store)
    task = placed(store)
    if damage == "link":
        task.instruction.symlink_to(task.instruction.rename(tmp_path / "elsewhere.md"))
    else:
        task.record.write_text("damaged")
        GATES[-1] = replace(GATES[-1], reads=(task.record.name,))
    result = validate(store)
    assert (result.reason, result.error, store.listed()) == ("unreadable-task", True, {NAME})


def test_a_pass_with_more_time_than_the_task_allows_verifies_nothing(store):
    end(store)
    task = placed(store)
    Manifest(task.root.parent).remove(NAME)
    task.fix_patch.write_text(f"{task.fix_patch.read_text()}\n")
    evidence = task.evidence.read_bytes()
    result = validate(store, by_name=True, timeout_multiplier=2)
    assert (result.passed, "verifies nothing" in result.detail) == (True, True)
    assert (store.listed(), task.evidence.read_bytes()) == (set(), evidence)
    assert (validate(store, by_name=True, timeout_multiplier=0.5).passed, store.listed()) == (True, {NAME})
    task.fix_patch.write_text("FIXME")
    assert (validate(store, timeout_multiplier=2).passed, store.listed()) == (False, set())


def test_queued_tasks_count_towards_the_cap_in_every_run(store, monkeypatch):
    monkeypatch.setattr("legoflow_curator.tasks.manifest.LONG", 1)
    runs = [replace(store, options=Options(cap=3), run_id=name, batches=True) for name in "ab"]
    statuses = []
    for number, run in enumerate(runs * 2, start=1):
        outcome = Outcome(f"acme__widgets-{number}", "acme/widgets", number, Status.VERIFIED, "python")
        staged = make_task(run.staging, number=number, listed=False)
        statuses.append(run.commit(Finished(outcome, task=staged), None).status)
    path = Manifest(placed(store).root.parent).path

    assert (statuses, path.read_text().split()) == (["verified"] * 3 + ["pending"], [NAME])
    store.settle()
    assert path.read_text().split() == [f"acme__widgets-{number}" for number in (1, 2, 3)]
