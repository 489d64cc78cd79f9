"""Which pull request a commit message says that it landed, in the words of each host and merge bot."""

import re
from dataclasses import dataclass

from legoflow_curator.sources.commits import Commit

_N = r"(?P<number>[1-9][0-9]{0,9})"

# A form with no `title` keeps the title in the first line of the body.
_MERGE_SUBJECTS = [
    re.compile(pattern)
    for pattern in (
        rf"Merge pull request #{_N}(?: (?:from|in) .*)?",  # GitHub, Bitbucket Server
        rf"Merge pull request '(?P<title>.*)' \(#{_N}\) from .*",  # Gitea, Forgejo
        rf"Merged in \S+ \(pull request #{_N}\)",  # Bitbucket Cloud
        rf"Pull request #{_N}: (?P<title>.*)",  # Bitbucket Server
        rf"Merged PR {_N}: (?P<title>.*)",  # Azure DevOps
        rf"(?:Auto|Rollup) merge of #{_N} - .*",  # homu
        rf"Merge (?:PR |pull request )?(?P<repository>[\w.-]+/[\w.-]+)?#{_N}(?::\s*(?P<title>.*))?",  # scripts, bors
    )
]
_GITLAB_FOOTER = re.compile(rf"^See merge request (?:\S*!|https?://\S+/merge_requests/){_N}\s*$", re.MULTILINE)
_SUFFIX = re.compile(rf"(?P<title>.*?)\s*\((?:#|!|GH-|gh-){_N}\)\.?(?:\s*\[[^\]]*\])?")
_TRAILER = re.compile(
    r"^(?:PR-URL|Part-of|Reviewed-on|Pull[- ]Request(?: resolved)?): *<?https?://\S+?/(?P<repository>[^/\s]+/[^/\s]+)"
    rf"(?:/-)?/(?:pull|pulls|merge_requests)/{_N}>?\s*$",
    re.MULTILINE | re.IGNORECASE,
)
_SCRIPTED_SQUASH = re.compile(rf"^Closes #{_N} from \S+$", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Claim:
    number: int
    title: str
    """Empty where the subject holds none."""
    explicit: bool = True
    """False for a bare `(#N)`, which people also write to mean an issue."""
    repository: str = ""
    """Where the message names the repository that the number belongs to."""


def claim_of(commit: Commit) -> Claim | None:
    subject = commit.subject
    for form in _MERGE_SUBJECTS:
        if match := form.fullmatch(subject):
            return _claim(match, match.groupdict().get("title") or "")
    suffix = _SUFFIX.fullmatch(subject) if ")" in subject else None
    title = suffix["title"] if suffix else subject
    for form in (_GITLAB_FOOTER, _TRAILER, _SCRIPTED_SQUASH):
        # A backport keeps the original's trailer and adds its own below.
        if matches := list(form.finditer(commit.body)):
            claim = _claim(matches[-1], "" if subject.startswith("Merge branch ") else title)
            if not (suffix and form is _TRAILER) or int(suffix["number"]) == claim.number:
                return claim
    return Claim(int(suffix["number"]), title, explicit=commit.is_merge) if suffix else None


def _claim(match: re.Match[str], title: str) -> Claim:
    return Claim(int(match["number"]), title.strip(), repository=match.groupdict().get("repository") or "")
