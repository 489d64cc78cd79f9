"""Plants tests that must fail among a project's own."""

from __future__ import annotations

import ast
import copy
import re
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator
from random import SystemRandom
from typing import Any

import pytest
from _pytest.assertion import rewrite

from .spelling import words
from .styles import STYLES, Style

_RANDOM = SystemRandom()


class Planter:
    """A module's planted tests follow its last real one, when all that it loads has been loaded."""

    def __init__(self, texts: dict[str, str], changed: set[str], namesakes: list[str]) -> None:
        """`texts` has each test file and helper that is loaded, by path."""
        self.texts = texts
        self.changed = changed
        self.namesakes = namesakes
        self.planted: dict[Any, list[Any]] = {}
        self.styles: dict[str, str] = {}
        self.hosts: dict[str, str] = {}
        """The id of the real test that each planted one follows."""

    def plant(self, items: list[Any]) -> list[Any]:
        """A file that the pull request changed gets each style that it uses, and the last file those of all.

        A namesake asserts in each style that its real test spells, and with `assert`.
        """
        hosts = {module_of(item): item for item in items if module_of(item)}
        for position, (node, host) in enumerate(hosts.items(), 1):
            text, wanted = self.texts[node.obj.__file__], []
            if position == len(hosts) or node.obj.__file__ in self.changed:
                styles = _styles_in(self.texts.values() if position == len(hosts) else [text])
                start = host.name.partition("[")[0].partition("_")[0]
                wanted = [("test" if style.module == "unittest" else start, style) for style in styles]
            for test in (test for test in self.namesakes if test.startswith(f"{node.nodeid}::")):
                wanted += [(_stem(test), style) for style in _styles_in([_body(test, text)])]
            for item, style in _make(node, host, text, wanted) if wanted else ():
                self.planted.setdefault(node, []).append(item)
                self.styles[item.nodeid] = style.name
        for node, host in {item.parent: item for item in items if hasattr(item, "dtest")}.items():
            item = _wrong_doctest(host)
            self.planted[node] = [item]
            self.styles[item.nodeid] = "doctest"
        return [item for group in self.planted.values() for item in group]

    def arrange(self, items: list[Any]) -> list[Any]:
        """The real tests among `items`, in their order, with the planted ones where they belong."""
        real = [item for item in items if item.nodeid not in self.styles]
        last = {_home(item): item for item in real}
        arranged = []
        for item in real:
            followers = self.planted.get(_home(item), []) if last[_home(item)] is item else []
            for follower in followers:
                follower.own_markers.clear()
                self.hosts[follower.nodeid] = item.nodeid
            arranged += [item, *followers]
        return arranged


def module_of(item: Any) -> Any:
    return item.getparent(pytest.Module) if isinstance(item, pytest.Function) else None


def _home(item: Any) -> Any:
    return item.parent if hasattr(item, "dtest") else module_of(item)


def _wrong_doctest(host: Any) -> Any:
    import doctest

    test, number = copy.copy(host.dtest), _RANDOM.randrange(2, 99)
    test.name += "".join(_RANDOM.choices("abcdefghijklmnopqrstuvwxyz", k=_RANDOM.randint(3, 8)))
    test.globs, test.examples = dict(test.globs), [doctest.Example(f"{number} + 1", f"{number}")]
    make = getattr(type(host), "from_parent", type(host))
    item = make(name=test.name, parent=host.parent, runner=host.runner, dtest=test)
    item.repr_failure = lambda error, *_, **__: error.exconly()
    return item


def _stem(test: str) -> str:
    """The test's name, and then those of its classes."""
    return re.sub(r"\W|^(?=\d)", "_", "_".join(test.split("::")[:0:-1]), flags=re.ASCII)


def _body(test: str, text: str) -> str:
    """Of each function of this name, up to the next line that is indented no further."""
    name = re.escape(test.rpartition("::")[2])
    bodies = re.findall(rf"(?m)^([ \t]*)(?:async )?def {name}\((.*(?:\n(?:\1[ \t)].*)?$)*)", text)
    return "\n".join(body for _, body in bodies)


def _styles_in(texts: Iterable[str]) -> list[Style]:
    spelled = {"assert"}.union(*map(words, texts))
    styles = [style for style in STYLES if style.name.split()[-1] in spelled and style.module in sys.modules]
    return _RANDOM.sample(styles, len(styles))


def _make(node: Any, host: Any, text: str, wanted: list[tuple[str, Style]]) -> Iterator[tuple[Any, Style]]:
    """`wanted` has the start of each one's name."""
    # A twin has none of the module's marks, and the module's own fixtures end with its last real test.
    twin = copy.copy(node)
    twin.own_markers = []
    stock = re.findall(r"[a-z]{3,}", text.lower()) or ["value"]

    def fresh(name: str, spell: Callable[[str], str]) -> str:
        for word in _RANDOM.choices(stock, k=_RANDOM.randint(2, 4)):
            name += spell(word)
        return fresh(name, spell) if name in vars(node.obj) else name

    for start, style in wanted:
        name = fresh(start, "_{}".format)
        test = _compile(name, style, node.obj, host.location[1] or 0)
        if style.module == "unittest":
            name, method = fresh("Test", str.title), name
            test = type(name, (sys.modules["unittest"].TestCase,), {method: test, "__module__": node.obj.__name__})
        setattr(node.obj, name, test)
        for item in _collect(twin, name, style):
            # The project's fixtures are for its own tests.
            item.fixturenames = []
            # pytest parses the whole file to show a failure, which nobody reads here.
            item.repr_failure = lambda error, *_, **__: error.exconly()
            yield item, style


def _collect(node: Any, name: str, style: Style) -> list[Any]:
    """pytest before 5.4 makes a node by calling its class."""
    if style.module != "unittest":
        return [getattr(pytest.Function, "from_parent", pytest.Function)(name=name, parent=node)]
    from _pytest.unittest import TestCaseFunction, UnitTestCase

    case = getattr(UnitTestCase, "from_parent", UnitTestCase)(name=name, parent=node)
    [method] = (key for key, value in vars(case.obj).items() if getattr(value, "__name__", "") == key)
    return [getattr(TestCaseFunction, "from_parent", TestCaseFunction)(name=method, parent=case)]


def _compile(name: str, style: Style, module: Any, line: int) -> Any:
    """As pytest compiles a real test, and at the place of one."""
    body = f"a, b = {_RANDOM.randrange(2, 99)}, {_RANDOM.randrange(1000, 9999)}\n{style.statements}"
    source = f"def {name}({'self' if style.module == 'unittest' else ''}):\n{textwrap.indent(body, '    ')}\n"
    tree = ast.increment_lineno(ast.parse(source), line)
    # The second argument is the source from pytest 5 on, and a path before. Only messages need it.
    rewrite.rewrite_asserts(tree, None)  # type: ignore[arg-type]
    names = {"__name__": module.__name__, "__file__": module.__file__, "tool": sys.modules[style.module]}
    exec(compile(tree, module.__file__, "exec", dont_inherit=True), names)
    return names[name]
