"""Makes and sends the images that a pass of `publish` found missing. It may be killed at any point."""

import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from filelock import FileLock

from legoflow_curator.dataset.choices import Choices
from legoflow_curator.dataset.prebuilt.destinations import Destination, ImageFolder, Registry
from legoflow_curator.dataset.prebuilt.making import ImageMaker
from legoflow_curator.dataset.prebuilt.shipments import Shipment, Shipments, Shipped, Shipping
from legoflow_curator.domain.options import OWN_ENVIRONMENT
from legoflow_curator.domain.outcome import BrokenTask, Halt, Reason, UsageError, as_halt
from legoflow_curator.files import MB, write_atomic
from legoflow_curator.gates.candidate import Candidate
from legoflow_curator.gates.stage import staged_copy
from legoflow_curator.gates.standing import Standing, standing
from legoflow_curator.sandbox.disk import DiskKeeper, disk_keeper
from legoflow_curator.sandbox.engine import CLOSING, Engine
from legoflow_curator.sandbox.labelled import labelled_containers
from legoflow_curator.sandbox.portable import Porter
from legoflow_curator.tasks.digests import graded_digest
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.metadata import edit_toml
from legoflow_curator.tasks.overrides import restore
from legoflow_curator.workspace import Workspace

_GIVE_UP_AFTER = 5
_THE_MACHINES = (Reason.DOCKER, Reason.REGISTRY, Reason.DISK)
_SOUND = (Standing.VERIFIED, Standing.OUTDATED, Standing.WEAK)


def destination_of(choices: Choices, published: Path) -> Destination:
    return Registry(choices.registry) if choices.registry else ImageFolder((published / choices.destination).resolve())


def shipments_of(workspace: Workspace, published: Path, choices: Choices) -> Shipments:
    """Published folders with the same destination and agents share them."""
    place = choices.registry or str((published / choices.destination).resolve())
    return Shipments.of(workspace.state, place, choices.agents)


def ship(workspace: Workspace, published: Path, choices: Choices, tasks: Sequence[TaskDir], how: Shipping) -> Shipped:
    """Trouble with one task is reported, not raised."""
    destination = destination_of(choices, published)
    try:
        Engine.connect()
        if isinstance(destination, ImageFolder):
            destination.claim()
    except (Halt, UsageError) as trouble:
        return Shipped(troubles={task.id: str(trouble) for task in tasks})
    records = shipments_of(workspace, published, choices)
    records.folder.mkdir(parents=True, exist_ok=True)
    pool = ThreadPoolExecutor(how.at_once())
    with FileLock(records.folder / "lock"), Porter() as porter:
        try:
            with labelled_containers() as labels:
                maker = ImageMaker(Engine.connect(labels), porter, choices.agents)
                keeper = cache(partial(disk_keeper, workspace, labels, how.watcher.say))
                shipper = _Shipper(workspace, labels, destination, records, maker, keeper, how)
                how.watcher.begin(len(tasks))
                # By name, so that one repository's tasks, which share layers, follow one another.
                list(pool.map(shipper.ship, sorted(tasks, key=lambda task: task.id)))
        finally:
            pool.shutdown(cancel_futures=True)
    maker.release()
    return shipper.done


@dataclass
class _Shipper:
    workspace: Workspace
    labels: Mapping[str, str]
    destination: Destination
    records: Shipments
    maker: ImageMaker
    keeper: Callable[[], DiskKeeper]
    how: Shipping
    done: Shipped = field(default_factory=Shipped)
    _errors: list[Halt] = field(default_factory=list)
    """Those of the machine, since an image last went well."""
    _turn: threading.Lock = field(default_factory=threading.Lock)

    def ship(self, task: TaskDir) -> None:
        if errors := self._errors[_GIVE_UP_AFTER - 1 :]:
            self.done.troubles[task.id] = errors[0].detail
            return
        try:
            self.done.shipments[task.id], news = self._known(task) or self._new(task)
        except Exception as error:
            trouble = as_halt(error)
            self._errors += [trouble] * (trouble.reason in _THE_MACHINES)
            self.done.troubles[task.id] = news = self._logged(task, trouble)
        self.how.watcher.finish(task.id, news)

    def _known(self, task: TaskDir) -> tuple[Shipment, str] | None:
        found = self.records.get(task.id, graded_digest(task))
        if found and (self.destination.holds(self.maker.engine, found.image) if found.image else not self.how.retry):
            return found, ""
        return None

    def _new(self, task: TaskDir) -> tuple[Shipment, str]:
        self.keeper().make_room(CLOSING)
        on_stage, sizes = partial(self.how.watcher.stage, task.id), [0]
        with tempfile.TemporaryDirectory(prefix="curator-publish-") as folder:
            candidate = self._staged(task, Path(folder))
            digest = graded_digest(candidate.task)
            try:
                image = self.maker.make(candidate, on_stage)
            except Halt as objection:
                if objection.is_error:
                    raise
                fault = self._logged(task, objection)
                return self.records.put(task.id, Shipment(digest=digest, fault=fault)), fault

        def on_sent(size: int) -> None:
            sizes[0] = size
            on_stage(f"sending, {size / MB:,.0f} MB")

        name = self.destination.send(self.maker.engine, image, task.id, on_sent)
        shipment = self.records.put(task.id, Shipment(digest=digest, image=name))
        self.maker.release(image)
        with self._turn:
            self._errors = []
            self.done.sent.append(task.id)
            self.done.sent_bytes += sizes[0]
        return shipment, f"gated and sent, with {sizes[0] / MB:,.1f} MB of new layers."

    def _staged(self, task: TaskDir, folder: Path) -> Candidate:
        candidate = staged_copy(task, folder, self.labels, OWN_ENVIRONMENT, state=None)
        edit_toml(candidate.task, restore)
        if standing(candidate.task) not in _SOUND:
            raise BrokenTask(f"It changed after it was verified. Run `validate {task.root}`.")
        return candidate

    def _logged(self, task: TaskDir, halt: Halt) -> str:
        if not halt.log:
            return halt.detail
        log = self.workspace.logs / "publish" / f"{task.id}.log"
        write_atomic(log, f"--- {halt.reason}: {halt}\n{halt.log}")
        return f"{halt} The log is {log}."
