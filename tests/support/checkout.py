"""A clean copy of the project, as a user or a plugin install gets it, and an environment for its scripts."""

import shlex
import shutil
import subprocess
import sys

from tests.support.cli import ROOT


def export(folder):
    """The files that git tracks or would track, and nothing that it ignores."""
    listing = ["git", f"--git-dir={folder}.git", f"--work-tree={ROOT}", "ls-files", "-z", "-o", "--exclude-standard"]
    subprocess.run(["git", "init", "-q", "--bare", f"{folder}.git"], check=True)
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")[:-1]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(ROOT / name, folder / name, follow_symlinks=False)
    return folder


def borrow_environment(checkout, folder):
    """Make `folder` the current environment of `checkout`: its engine, on the tests' packages, with no download."""
    source = shlex.quote(str(checkout / "repos/legoflow-curator/src"))
    (folder / "bin").mkdir(parents=True)
    for name, arguments in (("python", ""), ("legoflow-curator", "-P -m legoflow_curator")):
        script = folder / "bin" / name
        script.write_text(f'#!/bin/sh\nPYTHONPATH={source} exec {shlex.quote(sys.executable)} {arguments} "$@"\n')
        script.chmod(0o755)
    stamp = 'ROOT=$0 CURATOR_ENV=$1; . "$ROOT/scripts/lib/python.sh"; wanted_stamp > "$ENV_DIR/curator-stamp"'
    subprocess.run(["bash", "-c", stamp, checkout.resolve(), folder], check=True)
    return folder
