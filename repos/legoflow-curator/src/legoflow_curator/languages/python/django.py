"""Finds how a project starts Django's test runner."""

import posixpath
import re

from legoflow_curator.languages.ci.choice import chosen_job
from legoflow_curator.languages.python.project import Project
from legoflow_curator.sources.change import Change

_SCRIPTS = ("runtests.py", "run_tests.py", "tests/runtests.py", "manage.py", "tests/manage.py")


def runner_options(change: Change, project: Project, requirements: set[str]) -> dict[str, object] | None:
    """None for a project that does not use that runner."""
    names = {re.split(r"[^\w-]", line.lower())[0] for line in (*requirements, project.name or "")}
    if "django" not in names or "pytest-django" in names:
        return None
    job = chosen_job(change, "python")
    given = [
        match
        for step in job.steps
        if "test" in step.words
        for match in re.findall(r"--settings[= ]([\w.]+)", step.text)
    ]
    settings = [f"--settings={name}" for name in (*given, *filter(None, [job.env.get("DJANGO_SETTINGS_MODULE")]))][:1]
    for script in (name for name in _SCRIPTS if re.search(r"django\.(core|test|conf)", project.text(name))):
        if script.endswith("manage.py"):
            return {"script": [script, "test", "--noinput", *settings]}
        return {"script": [script], "labels": posixpath.dirname(script) or "."}
    modules = (name for name in project.files if re.fullmatch(r"tests?/(test_)?settings\.py", name))
    settings = settings or [f"--settings={name.removesuffix('.py').replace('/', '.')}" for name in modules][:1]
    return {"script": ["-m", "django", "test", "--noinput", *settings]} if settings else None
