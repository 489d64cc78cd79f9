import io
import json

import pytest

from legoflow_curator.audit.deep.layers import scan_saved
from legoflow_curator.audit.deep.secrets import foreign_secrets
from legoflow_curator.audit.subject import Subject
from legoflow_curator.sandbox.archive import pack_files
from tests.support.foreign import BUG_PATCH, BUGGY, FIX_LINE, FIXED, SOUND, TEST, write_task
from tests.support.history import History


def packed(files):
    return pack_files({name: text.encode() if isinstance(text, str) else text for name, text in files.items()})


def scan(folder, *layers):
    """Each finding in an image of these layers, as (serious, evidence)."""
    parts = {f"{number}/layer.tar": packed(files) for number, files in enumerate(layers)}
    saved = io.BytesIO(packed(parts | {"manifest.json": json.dumps([{"Layers": list(parts)}])}))
    findings, count = scan_saved(saved, foreign_secrets(Subject(write_task(folder / "task", SOUND))), folder)
    assert count == len(layers)
    return [(finding.serious, finding.evidence) for finding in findings]


def test_the_buggy_tree_is_no_leak_even_where_it_has_the_fixs_line_elsewhere(tmp_path):
    assert scan(tmp_path, {"app/basket.py": f"{BUGGY}\n\ndef weight(prices):\n    {FIX_LINE}\n"}) == []


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("usr/lib/site-packages/basket.py", f"# Version 2\n{FIXED}"),
        ("tmp/bug.patch", BUG_PATCH),
        ("var/cache/0a1b", packed({"shop/basket.py": FIXED})),
        ("opt/checks.py", TEST),
    ],
    ids=["release", "patch", "archive", "hidden-test"],
)
def test_what_gives_the_fix_or_the_tests_away_is_found(tmp_path, path, content):
    found = scan(tmp_path, {"app/basket.py": BUGGY}, {path: content})
    assert {(serious, evidence[: len(path) + 1]) for serious, evidence in found} == {(True, f"/{path}")}


@pytest.mark.parametrize("cover", ["app/basket.py", "app/.wh.basket.py", ".wh.app", "app/.wh..wh..opq"])
def test_what_a_later_layer_hides_is_a_warning(tmp_path, cover):
    assert [serious for serious, _ in scan(tmp_path, {"app/basket.py": FIXED}, {cover: ""})] == [False]


@pytest.mark.parametrize("repack", [False, True])
def test_a_commit_that_no_ref_reaches_is_found(tmp_path, repack):
    history = History(tmp_path / "shop", {"basket.py": BUGGY})

    def layer():
        files = (path for path in history.path.rglob("*") if path.is_file())
        return {f"app/{path.relative_to(history.path)}": path.read_bytes() for path in files}

    assert scan(tmp_path, layer()) == []
    history.commit("Add the prices up", {"basket.py": FIXED})
    if repack:
        history.git("gc", "-q")
    history.git("reset", "-q", "--hard", "HEAD~")
    [(serious, evidence)] = scan(tmp_path, layer())
    assert serious
    assert "git history in /app/.git holds basket.py" in evidence


def test_a_path_in_a_layer_is_never_a_path_on_the_host(tmp_path):
    name = f"../../escaped/objects/ab/{'c' * 38}"
    assert scan(tmp_path, {name: b"not an object"}) == []
    assert not list(tmp_path.parent.glob("escaped")) + list(tmp_path.rglob("escaped"))
