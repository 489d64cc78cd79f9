"""How long a resumed run takes to reach its first pull request, and its memory, on large ledgers.

.venv/bin/python -m benchmarks.resume [PRS ...]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from legoflow_curator.runs.ledger import Ledger
from legoflow_curator.sources.model import PullRef
from tests.support.cli import clean_env, command

FINISH = (
    "UPDATE prs SET status = 'rejected', reason = 'no-fail-to-pass', evidence = json_object('x', hex(zeroblob(200)))"
)


def measure(folder: Path, total: int) -> str:
    """Nine in ten are done. The rest have no clone, so the run gives up as soon as it has begun."""
    refs = [PullRef(f"acme/project{number % 2000}", number + 1) for number in range(total)]
    ids = folder / "ids.txt"
    ids.write_text("".join(f"{ref.repository}:pr-{ref.number}\n" for ref in refs))
    ledger = Ledger(folder / "artifacts/state")
    ledger.enqueue(refs, "python")
    ledger.query(f"{FINISH} WHERE number % 10")
    ledger.close()
    started = time.monotonic()
    arguments = command(folder, "create", "--input-ids-file", ids, "--clones", folder)
    with subprocess.Popen(arguments, env=clean_env(folder / "home"), stdout=subprocess.PIPE, text=True) as run:
        next(line for line in run.stdout if "to work on" in line)
        seconds = time.monotonic() - started
        run.stdout.read()
        usage = os.wait4(run.pid, 0)[2]
    return f"{total:>9,} PRs: the work is planned after {seconds:.2f} s; peak memory {usage.ru_maxrss // 1024} MB"


def main() -> None:
    for total in [int(argument) for argument in sys.argv[1:]] or [10_000, 100_000]:
        with tempfile.TemporaryDirectory() as folder:
            print(measure(Path(folder), total))


if __name__ == "__main__":
    main()
