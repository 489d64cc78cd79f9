"""Reads a package's test script: which runner it calls, and with which settings."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from legoflow_curator.languages.node.project import Package

_PROGRAMS = {"_mocha": "mocha", "ts-mocha": "mocha", "borp": "node-test"} | {
    name: name for name in ("vitest", "jest", "mocha", "ava", "tap", "tape", "jasmine")
}
_DELEGATES = frozenset({"npm", "pnpm", "yarn", "run-s", "run-p", "npm-run-all", "concurrently"})
_LOADERS = ("--require", "-r", "--import", "--loader", "--experimental-loader", "--conditions", "-C")
# What sets the tests up is kept. What picks tests, reports on them or measures them is not.
_KEPT = {
    "jest": ("--config", "-c", "--env", "--rootDir", "--preset"),
    "vitest": ("--config", "-c", "--environment", "--root", "--dir"),
    "mocha": (*_LOADERS, "--config", "--opts", "--ui", "-u", "--file", "--compilers", "--node-option", "-n"),
    "tap": ("--node-arg", "--rcfile", "--before", "--test-env"),
    "ava": ("--config",),
    "jasmine": ("--config", "--require", "--helper", "--loader"),
    "tape": _LOADERS,
    "node-test": _LOADERS,
}
_SWITCHES = re.compile(r"--(experimental-(?!test-cov|loader)[\w-]+|expose[-_]gc|harmony[\w-]*|globals|ts|jsx|dom)")


@dataclass(frozen=True)
class Call:
    runner: str
    arguments: list[str] = field(default_factory=list)
    node_arguments: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)


def calls(package: Package) -> list[Call]:
    """The calls of test runners in its scripts, those that `test` leads to first."""
    names = [name for name in package.table("scripts") if re.match(r"test|unit|spec|jest|mocha|vitest|cover", name)]
    ordered = sorted(names, key=lambda name: (name != "test", not re.search("unit|spec|only", name)))
    return [call for name in ordered for words in commands(package, name) if (call := call_in(words))]


def commands(package: Package, script: str, seen: tuple[str, ...] = ()) -> Iterator[list[str]]:
    """The simple commands of a script, each followed by those of the scripts that it runs."""
    scripts = package.table("scripts")
    for name in (name for name in (f"pre{script}", script) if name in scripts and name not in seen):
        for words in _split(scripts[name]):
            yield words
            for word in words if _DELEGATES.intersection(words) else []:
                for other in (other for other in scripts if _names(word, other)):
                    yield from commands(package, other, (*seen, script, name))


def _names(word: str, script: str) -> bool:
    if pattern := re.fullmatch(r"/(\^?)([\w:-]+)\.?[*+]?/", word):
        return script.startswith(pattern[2])
    return fnmatchcase(script, re.sub(r"^(npm|pnpm|yarn):", "", word))


def _split(script: str) -> Iterator[list[str]]:
    lexer = shlex.shlex(script, posix=True, punctuation_chars=";&|")
    lexer.whitespace_split = True
    try:
        tokens = list(lexer)
    except ValueError:
        tokens = script.split()
    words: list[str] = []
    for token in [*tokens, ";"]:
        if token.strip(";&|"):
            words.append(token)
        elif words:
            yield words
            words = []


def call_in(words: list[str]) -> Call | None:
    if words[0] == "echo" or (words[0] in _DELEGATES and (words[0] not in ("pnpm", "yarn") or "run" in words[:2])):
        return None
    programs = [posixpath.basename(word).partition(".")[0] for word in words]
    start = next((index for index, program in enumerate(programs) if program in _PROGRAMS), None)
    env = dict(word.split("=", 1) for word in words[:start] if re.fullmatch(r"[A-Z_][A-Z\d_]*=[^$`]*", word))
    if "--test" in words:
        typed = ["--import", "tsx"] if "tsx" in programs[: words.index("--test")] else []
        return Call("node-test", _options(words, _LOADERS) or typed, env=env)
    if start is None:
        return None
    runner = _PROGRAMS[programs[start]]
    arguments = _options(words[start:], _KEPT[runner])
    if {"ts-mocha", "ts-node"} & set(programs[: start + 1]):
        arguments += ["--require", "ts-node/register"]
        env |= _for_ts_node(words, checks_types="ts-mocha" not in programs)
    return Call(runner, arguments, _options(words[:start], _LOADERS) if "node" in programs[:start] else [], env)


def _for_ts_node(words: list[str], *, checks_types: bool) -> dict[str, str]:
    """The variables that tell ts-node what the options of its own command, or of ts-mocha, do."""
    project = re.search(r" (?:-[pP]|--project)[ =](\S+)", " ".join(words))
    checks_types = "--type-check" in words or (checks_types and not {"-T", "--transpile-only"} & set(words))
    env = {"TS_NODE_PROJECT": project[1]} if project else {}
    return env if checks_types else env | {"TS_NODE_TRANSPILE_ONLY": "true"}


def _options(words: list[str], valued: tuple[str, ...]) -> list[str]:
    kept = []
    for word, following in zip(words, [*words[1:], ""], strict=True):
        if word in valued and following:
            kept += [word, following]
        elif word.partition("=")[0] in valued or _SWITCHES.fullmatch(word):
            kept.append(word)
    return kept
