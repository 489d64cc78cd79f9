"""What `claude plugin validate` does not see: misspelt frontmatter, and commands that do not exist."""

import fnmatch
import json
import re
import shlex
import tomllib

import pytest
import typer
import yaml

from legoflow_curator.cli.app import COMMANDS, build_app
from tests.support.cli import ROOT

LAUNCHER = '"${CLAUDE_PLUGIN_ROOT}/scripts/plugin.sh" "${CLAUDE_PLUGIN_DATA}" '
SKILLS = {path.parent.name: path for path in ROOT.glob("skills/*/SKILL.md")}
QUICK = {path.stem: path for path in ROOT.glob("commands/*.md")}
NEEDS_CONSENT = f"{LAUNCHER}machine --yes"

each = pytest.mark.parametrize("name", sorted(SKILLS | QUICK))


def read(name):
    _, head, body = (SKILLS | QUICK)[name].read_text().split("---\n", 2)
    blocks = re.findall(r"```bash\n(.*?)```", body, re.DOTALL)
    return yaml.safe_load(head), body, [line.strip() for block in blocks for line in block.strip().splitlines()]


def options_of(command):
    if command == "machine":
        return set(re.findall(r"--[\w-]+", (ROOT / "scripts/setup.sh").read_text()))
    parameters = typer.main.get_command(build_app([command])).commands[command].params
    return {option for parameter in parameters for option in (*parameter.opts, *parameter.secondary_opts)}


def test_the_plugin_has_its_skills_and_no_command_hides_one():
    assert SKILLS.keys() == {
        "setup",
        "check",
        "collect-prs",
        "create-tasks",
        "publish",
        "run",
        "dashboard",
        "audit",
        "write",
        "repair",
    }
    assert QUICK.keys() == {"status", "why", "stop"}


def test_the_plugin_has_the_engines_version():
    plugin = json.loads((ROOT / ".claude-plugin/plugin.json").read_text())

    assert plugin["version"] == tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]


@each
def test_the_frontmatter_is_spelt_right(name):
    head, body, _ = read(name)

    assert head.pop("name", name) == name
    assert head.keys() == {"description", "argument-hint", "allowed-tools"}
    assert "$ARGUMENTS" in body


@each
def test_every_command_and_option_that_a_skill_names_exists(name):
    _, body, lines = read(name)
    known = {"--workspace"}
    for line in lines:
        command, *words = shlex.split(line.removeprefix(LAUNCHER))
        assert command in {*COMMANDS, "machine"}
        assert {word for word in words if word.startswith("-")} <= options_of(command)
        known |= options_of(command)

    assert set(re.findall(r"`(--[\w-]+)", body)) <= known
    assert set(re.findall(r"/curator:([\w-]+)", body)) <= {*SKILLS, *QUICK}


@each
def test_a_skills_commands_are_approved_and_a_system_wide_install_is_not(name):
    head, _, lines = read(name)
    patterns = [tool[len("Bash(") : -1] for tool in head["allowed-tools"] if tool.startswith("Bash")]

    assert all(pattern.removeprefix(LAUNCHER).split()[0] in {*COMMANDS, "machine"} for pattern in patterns)
    for line in {*lines, NEEDS_CONSENT}:
        assert any(fnmatch.fnmatchcase(line, pattern) for pattern in patterns) == (line != NEEDS_CONSENT), line
