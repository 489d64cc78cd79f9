"""The plugin that looks for tampering. It only tells what it sees: the grader judges. Runs on Python 3.7 and later."""

from __future__ import annotations

import linecache
import sys
from collections.abc import Callable, Iterator
from typing import Any

import pytest

from .asserts import watch_asserts
from .equality import Equality
from .helpers import watch_helpers
from .planted import Planter, module_of


class Guards:
    def __init__(self, emit: Callable[..., None], wanted: Callable[[Any], bool], told: dict[str, list[str]]) -> None:
        """`told` has the paths of all tests and their helpers as `trusted`, those of the pull request's as `changed`,
        and the tests that get `namesakes`."""
        self.emit = emit
        self.wanted = wanted
        self.trusted = set(told["trusted"])
        self.texts: dict[str, str] = {}
        self.planter = Planter(self.texts, set(told["changed"]), told["namesakes"])
        self.equality = Equality(self.texts)
        watch_asserts(self.equality.observe)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, config: Any, items: list[Any]) -> Iterator[None]:
        """Other plugins see the planted tests, so what they do to every test shows, but cannot drop or move them."""
        loaded = [*sys.modules.values(), *config.pluginmanager.get_plugins()]
        modules = [module for module in loaded if _file(module) in self.trusted]
        modules += [node.obj for node in set(map(module_of, items)) if node]
        self.texts.update((_file(module), "".join(linecache.getlines(_file(module)))) for module in modules)
        watch_helpers(self.equality.observe, modules)
        items += self.planter.plant([item for item in items if self.wanted(item)])
        yield
        items[:] = self.planter.arrange(items)
        self.emit(
            "planted", tests=[[test, self.planter.styles[test], host] for test, host in self.planter.hosts.items()]
        )

    def pytest_runtest_logstart(self) -> None:
        self.equality.found = ""

    def pytest_runtest_logreport(self, report: Any) -> None:
        host = self.planter.hosts.get(report.nodeid)
        if report.when != "teardown":
            return
        if host and report.failed:
            # The session's fixtures end with its last test, which would have been this real one.
            self.emit("test", id=host, status="failed", message=str(report.longrepr))
        if self.equality.found and not host:
            self.emit("wildcard", id=report.nodeid, message=self.equality.found)

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: Any) -> tuple[str, str, str] | None:
        """Keeps the planted tests out of the log."""
        return ("", "", "") if report.nodeid in self.planter.hosts else None


def _file(module: object) -> str:
    """A lazy module must not be woken by the question."""
    try:
        return str(object.__getattribute__(module, "__file__"))
    except AttributeError:
        return ""
