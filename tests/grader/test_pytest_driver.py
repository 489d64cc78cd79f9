from legoflow_curator.grader.channel import inherited_channel
from tests.support.host import HostShell, run_on_host

TESTS = """import pytest

@pytest.mark.parametrize("text", ["a b", "c", "d"])
def test_text(text):
    assert text == "c"

def test_other():
    pass
"""


def test_only_named_tests_run_and_a_failure_tells_its_cause(monkeypatch, tmp_path):
    named = [f"test_a.py::test_text[{text}]" for text in ("a b", "c", "d")]
    report, _ = run_on_host(
        monkeypatch, tmp_path, "pytest", {"test_a.py": TESTS}, ["test_a.py"], tests=named, skip=named[2:]
    )

    assert [(test.id, test.status) for test in report.results.values()] == [(named[0], "failed"), (named[1], "passed")]
    assert report.results[named[0]].message.startswith("AssertionError: assert 'a b' == 'c'")
    assert not report.broken


def test_when_time_runs_out_the_rest_of_each_file_that_was_begun_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(HostShell, "timed_out", property(lambda _: True, lambda *_: None), raising=False)
    files = {
        "conftest.py": "def pytest_collection_modifyitems(items):\n    items.sort(key=lambda item: item.name)\n",
        "test_a.py": "def test_1(): pass\ndef test_4(): pass\n",
        "test_b.py": "import os\ndef test_2(): pass\ndef test_3(): os._exit(1)\n",
        "test_c.py": "def test_5(): pass\n",
    }
    report, _ = run_on_host(monkeypatch, tmp_path, "pytest", files, list(files)[1:])
    assert report.unreached == ["test_b.py::test_3", "test_a.py::test_4"]


def test_a_line_without_the_channels_stamp_is_no_event():
    with inherited_channel() as channel:
        channel.stream.write(f'{{"event": "test"}}\nnoise{channel.stamp}{{"event": "finish"}}\n'.encode())
        assert channel.events() == [{"event": "finish"}]
