"""Small real git histories, with pull requests merged the ways that hosts merge them."""

import os
import subprocess
from datetime import UTC, datetime, timedelta

REPORT = (
    "The result that callers get back is wrong for some ordinary inputs, and nothing warns them of it. "
    "People who rely on the documented behaviour have to check each answer themselves, which is slow and easy to forget. "
    "Every such input should give the value that the documentation promises, while all other inputs keep their results. "
    "That includes the smallest and the largest values, empty ones, and those that lie exactly on a boundary. "
    "Programs that store these results have been saving wrong figures for months, and their reports do not add up. "
    "Nobody should need to change how they call the library, and no setting should be needed to get the right answer. "
    "The same input must always give the same output, whatever was asked before."
)
"""A body that is long enough to count as an instruction."""


class Link(str):
    """As a file's content: a symbolic link to this target."""


class Executable(str):
    """As a file's content: text with the executable bit."""


class History:
    """Files are given as {path: text, bytes, Link, Executable, or None to delete}."""

    def __init__(self, path, files=None, start=datetime(2024, 6, 3, 12, tzinfo=UTC)):
        self.path = path
        self.now = start
        path.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "--template=", "-b", "main")
        (path / ".git/info").mkdir(exist_ok=True)
        (path / ".git/info/attributes").write_text("* -text -filter\n")
        if files is not None:
            self.commit("Start the project", files)

    def git(self, *args):
        env = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        # Otherwise each commit starts one more process.
        env |= {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "maintenance.auto", "GIT_CONFIG_VALUE_0": "false"}
        for role in ("AUTHOR", "COMMITTER"):
            env |= {
                f"GIT_{role}_NAME": "Curator tests",
                f"GIT_{role}_EMAIL": "tests@example.invalid",
                f"GIT_{role}_DATE": self.now.isoformat(),
            }
        done = subprocess.run(["git", *args], cwd=self.path, env=env, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, message, files):
        for name, content in sorted(files.items(), key=lambda item: item[1] is not None):
            self._write(self.path / name, content)
        self.now += timedelta(minutes=1)
        self.git("add", "-A", "-f")
        said = self.git("-c", "core.abbrev=no", "commit", "--allow-empty", "--cleanup=verbatim", "-m", message)
        return said.partition("]")[0].split()[-1]

    def squash(self, number, title, files, body=""):
        return self.commit(f"{title} (#{number})\n\n{body}", files)

    def merge(self, number, title, files, body=""):
        self.git("checkout", "-q", "-b", f"pr-{number}")
        self.commit(f"{title}\n\n{body}", files)
        self.git("checkout", "-q", "main")
        message = f"Merge pull request #{number} from fork/pr-{number}\n\n{title}"
        self.git("merge", "-q", "--no-ff", "-m", message, f"pr-{number}")
        return self.git("rev-parse", "HEAD")

    def _write(self, path, content):
        if path.is_symlink() or path.is_file():
            path.unlink()
        if content is None:
            while (path := path.parent) != self.path and path.is_dir() and not any(path.iterdir()):
                path.rmdir()
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Link):
            path.symlink_to(content)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            path.chmod(0o755 if isinstance(content, Executable) else 0o644)
