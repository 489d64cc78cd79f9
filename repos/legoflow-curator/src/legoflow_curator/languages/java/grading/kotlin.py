"""What a Kotlin file declares. Its name says nothing of that: it may hold any classes, and functions outside them."""

import re

from .lexing import masked, outermost, statement_at

_KEYWORD = r"(?<!::)\b(?:fun|va[lr]|class|object|interface|typealias)\b"
_HEADER = re.compile(rf"(\bprivate(?: +[a-z]+)*? +)?{_KEYWORD}((?:(?!{_KEYWORD}|\bprivate\b)[^={{])*)")
_CLASS = re.compile(r"(?<!::)\b(?:class|object)\s+(\w+)")
_NAMED = re.compile(
    r"(?<!::)\b(?:class|object|interface|typealias)\s+(\w+)|\bfun\b[^={]*?(\w+)\s*\(|\bva[lr]\b[^=:\n]*?(\w+)\s*(?:[=:]|by\b)"
)


def classes(text: str) -> list[str]:
    """Those at the top level."""
    return _CLASS.findall(outermost(masked(text)))


def names(text: str) -> list[str]:
    """All that is declared at the top level."""
    return ["".join(found) for found in _NAMED.findall(outermost(masked(text)))]


def exposed(text: str) -> set[str]:
    """With its package, every word that could be a top-level name for other files, however oddly it is declared."""
    code = outermost(masked(text))
    found = re.search(r"\bpackage\s+(\w+(?:\s*\.\s*\w+)*)", code)
    package = "".join(found[1].split()) + "." if found else ""
    headers = " ".join(header for private, header in _HEADER.findall(code) if not private)
    return {package + word for word in re.findall(r"\w+", headers)}


def equals_methods(text: str) -> set[str]:
    code = masked(text)
    return {text[slice(*statement_at(code, found.start()))].strip() for found in re.finditer(r"\bfun\s+equals\b", code)}
