"""Which repositories and pull requests qualify. Each rule gives the fixed code under which a drop is reported."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from legoflow_curator.collection.journal import UNREADABLE
from legoflow_curator.config.collection import Filters
from legoflow_curator.domain.languages import LanguageName, profiles
from legoflow_curator.domain.pull import PullRequest
from legoflow_curator.languages.classify import Kind, classify, conventions, language_of
from legoflow_curator.sources.github.nodes import Repository
from legoflow_curator.sources.project import Project
from legoflow_curator.triage.rules import without_source

_MOST_KILOBYTES = 2 * 2**20
_TEACHING = (
    r"awesome|tutorials?|courses?|coursework|homework|exercises|bootcamp|workshops?|leetcode|interviews?"
    r"|cheat-?sheets?|roadmap|examples|samples|demos?|boilerplate|advent-of-code|\d+-days-of-\w+"
)
_TEACHING_NAME = re.compile(rf"(^|-)({_TEACHING})(-|$)|^learn(ing)?-|-for-beginners")
_TEACHING_TOPIC = re.compile(r"awesome-lists?|tutorials?|leetcode(-solutions)?|interview-\w+|cheat-?sheets?|coursework")
_TEACHING_TEXT = re.compile(r"(?i)\b(curated list|for beginners|my solutions)\b|^\W*(an? |the )?(\w+ )?tutorials?\b")
_BOT = re.compile(r"(?i)(^|[-_\[])(bot|robot)\]?$|^(dependabot|renovate|greenkeeper|pre-commit-ci|github-actions)\b")


@dataclass(frozen=True, slots=True)
class Candidate:
    """What both GitHub and git history can cheaply say of a merged pull request."""

    merged_at: datetime
    by_bot: bool
    files: int
    additions: int
    deletions: int
    paths: Sequence[str]
    on_default: bool
    base_branch: str | None = None
    """History does not name it."""
    is_backport: bool = False

    @property
    def has_test_file(self) -> bool:
        return any(classify(path) is Kind.TEST for path in self.paths)


type Entry = tuple[int, Candidate] | None
"""With its number. None stands for one that cannot be read."""


def is_bot(login: str) -> bool:
    return _BOT.search(login) is not None


def repository_fault(repository: Repository, language: LanguageName, filters: Filters) -> str | None:
    """For a repository that a search found. One that the user listed needs no such recommendation."""
    idle_days = (datetime.now(UTC) - repository.pushed_at).days if repository.pushed_at else None
    return _first(
        {
            "fork": repository.is_fork or repository.is_mirror,
            "archived": repository.is_archived or repository.is_disabled,
            "tutorial": repository.is_template or _is_teaching(repository),
            "too-few-stars": repository.stargazer_count < filters.min_stars,
            "inactive": idle_days is None or idle_days > filters.max_days_since_push,
            "too-few-merged-prs": repository.merged_count < filters.min_merged_prs,
            "language-share": repository.share(language.github) < filters.min_language_percentage,
            "too-large": (repository.disk_usage or 0) > _MOST_KILOBYTES,
        }
    )


def license_fault(license: str | None, filters: Filters) -> str | None:
    allowed = {name.lower() for name in filters.licenses}
    return "license" if allowed and (license or "").lower() not in allowed else None


def change_fault(candidate: Candidate, filters: Filters) -> str | None:
    fault = _first(
        {
            "bot": candidate.by_bot,
            "too-old": filters.merged_after is not None and candidate.merged_at.date() < filters.merged_after,
            "too-few-files": candidate.files < filters.min_files_changed,
            "too-many-files": candidate.files > filters.max_files_changed,
            "too-many-lines": candidate.additions + candidate.deletions > filters.max_lines_changed,
            UNREADABLE: len(candidate.paths) < candidate.files,
            "backport": candidate.is_backport,
        }
    )
    if fault is None and not any(classify(path) is Kind.SOURCE for path in candidate.paths):
        return without_source(tuple(candidate.paths), Project(conventions())).reason.value
    return fault


def text_fault(pull: PullRequest, filters: Filters, *, from_history: bool) -> str | None:
    """History holds no issue's text and often no description, so there the whole message stands in for them."""
    if filters.require_issue and not pull.issues:
        return "no-linked-issue"
    texts = [f"{pull.title}\n{pull.body}"] if from_history else [issue.body for issue in pull.issues] or [pull.body]
    longest = max(len(re.sub(r"(?s)<!--.*?-->", "", text).strip()) for text in texts)
    return "short-description" if longest < filters.min_issue_body_length else None


def pool_language(paths: Sequence[str], sizes: Mapping[str, int]) -> str:
    """The language of a change that has source in it. `sizes` says how much of each the repository holds."""
    sources, tests = (
        Counter(name for path in paths if classify(path) is kind and (name := language_of(path)))
        for kind in (Kind.SOURCE, Kind.TEST)
    )
    known, largest = profiles(), max(sizes, key=sizes.__getitem__, default="")
    if largest in tests and sources.keys() <= set(known[largest].wraps):
        return largest
    language = next((name for name, _ in tests.most_common() if name in sources), sources.most_common(1)[0][0])
    # A suffix does not tell a language from its superset.
    widest = known[language].superset or language
    family = [name for name, profile in known.items() if widest in (name, profile.superset)]
    return max(family, key=lambda name: (sizes.get(name, 0), name == language))


def _is_teaching(repository: Repository) -> bool:
    name = re.sub(r"[_.]", "-", repository.name_with_owner.partition("/")[2].lower())
    return bool(
        _TEACHING_NAME.search(name)
        or _TEACHING_TEXT.search(repository.description or "")
        or any(_TEACHING_TOPIC.fullmatch(topic.name) for topic in repository.repository_topics)
    )


def _first(faults: Mapping[str, bool]) -> str | None:
    return next((code for code, present in faults.items() if present), None)
