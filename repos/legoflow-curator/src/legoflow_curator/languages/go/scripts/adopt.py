"""Gives a project from before modules a go.mod, with the releases that existed at $AS_OF. It runs on Debian's Python.

Usage, in the repository: adopt.py IMPORT_PATH

A module proxy lists only tagged releases. A dependency that had none yet gets its first, or else its last commit.
"""

import os
import re
import shutil
import subprocess
import sys
from bisect import bisect_right
from urllib.error import HTTPError
from urllib.request import urlopen

_MOST_ROUNDS = 8


def go(*arguments: str, mode: str = "mod") -> list[str]:
    env = os.environ | {"GOFLAGS": f"-mod={mode}"}
    return subprocess.run(["go", *arguments], stdout=subprocess.PIPE, text=True, env=env, check=False).stdout.split()


def releases(module: str) -> list[str]:
    """Go itself lists none where the module's latest go.mod is too new for it."""
    proxy = re.split("[,|]", go("env", "GOPROXY")[0])[0].rstrip("/")
    path = re.sub("[A-Z]", lambda capital: f"!{capital[0].lower()}", module)
    try:
        with urlopen(f"{proxy}/{path}/@v/list", timeout=120) as answer:
            listed = answer.read().decode().split()
    except HTTPError as refusal:
        if refusal.code >= 500:
            raise
        return []
    tagged = (version for version in listed if "-" not in version)
    return sorted(tagged, key=lambda version: [int(number) for number in re.findall(r"\d+", version)])


def release(module: str) -> str:
    versions = releases(module)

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
    # A later one must list the dependencies of its dependencies too, or no package can be listed.
    go("mod", "edit", "-go=1.16")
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
