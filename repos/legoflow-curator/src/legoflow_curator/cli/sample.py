"""`sample`: pick a seeded, balanced subset."""

from datetime import date
from pathlib import Path
from typing import Annotated, Any

import typer

from legoflow_curator.cli.common import JsonFlag, console, open_workspace, print_json
from legoflow_curator.cli.selection import print_selection
from legoflow_curator.dataset.balance import FACETS
from legoflow_curator.dataset.output import Output
from legoflow_curator.dataset.pinning import find_pins
from legoflow_curator.dataset.request import INSTRUCTION_SOURCES, Request
from legoflow_curator.dataset.sample import take_sample, write_sample
from legoflow_curator.dataset.selection import select
from legoflow_curator.domain.languages import find_language


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text.strip())
    except ValueError:
        raise typer.BadParameter(f"{text[:40]!r} is not a date. Write it as 2025-06-30.") from None


def _date_option(text: str) -> Any:
    return typer.Option(parser=_day, metavar="DATE", help=text)


def sample(
    context: typer.Context,
    path: Annotated[Path | None, typer.Argument(help="Tasks or records. The default is the merged folder.")] = None,
    size: Annotated[int | None, typer.Option("--size", "-n", min=1, help="How many. The default is all.")] = None,
    seed: Annotated[int, typer.Option(help="The same seed and pool give the same sample.")] = 0,
    by: Annotated[str, typer.Option(help=f"What to balance, first things first: {', '.join(FACETS)}.")] = ",".join(
        Request.by
    ),
    max_per_repo: Annotated[int | None, typer.Option(min=1, help="The most tasks from one repository.")] = None,
    test_fraction: Annotated[float | None, typer.Option(help="Split off this share, by repository, as test.")] = None,
    test_after: Annotated[date | None, _date_option("Split off as test what was merged on or after this day.")] = None,
    pin: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Keep the sides of this sample.json or release. Repeatable."),
    ] = None,
    difficulty: Annotated[list[str] | None, typer.Option(help="Only these labels, as in medium,hard.")] = None,
    language: Annotated[list[str] | None, typer.Option(help="Only these languages.")] = None,
    tag: Annotated[list[str] | None, typer.Option(help="Only tasks with one of these tags.")] = None,
    min_strength: Annotated[float | None, typer.Option(min=0, max=1, help="The least test strength.")] = None,
    merged_after: Annotated[date | None, _date_option("Only tasks merged on or after this day.")] = None,
    merged_before: Annotated[date | None, _date_option("Only tasks merged before this day.")] = None,
    licenses: Annotated[list[str] | None, typer.Option("--license", help="Only these, as in MIT,Apache-2.0.")] = None,
    instruction_source: Annotated[
        list[str] | None, typer.Option(help=f"Only these: {', '.join(INSTRUCTION_SOURCES)}.")
    ] = None,
    min_solve_rate: Annotated[float | None, typer.Option(min=0, max=1, help="The least solve rate.")] = None,
    max_solve_rate: Annotated[float | None, typer.Option(min=0, max=1, help="The greatest solve rate.")] = None,
    output: Annotated[Path | None, typer.Option(help="The folder to write. The default is artifacts/sample.")] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace an earlier sample. An edited one is moved aside.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Report the sample and write nothing.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Pick a balanced subset, and split train from test."""
    workspace = open_workspace(context)
    facets = tuple(word.replace("-", "_") for word in _words([by]))
    languages = tuple(found.name if (found := find_language(word)) else word for word in _words(language))
    request = Request(
        size=size,
        seed=seed,
        by=facets,
        max_per_repo=max_per_repo,
        test_fraction=test_fraction,
        test_after=test_after,
        difficulties=_words(difficulty),
        languages=languages,
        tags=_words(tag),
        min_strength=min_strength,
        merged_after=merged_after,
        merged_before=merged_before,
        # A licence may have several words, as one with an exception does.
        licenses=tuple(filter(None, (" ".join(name.split()) for name in ",".join(licenses or ()).lower().split(",")))),
        instruction_sources=_words(instruction_source),
        min_solve_rate=min_solve_rate,
        max_solve_rate=max_solve_rate,
    )
    chosen = select(workspace, path or workspace.merged)
    target = Output(workspace, output or workspace.artifacts / "sample", is_folder=True, force=force)
    known = [item for pool in chosen.pools for item in pool.items]
    request, pins = find_pins(request, pin or (), target.path, known)
    drawn = take_sample(chosen.items, request, known, [each.sides for each in pins])
    if not dry_run:
        with target.writing(chosen.pools, [item for split in drawn.splits.values() for item in split]) as staged:
            write_sample(drawn, staged, workspace.settings.validation.solver_network)
    problems = [*chosen.problems, *drawn.problems]
    report = drawn.report() | {
        "output": None if dry_run else target.path,
        "set_aside": target.set_aside,
        "pinned_by": [each.path for each in pins],
        **chosen.report(),
        "problems": problems,
    }
    (print_json if as_json else _print)(report)
    raise typer.Exit(1 if problems else 0)


def _words(values: list[str] | None) -> tuple[str, ...]:
    return tuple(word for value in values or () for word in value.lower().replace(",", " ").split())


def _print(report: dict[str, Any]) -> None:
    out = console()
    for name, split in report["splits"].items():
        out.print(f"{name}: tasks {len(split['tasks']):,}, repositories {split['repositories']:,}")
        for facet, counts in split["counts"].items():
            out.print(f"  {facet}: {', '.join(f'{value} {count}' for value, count in counts.items())}")
    for path in report["pinned_by"]:
        out.print(f"Kept the sides of {path}")
    print_selection(report)
    for shortfall in report["shortfalls"]:
        out.print(f"short: {shortfall}")
    out.print(f"Wrote {report['output']}" if report["output"] else "Nothing was written.")
