"""An instruction with no model: the pull request's own words, and the signatures of its new names."""

import re

from legoflow_curator.domain.brief import Description, Finding, Material, Signature
from legoflow_curator.instructions import labels
from legoflow_curator.instructions.cleaning import clean_text, clean_title
from legoflow_curator.instructions.prose import describes_behaviour, is_account
from legoflow_curator.instructions.review import leaks
from legoflow_curator.languages import load_language
from legoflow_curator.languages.locator import words
from legoflow_curator.templating import render

_MOST_PARAGRAPHS = 14
_OURS = re.compile(r"(?m)\A\s*#.*|^The `.*` project in `/app/src` .*|^## (Interface|Exact text)$(?s:.*)")
_THIN = "The pull request's own text does not describe both the problem and the wanted behaviour."
_SUMMARY = "The pull request's own text is too short to say all that a change of this size asks for."
_WORDS_PER_TEST_LINE, _WORDS_PER_FIX_LINE, _WORDS_PER_PART = 0.8, 2.5, 10


def describe(material: Material) -> Description:
    title = clean_title(material)
    return labels.by_rule(_render(material, title, _paragraphs(material, title)), material, "extracted")


def thinness(instruction: str, material: Material) -> list[Finding]:
    """Only the prose counts: not the title, the signatures or our own words."""
    prose = _OURS.sub("", instruction)
    if not describes_behaviour(prose, is_new="\n## Interface\n" in instruction):
        return [Finding(kind="thin", detail=_THIN)]
    return [Finding(kind="thin", detail=_SUMMARY)] if len(prose.split()) < _words_needed(prose, material) else []


def _words_needed(prose: str, material: Material) -> float:
    """No rule can tell that prose settles all that the tests demand. A few words on a large change seldom do."""
    secrets = material.secrets
    unexplained = set(material.brief.required_names) - words(prose)
    size = max(_WORDS_PER_TEST_LINE * len(secrets.test_lines), _WORDS_PER_FIX_LINE * len(secrets.fix_lines))
    return size + _WORDS_PER_PART * (len(secrets.source_paths[1:]) + len(unexplained))


def _render(material: Material, title: str, paragraphs: list[str]) -> str:
    brief = material.brief
    signatures = [item.model_copy(update={"doc": _doc(item, material)}) for item in brief.signatures]
    category = labels.category(brief)
    values = {
        "title": title or ("Add the behaviour below" if category == "feature" else "Correct the behaviour below"),
        "project": brief.pr.repository.rpartition("/")[2],
        "category": category,
        "paragraphs": paragraphs,
        "signatures": signatures,
        "language": load_language(brief.language).fence,
        "fence": _fence([*(item.text for item in signatures), *brief.required_messages]),
    }
    template = "instructions/templates/extracted.md.j2"
    omitted = render(template, **values, names=[], messages=[])
    names = [name for name in brief.required_names if not re.search(rf"(?<!\w){re.escape(name)}(?!\w)", omitted)]
    return render(template, **values, names=names, messages=[m for m in brief.required_messages if m not in omitted])


def _paragraphs(material: Material, title: str) -> list[str]:
    brief = material.brief
    reports = (block for issue in brief.pr.issues for block in clean_text(f"{issue.title}\n\n{issue.body}", material))
    own = [*clean_text(brief.pr.body, material, by_author=True), *clean_text(brief.release_notes, material)]
    kept: list[str] = []
    # Where even the title tells of the work, so does the text under it.
    for block in (*reports, *(() if is_account(brief.pr.title, material, is_title=True) else own)):
        if not any(_gist(block) in _gist(earlier) for earlier in (title, *kept)):
            kept.append(block)
    return kept[:_MOST_PARAGRAPHS]


def _gist(text: str) -> str:
    return re.sub(r"\W+", "", text.lower())


def _doc(signature: Signature, material: Material) -> str:
    blocks = re.split(r"\n\s*\n", signature.doc)
    kept = [block for block in blocks if not leaks(block, material) and not re.match(r"\s*\.\. version", block)]
    return "\n\n".join(kept[:8]).strip()


def _fence(texts: list[str]) -> str:
    return "`" * max([3, *(len(run) + 1 for text in texts for run in re.findall(r"`+", text))])
