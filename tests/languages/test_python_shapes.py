"""Services, submodules, Django's runner and doctests, each in a small repository that becomes a verified task."""

import pytest

from tests.support.cli import curator_json
from tests.support.history import REPORT, History
from tests.support.shapes import BUGGY, FILES, FIX, FIXED, PYPROJECT, SOURCE, TESTS
from tests.support.tasks import Made, container_of, make, reward

pytestmark = [pytest.mark.docker, pytest.mark.extended]

WORKFLOW = """
jobs:
  test:
    runs-on: ubuntu-latest
    env: {DATABASE_URL: "postgresql://shop:secret@postgres:5544/orders"}
    services:
      redis: {image: "redis:7"}
      postgres: {image: "postgres:16", env: {POSTGRES_USER: shop, POSTGRES_DB: orders}, ports: ["5544:5432"]}
      mysql: {image: "mysql:8", env: {MYSQL_DATABASE: stock, MYSQL_ROOT_PASSWORD: secret}}
      memcached: {image: memcached}
    steps: [{run: pytest}]
"""
STORED = """import os, socket, subprocess
import shapes

def ask(*command):
    return subprocess.check_output(command, text=True).strip()

def test_area_in_each_store():
    assert ask("redis-cli", "incrby", "area", str(shapes.area(2, 3))) == "6"
    assert ask("psql", os.environ["DATABASE_URL"], "-Atc", f"select {shapes.area(4, 5)}") == "20"
    assert ask("mariadb", "-h127.0.0.1", "-uroot", "-psecret", "-Ne", f"select {shapes.area(3, 3)}", "stock") == "9"
    socket.create_connection(("localhost", 11211)).close()
"""
MODELS = "from django.db import models\n\nclass Plot(models.Model):\n    width = models.IntegerField()\n    height = models.IntegerField()\n\n    def area(self):\n        return self.width + self.height\n"
DJANGO = {
    "requirements.txt": "django\n",
    "manage.py": "import os, sys\nfrom django.core.management import execute_from_command_line\nos.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\nexecute_from_command_line(sys.argv)\n",
    "settings.py": "SECRET_KEY = 'x'\nINSTALLED_APPS = ['plots']\nDATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': 'db'}}\n",
    "plots/__init__.py": "",
    "plots/models.py": MODELS,
}
PLOT_TESTS = """from django.test import TestCase
from plots.models import Plot

class PlotTests(TestCase):
    def test_area(self):
        Plot.objects.create(width=2, height=3)
        self.assertEqual(Plot.objects.get().area(), 6)

    def test_each_test_starts_empty(self):
        self.assertEqual(Plot.objects.count(), 0)
"""


def verified(folder, files, fix):
    history = History(folder / "shapes", files)
    history.squash(1, "Fix the area of a rectangle", fix, REPORT)
    made = make(folder / "workspace", history, 1)
    assert made.outcome["status"] == "verified", f"{made.outcome['detail']}\n{made.log}"
    return made


def test_the_services_of_a_workflow_start_empty_for_each_run_and_the_solver_is_told(tmp_path):
    made = verified(tmp_path, FILES | {".github/workflows/ci.yml": WORKFLOW}, {SOURCE: FIXED, TESTS: STORED})
    assert made.expected["fail_to_pass"] == [f"{TESTS}::test_area_in_each_store"]
    assert "PostgreSQL on port 5544" in made.task.instruction_text()
    assert "`start-services`" in made.task.instruction_text()
    with container_of(made.task) as container:
        done = container.run("start-services > /dev/null; start-services > /dev/null; redis-cli ping", user="solver")
    assert done.output.strip() == "PONG"


def test_a_submodule_is_frozen_and_guarded_and_one_that_cannot_be_had_stops_nothing(tmp_path):
    table = History(tmp_path / "clones/acme/table", {"areas.txt": "2 3 6\n"})
    pinned = table.git("rev-parse", "HEAD")
    table.commit("A later row", {"areas.txt": "2 3 7\n"})
    modules = "".join(
        f'[submodule "{n}"]\n\tpath = {n}\n\turl = https://example.invalid/acme/{n}.git\n' for n in ("table", "gone")
    )
    history = History(tmp_path / "clones/acme/shapes", FILES | {".gitmodules": modules})
    for name in ("table", "gone"):
        (history.path / name).mkdir()
        history.git("update-index", "--add", "--cacheinfo", f"160000,{pinned},{name}")
    history.git("commit", "-qm", "Add the submodules")
    test = "import shapes\n\ndef test_area():\n    a, b, area = map(int, open('table/areas.txt').read().split())\n    assert shapes.area(a, b) == area\n"
    history.squash(1, "Fix the area of a rectangle", FIX | {TESTS: test}, REPORT)
    answer = curator_json(tmp_path / "w", "create", "--repo", "acme/shapes", "--pr", 1, "--clones", tmp_path / "clones")
    made = Made(tmp_path / "w", answer["pull_requests"][0])
    assert made.outcome["status"] == "verified", made.log
    assert reward(made.task, {"table/areas.txt": "2 3 5\n"}) == 0


def test_djangos_runner_sets_up_the_database(tmp_path):
    fix = {"plots/models.py": MODELS.replace("width + self", "width * self"), "plots/tests.py": PLOT_TESTS}
    made = verified(tmp_path, DJANGO, fix)
    assert made.outcome["evidence"]["runner"] == "django"
    assert made.expected == {
        "fail_to_pass": ["plots/tests.py::PlotTests::test_area"],
        "pass_to_pass": ["plots/tests.py::PlotTests::test_each_test_starts_empty"],
    }


def test_a_docstrings_new_example_is_a_hidden_test(tmp_path):
    def documented(source, example):
        return source.replace(
            "height):\n", f'height):\n    """The area.\n\n    >>> area(2, 2)\n    4\n{example}    """\n', 1
        )

    settings = PYPROJECT + '[tool.pytest.ini_options]\naddopts = "--doctest-modules"\n'
    files = {"pyproject.toml": settings, SOURCE: documented(BUGGY, "")}
    made = verified(tmp_path, files, {SOURCE: documented(FIXED, "    >>> area(7, 3)\n    21\n")})
    assert made.expected == {"fail_to_pass": [f"{SOURCE}::shapes.area"], "pass_to_pass": []}
    assert "area(7, 3)" not in made.task.fix_patch.read_text()
    moved = {SOURCE: "from shapes.plane import area, perimeter\n", "src/shapes/plane.py": FIXED}
    assert (reward(made.task, moved), reward(made.task, {SOURCE: documented(BUGGY, "")})) == (1, 0)
    assert reward(made.task, {SOURCE: documented(FIXED, "    >>> area(1, 1)\n  badly indented\n")}) == 1


def test_a_text_file_of_doctests_is_a_test(tmp_path):
    made = verified(
        tmp_path, FILES, {SOURCE: FIXED, "tests/area.rst": ">>> import shapes\n>>> shapes.area(7, 3)\n21\n"}
    )
    assert made.expected["fail_to_pass"] == ["tests/area.rst::area.rst"]
