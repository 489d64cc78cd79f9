"""A long manifest, whose new ids wait in a queue for its next rewrite."""

import itertools
import os
from pathlib import Path

import pytest

from legoflow_curator.tasks.manifest import Manifest
from tests.support.datasets import make_task

EARLIER = [f"acme__a-long-name-{number:05}" for number in range(3000)]


class Killed(BaseException):
    pass


@pytest.fixture
def manifest(tmp_path):
    (manifest := Manifest(tmp_path)).replace(EARLIER)
    return manifest


def test_many_tasks_are_listed_at_once_and_cost_one_rewrite(manifest):
    new, before = [f"acme__new-{number}" for number in range(5, 0, -1)], manifest.path.stat().st_ino
    for name in new:
        manifest.add_soon(name)

    assert (manifest.path.stat().st_ino, Manifest(manifest.folder).own_ids()) == (before, EARLIER + new)
    assert new[0] in Manifest(manifest.folder)
    manifest.settle()
    assert manifest.path.read_text().split() == EARLIER + sorted(new)


def test_a_short_manifest_is_written_at_once(tmp_path):
    for name in ("b-1", "a-1"):
        Manifest(tmp_path).add_soon(name)
    assert Manifest(tmp_path).path.read_text() == "a-1\nb-1\n"


def test_half_a_queued_line_lists_no_other_task(manifest):
    manifest.add_soon("acme__new-7")
    manifest.add_soon("acme__new-123")
    (queue,) = manifest.folder.glob("*.queue")
    queue.write_bytes(queue.read_bytes()[:-2])

    assert manifest.ids() == [*EARLIER, "acme__new-7"]
    manifest.add_soon("acme__new-8")
    assert manifest.ids() == [*EARLIER, "acme__new-7", "acme__new-8"]


def test_a_stop_at_any_step_of_a_removal_loses_no_task_and_brings_none_back(manifest, monkeypatch):
    for fatal in itertools.count():
        manifest.replace(EARLIER)
        for name in ("acme__bad-1", "acme__good-1"):
            manifest.add_soon(name)
        steps, rewritten = itertools.count(), []

        def stopping(real, steps=steps, fatal=fatal, rewritten=rewritten):
            def step(path, *arguments, **options):
                if next(steps) == fatal:
                    raise Killed
                real(path, *arguments, **options)
                rewritten.append("acme__good-1" in (text := manifest.path.read_text()) and "acme__bad-1" not in text)

            return step

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", stopping(Path.replace))
            patch.setattr(Path, "unlink", stopping(Path.unlink))
            try:
                manifest.remove("acme__bad-1")
                break
            except Killed:
                pass
        assert manifest.ids() == [*EARLIER, *["acme__bad-1"] * (not any(rewritten)), "acme__good-1"]
    assert (fatal > 3, manifest.ids()) == (True, [*EARLIER, "acme__good-1"])


def test_an_edit_by_hand_counts_at_once_even_if_it_keeps_the_size_and_the_time(manifest):
    assert EARLIER[7] in manifest
    status = manifest.path.stat()
    manifest.path.write_text(manifest.path.read_text().replace(EARLIER[7], f"#{EARLIER[7][1:]}"))
    os.utime(manifest.path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert EARLIER[7] not in manifest


def test_another_makers_task_counts_as_ours_once_it_has_evidence(manifest):
    task = make_task(manifest.folder)
    task.expected.unlink()
    evidence = task.evidence.rename(manifest.folder / "aside")
    assert task.id not in manifest.own_ids()
    evidence.rename(task.evidence)
    assert task.id in manifest.own_ids()
