"""Commits, read from `git log`."""

from dataclasses import dataclass

from legoflow_curator.sources.git import Repo, decode

_FIELDS = ("%H", "%P", "%ae %at", "%ce", "%ct", "%B")


@dataclass(frozen=True, slots=True)
class Commit:
    id: str
    parents: tuple[str, ...]
    authorship: str
    """The author and the time of writing, which a rebase keeps."""
    committer: str
    time: int
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0].strip()

    @property
    def body(self) -> str:
        return self.message.partition("\n")[2].strip("\n")

    @property
    def is_merge(self) -> bool:
        return len(self.parents) > 1

    @property
    def fingerprint(self) -> tuple[str, str]:
        """The same for a commit and its rebased copy."""
        return self.authorship, self.subject


def root_commit(repo: Repo, commit: str) -> str:
    """Along first parents, so that merging in another project's history does not change it."""
    return repo.text("rev-list", "--first-parent", "--max-parents=0", commit).strip()


def read_commits(repo: Repo, revisions: list[str], *options: str) -> dict[str, Commit]:
    """The commits that `revisions` select, by id, newest first."""
    if not revisions:
        return {}
    command = ("log", "-z", "--date-order", "--encoding=UTF-8", f"--format={'%x00'.join(_FIELDS)}", *options, "--stdin")
    fields = decode(repo.git(*command, stdin="\n".join([*revisions, ""]).encode())).split("\0")
    commits = {}
    for start in range(0, len(fields) - 1, len(_FIELDS)):
        name, parents, authorship, committer, time, message = fields[start : start + len(_FIELDS)]
        text = message.replace("\r\n", "\n").strip()
        commits[name] = Commit(name, tuple(parents.split()), authorship, committer, int(time or 0), text)
    return commits
