"""An instruction with no model: the pull request's own words, and the signatures of its new names."""

import re

from legoflow_curator.domain.brief import Description, Finding, Material, Signature
from legoflow_curator.instructions import labels
from legoflow_curator.instructions.cleaning import clean_text, clean_title
from legoflow_curator.instructions.prose import describes_behaviour, is_account
from legoflow_curator.instructions.review import leaks
from legoflow_curator.languages import load_language
from legoflow_curator.templating import render

_MOST_PARAGRAPHS = 14
_OURS = re.compile(r"(?m)\A\s*#.*|^The `.*` project in `/app/src` .*|^## (Interface|Exact text)$(?s:.*)")
_THIN = "The pull request's own text does not describe both the problem and the wanted behaviour."


def describe(material: Material) -> Description:
    title = clean_title(material)
    return labels.by_rule(_render(material, title, _paragraphs(material, title)), material, "extracted")


def thinness(instruction: str) -> list[Finding]:
    """Only the prose counts: not the title, the signatures or our own words."""
    is_enough = describes_behaviour(_OURS.sub("", instruction), is_new="\n## Interface\n" in instruction)
    return [] if is_enough else [Finding(kind="thin", detail=_THIN)]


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
