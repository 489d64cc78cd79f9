"""Reads a missing tool, header or library out of a log, and names the Debian package that has it."""

import re
import tomllib
from functools import cache

from legoflow_curator.files import packaged

_MISSING = {
    "tools": (
        r"([\w+.-]+): (?:command )?not found",
        r"No such file or directory: '([\w+.-]+)'",
        r"[Cc]ommand '([\w+.-]+)' failed: No such file",
        r"(?:exec: |linker |[Pp]rogram |spawn |executable )[\"'`]?([\w+.-]+)[\"'`:]* "
        r"(?:executable file )?(?:not found|ENOENT)",
        r"(?:make(?:\[\d+\])?|env): [\"'\u2018]?([\w+.-]+)[\"'\u2019]?: No such file",
        r"(?!file not)([\w+.-]+) (?:executable |binary )?(?:is )?not (?:found|installed|available)",
        r"Could NOT find (\w+)",
        r"Can't exec \"([\w+.-]+)\"",
    ),
    "macros": (
        r"(?:possibly undefined macro: |near unexpected token .*\n.*: `\s*)(AX|AM_GNU|AM_ICONV|GTK_DOC|IT_PROG)",
    ),
    "headers": (
        r"fatal error: '?([\w/+.-]+)'?:? (?:No such file|file not found)",
        r"[Hh]eader [\"'<]?([\w/+.-]+)[\"'>]? (?:was )?not found",
        r"configure: error: .*?([\w/+-]+\.h)\b",
    ),
    "libraries": (
        r"cannot find -l([\w+-]+)",
        r"lib([\w+-]+)\.so[\d.]*: cannot open shared object",
        r"Could NOT find (\w+)",
        r"provided by\s+\"([\w+-]+)\"",
        r"(?:No package|Package|[Dd]ependency|library) [\"'`]?(?:lib)?([\w+.-]+)[\"'`,]* "
        r"(?:was |required by \S+ )?(?:not )?found",
        r"configure: error: .*?\b(?:lib(?!rar)|(?=zlib|(?i:openssl)))([\w+-]+)",
    ),
}


@cache
def _packages() -> dict[str, dict[str, str]]:
    return tomllib.loads(packaged("languages/debian.toml").read_text())


@cache
def known_packages() -> frozenset[str]:
    return frozenset(package for table in _packages().values() for package in table.values())


def missing_system_packages(log: str) -> set[str]:
    # Every pattern fits in a line or two, and long lines of data would make the search slow.
    text = "\n".join(line[:400] for line in log.splitlines())
    found = set()
    for table, patterns in _MISSING.items():
        for name in (name for pattern in patterns for name in re.findall(rf"(?<![\w+.-]){pattern}", text)):
            # A header may be listed by its folder, and a library with or without its prefix.
            keys = (name.lower(), name.lower().partition("/")[0], name.lower().removeprefix("lib"))
            found |= {_packages()[table][key] for key in keys if key in _packages()[table]}
    return found
