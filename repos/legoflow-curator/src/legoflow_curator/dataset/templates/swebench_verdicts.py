"""Prints the grader's results as swebench reads them. It runs in a task's image, on Debian's Python.

Usage: verdicts.py LOGS. Every test passes only if the reward is 1, so the harness resolves just what Harbor rewards.
"""

import json
import sys
from pathlib import Path


def main(logs: Path, names: dict[str, str]) -> None:
    passed = set(names)
    if float((logs / "reward.txt").read_text()) < 1:
        results = json.loads((logs / "report.json").read_text())["runs"][0]["results"]
        reported = {test for test in names if results.get(test, {}).get("status") == "passed"}
        # Where all passed and there is no reward, the run was tampered with.
        passed = set() if reported == passed else reported
    lines = (f"--- {'PASS' if test in passed else 'FAIL'}: {name} (graded)\n" for test, name in names.items())
    sys.stdout.buffer.write("".join(lines).encode())


if __name__ == "__main__":
    main(Path(sys.argv[1]), json.loads(Path(__file__).with_name("names.json").read_text()))
