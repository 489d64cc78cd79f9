"""The fields with which swebench's own harness runs a record: the task's pushed image, and its grader as a script."""

import base64
import gzip
import io
import json
import tarfile

from legoflow_curator.domain.outcome import BrokenTask
from legoflow_curator.files import MB, packaged
from legoflow_curator.grader import paths
from legoflow_curator.ownership import is_litter
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.overrides import published_image
from legoflow_curator.templating import render

HARNESS_COLUMNS = ("image", "eval_script", "log_parser", "eval_type")
_LARGEST = 32 * MB


def harness_fields(task: TaskDir, graded: tuple[list[str], list[str]]) -> dict[str, str]:
    """Empty for a task with no prebuilt image. `graded` has its fail-to-pass and its pass-to-pass tests."""
    if (image := published_image(task.read_toml())) is None:
        return {}
    names = {test: _one_line(test) for tests in graded for test in tests}
    files = {
        "verdicts.py": packaged("dataset/templates/swebench_verdicts.py").read_text(),
        "names.json": json.dumps(names),
    }
    archive = base64.encodebytes(_packed(task, files)).decode()
    return {
        "image": image,
        "eval_script": render("dataset/templates/swebench_eval.sh.j2", archive=archive, paths=paths),
        # Of swebench's parsers, this one takes a name whole, whatever spaces and brackets it has.
        "log_parser": "parse_log_gotest",
        "eval_type": "pass_and_fail",
        "FAIL_TO_PASS": json.dumps([names[test] for test in graded[0]]),
        "PASS_TO_PASS": json.dumps([names[test] for test in graded[1]]),
    }


def _one_line(test: str) -> str:
    """The harness reads its log by lines, as text, and looks anywhere in it for its own marks."""
    return test if test.isprintable() and ">>>>>" not in test else json.dumps(test).replace(">", r"\u003e")


def _packed(task: TaskDir, extra: dict[str, str]) -> bytes:
    """The same task always gives the same bytes."""
    found = sorted(path for path in task.tests.rglob("*") if path.is_file() and not is_litter(path.name))
    if any(path.is_symlink() for path in (task.tests, *found)):
        raise BrokenTask(f"{task.id}: its tests/ holds a symbolic link. Put a copy of its target in its place.")
    if sum(path.stat().st_size for path in found) > _LARGEST:
        raise BrokenTask(
            f"{task.id}: its tests are over the {_LARGEST // MB} MB that a record holds. Use the Harbor task."
        )
    files = {path.relative_to(task.tests).as_posix(): path.read_bytes() for path in found if path != task.test_patch}
    files |= {f"swebench/{name}": text.encode() for name, text in extra.items()}
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return gzip.compress(buffer.getvalue(), 6, mtime=0)
