from datetime import UTC, datetime

import pytest

from legoflow_curator.languages import load_language
from legoflow_curator.languages.python.requirements import poetry_range
from tests.support.history import History
from tests.support.shapes import FILES, FIX, PYPROJECT, SOURCE
from tests.support.tasks import change_of

PYTHON = load_language("py")
BARE = "[project]\nname = 'shapes'\n"


def detect(tmp_path, files, day=datetime(2024, 6, 3, tzinfo=UTC)):
    history = History(tmp_path / "shapes", FILES | files, day)
    history.squash(1, "Fix", FIX)
    with change_of(history, 1) as change:
        recipes = list(PYTHON.recipes(change))
        return recipes, PYTHON.targets(change, recipes[0]), PYTHON.runner_options(change, recipes[0])


def wanted(recipe):
    return set(recipe.files["requirements.in"].splitlines()) - {"pytest", "setuptools", "wheel"}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {
                "pyproject.toml": BARE
                + "dependencies = ['a>=1']\n[project.optional-dependencies]\ntests = ['b', 'shapes[x]', 'mypy']\nx = ['c']\ndocs = ['d']"
            },
            {"a>=1", "b", "c"},
        ),
        (
            {
                "pyproject.toml": BARE
                + "[dependency-groups]\nbase = ['a']\ntest = [{include-group = 'base'}, 'b']\nlint = ['c']"
            },
            {"a", "b"},
        ),
        ({"pyproject.toml": BARE + "[tool.pdm.dev-dependencies]\ntest = ['a']"}, {"a"}),
        (
            {
                "pyproject.toml": BARE
                + "[build-system]\nrequires = ['hatchling']\nbuild-backend = 'hatchling.build'\n[tool.hatch.envs.default]\ndependencies = ['a']"
            },
            {"hatchling", "editables", "a"},
        ),
        (
            {
                "pyproject.toml": "[tool.poetry]\nname = 'shapes'\n[tool.poetry.dependencies]\npython = '^3.9'\na = '^1.2'\nb = {version = '*', optional = true}\n[tool.poetry.group.test.dependencies]\nc = '~2.1'"
            },
            {"a<2,>=1.2", "c<2.2,>=2.1"},
        ),
        (
            {
                "pyproject.toml": None,
                "setup.cfg": "[metadata]\nname = shapes\n[options]\ninstall_requires =\n  a\n[options.extras_require]\ntesting =\n  b # why",
            },
            {"a", "b"},
        ),
        (
            {
                "pyproject.toml": None,
                "setup.py": "NEEDS = ['a']\nsetup(name='shapes', install_requires=NEEDS, tests_require=['b'])",
            },
            {"a", "b"},
        ),
        (
            {"pyproject.toml": None, "setup.py": "setup(name='shapes', install_requires=read())"},
            {".[test,testing,tests]"},
        ),
        (
            {
                "pyproject.toml": BARE,
                "requirements/tests.txt": "-r base.txt\nb==2 \\\n  --hash=sha256:00\n-e git+x",
                "requirements/base.txt": "a",
            },
            {"a", "b==2"},
        ),
        (
            {
                "pyproject.toml": BARE + "[project.optional-dependencies]\nx = ['c']",
                "tox.ini": "[testenv]\ndeps =\n  a\n  old: b\nextras =\n  with: x",
            },
            {"a", "c"},
        ),
    ],
)
def test_requirements_are_found_wherever_the_tooling_keeps_them(tmp_path, files, expected):
    assert wanted(detect(tmp_path, files)[0][0]) == expected


@pytest.mark.parametrize(
    ("pyproject", "year", "version"),
    [
        (BARE, 2021, "3.9"),
        (BARE, 2024, "3.12"),
        (PYPROJECT, 2026, "3.12"),
        (BARE + "requires-python = '<3.11'", 2024, "3.10"),
    ],
)
def test_the_python_is_that_of_the_commit(tmp_path, pyproject, year, version):
    recipes = detect(tmp_path, {"pyproject.toml": pyproject}, datetime(year, 6, 3, tzinfo=UTC))[0]
    assert f"python={version}" in recipes[0].toolchain


@pytest.mark.parametrize(
    ("poetry", "standard"), [("^0.2.3", ">=0.2.3,<0.3"), ("1.2.*", "==1.2.*"), (">=1, <3", ">=1,<3"), ("*", "")]
)
def test_poetry_ranges_become_standard_ones(poetry, standard):
    assert poetry_range(poetry) == standard


def test_the_projects_pytest_settings_travel_with_the_task(tmp_path):
    options = detect(tmp_path, {"setup.cfg": "[tool:pytest]\nmarkers =\n  slow\n  fast"})[2]
    assert options["config"] == "[pytest]\nmarkers = slow\n    fast\n"


def test_a_log_teaches_modules_plugins_and_tools_but_never_the_project_itself(tmp_path):
    history = History(tmp_path / "shapes", FILES)
    history.squash(1, "Fix", FIX)
    log = "No module named 'yaml'\nNo module named 'shapes'\nfixture 'mocker' not found\nsh: 1: msgfmt: not found"
    with change_of(history, 1) as change:
        recipe = next(PYTHON.recipes(change))
        amended = PYTHON.amend(change, recipe, log)
        assert wanted(amended) - wanted(recipe) == {"pyyaml", "pytest-mock"}
        assert amended.system_packages == ("gettext",)
        assert PYTHON.amend(change, amended, log) is None


def test_the_outline_has_signatures_and_knows_what_is_private():
    text = "class Box:\n  def grow(self, by=1, *, limit: int = 9) -> None:\n    'Grow it.'\n    self._size = by\n"
    outline = {item.name: item for item in PYTHON.outline(SOURCE, text)}
    assert outline["grow"].signature == "def grow(self, by=1, *, limit: int=9) -> None"
    assert (outline["grow"].parameters, outline["grow"].doc) == (("by", "limit"), "Grow it.")
    assert (outline["_size"].owner, outline["_size"].public) == ("Box", False)


@pytest.mark.parametrize(
    ("files", "config"),
    [
        (
            {"pyproject.toml": BARE + "[tool.pytest.ini_options]\naddopts = ['-x', '--mypy-pyproject-toml-file=a']"},
            '[tool.pytest.ini_options]\naddopts = [\n    "-x",\n]\n',
        ),
        (
            {"pytest.ini": "[pytest]\naddopts = --mypy-ini-file a.ini --flake8 -m 'not slow'\nflake8-ignore = E501\n"},
            "[pytest]\naddopts = -m 'not slow'\n",
        ),
        (
            {"pytest.ini": "[pytest]\naddopts = --blackbox  --run-mypy\n"},
            "[pytest]\naddopts = --blackbox  --run-mypy\n",
        ),
    ],
)
def test_what_the_settings_hold_for_a_linters_plugin_is_left_out(tmp_path, files, config):
    assert detect(tmp_path, files)[2]["config"] == config
