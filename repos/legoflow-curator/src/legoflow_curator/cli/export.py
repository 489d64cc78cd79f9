"""`export`: write SWE-bench records, Harbor tasks, or a folder for the Hugging Face Hub."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from legoflow_curator.cli.common import JsonFlag, console, open_workspace, print_json
from legoflow_curator.cli.selection import print_selection
from legoflow_curator.dataset.export import export_file
from legoflow_curator.dataset.harbor_tasks import ARCHIVE_SUFFIX, export_tasks
from legoflow_curator.dataset.hub import export_hub, not_known_public, upload_command
from legoflow_curator.dataset.output import Output
from legoflow_curator.dataset.selection import WHOLE, select
from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.domain.wording import a_few

Format = Literal["jsonl", "parquet", "hub", "harbor"]
_DEFAULT_NAMES = {"jsonl": "swebench.jsonl", "parquet": "swebench.parquet", "hub": "hub", "harbor": "harbor"}
_SUFFIXES: dict[str, Format] = {".jsonl": "jsonl", ".parquet": "parquet", ARCHIVE_SUFFIX: "harbor"}


def export(
    context: typer.Context,
    path: Annotated[Path | None, typer.Argument(help="Tasks or records. The default is the merged folder.")] = None,
    form: Annotated[Format | None, typer.Option("--format", help="The default follows --output, or is jsonl.")] = None,
    output: Annotated[
        Path | None, typer.Option(help="A file or a folder. The default is in artifacts/exports.")
    ] = None,
    title: Annotated[str, typer.Option(help="The title of the dataset card.")] = "Curator tasks",
    force: Annotated[
        bool, typer.Option("--force", help="Replace an earlier export. An edited one is moved aside.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Write SWE-bench records, Harbor tasks or a Hub folder."""
    workspace = open_workspace(context)
    path, form = path or workspace.merged, form or _format_of(output)
    place = output or workspace.artifacts / "exports" / _DEFAULT_NAMES[form]
    is_folder = form == "hub" or (form == "harbor" and not place.name.lower().endswith(ARCHIVE_SUFFIX))
    target = Output(workspace, place, is_folder=is_folder, force=force, renew=output is None)
    chosen, network = select(workspace, path), workspace.settings.validation.solver_network
    problems = chosen.problems
    with target.writing(chosen.pools, chosen.items) as staged:
        if form == "hub":
            splits = {"test": chosen.items} if WHOLE in chosen.splits else chosen.splits
            done = export_hub(splits, staged, title, network, problems)
        elif form == "harbor":
            done = export_tasks(chosen.splits, staged, network, problems)
        else:
            done = export_file(chosen.items, staged, form, problems)
    report: dict[str, Any] = {
        "output": target.path,
        "set_aside": target.set_aside,
        "format": form,
        "tasks" if form == "harbor" else "records": len(done),
        "not_verified_by_curator": [each.item.id for each in done if not each.is_verified],
        **chosen.report(),
    }
    if form == "hub":
        private = not_known_public(done)
        report |= {"not_known_public": private, "upload": upload_command(target.path, must_be_private=bool(private))}
    (print_json if as_json else _print)(report)
    raise typer.Exit(1 if problems else 0)


def _format_of(output: Path | None) -> Format:
    name = output.name.lower() if output else ".jsonl"
    if form := next((form for suffix, form in _SUFFIXES.items() if name.endswith(suffix)), None):
        return form
    raise UsageError(f"{output} ends in none of {', '.join(_SUFFIXES)}. Give --format jsonl, parquet, hub or harbor.")


def _print(report: dict[str, Any]) -> None:
    out, noun = console(), "task" if report["format"] == "harbor" else "record"
    print_selection(report)
    out.print(f"Wrote {(count := report[f'{noun}s']):,} {noun}{'s' * (count != 1)} to {report['output']}")
    if report["format"] != "hub":
        return
    if private := report["not_known_public"]:
        out.print(f"Not known to be public: {a_few(private)}.")
        out.print("The export can hold a repository's whole source, so the command makes a new, private dataset.")
        out.print("It stops if the name is taken, since --private has no effect on a dataset that exists.")
    else:
        out.print("Each repository was public when its tasks were made. Leave out --private for a public dataset.")
    out.print("Nothing was uploaded. Check the licences in its README.md. Then, to upload:")
    out.print(f"  {report['upload']}")
