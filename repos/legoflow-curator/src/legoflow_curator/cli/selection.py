"""What `sample`, `export` and `release` say of the tasks that they took."""

from typing import Any

from legoflow_curator.cli.common import console


def print_selection(report: dict[str, Any]) -> None:
    out, errors = console(), console(stderr=True)
    for problem in report["problems"]:
        errors.print(f"left out: {problem}")
    for notice in report["notices"]:
        errors.print(notice)
    if report["excluded"]:
        out.print(f"Left out {report['excluded']:,} that `decontaminate` excluded.")
    if report["rejected"]:
        out.print(f"Left out {len(report['rejected']):,} that `reject` keeps out.")
    if foreign := report["not_verified_by_curator"]:
        out.print(f"Not verified by Curator: {len(foreign):,}, which came as records or from another maker.")
    if report.get("set_aside"):
        out.print(f"What was in the way might be somebody's work, and is now in {report['set_aside']}")
