"""Tests that must fail, added to each module that has tests, where the same macros are in scope as for those."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence

from legoflow_curator.grader import paths, tree
from legoflow_curator.grader.guards import planted_name
from legoflow_curator.grader.namesakes import STYLE

from .inline import Scope, module_name
from .lexer import Token, items, tokens

ALWAYS = "should_panic"
"""The style that needs no macro, and so is planted in every module."""
_MACROS = {
    "assert!": "assert!(false)",
    "assert_eq!": "assert_eq!(1u8, 2u8)",
    "assert_ne!": "assert_ne!(1u8, 1u8)",
    "debug_assert!": "debug_assert!(false)",
    "debug_assert_eq!": "debug_assert_eq!(1u8, 2u8)",
    "panic!": 'panic!("planted")',
    "matches!": "if !matches!(1u8, 2u8) { [0u8].get(1).unwrap(); }",
}
STYLES = (ALWAYS, *_MACROS)
_TEST = re.compile(rb"#\s*\[(?:\w+::)*(?:test|rstest|test_case)[\](]")
_FOREIGN_TEST = re.compile(rb"#\[test\]\s*(?:#\[.*\]\s*)*(?:pub\s+)?async\b")
_CHILD = re.compile(rb"\bmod\s+((?:r#)?\w+)\s*;")


def module_files(path: str, module: str, folder: str) -> Iterator[tuple[str, str]]:
    """This file and those that its `mod` lines lead to from `folder`, each with its module."""
    file = tree.read(paths.SOURCE / path)
    if not file or file.link:
        return
    yield path, module
    for name in dict.fromkeys(name.decode() for name in _CHILD.findall(file.content)):
        inner = posixpath.join(folder, name.removeprefix("r#"))
        for child in (f"{inner}.rs", f"{inner}/mod.rs"):
            yield from module_files(child, f"{module}::{name}", inner)


def unplanted(source: bytes) -> bytes:
    """Only what `plant` writes is taken out, so no forged marker can change what the solver's file means."""
    tests = "|".join(re.escape(_test(style, "NAME")).replace("NAME", "[a-z0-9_]+") for style in STYLES)
    return re.sub(rf"(?<=[}};]) /\*planted\*/(?:{tests})+/\*end\*/".encode(), b"", source)


def plant(source: bytes, nonce: str, namesakes: Sequence[str] = ()) -> tuple[bytes, Mapping[str, Mapping[str, str]]]:
    """The file with its planted tests, which move no line, and the style of each, by its inline module and its name.

    `namesakes` and the inline modules are paths from the file's own module, with `::` before each step.
    """
    planted: dict[str, dict[str, str]] = {}
    sites = list(_sites(source, tokens(source), ())) if _TEST.search(source) else []
    for position, scope, styles in sorted(sites, reverse=True):
        module = "".join(f"::{name.decode(errors='replace')}" for name in scope)
        own = (test.removeprefix(module) for test in namesakes if test.startswith(f"{module}::"))
        named = {planted_name(nonce, style): style for style in styles} | {_namesake(n, nonce): STYLE for n in own}
        tests = "".join(_test(style, name) for name, style in named.items())
        source = source[:position] + f" /*planted*/{tests}/*end*/".encode() + source[position:]
        planted.setdefault(module, {}).update(named)
    return source, planted


def _namesake(test: str, nonce: str) -> str:
    """In snake case, which a crate may demand."""
    words = re.findall(r"[a-z0-9]+", test.lower())
    return "_".join([*words, planted_name(nonce, test)]).lstrip("0123456789_")


def _test(style: str, name: str) -> str:
    return (
        f"#[test] fn {name}() {{ {_MACROS[style]}; }}"
        if style in _MACROS
        else f"#[test] #[should_panic] fn {name}() {{}}"
    )


def _sites(source: bytes, sequence: Sequence[Token], scope: Scope) -> Iterator[tuple[int, Scope, list[str]]]:
    """A macro is known only below its definition, so the site is after the module's last test."""
    tests = []
    for item in items(sequence):
        if name := module_name(item):
            yield from _sites(source, item.tokens[2].inner, (*scope, name))
        elif item.tokens and _TEST.search(b" ".join(b"#" + token.flat for token in (*item.attributes, *item.tokens))):
            tests.append(item)
    text = source[sequence[0].start : tests[-1].end] if tests else b""
    # Where `#[test]` is an asynchronous runtime's, it takes no plain function.
    if tests and not _FOREIGN_TEST.search(text):
        used = (style for style in _MACROS if re.search(rb"(?<![\w:])%s" % style.encode(), text))
        yield tests[-1].end, scope, [ALWAYS, *used]
