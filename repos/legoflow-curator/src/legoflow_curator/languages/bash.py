"""A shell script as the simple commands that it runs, by tree-sitter's grammar for Bash."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import tree_sitter
import tree_sitter_bash

_STATEMENTS = frozenset({"command", "declaration_command", "test_command"})
_JOINTS = {
    **{word: word for word in ("&&", "||", "|", ";")},
    "|&": "|",
    **dict.fromkeys(("then", "do"), "then"),
    **dict.fromkeys(("else", "elif", ";;"), "else"),
    # What follows a block follows its last command.
    **dict.fromkeys(("fi", "done", "esac", "}"), "\n"),
}
_SUBSTITUTION = re.compile(r"[$<>]\((?!\()|`")
_WRAPPERS = re.compile(r"""(?:(?:time|sudo|exec|env|command|timeout(?: -\S+)* \d+\w?|\w+=(?:'[^']*'|"[^"]*"|\S*)) )*""")
_DOCUMENT = re.compile(r"""(?<!<)<<-?[ \t]*\\?(['"]?)([\w.-]+)\1""")


@dataclass(frozen=True)
class Command:
    file: str
    line: int
    text: str
    """From the program's name on, with its redirections. A Dockerfile's COPY or ADD keeps that word."""
    joint: str = "\n"
    """What leads to the next one: `&&`, `||`, `|`, `;`, a new line, `then` after a condition, `else` after a branch."""
    is_inner: bool = False
    """It stands in `$(...)` among the arguments or redirections of another command."""

    @property
    def where(self) -> str:
        return f"{self.file}:{self.line}"


def split_documents(text: str) -> tuple[list[str], dict[int, str]]:
    """The lines with their here-documents blanked, and each document by the index of the line that opens it.

    Neither parser can be left to this. dockerfile-parse knows none, and the Bash grammar ends one at any line that
    starts like its last, as a line of a patch may.
    """
    lines = text.split("\n")
    if "<<" not in text:
        return lines, {}
    words = [line.lstrip("\t").removesuffix("\r") for line in lines]
    last, documents = {word: index for index, word in enumerate(words)}, {}
    for index, line in enumerate(lines):
        if (opening := _DOCUMENT.search(line)) and last.get(opening[2], 0) > index and line.lstrip()[0] != "#":
            end = words.index(opening[2], index + 1)
            documents[index] = "".join(f"{each}\n" for each in lines[index + 1 : end])
            lines[index : end + 1] = [line.replace(opening[0], "", 1), *[""] * (end - index)]
    return lines, documents


def script_commands(file: str, text: str, first_line: int = 1) -> list[Command]:
    """In the order in which they run. Here-documents are data, and what is not Bash gives no command."""
    text = "\n".join(split_documents(text)[0])
    breaks = [found.start() for found in re.finditer("\n", text)]
    commands: list[Command] = []
    latest: dict[bool, int] = {}
    for end, kind, start, is_inner in sorted(_pieces(text)):
        words = " ".join(text[start:end].replace("\\\n", "").split())
        if kind == "command":
            own = words[wrappers.end() :] if (wrappers := _WRAPPERS.match(words)) else words
            commands.append(Command(file, first_line + bisect_left(breaks, start), own, is_inner=is_inner))
            latest[is_inner] = len(commands) - 1
        elif (at := latest.get(is_inner)) is None:
            continue
        elif kind == "redirect":
            commands[at] = replace(commands[at], text=f"{commands[at].text} {words}")
        else:
            commands[at] = replace(commands[at], joint=_JOINTS.get(words, "\n"))
    return commands


def _pieces(text: str) -> Iterator[tuple[int, str, int, bool]]:
    """Each one's end, kind and start, and whether it is inside a command. A query would take quadratic time."""
    # One byte for each character, so that the tree's offsets are the text's.
    tree = tree_sitter.Parser(_grammar()).parse(f"{text}\n".encode("ascii", "replace"))
    stack = [(tree.root_node, False)]
    while stack:
        node, is_inner = stack.pop()
        kind, start, end = node.type, node.start_byte, node.end_byte
        holds_commands = True
        if kind in _STATEMENTS:
            yield end, "command", (node.child_by_field_name("name") or node).start_byte, is_inner
            is_inner, holds_commands = True, bool(_SUBSTITUTION.search(text, start, end))
        elif kind in ("file_redirect", "herestring_redirect"):
            yield end, "redirect", start, is_inner
            is_inner = True
        elif kind == "variable_assignment" and not is_inner and not _SUBSTITUTION.search(text, start, end):
            yield end, "command", start, is_inner
            holds_commands = False
        elif kind == "for_statement" and (values := node.children_by_field_name("value")):
            yield values[-1].end_byte, "command", start, is_inner
        elif kind in _JOINTS:
            yield end, "joint", start, is_inner
        if holds_commands:
            stack += [(child, is_inner) for child in node.children]


@cache
def _grammar() -> tree_sitter.Language:
    return tree_sitter.Language(tree_sitter_bash.language())
