"""For seeded random trees and changes, a task's files rebuild both trees exactly.

The commands are the task's own: its Dockerfile's source stage, its solve.sh and its grader, moved to a host folder.
"""

import os
import pwd
import random
import re
import shutil
import subprocess

import pytest

from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.environments.context import BuildContext
from legoflow_curator.grader import paths, submission, tree
from legoflow_curator.grader.runner import load_runner
from legoflow_curator.sources.diffs import leave_out, read_changes
from legoflow_curator.tasks.assemble import write_solution
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.tests_folder import make_spec, write_tests
from tests.support.history import Executable, History, Link
from tests.support.tasks import change_of

FOLDERS = ["", "", "lib/", "lib/deep/", "tests/", "tests/data/", "lib/tests/", "a b/", "-rf/", "swap/", "tests/swap/"]
NAMES = ["a.txt", "b.png", "swap", "lib", "-n", "a b", " lead", "trail ", "ünï", 'q"uote', "back\\slash", "new\nline"]
NAMES += ["$(id)", "{{ x }}", "*", ":(top)x", "tab\t", os.fsdecode(b"latin\xe9"), ".gitignore", ".gitattributes"]
LINES = [b"same", b"same", b"", b"trailing  ", b"\ttab", b"--- a/x", b"+++ b/x", b"@@ -1 +1 @@", b"diff --git a/x b/x"]
LINES += [b"$Id$", b"$Format:%H$", b"\xe9", b"\\ No newline at end of file", b"\x0c"]
ATTRIBUTES = ["* text=auto", "* text eol=crlf", "* export-ignore", "* export-subst ident", "* -diff", "* binary"]
ATTRIBUTES += ["* working-tree-encoding=UTF-16", "* filter=lfs diff=lfs", "* whitespace=trailing-space"]
RECIPE = Recipe(runner="pytest")
GIT = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def content(rng, path):
    if path.endswith((".gitattributes", ".gitignore")):
        return rng.choice(ATTRIBUTES if path.endswith("butes") else ["*", "*.png", "tests/"]).encode() + b"\n"
    ending = rng.choice([b"\n", b"\n", b"\r\n", b"\r"])
    text = ending.join(rng.choices(LINES, k=rng.randrange(20))) + rng.choice([ending, b""])
    link = Link(rng.choice(["a.txt", "lib", "../outside", "/nowhere", "."]))
    return rng.choice([text, text, text, b"\x89PNG\0" + rng.randbytes(200), b"", link, Executable("#!/bin/sh\r\ntrue")])


def put(files, path, value):
    """A file takes the place of a folder of its name, and a folder that of a file."""
    for other in [other for other in files if other.startswith(f"{path}/") or path.startswith(f"{other}/")]:
        del files[other]
    files[path] = value


def mutate(rng, files):
    path, old = rng.choice(sorted(files) or ["a.txt"]), None
    fresh = rng.choice(FOLDERS) + rng.choice(NAMES)
    match rng.choice(["add", "add", "remove", "rename", "rewrite", "edit", "mode", "to-folder", "to-file"]):
        case "remove":
            files.pop(path, None)
        case "rename" if ".git" not in fresh and (old := files.pop(path, None)) is not None:
            put(files, fresh, old)
        case "rewrite":
            put(files, path, content(rng, path))
        case "edit" if isinstance(old := files.get(path), bytes):
            files[path] = old[: len(old) // 2] + rng.choice([b"\n", b"x\r\n", b" "]) + old[len(old) // 2 :]
        case "mode" if isinstance(old := files.get(path), Executable):
            files[path] = old.encode()
        case "to-folder" if ".git" not in path:
            put(files, f"{path}/inner", content(rng, "inner"))
        case "to-file" if "/" in path:
            put(files, path.rpartition("/")[0], content(rng, "file"))
        case _:
            put(files, fresh, content(rng, fresh))


def trees(seed):
    rng, files = random.Random(seed), {}
    for path in (rng.choice(FOLDERS) + rng.choice(NAMES) for _ in range(25)):
        put(files, path, content(rng, path))
    buggy = dict(files)
    for _ in range(20):
        mutate(rng, files)
    return buggy | {"core.py": b"x = 1\r\n"}, files | {"core.py": b"x = 2", "test_core.py": b"import core\n"}


def described(files):
    return {path: (type(value), value.encode() if isinstance(value, str) else value) for path, value in files.items()}


def on_disk(root):
    found = {}
    for path in tree.walk(root, lambda folder: folder == ".git"):
        file = tree.read(root / path)
        found[path] = (Link if file.link else Executable if file.executable else bytes, file.content)
    return found


def shell(script, cwd):
    done = subprocess.run(["bash", "-ec", script], cwd=cwd, env=GIT, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode(errors="replace")


def make_task(folder, buggy, merged):
    history = History(folder / "origin")
    (history.path / ".git/info/attributes").write_text("* -text -filter -ident -working-tree-encoding\n")
    history.commit("Start", buggy)
    for path in history.path.iterdir():
        if path.name != ".git":
            tree.remove(path)
    history.squash(1, "Change", merged)
    task = TaskDir(folder / "task")
    with change_of(history, 1) as change:
        context = BuildContext(task.environment, change, RECIPE, "base")
        context.write_base()
        context.write_source()
        context.write_task()
        write_solution(task, change)
        write_tests(task, change, spec := make_spec(change, RECIPE, [], 60))
        return task, spec, context.render("repository.sh")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("CURATOR_TEST_SEEDS", "40"))))
def test_the_bug_patch_the_fix_and_the_tests_rebuild_both_trees(seed, tmp_path, monkeypatch):
    buggy, merged = trees(seed)
    task, spec, make_repository = make_task(tmp_path, buggy, merged)
    pristine, source = tmp_path / "out/pristine", tmp_path / "app/src"

    stage = re.search(r"(?s)RUN (mkdir -p /out.*?)\n\n", task.dockerfile.read_text())[1]
    shell(
        re.sub(r"(?<= )/(in|out)\b", lambda m: str(task.environment if m[1] == "in" else pristine.parent), stage), "/"
    )
    assert on_disk(pristine / "src") == described(buggy)

    shutil.copytree(pristine / "src", source, symlinks=True)
    shell(f"{make_repository}\ngit ls-files -z > ../../tracked; cp -a .git {pristine}/src", source)
    shell(task.solve_script.read_text().replace("/app/src", ".").replace("/solution", str(task.solution)), source)
    exported = shutil.copytree(source, tmp_path / "exported", symlinks=True)
    shell(f"git apply --whitespace=nowarn {task.test_patch}", exported)
    assert on_disk(exported) == described(merged)

    places = {"APP": source.parent, "SOURCE": source, "PRISTINE": pristine, "TESTS": task.tests}
    for name, place in (places | {"TRACKED": tmp_path / "tracked"}).items():
        monkeypatch.setattr(paths, name, place)
    monkeypatch.setattr(tree, "_solver", lambda: pwd.getpwuid(os.getuid()))
    submission.prepare(spec, load_runner(spec))
    assert on_disk(source) == described(merged)

    fix = task.fix_patch.read_bytes()
    for file in (file for file in read_changes(fix).files if file.hunks):
        assert with_short_ranges(leave_out(file, 0, ())) == with_short_ranges(fix)


def with_short_ranges(patch):
    """Git writes a length of 1 as nothing, and unidiff as `,1`."""
    return re.sub(rb"(?m)^@@ .*? @@", lambda found: found[0].replace(b",1 ", b" "), patch)
