"""A Dockerfile as the commands that make its layers."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace

from dockerfile_parse import DockerfileParser

from legoflow_curator.languages.bash import Command, script_commands, split_documents

_RUN = re.compile(r"\s*\w+(?:[\s\\]+--\S+)*")


def final_stage(file: str, text: str) -> tuple[list[Command], list[Command]]:
    """The commands whose layers are in the image, and those of all its stages."""
    stages: dict[str, list[Command]] = {}
    current: list[Command] = []
    everything: list[Command] = []
    for word, value, commands in _steps(file, text):
        if word == "FROM":
            names = [name.lower() for name in value.split() if not name.startswith("--")] or [""]
            current = list(stages.get(names[0], ()))
            stages[names[-1]] = current
        current += commands
        everything += commands
    return current, everything


def _steps(file: str, text: str) -> Iterator[tuple[str, str, list[Command]]]:
    lines, documents = split_documents(text)
    # Docker reads on past an empty line within a step, and the parser does so only past a comment.
    source = "\n".join(line if line.strip() else "#" for line in lines)
    for step in DockerfileParser(fileobj=io.BytesIO(source.encode())).structure:
        word, value, first, last = step["instruction"], step["value"], step["startline"], step["endline"]
        commands = []
        if word in ("COPY", "ADD"):
            commands = [Command(file, first + 1, " ".join([word, *value.split()]))]
        elif word == "RUN":
            commands = script_commands(file, _script(lines[first : last + 1]), first + 1)
            commands = _as_one_step(commands or script_commands(file, documents.get(last, ""), last + 2))
        yield word, value, commands


def _script(lines: list[str]) -> str:
    """The shell's part of a RUN step. The parser's own has lost the line numbers."""
    continued = ("" if line.lstrip().startswith("#") else line.rstrip()[:-1] for line in lines[:-1])
    return _RUN.sub(lambda lead: "\n" * lead[0].count("\n"), "\\\n".join([*continued, lines[-1]]), count=1)


def _as_one_step(commands: list[Command]) -> list[Command]:
    """A new line then marks the end of a step, and nothing else."""
    inside = [replace(command, joint=";") if command.joint == "\n" else command for command in commands[:-1]]
    return [*inside, *(replace(command, joint="\n") for command in commands[-1:])]
