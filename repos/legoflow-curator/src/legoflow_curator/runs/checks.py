"""Tests everything that a run depends on, and reports every fault at once."""

import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from legoflow_curator.domain.outcome import Halt, UsageError
from legoflow_curator.files import user_path
from legoflow_curator.runs.asked import enabled_languages, read_asked
from legoflow_curator.runs.backlog import read_backlog
from legoflow_curator.runs.bounds import towards_goal
from legoflow_curator.runs.slots import machine_limit
from legoflow_curator.sandbox.disk import GB, free_bytes
from legoflow_curator.sandbox.engine import Engine
from legoflow_curator.sources.github.api import GitHub
from legoflow_curator.sources.github.client import Client, Patience
from legoflow_curator.sources.github.errors import NoToken, RateLimited
from legoflow_curator.sources.github.host import TOKEN_REMEDY, Host
from legoflow_curator.sources.ids import read_ids
from legoflow_curator.sources.locate import locate
from legoflow_curator.tasks.manifest import Manifest
from legoflow_curator.workspace import CONFIG_NAME, Workspace

Purpose = Literal["all", "collect", "create", "model"]
_BUILDS = ("all", "create")
_SETUP = "Run scripts/setup.sh, or /curator:setup."


@dataclass(frozen=True)
class CheckResult:
    name: str
    status: Literal["ok", "warning", "failed"]
    detail: str
    remedy: str = ""


def run_checks(root: Path, purpose: Purpose) -> tuple[list[CheckResult], Workspace | None]:
    """With a config that cannot be read, what does not depend on it is still checked."""
    try:
        workspace = Workspace.open(root)
    except UsageError as error:
        fallback = Workspace(user_path(root).resolve())
        found = _run({"git": _git, "disk": _disk} | ({"docker": _docker} if purpose in _BUILDS else {}), fallback)
        return [CheckResult("config", "failed", str(error)), *found], None
    if purpose == "model":
        return _run({"config": _config, "model": _model}, workspace), workspace
    checks = {"config": _config, "git": _git, "disk": _disk, "github": _github}
    if purpose != "create":
        checks |= {"repositories": _repositories}
    if purpose != "collect":
        checks |= {"pools": _pools, "docker": _docker, "model": _model}
    return _run(checks, workspace), workspace


def _run(checks: Mapping[str, Callable[[Workspace], Iterator[CheckResult]]], workspace: Workspace) -> list[CheckResult]:
    found: list[CheckResult] = []
    for name, check in checks.items():
        try:
            found.extend(check(workspace))
        except (Halt, UsageError, OSError) as error:
            found.append(CheckResult(name, "failed", str(error)))
    return found


def _config(workspace: Workspace) -> Iterator[CheckResult]:
    path = workspace.root / CONFIG_NAME
    yield CheckResult("config", "ok", str(path) if path.exists() else f"No {path}, so the defaults apply.")
    asked = [workspace.settings.language(name).params.n_concurrent for name in enabled_languages(workspace)]
    numbers = [number for number in asked if isinstance(number, int)]
    if not numbers or workspace.settings.executor.kind != "local":
        return
    if (most := max(numbers)) > (limit := machine_limit(workspace.settings.machine.max_concurrent)):
        detail = f"n_concurrent is up to {most}, but this machine builds {limit} at once over all languages."
        yield CheckResult(
            "concurrency", "warning", detail, "The rest wait. To change that, set machine.max_concurrent."
        )


def _git(workspace: Workspace) -> Iterator[CheckResult]:
    path = shutil.which("git")
    yield CheckResult("git", "ok", path) if path else CheckResult("git", "failed", "git is not installed.", _SETUP)


def _disk(workspace: Workspace) -> Iterator[CheckResult]:
    folder = next(path for path in (workspace.tasks_root, *workspace.tasks_root.parents) if path.exists())
    if folder.is_dir() and os.access(folder, os.W_OK):
        yield _free_space("disk", shutil.disk_usage(folder).free, f"at {folder}", workspace)
    else:
        yield CheckResult(
            "disk", "failed", f"{folder} is no folder that you may write to.", "Choose another workspace."
        )


def _free_space(name: str, size: int, where: str, workspace: Workspace) -> CheckResult:
    free, least = size / GB, workspace.settings.machine.min_free_disk_gb
    if free >= least:
        return CheckResult(name, "ok", f"{free:.0f} GB free {where}.")
    detail = f"{free:.1f} GB free {where}; machine.min_free_disk_gb is {least:g}."
    return CheckResult(name, "failed", detail, "Free some space, for example with `clean`.")


def _github(workspace: Workspace) -> Iterator[CheckResult]:
    host = Host.of(workspace)
    if not host.tokens:
        detail = "No token: named repositories are read from git history, and none can be searched for."
        yield CheckResult("github", "warning", detail, TOKEN_REMEDY)
        return
    found = [_token(replace(host, tokens=(token,)), n) for n, token in enumerate(host.tokens, start=1)]
    # The others carry the work of one that fails.
    usable = any(result.status != "failed" for result in found)
    yield from (replace(f, status="warning") if usable and f.status == "failed" else f for f in found)


def _token(host: Host, position: int) -> CheckResult:
    name = f"github token {position}"
    try:
        limit = GitHub(Client(host, Patience(longest_wait=0, attempts=1))).allowance()
    except NoToken:
        return CheckResult(name, "failed", "GitHub refuses it: revoked, expired or mistyped.", "Replace or remove it.")
    except RateLimited as error:
        return CheckResult(name, "warning", str(error))
    except Halt as error:
        return CheckResult(name, "failed", str(error))
    left = f"{limit.remaining:,} of {limit.limit:,} points left this hour" if limit else "no rate limit"
    return CheckResult(name, "ok", f"{host.graphql_url}: {left}.")


def _repositories(workspace: Workspace) -> Iterator[CheckResult]:
    listed = workspace.settings.pr_collection.repositories
    faults = 0
    for spec in listed:
        try:
            locate(spec, Path.cwd(), workspace.root)
        except UsageError as error:
            faults += 1
            yield CheckResult("repositories", "failed", str(error), "Correct pr_collection.repositories.")
    if listed and not faults:
        yield CheckResult("repositories", "ok", f"{len(listed)} listed, so GitHub is not searched.")


def _pools(workspace: Workspace) -> Iterator[CheckResult]:
    for language in enabled_languages(workspace):
        if (path := workspace.pr_ids(language)).exists():
            try:
                yield CheckResult(f"{language} pool", "ok", f"{len(read_ids(path)):,} pull requests.")
            except UsageError as error:
                yield CheckResult(f"{language} pool", "failed", str(error))


def _docker(workspace: Workspace) -> Iterator[CheckResult]:
    engine, image = Engine.connect(), workspace.settings.machine.base_image
    facts = engine.facts
    size = f"{facts.cpus} CPUs, {facts.memory / 2**30:.0f} GiB"
    yield CheckResult("docker", "ok", f"Engine {facts.version}, {size}. It makes tasks for {facts.platform}.")
    if not (facts.limits_cpus and facts.limits_memory):
        detail = "This engine cannot limit a container's CPUs or memory, so tests may use more than a task declares."
        yield CheckResult("docker limits", "warning", detail, "Give a rootless engine the cpu and memory controllers.")
    if may_deadlock(facts.version):
        detail = "This version can hang for good when two containers leave a network at once."
        remedy = "Use a later one for long runs. If it hangs, restart it and run again; nothing is lost."
        yield CheckResult("docker version", "warning", detail, remedy)
    has_image = engine.image_id(image) is not None
    if facts.layers or has_image:
        yield _free_space("docker disk", free_bytes(engine, image), "for Docker's images", workspace)
    if has_image:
        yield CheckResult("base image", "ok", image)
    else:
        yield CheckResult("base image", "warning", f"{image} is not here yet; the first run must get it.", _SETUP)


def may_deadlock(version: str) -> bool:
    """The bug that moby/moby#46661 reports."""
    return bool((match := re.match(r"20\.10\.(\d+)", version)) and int(match[1]) <= 26)


def _model(workspace: Workspace) -> Iterator[CheckResult]:
    if workspace.settings.llm_api.cc_provider_mode == "none":
        yield CheckResult("model", "ok", "None is configured, so nothing is spent.")
        return
    from legoflow_curator.llm.check import check_models

    for result in check_models(workspace):
        yield CheckResult(result.name, "ok" if result.ok else "failed", result.detail, result.remedy)


def plan(workspace: Workspace) -> dict[str, Any]:
    """What a run would work on and what it may spend, for the user to hear before it starts."""
    settings = workspace.settings
    collection = {"enabled", "languages", "repo_num", "max_prs_per_repo"}
    model = {"cc_provider_mode", "pr_model", "task_model", "max_tokens_per_pr", "max_run_tokens", "max_run_dollars"}
    asked = read_asked(workspace)
    pools = read_backlog(workspace, None, asked).pools
    return {
        "goal": asked.goal,
        "verified": len(towards_goal(workspace, asked)),
        "collection": settings.pr_collection.model_dump(include=collection)
        | {"listed_repositories": len(settings.pr_collection.repositories)},
        "model": settings.llm_api.model_dump(include=model),
        "languages": {
            name: {
                "collected": len(pools.get(name, ())),
                "verified": len(Manifest(workspace.tasks_folder(name)).own_ids()),
                "max_verified_tasks": settings.language(name).params.max_verified_tasks,
            }
            for name in enabled_languages(workspace)
        },
    }
