"""Declarations within a macro's rules or arguments, which the parser sees only as tokens."""

import re
from collections.abc import Iterator

from legoflow_curator.languages.base import Definition

_DECLARATION = re.compile(
    r"""(?mx)
    (?P<above>(?:^[ \t]*(?:///.*|\#\[.*\])\r?\n)*) ^(?P<indent>[ \t]*)
    (?P<header>
        (?:unsafe\ )?impl\b[^{};]*
      | (?P<public>pub\ )?(?:pub\(\w+\)\ )?(?:(?:const|async|unsafe)\ )*
        (?:fn\ (?P<function>\w+)|const\ (?P<value>\w+)(?=:)) (?:\[[^\]]*\]|[^{;=\[]|=(?!\ ))*
    )"""
)


def in_macro(text: str, first_line: int, owner: str) -> Iterator[Definition]:
    trait = ""
    for match in _DECLARATION.finditer(text):
        header = " ".join(match["header"].split())
        closing = text.find(f"\n{match['indent']}}}", match.end()) if text.startswith("{", match.end()) else -1
        first, last = (first_line + text.count("\n", 0, at) for at in (match.start(), max(closing + 1, match.end())))
        if not (name := match["function"] or match["value"]):
            trait, owner = _implemented(header)
            yield from [Definition(trait, "type", first, last, owner, header)] if trait else []
            continue
        doc = "\n".join(re.findall(r"(?m)^\s*/// ?(.*)", match["above"]))
        public = bool(match["public"] or trait)
        if "#[test]" in match["above"]:
            yield Definition(name, "test", first, last, owner)
        else:
            yield Definition(
                name, "value" if match["value"] else "function", first, last, owner, header, (), doc, public
            )


def cases(text: str, first_line: int, owner: str) -> Iterator[Definition]:
    """A macro that makes tests takes each one's name first on a row. A name that is no test's matches no result."""
    for name in dict.fromkeys(re.findall(r"(?m)(?:\A[\w:]+!\s*[({\[]|^)\s*([a-z_]\w*)\s*(?:[,(]|:(?!:)|=>)", text)):
        yield Definition(name, "test", first_line, first_line + text.count("\n"), owner)


def _implemented(header: str) -> tuple[str, str]:
    """The trait, if there is one, and the type."""
    plain, count = header.partition(" where ")[0], 1
    while count:
        plain, count = re.subn(r"<[^<>]*>", "", plain)
    names = [["", *re.findall(r"(?<![\w$])\w+", side)][-1] for side in plain.partition("impl")[2].split(" for ")]
    return names[0] if len(names) > 1 else "", names[-1]
