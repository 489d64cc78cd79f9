"""The environment and probe stages, which take turns until a recipe works."""

from collections.abc import Callable
from contextlib import closing

from legoflow_curator.attempt import Attempt
from legoflow_curator.domain.outcome import REPAIRABLE, Halt
from legoflow_curator.environments.builder import Builder
from legoflow_curator.environments.saved import saved_recipes
from legoflow_curator.languages.locator import Locator
from legoflow_curator.probe.lessons import Lessons
from legoflow_curator.probe.prober import Prober
from legoflow_curator.probe.repair import repair
from legoflow_curator.probe.repair_site import RepairSite
from legoflow_curator.probe.search import Probe, Search
from legoflow_curator.sandbox.engine import Engine


def make_prober(attempt: Attempt, engine: Engine, locator: Locator) -> Prober:
    workspace, change = attempt.workspace, locator.change
    lessons = Lessons(workspace.lessons(change.pr.repository), change) if attempt.options.reuse_recipes else None
    return Prober(engine, locator, attempt.clock, workspace.settings.validation, lessons)


def make_search(attempt: Attempt, prober: Prober, on_shared: Callable[[str, str], object]) -> Search:
    """Its images last as long as the attempt. `on_shared` is as in `Builder`."""
    change, workspace, reuse = prober.locator.change, attempt.workspace, attempt.options.reuse_recipes
    base_image = workspace.settings.machine.base_image
    search = Search(
        Builder(prober.engine, change, attempt.clock, base_image, workspace.state, on_shared, reuse),
        prober,
        prober.locator,
        attempt.folder,
        memory=workspace.language_state(change.language) / "recipes" / change.pr.repository.lower(),
        reuse=reuse,
        log=attempt.log,
    )
    attempt.cleanup.callback(search.remove_images)
    return search


def find_probe(attempt: Attempt, search: Search) -> Probe:
    clock, repository = attempt.clock, search.builder.change.pr.repository
    try:
        return search.run(saved_recipes(attempt.workspace, repository) if search.reuse else [])
    except Halt as failure:
        if not attempt.models or failure.reason not in REPAIRABLE:
            raise
        clock.enter("repair")
        clock.timeout += attempt.repair_seconds
        with closing(RepairSite(search)) as site:
            repaired = repair(attempt.models, site, failure, reuse=search.reuse)
        if repaired is None:
            note = "The repair agent has failed on this repository too; its note is in the workspace's recipes/."
            raise Halt(failure.reason, f"{failure.detail} {note}", failure.log) from failure
        return search.run([repaired])
