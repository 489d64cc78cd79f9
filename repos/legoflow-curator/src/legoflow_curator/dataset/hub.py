"""A folder that is ready for the Hugging Face Hub: records, the Harbor tasks and a dataset card."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

import yaml

from legoflow_curator.dataset.card import card_values
from legoflow_curator.dataset.export import COLUMNS, export_file
from legoflow_curator.dataset.harbor_tasks import folders_of, write_archive
from legoflow_curator.dataset.pool import Item
from legoflow_curator.dataset.selection import Exported
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.network import SolverNetwork
from legoflow_curator.templating import render

_SIZES = ((1_000, "n<1K"), (10_000, "1K<n<10K"), (100_000, "10K<n<100K"), (1_000_000, "100K<n<1M"))


def export_hub(
    splits: Mapping[str, Sequence[Item]], folder: Path, title: str, network: SolverNetwork, problems: list[str]
) -> list[Exported]:
    """Fill `folder`, and return what went into it."""
    files = {name: f"data/{name}.parquet" for name in splits}
    exported = {name: export_file(items, folder / files[name], "parquet", problems) for name, items in splits.items()}
    archives = [name for name, items in exported.items() if _archive(items, folder / "harbor", name, network)]
    (folder / "README.md").write_text(_card(title, exported, files, archives), encoding="utf-8")
    return [each for split in exported.values() for each in split]


def not_known_public(exported: Sequence[Exported]) -> list[str]:
    """The repositories whose code an upload might disclose."""
    return sorted({each.item.metadata.repository or each.item.id for each in exported if not _is_public(each)})


def _is_public(exported: Exported) -> bool:
    """Curator leaves the snapshot out only where the repository answered it with no login."""
    task = exported.item.source
    return exported.is_verified and isinstance(task, TaskDir) and not task.snapshot.exists()


def upload_command(folder: Path, *, must_be_private: bool) -> str:
    """`hf upload` ignores --private where the dataset exists. `hf repos create` fails there, which stops the upload."""
    upload = f"hf upload OWNER/NAME {shlex.quote(str(folder))} --repo-type dataset --private"
    return f"hf repos create OWNER/NAME --repo-type dataset --private && {upload}" if must_be_private else upload


def _archive(exported: Sequence[Exported], folder: Path, split: str, network: SolverNetwork) -> bool:
    """The Hub keeps neither modes nor links, and a task needs both."""
    if tasks := folders_of(exported):
        write_archive({split: tasks}, folder / f"{split}.tar.gz", network)
    return bool(tasks)


def _card(title: str, splits: Mapping[str, list[Exported]], files: Mapping[str, str], archives: list[str]) -> str:
    total = sum(map(len, splits.values()))
    features = [
        {"name": name, "list": "string"} if kind == "list" else {"name": name, "dtype": kind}
        for name, kind in COLUMNS.items()
    ]
    header = {
        "pretty_name": title,
        # Each task is under its repository's licence, so no single one is claimed for the whole.
        "license": "other",
        "license_name": "per-repository",
        "task_categories": ["text-generation"],
        "tags": ["code", "swe-bench", "harbor"],
        "size_categories": [next((name for limit, name in _SIZES if total < limit), "1M<n<10M")],
        "configs": [{"config_name": "default", "data_files": [{"split": s, "path": p} for s, p in files.items()]}],
        "dataset_info": {"features": features},
    }
    front = yaml.safe_dump(header, sort_keys=False, allow_unicode=True)
    return render("dataset/templates/card.md.j2", header=front, title=title, archives=archives, **card_values(splits))
