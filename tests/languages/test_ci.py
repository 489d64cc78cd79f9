"""What is learnt from a repository's CI, task runners and dev container."""

import pytest

from legoflow_curator.domain.recipe import Recipe, Service
from legoflow_curator.languages import detection
from legoflow_curator.languages.ci.choice import chosen_job
from tests.support.history import REPORT
from tests.support.shapes import FIX, NEW_TEST, TESTS, shapes
from tests.support.tasks import change_of

CI = ".github/workflows/ci.yml"
WORKFLOW = """
env: {SHAPES_UNIT: cm, UNREAD: "1", PIP_INDEX_URL: "https://example.invalid", SHAPES_HIDDEN: "${{ secrets.X }}"}
jobs:
  lint:
    runs-on: ubuntu-latest
    steps: [{run: ruff check .}]
  windows:
    runs-on: windows-latest
    steps: [{run: pytest}]
  test:
    runs-on: ${{ matrix.os }}
    strategy:
      matrix:
        os: [macos-latest, ubuntu-latest]
        python: [3.9]
        include: [{python: 3.10}, {python: 3.13-dev}]
    services:
      db: {image: "postgres:16", env: {POSTGRES_DB: plots}, ports: ["5544:5432"]}
    steps:
      - uses: ./.github/actions/prepare
        with: {version: "${{ matrix.python }}"}
      - {if: "runner.os == 'macOS'", run: apt-get install gettext}
      - run: make test
        env: {DATABASE_URL: "postgres://me@db:5544/plots"}
"""
ACTION = """
runs:
  steps:
    - {uses: actions/setup-python@v5, with: {python-version: "${{ inputs.version }}"}}
    - run: sudo apt-get install -y libxml2-dev valgrind only-in-ubuntu libshapes-dev
"""


@pytest.fixture
def read(tmp_path):
    def run(files, ask=chosen_job):
        history = shapes(tmp_path, **files)
        history.squash(
            1, "Fix the area", FIX | {TESTS: NEW_TEST + "\nNAMES = 'SHAPES_UNIT SHAPES_HIDDEN PIP_INDEX_URL'\n"}, REPORT
        )
        with change_of(history, 1) as change:
            return ask(change)

    return run


def test_the_linux_job_that_runs_the_tests_shapes_the_recipe(read):
    files = {CI: WORKFLOW, ".github/actions/prepare/action.yml": ACTION, "Makefile": "test:\n\t@pytest tests\n"}
    first, *others = read(files, detection.detect)
    assert first.toolchain[0] == "python=3.10"
    assert first.services == (Service(name="postgresql", port=5544, database="plots"),)
    assert first.system_packages == ("libxml2-dev",)
    added = {name: value for name, value in first.env.items() if name not in others[-1].env}
    assert added == {"SHAPES_UNIT": "cm", "DATABASE_URL": "postgres://me@localhost:5544/plots"}
    assert others[-2].system_packages == ("libxml2-dev", "only-in-ubuntu")
    assert (others[-1].system_packages, others[-1].services) == ((), ())


def test_the_plainest_job_wins_and_then_the_one_that_needs_the_least(read):
    def job(more=""):
        return f"{{runs-on: ubuntu-latest, steps: [{{run: pytest}}], {more}}}"

    jobs = {
        "cloud": job("env: {HOST: '${{ secrets.HOST }}'}"),
        "exotic": job("services: {db: {image: exoticdb}}"),
        "packed-wheel": job(),
        "mysql": job("services: {db: {image: mysql}}"),
        "sqlite": job(),
    }
    assert (
        read({CI: "jobs:\n" + "".join(f"  {name}: {text}\n" for name, text in jobs.items())}).origin == f"{CI}: sqlite"
    )


@pytest.mark.parametrize(
    ("files", "versions", "services", "step"),
    [
        (
            {".travis.yml": "python: ['3.8']\nservices: [redis-server]\nscript: pytest -x\n"},
            [(3, 8)],
            ["redis"],
            "pytest -x",
        ),
        (
            {"tox.ini": "[tox]\nenvlist = py{39,310}\n[testenv]\ncommands = pytest {posargs:-v}\n"},
            [(3, 9), (3, 10)],
            [],
            "pytest -v",
        ),
        (
            {"noxfile.py": "@nox.session(python=['3.11'])\ndef tests(session):\n    session.run('pytest', '-q')\n"},
            [(3, 11)],
            [],
            "pytest -q",
        ),
        (
            {
                "Makefile": "test: up\n\tcd tests && pytest\nup:\n\tdocker compose up -d cache\n",
                "compose.yaml": "services: {cache: {image: memcached}, db: {image: mariadb}}\n",
                ".devcontainer/devcontainer.json": '{ // Ours\n "image": "example.invalid/python:1-3.11-bookworm",}',
            },
            [(3, 11)],
            ["memcached"],
            "pytest",
        ),
    ],
)
def test_with_no_workflow_the_other_files_tell(read, files, versions, services, step):
    job = read(files)
    assert (job.numbers("python"), [service.name for service in job.services]) == (versions, services)
    assert step in [each.text for each in job.steps]


@pytest.mark.parametrize(
    "text",
    [
        "jobs: [",
        "- a list",
        "jobs: {test: {steps: {run: [1]}, strategy: text, env: 3}}",
        "a: &a [*a]\njobs: {t: {steps: *a}}",
    ],
)
def test_a_workflow_that_cannot_be_read_says_nothing(read, text):
    assert read({CI: text}).steps == []


def test_a_refused_connection_adds_its_service_once(read):
    def amend(change):
        log = "Error: connect ECONNREFUSED 127.0.0.1:6379"
        better = detection.amend(change, Recipe(runner="pytest"), log)
        return better.services, detection.amend(change, better, log)

    assert read({}, amend) == ((Service(name="redis"),), None)


def test_a_package_list_gives_only_names_and_never_the_project(read):
    travis = "addons: {apt: {packages: ['libxml2-dev libshapes-dev', 'zip; echo hi']}}\nscript: pytest\n"
    assert read({".travis.yml": travis}, detection.detect)[-2].system_packages == ("libxml2-dev", "zip")
