"""Chooses the job that runs the changed tests."""

import re
from functools import lru_cache
from pathlib import PurePosixPath

from legoflow_curator.languages.ci import services, task_runners, workflows
from legoflow_curator.languages.ci.job import Job, Step, variables
from legoflow_curator.sources.change import Change
from legoflow_curator.sources.git import Tree

_TESTS = re.compile(
    r"(?i)(^|[ /])(py\.?test|tox|nox|[cv]i?test|jest|_?mocha|ava|jasmine|nextest|run_?tests?\S*|tests?([:_.-]\S+)?"
    r"|make( \S+)* (dist)?check|(mvnw?|gradlew?)( \S+)* (verify|build|check|package))( |$)"
)
_NO_TESTS = frozenset({"echo", "test", "[", "[[", "mkdir", "cp", "rm", "mv", "cat", "export", "git", "ls", "chmod"})
_SPECIAL = re.compile(
    r"(?i)lint|format|doctest|docs?\b|release|publish|deploy|bench|fuzz|miri|loom|cover|nightly|daily|cron|upstream|sanitiz"
    r"|[amt]san|valgrind|cross|wasm|32|minimal|msrv|codeql|typing|mypy|e2e|browser|external|flaky|bsd|size"
)
_PLAIN = frozenset(
    {"github", "workflows", "yml", "yaml", "ci", "test", "tests", "build", "main", "unit", "linux", "ubuntu", "latest"}
    | {"node", "nodejs", "go", "python", "rust", "java", "on", "and", "pr", "dev"}
)


def runs_tests(step: Step) -> bool:
    return step.program not in _NO_TESTS and "install" not in step.words[:4] and bool(_TESTS.search(step.text))


@lru_cache(8)
def all_jobs(tree: Tree) -> list[Job]:
    """The Linux jobs that run tests. Those of CI come first."""
    jobs = [*workflows.github_jobs(tree), *workflows.travis_jobs(tree), *task_runners.standing_jobs(tree)]
    return [job for job in (_completed(job, tree) for job in jobs) if any(map(runs_tests, job.steps))]


def chosen_job(change: Change, tool: str = "") -> Job:
    """An empty one where the repository says nothing. `tool` is the language's key in `Job.versions`."""
    folders = {str(folder) for path in change.tests.paths for folder in PurePosixPath(path).parents}
    places = (folders | set(change.tests.paths)) - {"."}

    def rank(job: Job) -> tuple[bool, ...]:
        steps = [step for step in job.steps if runs_tests(step)]
        named = {word.removeprefix("./").rstrip("./") for step in steps for word in (step.folder, *step.words[1:])}
        return (
            not any(step.folder in folders for step in steps),
            any(job.versions.values()) and not job.versions.get(tool) and bool(tool),
            bool(_SPECIAL.search(job.origin.removeprefix(".github/workflows/"))),
            not job.origin.startswith((".github", ".travis")),
            job.needs_more,
            not any("/" in place for place in places & named),
        )

    # Of jobs that differ only in their database, the one that needs none is the cheapest.
    job = min(all_jobs(change.merged), key=lambda job: (rank(job), _oddness(job), len(job.services)), default=None)
    spare = _completed(task_runners.dev_container(change.merged), change.merged)
    if job is None or job.origin.startswith((".github", ".travis")):
        return job or spare
    versions = spare.versions | {name: listed for name, listed in job.versions.items() if listed}
    needed = job.services or spare.services
    return Job(job.origin, job.steps, versions, spare.env | job.env, needed, [*job.packages, *spare.packages])


def _oddness(job: Job) -> int:
    """The main job is the one whose name says the least."""
    return len(set(re.findall(r"[a-z]+", job.origin.lower())) - _PLAIN)


def _completed(job: Job, tree: Tree) -> Job:
    task_runners.expand(job, tree)
    for step in job.steps:
        if step.program in ("apt", "apt-get") and "install" in step.words:
            names = step.words[step.words.index("install") + 1 :]
            job.packages += [name for name in names if re.fullmatch(r"[a-z][a-z0-9+.-]+", name)]
        elif step.program == "export" or re.match(r"\w+=", step.text):
            job.env |= variables([word for word in step.words if "=" in word])
    job.services += services.started_by(job, tree)
    job.services = list({service.address: service for service in reversed(job.services)}.values())[::-1]
    return job
