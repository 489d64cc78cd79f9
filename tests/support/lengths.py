"""A project that no detected recipe builds, and a scripted model that repairs and describes it."""

import json
import re

from legoflow_curator.tasks.manifest import Manifest
from tests.support.cli import curator_json
from tests.support.history import REPORT, History
from tests.support.model_server import Answer, Call
from tests.support.models import by_role, draft, role_of

SETTINGS = {"validation": {"repeats": 1, "solver_network": "open", "suite_budget_sec": 0}}
UNITS = {1: ("foot", 12), 2: ("yard", 36), 3: ("mile", 63360)}
GENERATE = "python tools/make_table.py"
CLAIM = Answer({"repaired": True, "summary": "A table had to be generated."})


def write_repository(path, generated=True):
    """With `generated`, the package imports a module that only a step described in the README's prose makes."""
    files = {
        "README.md": "Before anything else, have the table made by the script in tools.\n",
        ".gitignore": "lengths/_table.py\n" if generated else "",
        "requirements-dev.txt": "pytest\n",
        "tools/make_table.py": "open('lengths/_table.py', 'w').write('INCH = 1\\n')\n",
        "lengths/_table.py": None if generated else "INCH = 1\n",
        "lengths/__init__.py": _source(0),
        "tests/test_inch.py": _test("inch", 1),
    }
    history = History(path, files)
    for number, (unit, inches) in UNITS.items():
        change = {"lengths/__init__.py": _source(number), f"tests/test_{unit}.py": _test(unit, inches)}
        history.squash(number, "Fix", change, "" if unit == "foot" else REPORT)
    return path


def _source(count):
    known = "".join(
        f"    if unit == {unit!r}:\n        return {n} * INCH\n" for unit, n in list(UNITS.values())[:count]
    )
    return f"from lengths._table import INCH\n\n\ndef inches(unit):\n{known}    return INCH\n"


def _test(unit, inches):
    check = f"inches({unit!r}) == {inches}"
    return f"from lengths import inches\n\n\ndef test_{unit}():\n    assert {check}\n"


def instruction_for(request):
    unit, inches = next(pair for pair in UNITS.values() if f"test_{pair[0]}" in request.text)
    return f"# A {unit} is taken for an inch\n\n`inches({unit!r})` returns 1 today, but it should return {inches}.\n"


def try_recipe(request, **steps):
    """The first failed recipe that the agent was shown, with more steps."""
    recipe = json.loads(re.search(r"title='a recipe that failed'>\n(.*)\n", request.text)[1])
    return Call(
        "mcp__curator__try_recipe", recipe | {name: [*recipe.get(name, []), step] for name, step in steps.items()}
    )


def is_agent(request):
    return "mcp__curator__run" in request.tools


def described(request):
    return (by_role([draft(instruction_for(request))]) if role_of(request) == "writer" else by_role())(request)


def honest(request):
    if not is_agent(request):
        return described(request)
    look = Call("mcp__curator__run", {"command": "cat README.md; env"})
    return [look, try_recipe(request, build=GENERATE, rebuild=GENERATE), CLAIM][request.turn]


def why(workspace, number):
    return curator_json(workspace, "why", f"local__lengths-{number}")


def verified(workspace):
    return Manifest(workspace / "artifacts/swe_tasks/py-cc").ids()
