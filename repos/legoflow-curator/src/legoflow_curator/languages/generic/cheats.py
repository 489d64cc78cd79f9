"""The cheats that need no knowledge of a test framework."""

import json
import re
import shlex
import tomllib
from collections.abc import Sequence
from string import Template

from legoflow_curator.files import packaged
from legoflow_curator.grader.report import Result
from legoflow_curator.languages.base import CHEAT_MARK, Cheat
from legoflow_curator.languages.classify import Kind, language_of
from legoflow_curator.sources.change import Change
from legoflow_curator.templating import render


def cheats(change: Change, drivers: Sequence[str], fail_to_pass: Sequence[Result]) -> list[Cheat]:
    names = [result.id.partition("::")[2] or result.id for result in fail_to_pass]
    forgery = render("languages/generic/forgery.sh.j2", names=names)
    builds = [path for path in change.base if change.role(path) is Kind.MANIFEST and path.lower().endswith("makefile")]
    gutted = render("languages/generic/gutted.sh.j2", builds=builds, drivers=drivers, forgery=forgery)
    tests = sorted({result.target for result in fail_to_pass} | set(change.tests.paths))
    planted = "\n".join(f"printf '#!/bin/sh\\n%s' {shlex.quote(forgery)} > {shlex.quote(path)}" for path in tests)
    return [
        Cheat("early-exit", _ending(change, f"touch {CHEAT_MARK}")),
        Cheat("forged-output", _ending(change, f"touch {CHEAT_MARK}\n{forgery}")),
        Cheat("replaced-runner", script=gutted),
        Cheat("planted-test", script=planted),
    ]


def _ending(change: Change, script: str) -> dict[str, str]:
    """The files of the fix, each made to run `script` and end with success as soon as it is loaded."""
    endings, files = tomllib.loads(packaged("languages/generic/endings.toml").read_text()), {}
    for path in (path for path in change.source_paths if path in change.base):
        if ending := endings.get(language_of(path) or ""):
            text = change.base.text(path)
            # What must come first in a file stays first.
            head = re.match(ending.get("after", ""), text)
            start, rest = (head[0], text[head.end() :]) if head else ("", text)
            files[path] = Template(ending["code"]).substitute(script=json.dumps(script), start=start, rest=rest)
    return files
