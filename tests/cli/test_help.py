"""What a new user reads first: the help, the version, set-up's messages and the README."""

import re
import tomllib
from types import SimpleNamespace

import pytest
import typer
from docker.errors import APIError, ImageNotFound

from legoflow_curator.cli.app import COMMANDS, build_app
from legoflow_curator.sandbox import base_image
from tests.support.cli import ROOT


@pytest.mark.parametrize("name", ["", *COMMANDS])
def test_at_80_columns_the_help_shows_every_option_whole(cli, monkeypatch, name):
    monkeypatch.setenv("COLUMNS", "80")
    root = typer.main.get_command(build_app([name]))
    options = [each for each in (root.commands[name] if name else root).params if each.param_type_name == "option"]
    status, text = cli(*name.split(), "--help")
    words = set(re.split(r"[\s,]+", text.replace("[no-]", "")))
    assert (status, [flag for option in options for flag in option.opts if flag not in words]) == (0, [])
    assert [line for line in text.splitlines() if len(line) > 80 or re.search(r"\w-$", line)] == []
    assert re.findall(r"…|\w\.\.\.$|<(?:bool|int|float|str|path|list)\b|x[<>]=|\[\]", text, re.MULTILINE) == []
    assert len(text.splitlines()) <= 60


@pytest.mark.parametrize("flag", ["--version", "-V"])
def test_the_version_is_the_projects(cli, flag):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert cli(flag) == (0, f"legoflow-curator {version}\n")


def test_set_up_tells_of_a_failed_pull_once(cli, engine, monkeypatch):
    def absent(name):
        raise ImageNotFound(name)

    def refuse(name, **options):
        raise APIError("", explanation="no route to the registry")

    built = []
    engine.client.images, engine.client.api.pull = SimpleNamespace(get=absent), refuse
    monkeypatch.setenv("PATH", "")
    first = cli("setup")
    monkeypatch.setattr(base_image, "build_base_image", lambda client, name, say: built.append(name))
    second = cli("setup", "--no-pull")
    assert (first[0], second[0], built) == (3, 0, [base_image.DEFAULT_IMAGE])
    assert (first[1] + second[1]).count("no route to the registry") == 1


def test_the_readmes_first_goal_names_a_repository_and_so_needs_no_token():
    goal = re.search(r"^/curator:run (.*)", (ROOT / "README.md").read_text(), re.MULTILINE)[1]
    assert re.fullmatch(r"\d+ tasks from [\w-]+/[\w.-]+", goal)
