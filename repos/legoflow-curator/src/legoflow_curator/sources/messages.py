"""The title, description and linked issues that a pull request's commit messages hold."""

import re
import textwrap
from collections.abc import Sequence

from legoflow_curator.sources.claims import claim_of
from legoflow_curator.sources.commits import Commit

_DESCRIBED = 200
"""A merge message whose body has this many characters needs no help from the branch's commits."""

_BOOKKEEPING = re.compile(
    r"""^[ \t]*(?:
        (?:[a-z]+(?:-[a-z]+)*-by|Change-Id|PR-URL|Backport-PR-URL|Part-of|Reviewed-on|Pull[- ]Request(?:\ resolved)?
          |Tree-SHA512|Differential\ Revision|PiperOrigin-RevId|[a-z]+-source-id|git-svn-id|Approved\ by):.*
        | See\ merge\ request\ \S+
        | Closes\ \#\d+\ from\ \S+
        | Merge\ in\ \S+\ from\ .*
        | \(cherry\ picked\ from\ commit\ \w+\)
        | for\ more\ information,\ see\ \S*pre-commit\S*
        | -{9}
    )[ \t]*(?:\n|$)""",
    re.MULTILINE | re.IGNORECASE | re.VERBOSE,
)
_REVIEW_RECORD = re.compile(
    r"^(?:ACKs for (?:top )?commit|Top commit has no ACKs|\* commit '\w+':|(?:# )?Conflicts:$).*",
    re.MULTILINE | re.DOTALL,
)
_CHORE = re.compile(
    r"""(?:fixup!|squash!|merge\ (?:branch|remote|pull|main|master)|\[pre-commit\.ci\]|apply\ suggestions?\ from).*
    | (?:address|apply|fix|add|update|run)?\w{0,3}\ ?(?:the\ |a\ |pr\ |code\ )*
      (?:wip|typos?|nits?|lint(?:ing|er)?|format(?:ting)?|black|ruff|flake8|mypy|prettier|clean\ ?up|ci|tests?|docs
        |readme|change\ ?log(?:\ entry)?|news(?:\ fragment)?|spelling
        |review(?:\ comments|\ feedback)?|feedback|comments)\.?
    | (?:revert|try\ to|debug|bump|refactor|simplify|remove\ unused|address(?:ed)?\ (?:pr\ |code\ )?review)\b.*
    | (?:refine|reword|improve|tidy|clarify)\ (?:the\ )?(?:doc\ )?comments?\b.*
    | update\ \S+\.\w+
    | v?\d+(?:\.\d+)+""",
    re.IGNORECASE | re.VERBOSE,
)
_ISSUE = r"(?:(?:https?://[^/\s]+/)?([\w./-]+?)(?:/-)?(?:/issues/|#)|#|GH-)([1-9][0-9]{0,9})\b"
_CLOSING = re.compile(
    rf"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+(?:issue\s+|bug\s+)?(?:{_ISSUE}(?:,?\s+and\s+|,\s*)?)+",
    re.IGNORECASE,
)


def merge_text(merge: Commit, title: str, branch: Sequence[Commit]) -> tuple[str, str]:
    """The title and body of a merge commit, filled out from its branch, oldest commit first."""
    body = _clean(merge.body)
    if not title:
        first, _, body = body.partition("\n")
        title = re.sub(r"^\d+: (.*?)(?: r=\S+)?(?: a=\S+)?$", r"\1", first.strip())  # bors
    body = body.strip("\n")
    if len(body) >= _DESCRIBED:
        return title, body
    title = title or next((_subject(commit) for commit in branch if not _is_chore(commit.subject)), merge.subject)
    return title, "\n\n".join(filter(None, [body, series_body(branch, title)]))


def series_body(commits: Sequence[Commit], title: str) -> str:
    """What `commits` say beyond `title`, without chores and repeats."""
    parts = []
    for commit in commits:
        subject = _subject(commit)
        if len(commits) > 1 and _is_chore(subject) and subject != title:
            continue
        parts += [] if subject.lower() == title.lower() else [subject]
        # A squash lists its commits as `* subject` paragraphs.
        paragraphs = _clean(commit.body).split("\n\n")
        kept = [p for p in paragraphs if not (p.startswith("* ") and (p[2:] == title or _is_chore(p[2:])))]
        parts.append("\n\n".join(kept))
    return "\n\n".join(dict.fromkeys(filter(None, parts)))


def closed_issues(text: str, repository: str) -> list[int]:
    """The issues of `repository` that `text` says it closes."""
    numbers = [
        int(number)
        for phrase in _CLOSING.finditer(text)
        for name, number in re.findall(_ISSUE, phrase[0], re.IGNORECASE)
        if not name or name.lower().split("/")[-1] == repository.lower().split("/")[-1]
    ]
    return list(dict.fromkeys(numbers))


def _subject(commit: Commit) -> str:
    claim = claim_of(commit)
    return claim.title if claim and claim.title else commit.subject


def _is_chore(subject: str) -> bool:
    return _CHORE.fullmatch(subject.strip()) is not None


def _clean(body: str) -> str:
    body = _REVIEW_RECORD.sub("", body)
    # Bitcoin's merge script lists the commits, then indents the description.
    if "Pull request description:\n" in body:
        body = textwrap.dedent(body.partition("Pull request description:\n")[2])
    return re.sub(r"\n{3,}", "\n\n", _BOOKKEEPING.sub("", body)).strip("\n").rstrip()
