"""Reads the Test Anything Protocol. Subtests are indented, and count through the test that holds them."""

import re
from typing import Literal

from legoflow_curator.grader.junit import Case

_POINT = re.compile(r"(?m)^(not )?ok\b *(\d*) *-? *(.*?)(?:(?<!\\)# *(?i:(skip|todo)).*)?$((?:\n[#\s].*)*)")


def read_tap(text: str) -> tuple[list[Case], bool]:
    """The tests, and whether they are as many as the one plan says."""
    cases = []
    for failed, number, name, directive, remarks in _POINT.findall(re.sub(r"\r|\n(?=\n)", "", text)):
        status: Literal["passed", "skipped", "failed"] = "skipped" if directive else "failed" if failed else "passed"
        cases.append(Case(name=name.strip() or number, status=status, message=remarks.strip() if failed else ""))
    plans = re.findall(r"(?m)^1\.\.(\d+)", text)
    return cases, plans == [str(len(cases))] and not re.search(r"(?m)^Bail out!", text)
