"""A pull request with just enough of its repository to be worked on elsewhere: three trees and no history."""

from dataclasses import dataclass
from pathlib import Path

from legoflow_curator.domain.pull import PullRef, PullRequest
from legoflow_curator.sources.change import PERIOD_REF, last_release, period_commit
from legoflow_curator.sources.git import Repo


@dataclass(frozen=True)
class Parcel:
    pr: PullRequest
    pack: bytes
    release: str
    period: str
    """The last commit before its period, if there is one."""
    submodules: bytes

    @classmethod
    def of(cls, pr: PullRequest, clone: Repo, submodules: bytes = b"") -> "Parcel":
        period = period_commit(clone, pr)
        objects = clone.git("rev-list", "--objects", "--no-walk", pr.base_commit, pr.merge_commit, *period.split())
        pack = clone.git("pack-objects", "--stdout", "--quiet", stdin=objects)
        return cls(pr, pack, last_release(clone, pr.base_commit), period, submodules)

    def open(self, folder: Path) -> "OpenParcel":
        folder.mkdir(parents=True)
        repo = Repo(folder)
        algorithm = "sha256" if len(self.pr.base_commit) == 64 else "sha1"
        repo.git("init", "--quiet", "--bare", "--template=", f"--object-format={algorithm}")
        commits = sorted({self.pr.base_commit, self.pr.merge_commit, *self.period.split()})
        (folder / "shallow").write_text("".join(f"{commit}\n" for commit in commits))
        repo.git("index-pack", "--stdin", stdin=self.pack)
        repo.git("update-ref", f"refs/tags/{self.release}", self.pr.base_commit)
        if self.period:
            repo.git("update-ref", PERIOD_REF, self.period)
        return OpenParcel(self.pr, repo, self.submodules)


@dataclass(frozen=True)
class OpenParcel:
    pr: PullRequest
    repo: Repo
    archive: bytes

    def get(self, ref: PullRef) -> tuple[PullRequest, Repo]:
        return self.pr, self.repo

    def submodules(self, pr: PullRequest, clone: Repo) -> bytes:
        return self.archive
