"""Cleans a pull request's own text to the rubric."""

import re
from dataclasses import dataclass

from legoflow_curator.domain.brief import Material
from legoflow_curator.instructions.prose import (
    SENTENCE_END,
    is_account,
    is_account_heading,
    is_commit_subject,
    says_what_is_wanted,
)
from legoflow_curator.instructions.review import leaks
from legoflow_curator.languages.locator import words

_REFERENCE = r"(?:[\w.-]+/[\w.-]+)?(?:#|GH-|gh-|!)\d+|https?://\S+/(?:issues|pull|merge_requests)/\d+\S*"
_LINKING = r"close[sd]?|fix(e[sd])?|resolve[sd]?|refs?|see|related to|feat"
_REWRITES = (
    (r"(?s)<!--.*?-->", ""),
    (r"!\[[^\]]*\]\([^)]*\)|<img [^>]*>", ""),
    (r"(?i)\s*\bby (@[\w-]+|\[@?[\w-]+\]\S*)( in\b)?", ""),
    (r"\[([^\]]*)\]\(https?://[^)]*\)|`([^`<]*) <https?://[^>]*>`_+", r"\1\2"),
    (r"[:{](issue|pr|gh|user|ghuser)[:}]`[^`]*`", ""),
    (r"[:{](?:py:)?(?:func|meth|class|attr|exc|mod|data|obj)[:}]`~?!?([^`]*)`", r"`\1`"),
    (r"(?<!`)``([^`]+)``(?!`)", r"`\1`"),
    (
        rf"(?i)\b({_LINKING})\b:?( issue| bug)? +({_REFERENCE})[.:]?",
        "",
    ),
    (rf"(?i)(\b(in|from|for|of) )?(\b(issue|PR) )?(?<![\w&])({_REFERENCE})", ""),
    (r"(?i)\b(this|the) (PR|MR|pull request|commit|patch)\b", "the change"),
    (r"(?<![\w`.])@[\w-]+(?![\w(./])", ""),
    (r"(?<=\s)(\(\s*[,;]?\s*\)|\[\s*\])|^\(\s*\)", ""),
    (r"(?im)\b(refs?|closes|fixes|see)\b:?[ \t]*$", ""),
    (r"[ \t]+([.,])(?=\s|$)", r"\1"),
)
_CHORE = re.compile(
    r"(?i)\b(tests?|testing|changelog|change log|news ?fragment|pre-commit|lint\w*|typos?|mypy|flake8|ruff"
    r"|clippy|rustfmt|coverage|rebase[d]?|review(er)?s?|suggestions?|readme|docs|documentation|CI|thanks|wip|nit)\b"
    r"|^\W*(merge (branch|remote|pull)|update \S+$|(signed-off|co-authored|acked|reviewed)-by|\[[ x]\])"
    r"|^\W*(acks for|tree-sha)"
    r"|^\W*(version |v)?\d+\.\d+|^\W*unreleased|^\W*(added|changed|fixed|summary|description|checklist)\W*$"
)
_PREFIX = re.compile(
    r"(?i)^(\[[^\]]*\]|\W*(fix|feat|feature|bug|bugfix|chore|perf|refactor)(\([^)]*\))?!? ?:|[A-Z]+-\d+:?)\s*"
)
_FENCE = re.compile(r"(?ms)(^[ \t]*```.*?^[ \t]*```[ \t]*$)")
_HEADING = re.compile(r"\s*(#+ .*|\*\*[^*\n]{2,40}\*\*:?[ \t]*$|[A-Z][\w ]{1,24}:[ \t]*$)", re.MULTILINE)
_REFERS_BACK = re.compile(
    r"(It|This|That|These|They|Instead|So|And|Also|Both|But|However|Otherwise|Now|For example|To|Additionally"
    r"|In addition|In particular|.*\b[tT]herefore|Thus|Hence|Similarly|Likewise|Furthermore|Moreover)\b"
)
_LONE_LINE = re.compile(r"(?m)(?:\A|(?<=\n\n)|^(?=[-*] ))([-*\w].*)(?=\n\n|\n[-*] |\Z)")
_LONG_SERIES = 3
_LEAST_WORDS = 4


def clean_title(material: Material) -> str:
    """Empty where nothing that may be said is left."""
    # GitHub cuts a long title short. The commit that it came from is in the body.
    title = "" if (given := material.brief.pr.title).endswith("\u2026") else _rewrite(given)
    while (shorter := _PREFIX.sub("", title)) != title:
        title = shorter
    title = re.sub(
        r"(?i),? (and|with|\+|&) (add(ed)? |fix |update )?(a |an |the )?[\w-]* ?tests?( cases?)?\b.*", "", title
    )
    title = " ".join(title.strip(" .:-").split())
    gives_away = leaks(title, material) or is_account(title, material, is_title=True)
    return "" if gives_away or len(title.split()) < 2 else _capitalised(title)


def clean_text(text: str, material: Material, *, by_author: bool = False) -> list[str]:
    """Paragraphs and code blocks, without what leaks, and without any account of the cause and the work."""
    blocks: list[str] = []
    in_account, reader = False, _Reader(material, by_author)
    text = text.replace("\r\n", "\n")
    for index, part in enumerate(_FENCE.split(_before_a_series(text) if by_author else text)):
        if index % 2:
            is_patch = re.search(r"(?m)^\s*```(diff|patch|suggestion)|^@@ ", part)
            # What a dropped sentence led up to goes with it.
            is_orphan = blocks and not blocks[-1]
            blocks.append("" if in_account or is_patch or is_orphan else _code(part.strip(), material))
            continue
        for item in filter(str.strip, re.split(r"\n\s*\n|\n(?=\s*(?:[-*+]|\d+\.|#+) )", _rewrite(part))):
            if heading := _HEADING.match(item):
                in_account, item = is_account_heading(heading[0]), item[heading.end() :]
                reader = _Reader(material, by_author)
            if item.strip():
                blocks.append("" if in_account else reader.paragraph(item))
    # A sentence that leads up to something says nothing without it.
    return [
        block for block, then in zip(blocks, [*blocks[1:], ""], strict=False) if block and (then or block[-1] != ":")
    ]


def _before_a_series(text: str) -> str:
    """Each message of a series of commits tells of one step, and no step says what the whole is for."""
    lines = _LONE_LINE.finditer(_FENCE.sub(lambda code: " " * len(code[0]), text))
    steps = [line for line in lines if is_commit_subject(line[0]) and not _CHORE.search(line[0]) and _is_said(line[0])]
    return text[: steps[0].start()] if len(steps) >= _LONG_SERIES else text


def _is_said(text: str) -> bool:
    return len(re.findall(r"\w+", _rewrite(text))) >= _LEAST_WORDS


@dataclass
class _Reader:
    """Reads one section. An author tells of the problem and then of the work, and seldom turns back."""

    material: Material
    by_author: bool
    has_begun: bool = False
    has_turned: bool = False
    follows_gap: bool = False

    def paragraph(self, text: str) -> str:
        if re.match(r"\s*>>> |\n*    \S", text):
            return "" if self.follows_gap else _code(f"```\n{text.strip('\n')}\n```", self.material)
        lines = (line for line in text.splitlines() if not re.fullmatch(r"\s*([-=~^*_]{3,}|\.\. .*)\s*", line))
        flat = re.sub(r"^([-*+]|\d+\.)\s+", "", " ".join(" ".join(lines).split()))
        paragraph = " ".join(filter(self._keeps, SENTENCE_END.split(_PREFIX.sub("", flat))))
        return _capitalised(paragraph) if _is_said(paragraph) or paragraph.endswith(":") else ""

    def _keeps(self, sentence: str) -> bool:
        of_work = is_account(sentence, self.material, by_author=self.by_author)
        self.has_turned |= self.by_author and self.has_begun and of_work
        self.follows_gap = bool(
            of_work
            or _CHORE.search(sentence)
            or leaks(sentence, self.material)
            or (self.follows_gap and _REFERS_BACK.match(sentence))
            or (self.has_turned and not says_what_is_wanted(sentence))
        )
        self.has_begun |= not self.follows_gap
        return not self.follows_gap


def _code(block: str, material: Material) -> str:
    return "" if leaks(block, material) or words(block).intersection(material.secrets.inner_names) else block


def _rewrite(text: str) -> str:
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    return text


def _capitalised(text: str) -> str:
    """Unless it starts with what looks like a name from the code."""
    return text[0].upper() + text[1:] if re.match(r"[a-z]+ ", text) else text
