"""Reads JUnit XML, the report format that many runners can write."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal
from xml.etree import ElementTree

# Runners copy a test's output into the report, terminal escapes included, and XML allows none of these.
_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#(?:x0*1[0-9a-fA-F]|0*27|x?0+);")
_FAILURES = ("failure", "error", "flakyFailure", "flakyError", "rerunFailure", "rerunError")
_NOT_RUN = ("notrun", "disabled", "skipped", "suppressed")


@dataclass(frozen=True)
class Case:
    name: str
    status: Literal["passed", "skipped", "failed"]
    """A test that passed only when it was run again has failed."""
    classname: str = ""
    suites: tuple[str, ...] = ()
    """The names of the suites around it, the outermost first."""
    seconds: float = 0.0
    message: str = ""
    output: str = ""
    """What it printed."""
    file: str = ""


def read_junit(xml_text: str) -> Iterator[Case]:
    """Every test case, in order. A report that is empty, cut short or not XML has none."""
    text = _FORBIDDEN.sub("", xml_text).lstrip("\ufeff \t\r\n")
    try:
        stack: list[tuple[ElementTree.Element, tuple[str, ...]]] = [(ElementTree.fromstring(text), ())]
    except ElementTree.ParseError:
        return
    while stack:
        element, suites = stack.pop()
        if element.tag == "testcase":
            yield _case(element, suites)
            continue
        if element.tag == "testsuite":
            suites = (*suites, element.get("name", ""))
        stack.extend((child, suites) for child in reversed(element))


def _case(element: ElementTree.Element, suites: tuple[str, ...]) -> Case:
    failures = [child for child in element if child.tag in _FAILURES]
    skips = element.findall("skipped")
    states = (element.get("status"), element.get("result"))
    status: Literal["passed", "skipped", "failed"] = "passed"
    if failures or "fail" in states or "failed" in states:
        status = "failed"
    elif skips or any(state in _NOT_RUN for state in states):
        status = "skipped"
    return Case(
        name=element.get("name", ""),
        status=status,
        classname=element.get("classname", ""),
        suites=suites,
        seconds=_number(element.get("time", "")),
        message="\n".join(map(_message, failures or skips)),
        output="".join(element.findtext(tag, "") for tag in ("system-out", "system-err")),
        file=element.get("file", ""),
    )


def _message(element: ElementTree.Element) -> str:
    summary, detail = element.get("message", "").strip(), (element.text or "").strip()
    return detail if summary in detail else f"{summary}\n{detail}".strip()


def _number(text: str) -> float:
    try:
        number = float(text.replace(",", ""))
    except ValueError:
        return 0.0
    return number if math.isfinite(number) else 0.0
