"""Builds a typed pull request from what history holds."""

from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import islice

from legoflow_curator.domain.pull import Issue, PullRequest
from legoflow_curator.sources.git import Repo
from legoflow_curator.sources.history import Landing
from legoflow_curator.sources.licenses import detect_licenses
from legoflow_curator.sources.messages import closed_issues, merge_text, series_body

_MOST_BRANCH_COMMITS = 50


def pull_requests(repo: Repo, repository: str, landings: Sequence[Landing]) -> list[PullRequest]:
    licenses = detect_licenses(repo, [landing.tip.id for landing in landings])
    return [_pull_request(repository, *pair) for pair in zip(landings, licenses, strict=True)]


def _pull_request(repository: str, landing: Landing, license: str | None) -> PullRequest:
    tip, number = landing.tip, landing.claim.number
    commits = list(landing.commits)
    if tip.is_merge:
        branch = list(islice(landing.branch(), _MOST_BRANCH_COMMITS))[::-1]
        title, body = merge_text(tip, landing.claim.title, branch)
        commits += branch
    elif landing.claim.title:
        title, body = landing.claim.title, series_body(commits, landing.claim.title)
    else:
        title, body = merge_text(tip, "", [])
    issues = closed_issues("\n\n".join(commit.message for commit in commits), repository)
    return PullRequest(
        repository=repository,
        number=number,
        base_commit=landing.base,
        merge_commit=tip.id,
        merged_at=datetime.fromtimestamp(tip.time, UTC),
        title=title,
        body=body,
        issues=tuple(Issue(number=issue) for issue in issues if issue != number),
        license=license,
    )
