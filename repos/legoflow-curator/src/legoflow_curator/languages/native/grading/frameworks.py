"""The test frameworks whose structured reports give one result for each test."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from legoflow_curator.grader.junit import Case, read_junit

_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_PROBLEMS = ("Expression", "Exception", "Failure", "FatalErrorCondition", "Message")


@dataclass(frozen=True)
class Framework:
    mark: bytes
    """Found in every program that uses it."""
    read: Callable[[str], Iterator[Case]]
    arguments: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict)
    """In this and in `arguments`, `{}` stands for the folder of reports."""
    selects: Callable[[list[str]], dict[str, str]] | None = None
    """The variables that make it run only these tests."""


def read_cmocka(text: str) -> Iterator[Case]:
    """cmocka appends one document for each group, and leaves names unescaped."""

    def escape(match: re.Match[str]) -> str:
        return match[1] + match[2].replace("&", "&amp;").replace("<", "&lt;").replace('"', "&quot;") + match[3]

    text = re.sub(r'(?m)^(\s*<test(?:case|suite) name=")(.*?)(" time=")', escape, text)
    return read_junit("<all>" + re.sub(r"<\?xml.*?\?>", "", text) + "</all>")


def read_doctest(text: str) -> Iterator[Case]:
    for suite in _parse(text).iter("TestSuite"):
        for case in suite.iter("TestCase"):
            total = case.find("OverallResultsAsserts")
            if (
                total is None
                or "true" in map(case.get, ("skipped", "may_fail", "should_fail"))
                or case.get("expected_failures")
            ):
                yield _case(case, "skipped", suite.get("name", ""))
                continue
            clean = total.get("failures") == "0" and case.find(".//Exception") is None
            # Versions before 2.4.7 give no verdict of their own.
            passed = total.get("test_case_success", str(clean).lower()) == "true"
            status: Literal["passed", "skipped"] = "passed" if total.get("failures") == "0" else "skipped"
            yield _case(case, status if passed else "failed", suite.get("name", ""))


def read_catch2(text: str) -> Iterator[Case]:
    for case in _parse(text).iter("TestCase"):
        total = case.find("OverallResult")
        if re.search(r"\[!(may|should)fail\]", case.get("tags", "")):
            yield _case(case, "skipped")
        elif total is None or total.get("success") != "true":
            yield _case(case, "failed")
        else:
            yield _case(case, "passed" if total.get("skips", "0") == "0" else "skipped")


def _parse(text: str) -> Element:
    try:
        return ElementTree.fromstring(_NOT_XML.sub("", text))
    except ElementTree.ParseError:
        return Element("empty")


def _case(case: Element, status: Literal["passed", "skipped", "failed"], suite: str = "") -> Case:
    problems = [item for item in case.iter() if item.tag in _PROBLEMS and item.get("success") != "true"]
    return Case(
        name=case.get("name", ""),
        status=status,
        classname=suite,
        message="\n".join(map(_describe, problems)) if status == "failed" else "",
        file=case.get("filename", ""),
    )


def _describe(problem: Element) -> str:
    if problem.tag != "Expression":
        return f"{problem.tag}: {''.join(problem.itertext()).strip()}"
    written, values = (problem.findtext(tag, "").strip() for tag in ("Original", "Expanded"))
    return f"{problem.get('type', 'Assertion')}({written}) failed" + (f"\nwith the values: {values}" if values else "")


def _gtest_filter(tests: list[str]) -> dict[str, str]:
    """Too long a list does not fit in a variable, and then all run."""
    names = ":".join(tests)
    return {"GTEST_FILTER": names} if len(names) <= 100_000 else {}


FRAMEWORKS = (
    Framework(b"[doctest] ", read_doctest, ("--dt-reporters=xml", "--dt-out={}/report.xml")),
    Framework(b"N5Catch", read_catch2, ("--reporter", "xml", "--out", "{}/report.xml")),
    Framework(b"N7testing8internal", read_junit, env={"GTEST_OUTPUT": "xml:{}/report.xml"}, selects=_gtest_filter),
    Framework(
        b"_cmocka_run_group_tests",
        read_cmocka,
        env={"CMOCKA_MESSAGE_OUTPUT": "xml", "CMOCKA_XML_FILE": "{}/report.xml"},
    ),
)


def framework_of(binary: bytes) -> Framework | None:
    return next((framework for framework in FRAMEWORKS if framework.mark in binary), None)
