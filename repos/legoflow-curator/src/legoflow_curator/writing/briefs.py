"""What each role is shown. A configured model, a subagent and a person all get this same text."""

from collections.abc import Iterator
from dataclasses import dataclass

from legoflow_curator.domain.brief import Brief, Material, Signature
from legoflow_curator.domain.roles import Role
from legoflow_curator.gates.strength.check import survivors
from legoflow_curator.llm.quoting import Excerpt, clip, quote
from legoflow_curator.tasks.layout import TaskDir
from legoflow_curator.tasks.writing import Progress, read_hard_coding
from legoflow_curator.templating import render

_FAILURES_SHOWN, _TESTS_SHOWN, _HEAD_OF_A_FILE = 30, 60, 2500


@dataclass(frozen=True)
class Assignment:
    role: Role
    rules: str
    material: str


def assignment(role: Role, task: TaskDir, material: Material, progress: Progress, room: int) -> Assignment:
    """`room` is in characters."""
    instruction = progress.draft.instruction if progress.draft else task.instruction_text()
    source = [Excerpt(f"source in {path}", text) for path, text in material.buggy_source.items()]
    match role:
        case Role.WRITER:
            earlier = [Excerpt("the earlier draft", instruction)] if progress.draft else []
            excerpts = [*_for_the_writer(material.brief), *earlier]
        case Role.REVIEWER if progress.proposal:
            name = "test code that is to be added"
            added = [Excerpt(name, edit.new.replace(edit.old, "", 1)) for edit in progress.proposal]
            excerpts = [Excerpt("instruction", instruction), *added, *source]
        case Role.REVIEWER:
            excerpts = [Excerpt("instruction", instruction), *_tests(material.brief), *source]
        case Role.HARD_CODER:
            known = [Excerpt(f"existing tests in {path}", text) for path, text in material.existing_tests.items()]
            excerpts = [Excerpt("instruction", instruction), *source, *known]
        case Role.MENDER:
            excerpts = [Excerpt("instruction", instruction), *_for_the_mender(task, material, progress)]
    findings = progress.findings if progress.waits_for is role else ()
    excerpts.append(Excerpt("findings", "\n".join(f"- {finding}" for finding in findings)))
    text = render(
        "writing/templates/material.md.j2",
        brief=material.brief,
        material=quote(excerpts, room),
        revision=sum(progress.sent_back.values()) + 1 if findings else 0,
    )
    return Assignment(role, render(f"writing/templates/{role}.md.j2"), text)


def _for_the_writer(brief: Brief) -> Iterator[Excerpt]:
    """The fix is not among them: what a writer has not seen, it cannot leak."""
    yield Excerpt("start of the README", brief.readme)
    for issue in brief.pr.issues:
        yield Excerpt("linked issue", f"{issue.title}\n\n{issue.body}")
    yield Excerpt("pull request", f"{brief.pr.title}\n\n{brief.pr.body}")
    yield Excerpt("release notes", brief.release_notes)
    yield from _tests(brief)
    failures = (f"{failure.test}\n{clip(failure.message, 1500)}" for failure in brief.failures[:_FAILURES_SHOWN])
    yield Excerpt("failures observed before the change", "\n\n".join(failures))
    yield Excerpt("public signatures", "\n\n".join(map(_signature, brief.signatures)))
    yield Excerpt("names that must be stated", "\n".join(brief.required_names))
    yield Excerpt("exact texts that must be stated", "\n".join(brief.required_texts))


def _signature(item: Signature) -> str:
    where = f" in {item.module}" if item.module else ""
    return f"{'New' if item.is_new else 'Changed'}: {item.name}{where}\n{item.text}\n{item.doc}".strip()


def _tests(brief: Brief) -> Iterator[Excerpt]:
    shown = (f"Test: {test.name}\n{test.text}".strip() for test in brief.tests[:_TESTS_SHOWN])
    yield Excerpt("graded tests that must start to pass", "\n\n".join(shown))
    for path, diff in brief.added_tests.items():
        yield Excerpt(f"test changes in {path}", diff, is_diff=True)


def _for_the_mender(task: TaskDir, material: Material, progress: Progress) -> Iterator[Excerpt]:
    yield Excerpt("the real fix", task.fix_patch.read_text(errors="replace"), is_diff=True)
    if (trial := read_hard_coding(task)) and trial.scores:
        yield Excerpt("a patch that hard-codes inputs, and scores", f"{trial.reason}\n\n{trial.patch}")
    if trial and trial.partial:
        yield Excerpt("a patch that does only part of the work, and scores", trial.partial)
    yield Excerpt("hunks of the real fix without which it still scores", "\n".join(survivors(task)))
    yield Excerpt("the tests, as a diff", task.test_patch.read_text(errors="replace"))
    for path in material.secrets.test_paths:
        if (file := task.test_files / path).is_file():
            yield Excerpt(f"start of {path}", file.read_text(errors="replace")[:_HEAD_OF_A_FILE])
    yield Excerpt("your earlier edits", "\n\n".join(edit.model_dump_json() for edit in progress.proposal))
