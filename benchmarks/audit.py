"""How long the static audit takes. Run it with .venv/bin/python -m benchmarks.audit [TASKS] [FOLDER].

The pool is copies of a sound and a flawed task of another maker's, and of the real tasks in FOLDER if one is given.
"""

import os
import shutil
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from legoflow_curator.tasks.layout import TaskDir, find_tasks
from tests.support.cli import curator_json
from tests.support.foreign import FLAWED, SOUND, TEST, write_task


def fill(pool: Path, models: list[TaskDir], total: int) -> None:
    """Files are linked, so that a large pool needs little disk."""
    for number, task in enumerate(islice(cycle(models), total)):
        shutil.copytree(task.root, pool / f"{task.id}-{number}", symlinks=True, copy_function=os.link)


def main() -> None:
    total = int(sys.argv[1]) if len(sys.argv) > 1 else 5_000
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        long_tests = {"tests/test_basket.py": TEST * 100}
        models = [write_task(folder / "models" / n, f | long_tests) for n, f in (("sound", SOUND), ("flawed", FLAWED))]
        for task in find_tasks(Path(sys.argv[2])) if len(sys.argv) > 2 else ():
            models.append(TaskDir(shutil.copytree(task.root, folder / "models" / task.id, symlinks=True)))
        fill(folder / "pool", models, total)
        wall, cpu = time.monotonic(), sum(os.times()[2:4])
        report = curator_json(folder, "audit", folder / "pool", expect=1)
        wall, cpu = time.monotonic() - wall, sum(os.times()[2:4]) - cpu
    print(f"audit of {report['audited']:,} tasks, {report['failed']:,} failed: {wall:.1f} s, {cpu:.1f} s of CPU")


if __name__ == "__main__":
    main()
