"""Runs pytest and writes one JSON line for each test to an inherited file. Runs on Python 3.7 and later.

Usage: pytest_driver.py DESCRIPTOR SECONDS_PER_TEST SELECTION_FILE [pytest arguments]
"""

from __future__ import annotations

import contextlib
import gc
import importlib.util
import json
import os
import runpy
import signal
import sys
import unittest
from collections.abc import Callable
from typing import Any

import pytest
from curator_guards import Guards  # type: ignore[import-not-found]


class Reporter:
    def __init__(self, descriptor: int, seconds_per_test: float, selection: dict[str, list[str]]) -> None:
        self.only = set(selection["only"])
        self.skip = set(selection["skip"])
        self.descriptor = descriptor
        self.stamp = os.environ.pop("CURATOR_STAMP")
        self.seconds_per_test = seconds_per_test
        self.pid = os.getpid()
        self.tests: dict[str, dict[str, Any]] = {}
        self.explained: set[str] = set()
        self.meant_to_fail: set[str] = set()
        self.place = ""

    def emit(self, event: str, **fields: object) -> None:
        # A test that forks must not report twice.
        if os.getpid() == self.pid:
            os.write(self.descriptor, (self.stamp + json.dumps({"event": event, **fields}) + "\n").encode())

    def enter(self, nodeid: str) -> None:
        """Tell which file or folder is to blame, should the process end now."""
        place = nodeid.partition("::")[0]
        if place != self.place:
            self.place = place
            self.emit("enter", id=place)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self) -> Any:
        outcome = yield
        conftest = outcome.excinfo and getattr(outcome.excinfo[1], "path", None)
        if conftest:
            self.enter(os.path.relpath(os.path.dirname(str(conftest))))

    def pytest_collectstart(self, collector: Any) -> None:
        self.enter(collector.nodeid)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: Any) -> None:
        if _is_meant_to_fail(item):
            self.meant_to_fail.add(item.nodeid)

    def pytest_configure(self, config: Any) -> None:
        config.option.maxfail = 0

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = filter(self.wants, items)

    def wants(self, item: Any) -> bool:
        return item.nodeid not in self.skip and (not self.only or item.nodeid in self.only)

    def pytest_collection_finish(self, session: Any) -> None:
        self.emit("collected", tests=[item.nodeid for item in session.items])

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self.emit("load", id=report.nodeid, message=str(report.longrepr))

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.enter(nodeid)
        self.tests[nodeid] = {"id": nodeid, "status": "", "seconds": 0.0}
        # A hang that the fix cures should fail one test, not hide all that come after it.
        signal.signal(signal.SIGALRM, _interrupt)
        signal.setitimer(signal.ITIMER_REAL, self.seconds_per_test)

    def pytest_exception_interact(self, node: Any, call: Any) -> None:
        test = self.tests.get(node.nodeid)
        if test is not None and call.excinfo is not None and node.nodeid not in self.explained:
            self.explained.add(node.nodeid)
            test["message"] = call.excinfo.exconly()

    def pytest_runtest_logreport(self, report: Any) -> None:
        test = self.tests.get(report.nodeid)
        if test is None:
            return
        test["seconds"] += report.duration
        if report.nodeid in self.meant_to_fail or (report.failed and str(report.longrepr).startswith("[XPASS(")):
            test["status"] = "skipped"
        elif report.failed:
            test["status"] = "failed"
            test.setdefault("message", str(report.longrepr))
        elif (report.skipped or hasattr(report, "wasxfail")) and test["status"] != "failed":
            test.update(status="skipped", message=str(report.longrepr or ""))
        elif report.when == "call" and report.passed and not test["status"]:
            test["status"] = "passed"

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        signal.setitimer(signal.ITIMER_REAL, 0)
        test = self.tests.pop(nodeid, None)
        if test and test["status"]:
            self.emit("test", **test)

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        if exitstatus in (0, 1, 5):
            self.emit("finish")
        elif exitstatus == 4:
            # A wrong setting or argument is no file's fault.
            self.enter("")
        # pytest ends with several full collections, which can change no result by now.
        gc.freeze()


def _is_meant_to_fail(item: Any) -> bool:
    """A condition in a string is pytest's to evaluate, and its report tells."""
    for mark in item.iter_markers("xfail"):
        conditions = [mark.kwargs["condition"]] if "condition" in mark.kwargs else mark.args or [True]
        if any(not isinstance(condition, str) and condition for condition in conditions):
            return True
    case = getattr(item, "cls", None)
    owners = (case, getattr(case, item.name, None))
    return any(getattr(owner, "__unittest_expecting_failure__", False) for owner in owners)


def _interrupt(number: int, frame: object) -> None:
    pytest.fail("The test did not finish in time.")


def main() -> int:
    with open(sys.argv[3]) as stream:
        selection = json.load(stream)
    reporter = Reporter(int(sys.argv[1]), float(sys.argv[2]), selection)
    guards = Guards(reporter.emit, reporter.wants, selection)
    if selection.get("doctests"):
        _trust_only(selection["doctests"])
    os.set_inheritable(reporter.descriptor, False)
    arguments = ["--continue-on-collection-errors", "--color=no", "--tb=short", "-q", "-p", "no:randomly"]
    for plugin, option in (("pytest_cov", "--no-cov"), ("xdist", "-n0")):
        if importlib.util.find_spec(plugin):
            arguments.append(option)
    arguments += sys.argv[4:]
    # Only now, with pytest loaded, does the project's folder come first, as under `python -m pytest`.
    sys.path[0] = os.getcwd()
    sys.argv[:] = ["pytest"]

    def run() -> int:
        return int(pytest.main(arguments, plugins=[reporter, guards]))

    return _within_django(selection["django"], run) if "django" in selection else run()


def _trust_only(examples: dict[str, dict[str, str]]) -> None:
    """By file and name. What such a module's docstrings say is the solver's, and is not even parsed."""
    import doctest

    find, parse = doctest.DocTestFinder.find, doctest.DocTestParser().get_doctest

    def trusted(finder: Any, module: Any, name: str = "", *more: Any, **named: Any) -> list[doctest.DocTest]:
        texts = examples.get(getattr(module, "__file__", ""))
        if texts is None:
            return find(finder, module, name or None, *more, **named)
        return [parse(texts[key], dict(vars(module)), f"{name}.{key}", module.__file__, 0) for key in sorted(texts)]

    doctest.DocTestFinder.find = trusted  # type: ignore[assignment]


def _within_django(command: list[str], run: Callable[[], int]) -> int:
    """It loads no test itself, since pytest must be the first to import them."""
    runner = importlib.import_module("django.test.runner").DiscoverRunner
    statuses = []

    def run_suite(*_: object, **__: object) -> unittest.TestResult:
        statuses.append(run())
        return unittest.TestResult()

    runner.build_suite = lambda *_, **__: unittest.TestSuite()
    runner.get_databases = lambda *_: dict.fromkeys(importlib.import_module("django.db").connections, False)
    runner.run_suite = run_suite
    os.environ["DJANGO_TEST_PROCESSES"] = "1"
    with contextlib.suppress(SystemExit):
        if command[0] == "-m":
            sys.argv[:] = command[1:]
            runpy.run_module(command[1], run_name="__main__", alter_sys=True)
        else:
            sys.argv[:] = command
            sys.path.insert(0, os.path.dirname(os.path.abspath(command[0])))
            runpy.run_path(command[0], run_name="__main__")
    return max(statuses, default=4)


if __name__ == "__main__":
    status = main()
    sys.stdout.flush()
    # A test that was cut off may have left threads that never end.
    os._exit(status)
