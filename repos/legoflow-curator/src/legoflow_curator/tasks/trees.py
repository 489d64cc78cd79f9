"""The three trees of one of our tasks, from its folder and its image. No remote is asked."""

import io
import os
import re
import tarfile
from datetime import UTC, datetime
from pathlib import Path

from legoflow_curator.domain.outcome import BrokenTask, Halt, Reason
from legoflow_curator.domain.pull import PullRequest
from legoflow_curator.grader import paths
from legoflow_curator.grader.spec import Spec
from legoflow_curator.languages.classify import with_roles
from legoflow_curator.languages.layout import Layouts
from legoflow_curator.sandbox.container import Container
from legoflow_curator.sources.change import Change
from legoflow_curator.sources.git import EXECUTABLE, RAW_ATTRIBUTES, SYMLINK, Repo, Tree, decode
from legoflow_curator.sources.project import Project
from legoflow_curator.tasks.layout import TaskDir, read_whole
from legoflow_curator.tasks.metadata import read_metadata

_MISFIT = re.compile("(?i)patch does not apply|corrupt patch|no valid patches|exists? in index|patch fragment")
"""Git ends with one status for a patch that is wrong and for a disk that is full."""


def buggy_archive(container: Container) -> bytes:
    done = container.run(["git", "archive", "--output=/tmp/buggy.tar", "HEAD"], cwd=str(paths.SOURCE), timeout=600)
    archive = container.read("/tmp/buggy.tar")
    if done.code or archive is None:
        raise BrokenTask(f"The task's image has no repository in {paths.SOURCE}: {done.output}")
    return archive


def restore_change(task: TaskDir, buggy: bytes, folder: Path) -> Change:
    """`buggy` is that tree as a tar archive. The trees live in a new repository in `folder`, with no checkout."""
    repo = Repo(folder)
    repo.git("init", "--quiet", "--bare", "--template=")
    (folder / "info").mkdir()
    (folder / "info/attributes").write_text(f"{RAW_ATTRIBUTES}\n")
    base = _import_tree(repo, buggy)
    try:
        fixed = patched(base, read_whole(task.id, task.fix_patch))
        merged = patched(fixed, read_whole(task.id, task.test_patch))
    except Halt as error:
        if not _MISFIT.search(error.detail):
            raise
        raise Halt(Reason.INCOMPLETE, "Its patches do not fit the tree in its image.", error.detail) from error
    metadata = read_metadata(task)
    pr = PullRequest(
        repository=metadata.repository or task.id,
        number=metadata.pr_number or 0,
        base_commit=metadata.base_commit or "",
        merge_commit=metadata.merge_commit or "",
        merged_at=datetime.fromisoformat(metadata.merged_at) if metadata.merged_at else datetime.now(UTC),
        title="",
        root_commit=metadata.root_commit,
    )
    spec = Spec.from_json(task.spec.read_text())
    parts = {path: (task.test_files / path).read_bytes() for path in spec.parts}
    project = Project(with_roles(spec.conventions), Layouts(merged).packages)
    return Change(pr, metadata.language or "", base, fixed, merged, parts, "", project)


def patched(tree: Tree, patch: bytes) -> Tree:
    repo = tree.repo
    repo.git("read-tree", tree.name)
    if patch:
        repo.git("apply", "--cached", "--whitespace=nowarn", stdin=patch)
    return Tree(repo, decode(repo.git("write-tree")).strip())


def _import_tree(repo: Repo, archive: bytes) -> Tree:
    stream = [b"commit refs/heads/buggy\ncommitter Curator <> 0 +0000\ndata 0\n"]
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        for member in tar:
            if member.issym():
                mode, content = SYMLINK, os.fsencode(member.linkname)
            elif member.isfile() and (file := tar.extractfile(member)):
                mode, content = EXECUTABLE if member.mode & 0o100 else "100644", file.read()
            else:
                continue
            quoted = "".join(f"\\{byte:03o}" for byte in os.fsencode(member.name))
            stream += [f'M {mode} inline "{quoted}"\ndata {len(content)}\n'.encode(), content, b"\n"]
    repo.git("fast-import", "--quiet", stdin=b"".join(stream))
    return Tree(repo, "refs/heads/buggy")
