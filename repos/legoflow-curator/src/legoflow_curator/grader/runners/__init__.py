"""The test runners, by the name that a recipe uses. A task carries only the module of its own."""

from importlib import import_module

from .base import Runner

RUNNERS = {
    "pytest": "python:Pytest",
    "jest": "node:Jest",
    "vitest": "node:Vitest",
    "mocha": "node:Mocha",
    "node-test": "node:NodeTest",
    "tap": "node:Tap",
    "tape": "node:Tape",
    "ava": "node:Ava",
    "go-test": "go:GoTest",
    "cargo": "rust:Cargo",
    "maven": "java:Maven",
    "gradle": "java:Gradle",
    "cmake": "native:CMake",
    "meson": "native:Meson",
    "autotools": "native:Autotools",
    "make": "native:Make",
}


def runner_module(name: str) -> str:
    return RUNNERS[name].partition(":")[0]


def runner_class(name: str) -> type[Runner]:
    module, _, attribute = RUNNERS[name].partition(":")
    runner: type[Runner] = getattr(import_module(f".{module}", __name__), attribute)
    return runner
