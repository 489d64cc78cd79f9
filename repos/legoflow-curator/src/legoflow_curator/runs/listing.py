"""Takes finished tasks out of their manifests, or back in, and tells the ledger. No task's file is touched."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from legoflow_curator.audit.published import Originals
from legoflow_curator.domain.ledger import Outcome
from legoflow_curator.domain.outcome import WAITING, Halt, Reason, Status
from legoflow_curator.runs.claims import claimed, claimed_ids
from legoflow_curator.runs.ledger import Ledger
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.manifest import Manifest
from legoflow_curator.workspace import Workspace
from legoflow_curator.writing.summary import summary


@dataclass(frozen=True)
class Unlisted:
    removed: list[str]
    manifests: list[str]
    """Those that changed."""
    not_listed: list[str]
    """Failing tasks that were in no manifest."""


def quarantine(workspace: Workspace, failing: Mapping[TaskDir, str]) -> Unlisted:
    """`failing` gives each task's flaws, as a sentence. A published copy takes its source with it."""
    originals = Originals(failing)
    sources = {source: why for task, why in failing.items() if (source := originals.of(task))}
    verdicts = {task: Halt(Reason.QUARANTINED, why) for task, why in {**sources, **failing}.items()}
    with ExitStack() as claims:
        # A run that is at work on one of them would list it again.
        for name in sorted({task.id for task in verdicts} & claimed_ids(workspace)):
            claims.enter_context(claimed(workspace, name))
        return unlist(workspace, verdicts, "audit")


def unlist(workspace: Workspace, verdicts: Mapping[TaskDir, Halt], stage: str) -> Unlisted:
    """In their order. The ledger goes first, so that nothing that runs meanwhile lists a task again."""
    folders: dict[Path, set[str]] = defaultdict(set)
    for task, halt in verdicts.items():
        folders[task.root.parent].add(task.id)
        with _row(workspace, task) as (ledger, known):
            if ledger and known and not _is_barred(known):
                reason = halt.reason
                if reason.status in WAITING:
                    known = replace(known, evidence=_renewed(workspace, task, known))
                ledger.record(
                    replace(known, status=reason.status, reason=reason.value, detail=halt.detail, stage=stage)
                )
    removed, manifests = set(), []
    for folder, ids in folders.items():
        manifest = Manifest(folder)
        if listed := ids.intersection(manifest.ids()):
            manifest.remove(*listed)
            removed |= listed
            manifests.append(str(manifest.path))
    return Unlisted(sorted(removed), manifests, sorted({task.id for task in verdicts} - removed))


def relist(workspace: Workspace, task: TaskDir, *, by_name: bool) -> str:
    """List a task that has passed the gates, or say what keeps it out. A folder with no manifest gets none."""
    manifest = Manifest(task.root.parent)
    with _row(workspace, task) as (ledger, known):
        if known and _is_barred(known):
            return f"It stays unlisted ({known.reason}), for a reason that no gate checks. `create --force` remakes it."
        removed = known and known.status is Status.VERIFIED and manifest.path.exists() and task.id not in manifest
        if removed and not by_name:
            return "Somebody unlisted it, so it stays so. Validate it by name to list it again."
        if (known or manifest.path.exists()) and task.id not in manifest:
            manifest.add(task.id)
        if ledger and known:
            passed = replace(known, status=Status.VERIFIED, reason=None, detail="", finished_at=time.time())
            ledger.record(replace(passed, stage="commit", evidence=_renewed(workspace, task, known)))
    return ""


def _renewed(workspace: Workspace, task: TaskDir, known: Outcome) -> dict[str, object]:
    return known.evidence | summary(task, workspace.settings.writing)


@contextmanager
def _row(workspace: Workspace, task: TaskDir) -> Iterator[tuple[Ledger | None, Outcome | None]]:
    if not Ledger.exists(workspace.state):
        yield None, None
        return
    with closing(Ledger(workspace.state)) as ledger:
        known = ledger.get(task.id)
        # A task of the same name in somebody else's dataset says nothing of ours.
        is_it = known and known.task_dir and workspace.resolve(known.task_dir).resolve() == task.root
        yield ledger, known if is_it else None


def _is_barred(known: Outcome) -> bool:
    return known.status is Status.SKIPPED or (known.status is Status.REJECTED and known.stage != "gates")
