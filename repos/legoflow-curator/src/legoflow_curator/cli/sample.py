"""`sample`: pick a seeded, balanced subset."""

from pathlib import Path
from typing import Annotated, Any

import typer

from legoflow_curator.cli.common import JsonFlag, console, open_workspace, print_json
from legoflow_curator.cli.selection import print_selection
from legoflow_curator.dataset.balance import FACETS
from legoflow_curator.dataset.output import Output
from legoflow_curator.dataset.sample import Request, take_sample, write_sample
from legoflow_curator.dataset.selection import select
from legoflow_curator.domain.languages import find_language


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
    difficulty: Annotated[list[str] | None, typer.Option(help="Only these labels, as in medium,hard.")] = None,
    language: Annotated[list[str] | None, typer.Option(help="Only these languages.")] = None,
    tag: Annotated[list[str] | None, typer.Option(help="Only tasks with one of these tags.")] = None,
    min_strength: Annotated[float | None, typer.Option(min=0, max=1, help="The least test strength.")] = None,
    output: Annotated[Path | None, typer.Option(help="The folder to write. The default is artifacts/sample.")] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace an earlier sample. An edited one is moved aside.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Report the sample and write nothing.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Pick a seeded, balanced subset, and split train from test by repository."""
    workspace = open_workspace(context)
    facets = tuple(word.replace("-", "_") for word in _words([by]))
    languages = tuple(known.name if (known := find_language(word)) else word for word in _words(language))
    request = Request(
        size, seed, facets, max_per_repo, test_fraction, _words(difficulty), languages, _words(tag), min_strength
    )
    chosen = select(workspace, path or workspace.merged)
    drawn = take_sample(chosen.items, request)
    target = Output(workspace, output or workspace.artifacts / "sample", is_folder=True, force=force)
    if not dry_run:
        with target.writing(chosen.pools, [item for split in drawn.splits.values() for item in split]) as staged:
            write_sample(drawn, staged, workspace.settings.validation.solver_network)
    problems = [*chosen.problems, *drawn.problems]
    report = drawn.report() | {
        "output": None if dry_run else target.path,
        "set_aside": target.set_aside,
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
    print_selection(report)
    for shortfall in report["shortfalls"]:
        out.print(f"short: {shortfall}")
    out.print(f"Wrote {report['output']}" if report["output"] else "Nothing was written.")
