"""Reads shell scripts and Dockerfiles as lists of simple commands. It never fails, whatever the text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_TOKEN = re.compile(
    r"""(?P<comment>(?<![^\s;])\#[^\n]*)|(?P<joint>&&|\|\||[;|\n])"""
    r"""|'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^;|&\n'"\\#]+|.""",
    re.DOTALL,
)
_DOCUMENT = re.compile(r"(?ms)(?<!<)<<-?[ \t]*['\"]?(\w+)['\"]?[^\n]*\n(.*?^\t*\1)$")
_LEAD = re.compile(
    r"(?:(?:if|then|else|elif|do|while|until|!|time|sudo|exec|env|command|timeout(?: -\S+)* \d+\w?)\s+"
    r"|[({]\s*|\w+=\"?\$\(|\w+=(?:'[^']*'|\"[^\"]*\"|[^\s'\"]*)\s+|--(?:mount|network)=\S+\s+)*"
)
_STEP = re.compile(r"(?m)^[ \t]*([A-Za-z]+)[ \t]+((?:.*\\[ \t]*\n(?:[ \t]*\n)*)*.*)")


@dataclass(frozen=True)
class Command:
    file: str
    line: int
    text: str
    """From the program's name on. A Dockerfile's COPY or ADD keeps that word."""
    joint: str = "\n"
    """What follows it: `&&`, `||`, `|`, `;` or the end of the line."""

    @property
    def where(self) -> str:
        return f"{self.file}:{self.line}"


def script_commands(file: str, text: str, first_line: int = 1) -> list[Command]:
    """Here-documents are data, and are left out."""
    text = _DOCUMENT.sub(lambda found: found[0][: found.start(2) - found.start()] + "\n" * found[2].count("\n"), text)
    commands, pieces, line, start = [], list[str](), first_line, first_line
    for token in _TOKEN.finditer(f"{text}\n"):
        if token["joint"]:
            whole = " ".join("".join(pieces).split())
            if own := whole[lead.end() if (lead := _LEAD.match(whole)) else 0 :]:
                commands.append(Command(file, start, own, token["joint"]))
            pieces = []
        elif not token["comment"] and token[0] != "\\\n" and (pieces or token[0].strip()):
            start = start if pieces else line
            pieces.append(token[0])
        line += token[0].count("\n")
    return commands


def final_stage(file: str, text: str) -> tuple[list[Command], list[Command]]:
    """The commands whose layers are in a Dockerfile's image, and those of all its stages."""
    stages: dict[str, list[Command]] = {}
    current: list[Command] = []
    everything: list[Command] = []
    for line, word, rest in _steps(text):
        if word == "FROM":
            names = [name.lower() for name in rest.split() if not name.startswith("--")] or [""]
            current = list(stages.get(names[0], ()))
            stages[names[-1]] = current
        elif word in ("RUN", "COPY", "ADD"):
            copy = Command(file, line, " ".join([word, *rest.replace("\\\n", " ").split()]))
            commands = script_commands(file, rest, line) if word == "RUN" else [copy]
            current += commands
            everything += commands
    return current, everything


def _steps(text: str) -> Iterator[tuple[int, str, str]]:
    text = re.sub(r"(?m)^[ \t]*#.*", "", text)
    # The lines of `RUN <<EOF` are commands.
    text = re.sub(r"(?ms)^RUN <<-?['\"]?(\w+)['\"]?\n(.*?)^\1$", _as_one_step, text)
    for step in _STEP.finditer(text):
        yield (
            text.count("\n", 0, step.start()) + 1,
            step[1].upper(),
            re.sub(r"(?m)(?<=\n)[ \t]*$(?=\n)", r"\\", step[2]),
        )


def _as_one_step(document: re.Match[str]) -> str:
    return "RUN \\\n" + re.sub(r"(?<!\\)\n", lambda _: " ;\\\n", document[2]) + ":"
