"""Gives a project from before modules a go.mod, with the releases that existed at $AS_OF. It runs on Debian's Python.

Usage, in the repository: adopt.py IMPORT_PATH

A module proxy lists only tagged releases. A dependency that had none yet gets its first, or else its last commit.
"""

import os
import shutil
import subprocess
import sys
from bisect import bisect_right

_MOST_ROUNDS = 8


def go(*arguments: str, mode: str = "mod") -> list[str]:
    env = os.environ | {"GOFLAGS": f"-mod={mode}"}
    return subprocess.run(["go", *arguments], stdout=subprocess.PIPE, text=True, env=env, check=False).stdout.split()


def release(module: str) -> str:
    # To leave out the retracted ones, Go would read the latest go.mod, which may be too new for it.
    versions = [version for version in go("list", "-m", "-versions", "-retracted", module)[1:] if "-" not in version]

    def day(version: str) -> str:
        return "".join(go("list", "-m", "-f", '{{.Time.UTC.Format "2006-01-02T15:04:05Z"}}', f"{module}@{version}"))

    if versions:
        return versions[max(bisect_right(versions, os.environ["AS_OF"], key=day) - 1, 0)]
    return "".join(go("list", "-m", "-f", "{{.Version}}", f"{module}@latest"))


def require(package: str) -> None:
    """The module is the shortest start of the package's path that the proxy knows."""
    parts = package.split("/")
    for length in range(min(len(parts), 3 if parts[0] != "gopkg.in" else 2), len(parts) + 1):
        if version := release(module := "/".join(parts[:length])):
            go("mod", "edit", f"-require={module}@{version}")
            go("mod", "download", module)
            return


def main(path: str) -> None:
    go("mod", "init", path)
    shutil.rmtree("vendor", ignore_errors=True)
    asked: set[str] = set()
    for _ in range(_MOST_ROUNDS):
        go("mod", "download", "all")
        listed = go(
            "list", "-e", "-deps", "-test", "-f", "{{if not .Dir}}{{.ImportPath}}{{end}}", "./...", mode="readonly"
        )
        lacking = {"/".join(name.split("/")[:3]): name for name in listed if "." in name.partition("/")[0]}
        if not (fresh := sorted(lacking.keys() - asked)):
            break
        asked.update(fresh)
        for start in fresh:
            require(lacking[start])


if __name__ == "__main__":
    main(sys.argv[1])
