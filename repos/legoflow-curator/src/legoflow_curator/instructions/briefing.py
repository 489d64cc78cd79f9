"""Gathers what is known about a probed pull request: a writer's brief, and what must stay out of an instruction."""

import re

from legoflow_curator.domain.brief import Brief, Failure, GradedTest, Material, Secrets, Signature
from legoflow_curator.domain.selection import Selection
from legoflow_curator.grader.report import Result, clip
from legoflow_curator.instructions.buggy_source import buggy_source
from legoflow_curator.instructions.examples import graded_values
from legoflow_curator.instructions.existing_tests import existing_tests
from legoflow_curator.instructions.release_notes import release_notes
from legoflow_curator.instructions.tokens import tokens
from legoflow_curator.languages.locator import Located, Locator, words
from legoflow_curator.probe.definitions import NewDefinition
from legoflow_curator.probe.fairness import Fairness
from legoflow_curator.sources.change import Change

_COMMENT = re.compile(r"#|//|/\*|\*|>>>|import |from |use ")
_MARKUP = re.compile(
    r"(?s)(?P<code>```.*?```|`[^`\n]*`)|<!--.*?-->|<[a-z/][^>]*>"
    r"|\[?!\[[^\]]*\][(\[][^)\]]*[)\]](\][(\[][^)\]]*[)\]])?|https?://[^\s)]+"
)
_CODE_NAME = re.compile(r"\w*(_[^\W_]|[a-z][A-Z])\w*")
_CASES_PER_TEST = 2
_MOST_FAILURES = 40
_MOST_TEST_LINES = 3000
_TELLING_LINE = 24
_LONGEST_TEST = 3000
_README_SHOWN = 2500
_STRAY_LINES = 3
"""So many added lines outside the graded tests, such as imports, are not worth a file's diff."""

type _Cases = dict[Located | str, list[Result]]
"""By their test, or by their id where that was not found."""


def gather(fairness: Fairness, selection: Selection) -> Material:
    locator, change, demands = fairness.locator, fairness.change, fairness.demands(selection)
    groups = _by_test(locator, fairness.results.failures(selection.fail_to_pass))
    names = {test.test.name for test in groups if isinstance(test, Located)}
    # When a file does not load, its old tests fail too, and they say nothing about the change.
    groups = _touched(locator, groups) or groups
    blocked = [result for result in fairness.failing(selection) if result.id in selection.blocked]
    graded = _touched(locator, _by_test(locator, blocked))
    graded = {test: [*groups.get(test, ()), *graded.get(test, ())] for test in (*groups, *graded)}
    tests = {test: _graded(fairness, test, group, groups.get(test, [])) for test, group in graded.items()}
    failures = [_failure(test, result) for test, group in groups.items() for result in _spread(group, _CASES_PER_TEST)]
    signatures = _merged([_signature(locator, new) for new in demands.definitions])
    brief = Brief(
        pr=change.pr,
        language=change.language,
        readme=_MARKUP.sub(r"\g<code>", _readme(change)[:20_000]).strip()[:_README_SHOWN],
        release_notes=release_notes(change),
        tests=tuple(tests.values()),
        added_tests=_diffs(locator, [test for test in tests if isinstance(test, Located) and tests[test].text]),
        failures=tuple(failures[:_MOST_FAILURES]),
        signatures=signatures,
        required_names=demands.names,
        required_messages=demands.messages,
        fixed_parts={message: parts for message in demands.messages if (parts := fairness.fixed_parts(message))},
    )
    added = (line.strip() for path in locator.changed_files for line in change.tests.added_lines(path).values())
    secrets = Secrets(
        source_paths=change.source_paths,
        test_paths=tuple(path for path in change.tests.paths if path not in change.parts),
        test_names=tuple(sorted(names)),
        test_lines=tuple(filter(None, added))[:_MOST_TEST_LINES],
        fix_lines=_telling_lines(change, signatures),
        inner_names=_inner_names(locator, brief),
    )
    called = words("\n".join([*(test.text for test in brief.tests), *secrets.test_lines]))
    source, existing = buggy_source(change, called), existing_tests(locator)
    return Material(brief=brief, secrets=secrets, buggy_source=source, existing_tests=existing)


def _touched(locator: Locator, groups: _Cases) -> _Cases:
    return {test: group for test, group in groups.items() if isinstance(test, Located) and locator.is_touched(test)}


def _by_test(locator: Locator, results: list[Result]) -> _Cases:
    groups: _Cases = {}
    for result in results:
        groups.setdefault(locator.locate(result) or result.id, []).append(result)
    return groups


def _graded(fairness: Fairness, test: Located | str, cases: list[Result], failures: list[Result]) -> GradedTest:
    text = fairness.locator.text(test) if isinstance(test, Located) else ""
    values, observed = graded_values(fairness, test, failures)
    return GradedTest(
        name=cases[0].id,
        ids=tuple(result.id for result in cases),
        text=text if len(text) <= _LONGEST_TEST else "",
        values=values,
        observed=observed,
    )


def _diffs(locator: Locator, shown: list[Located]) -> dict[str, str]:
    change, diffs = locator.change, {}
    for path in change.tests.paths:
        covered = set[int]().union(*(locator.lines(test) for test in shown if test.path == path))
        stray = [n for n, line in change.tests.added_lines(path).items() if line.strip() and n not in covered]
        if not covered or len(stray) > _STRAY_LINES:
            # Around a test that lies in a source file stands the fix.
            diffs[path] = clip(change.tests.text(path, context=0 if path in change.parts else 8), 100_000)
    return diffs


def _readme(change: Change) -> str:
    """As it was before the change, which may have added an account of itself."""
    paths = sorted((path for path in change.base if re.fullmatch(r"(?i)readme(\.\w+)?", path)), key=len)
    return max(map(change.base.text, paths), key=len, default="")


def _spread(results: list[Result], count: int) -> list[Result]:
    return results if len(results) <= count else [results[0], results[-1]]


def _failure(test: Located | str, result: Result) -> Failure:
    if isinstance(test, str):
        return Failure(test=result.id, message=clip(result.message, 1500))
    return Failure(test=result.id, case_of=test.test.name, message=clip(result.message, 1500))


def _signature(locator: Locator, new: NewDefinition) -> Signature:
    item = new.definition
    return Signature(
        name=f"{item.owner}.{item.name}".lstrip("."),
        module=locator.language.module(locator.change, new.path),
        text=item.signature or item.name,
        doc=item.doc if new.earlier is None or item.doc != new.earlier.doc else "",
        is_new=new.earlier is None,
    )


def _merged(signatures: list[Signature]) -> tuple[Signature, ...]:
    """One entry for each name. A stub's or a second assignment's text joins the first; so do overloads."""
    merged: dict[tuple[str, str], Signature] = {}
    for item in signatures:
        first = merged.setdefault((item.module, item.name), item)
        if item.text not in first.text:
            update = {"text": f"{first.text}\n{item.text}", "doc": first.doc or item.doc}
            merged[item.module, item.name] = first.model_copy(update=update)
    return tuple(merged.values())


def _telling_lines(change: Change, signatures: tuple[Signature, ...]) -> tuple[str, ...]:
    """Added lines of code that would give the solution away. What the tests or the declarations show is no secret."""
    public = [change.merged.text(path) if path not in change.parts else "" for path in change.tests.paths]
    public += [f"{signature.text} {signature.doc}" for signature in signatures]
    public += [change.base.text(path) for path in change.source_paths]
    known = tokens("\n".join(public))
    lines = (line.strip() for path in change.source_paths for line in change.fix.added_lines(path).values())
    code = (
        line for line in lines if len(line) >= _TELLING_LINE and re.search(r"[=(\[]", line) and not _COMMENT.match(line)
    )
    return tuple(dict.fromkeys(line for line in code if tokens(line) not in known))


def _inner_names(locator: Locator, brief: Brief) -> tuple[str, ...]:
    change, told = locator.change, words(f"{brief.pr.title}\n{brief.pr.body}")
    named, private = set[str](), set[str]()
    for diff in (change.fix, change.fix.undone):
        named.update(*(words(line) for path in change.source_paths for line in diff.added_lines(path).values()))
    for path in change.source_paths:
        named.update(words(change.fixed.text(path)) & told)
        outline = locator.language.outline(path, change.fixed.text(path), change.role(path))
        private.update(
            item.name for item in outline if change.fix.touches(path, item.first, item.last) and not item.public
        )
    tests = (change.merged.text(path) for path in change.tests.paths if path not in change.parts)
    tested = words("\n".join([*tests, *(test.text for test in brief.tests)]))
    documented = words("\n".join([*(item.text for item in brief.signatures), _readme(change)]))
    # A test may call a private function, which no user can.
    return tuple(sorted(filter(_CODE_NAME.fullmatch, ((named - tested) | private) - documented)))
