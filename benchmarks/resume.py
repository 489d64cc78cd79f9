"""How long a resumed run takes to start, its memory, and what listing one more task costs, on large ledgers.

.venv/bin/python -m benchmarks.resume [PRS ...]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from legoflow_curator.domain.pull import PullRef
from legoflow_curator.runs.ledger import Ledger
from legoflow_curator.tasks.manifest import Manifest
from tests.support.cli import clean_env, command

FINISH = (
    "UPDATE prs SET status = 'rejected', reason = 'no-fail-to-pass', evidence = json_object('x', hex(zeroblob(200)))"
)
REPEATS = 5


def pull_requests(total: int) -> list[PullRef]:
    return [PullRef(f"acme/project{number % 2000}", number + 1) for number in range(total)]


def prepare(folder: Path, total: int) -> None:
    """Nine in ten are done. The rest have no clone, so a run gives up soon after it has begun."""
    refs = pull_requests(total)
    (folder / "ids.txt").write_text("".join(f"{ref.repository}:pr-{ref.number}\n" for ref in refs))
    ledger = Ledger(folder / "artifacts/state")
    ledger.enqueue(refs, "python")
    ledger.query(f"{FINISH} WHERE number % 10")
    ledger.close()


def resume(folder: Path) -> tuple[float, float, int]:
    """Seconds until the work is planned and until the first pull request is begun, and the peak memory in MB."""
    started = time.monotonic()
    arguments = command(folder, "create", "--input-ids-file", folder / "ids.txt", "--clones", folder, "--verbose")
    with subprocess.Popen(arguments, env=clean_env(folder / "home"), stdout=subprocess.PIPE, text=True) as run:
        planned, begun = (
            next(time.monotonic() - started for line in run.stdout if sign in line)
            for sign in ("to work on", ": source")
        )
        peak = Path(f"/proc/{run.pid}/status").read_text().partition("VmHWM:")[2].split()[0]
        run.terminate()
        run.communicate()
    return planned, begun, int(peak) // 1024


def listing_seconds(folder: Path, total: int) -> tuple[float, float]:
    """CPU seconds to list one more task as a run does, and to rewrite the file for a batch of them."""
    manifest = Manifest(folder / "tasks")
    manifest.replace(ref.task_id for ref in pull_requests(total))
    manifest.ids()
    started = time.process_time()
    for name in (f"acme__other-{number}" for number in range(REPEATS)):
        manifest.remove(name)
        if name not in manifest:
            manifest.add_soon(name)
    listed = time.process_time()
    manifest.settle()
    manifest.ids()
    return (listed - started) / REPEATS, time.process_time() - listed


def main() -> None:
    for total in [int(argument) for argument in sys.argv[1:]] or [10_000, 100_000, 1_000_000]:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            prepare(folder, total)
            planned, begun, peak = map(statistics.median, zip(*(resume(folder) for _ in range(REPEATS)), strict=True))
            size = os.path.getsize(folder / "artifacts/state/ledger.sqlite") / 1e6
            each, batch = listing_seconds(folder, total)
            print(
                f"{total:>9,} PRs: planned after {planned:.2f} s, first begun after {begun:.2f} s, {peak} MB of memory;"
                f" ledger {size:.0f} MB; in a manifest that long, {each:.3f} s to list one more, {batch:.2f} s a batch"
            )


if __name__ == "__main__":
    main()
