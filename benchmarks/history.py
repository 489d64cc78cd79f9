"""What a long git history and a large pool cost `collect` and `farm`, in CPU time and memory, git's included.

.venv/bin/python -m benchmarks.history [--merges 2000 20000] [--pool 100000]
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

from tests.support.cli import clean_env, command
from tests.support.long_history import write_long_history


def measure(label: str, workspace: Path, *arguments: object) -> float:
    """Runs the real command, and gives its CPU seconds."""
    environment = clean_env(workspace / "home")
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(command(workspace, *arguments), env=environment, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        if process.returncode:
            raise SystemExit(output.read())
    seconds = usage.ru_utime + usage.ru_stime
    print(f"{label:<64}{seconds:>7.1f} s of CPU{usage.ru_maxrss / 1024:>7.0f} MB", flush=True)
    return seconds


def whole_history(folder: Path, merges: int) -> float:
    repository, workspace = write_long_history(folder / f"shop{merges}.git", merges), folder / f"workspace{merges}"
    caps = {"repositories": [str(repository)], "max_prs_per_repo": merges, "max_prs_scanned_per_repo": merges}
    workspace.mkdir()
    (workspace / "config.yaml").write_text(json.dumps({"runtime_info": {"input": {"pr_collection": caps}}}))
    seconds = measure(f"collect, all of {merges:,} merges", workspace, "collect")
    kept = (workspace / "artifacts/collected_prs/python_pr_ids.txt").read_text().count("\n")
    print(f"  {kept:,} kept")
    measure("  farm --dry-run, which lists them", workspace, "farm", repository, "--dry-run")
    return seconds


def large_pool(folder: Path, records: int) -> None:
    repository, workspace = write_long_history(folder / "small.git", 8), folder / "large"
    pools = workspace / "artifacts/collected_prs"
    pools.mkdir(parents=True)
    shared = {"format_version": 1, "merged_at": "2025-03-01T12:00:00Z", "title": "Fix", "language": "python"}
    with (pools / "python_prs.jsonl").open("w") as context, (pools / "python_pr_ids.txt").open("w") as ids:
        for number in range(1, records + 1):
            name, commits = f"acme/shop{number // 50}", dict.fromkeys(("base_commit", "merge_commit"), f"{number:040x}")
            record = shared | commits | {"repository": name, "number": number, "body": "word " * 520}
            print(json.dumps(record), file=context)
            print(f"{name}:pr-{number}", file=ids)
    size = (pools / "python_prs.jsonl").stat().st_size / 1e6
    collect = ("collect", "--repo", repository)
    measure(f"collect, on a pool of {size:.0f} MB that has no index yet", workspace, *collect)
    measure("collect, with nothing to do", workspace, *collect)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--merges", type=int, nargs="*", default=[2000, 20_000])
    parser.add_argument("--pool", type=int, default=100_000, help="records in the large pool; 0 leaves it out")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        costs = [whole_history(Path(name), merges) for merges in options.merges]
        if len(costs) > 1:
            print(f"{options.merges[-1]:,} cost {costs[-1] / costs[0]:.1f} times what {options.merges[0]:,} do")
        if options.pool:
            large_pool(Path(name), options.pool)


if __name__ == "__main__":
    main()
