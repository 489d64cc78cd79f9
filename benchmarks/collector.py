"""What the collector asks of GitHub for each PR that it collects, on the tests' loopback server.

Run it from the project's root: .venv/bin/python -m benchmarks.collector
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.support.collecting import collect
from tests.support.github_server import GitHubServer
from tests.support.github_world import Project, Pull


def history(length: int, one_in: int, chance: random.Random) -> list[Pull]:
    """Those that do not qualify fail in the usual ways, one of which shows only after the context is fetched."""
    failing = [
        {"files": ("README.md",)},
        {"files": ("shop/cart.py",)},
        {"files": ("requirements.txt",), "author_kind": "Bot"},
        {"lines": 4000},
        {"body": ""},
    ]
    return [
        Pull(number) if number % one_in == 0 else Pull(number, **chance.choices(failing, (5, 8, 4, 2, 1))[0])
        for number in range(1, length + 1)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repositories", type=int, default=20)
    parser.add_argument("--merged", type=int, nargs=2, default=(60, 1500), help="least and most merged PRs in each")
    parser.add_argument("--one-in", type=int, default=15, help="one merged PR in this many qualifies")
    options = parser.parse_args()
    chance = random.Random(0)
    projects = [
        Project(f"acme/shop{n}", history(chance.randint(*options.merged), options.one_in, chance), 40 * 4 ** (n % 5))
        for n in range(options.repositories)
    ]
    with GitHubServer(projects) as github, tempfile.TemporaryDirectory() as folder:
        wall, cpu = time.monotonic(), time.process_time()
        report = collect(github, Path(folder), repo_num=options.repositories)
        wall, cpu = time.monotonic() - wall, time.process_time() - cpu
    kept, requests = report["pools"]["python"]["prs"], len(github.asked)
    print(f"{kept:,} PRs collected of {kept + sum(report['dropped_prs'].values()):,} read")
    print(f"{requests:,} requests, {requests / kept:.2f} a PR: {dict(Counter(a.operation for a in github.asked))}")
    print(f"{github.points:,} rate-limit points, {github.points / kept:.2f} a PR")
    print(f"{wall:.1f} s, {cpu:.1f} s of CPU, the server's included")


if __name__ == "__main__":
    main()
