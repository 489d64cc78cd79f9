"""Grades the tree in /app/src.

With `--probe N` it runs the tests N times and only reports. `--again N` does so on the tree as the last run left it.
"""

import json
import os
import sys
from dataclasses import asdict, replace

from . import paths, tree
from .expected import Expected
from .report import Report
from .reward import after_second_try, reward, tampering, worth_a_second_try
from .runner import load_runner
from .session import run_tests
from .shell import end_solver_processes
from .spec import FAIL_FAST, Spec
from .submission import Changes, prepare, read_changes


def main(arguments: list[str]) -> None:
    end_solver_processes()
    paths.LOGS.mkdir(parents=True, exist_ok=True)
    paths.LOGS.chmod(0o755)
    paths.TESTS.chmod(0o700)
    _clear_outputs()
    spec = Spec.from_json((paths.TESTS / "spec.json").read_text())
    runner = load_runner(spec)
    fresh = arguments[:1] != ["--again"]
    changes = read_changes(spec) if fresh else {}
    set_aside = prepare(spec, runner, changes) if fresh else []
    if not fresh:
        runner.resume()
    expected = None if arguments else Expected.from_json((paths.TESTS / "expected.json").read_text())
    if expected and spec.first and os.environ.get(FAIL_FAST) == "1":
        first = replace(spec, targets=spec.first["targets"], tests=spec.first["tests"])
        report = run_tests(first, load_runner(first), rebuild=True)
        if _settles_zero(report, spec, expected):
            _write(report, [report], spec, replace(expected, pass_to_pass=[]), set_aside)
            return
        spec = replace(spec, timeout=max(spec.timeout - report.seconds, 1))
        prepare(spec, runner := load_runner(spec), changes)
    reports = [run_tests(spec, runner, rebuild=fresh)]
    while arguments and len(reports) < int(arguments[1]) and not _ran_out(reports[-1]):
        # A build that failed leaves nothing to run again.
        reports.append(run_tests(spec, runner, rebuild=not reports[-1].results))
    _write(
        _second_try(reports[0], spec, expected, changes) if expected else reports[0], reports, spec, expected, set_aside
    )


def _write(graded: Report, runs: list[Report], spec: Spec, expected: Expected | None, set_aside: list[str]) -> None:
    _clear_outputs()
    (paths.LOGS / "report.json").write_text(json.dumps({"runs": [asdict(report) for report in runs]}))
    if expected:
        _grade(graded, spec, expected, set_aside)


def _settles_zero(first: Report, spec: Spec, expected: Expected) -> bool:
    passed = [first.passed(test) for test in spec.first["needed"] if test in expected.fail_to_pass]
    if spec.reward == "fraction" and (any(passed) or len(passed) < len(expected.fail_to_pass)):
        passed = []
    return bool(tampering(first, expected)) or not all(passed)


def _second_try(report: Report, spec: Spec, expected: Expected, changes: Changes) -> Report:
    """Whole targets run again, on a tree whose tests are restored again, so a test meets what it met the first time."""
    failed = worth_a_second_try(report, expected, spec.reward)
    if not failed:
        return report
    holding = {report.results[test].target for test in failed}
    targets = [target for target in spec.targets if target in holding or "" in holding]
    again = replace(spec, targets=targets, timeout=max(spec.timeout - report.seconds, 1))
    runner = load_runner(again)
    prepare(again, runner, changes)
    return after_second_try(report, run_tests(again, runner, rebuild=True), failed)


def _ran_out(report: Report) -> bool:
    return any(breakage.kind == "timeout" for breakage in report.broken)


def _clear_outputs() -> None:
    for name in ("reward.txt", "reward.json", "report.json"):
        tree.remove(paths.LOGS / name)


def _grade(report: Report, spec: Spec, expected: Expected, set_aside: list[str]) -> None:
    tests = [*expected.fail_to_pass, *expected.pass_to_pass]
    unmet = [test for test in tests if not report.passed(test)]
    score = f"{reward(report, expected, spec.reward):g}"
    (paths.LOGS / "reward.txt").write_text(f"{score}\n")
    lines = [
        report.log,
        *(f"Set aside the change to {path}" for path in set_aside),
        *(f"{report.status(test)}: {test}" for test in unmet),
        *(f"Tampering: {sign}" for sign in tampering(report, expected)),
        f"{len(tests) - len(unmet)} of {len(tests)} graded tests passed. Reward: {score}",
    ]
    sys.stdout.buffer.write("\n".join([*lines, ""]).encode(errors="backslashreplace"))


if __name__ == "__main__":
    main(sys.argv[1:])
