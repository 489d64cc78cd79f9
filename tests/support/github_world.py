"""What the loopback GitHub holds, and how its schema's fields read it."""

import hashlib
import subprocess
import zlib
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from legoflow_curator.sample.repository import write_sample
from legoflow_curator.sources.git import Repo
from legoflow_curator.sources.history import scan
from legoflow_curator.sources.pulls import pull_requests

SEARCH_CAP = 1000
FIX_WITH_TEST = ("shop/cart.py", "tests/test_cart.py")


@dataclass
class Pull:
    number: int
    files: tuple = FIX_WITH_TEST
    title: str = "Fix the total"
    body: str = "The total ignores the discount."
    author: str | None = "ada"
    author_kind: str = "User"
    lines: int = 20
    merged_at: str | None = "2025-03-01T12:00:00Z"
    issues: tuple = ()
    """Their bodies."""
    merge: str | None = ""
    """In a project with a `path`, the merge commit. None where GitHub has lost it."""
    branch: tuple = ()
    """In a project with a `path`, the pull request's own commits, oldest first."""
    unreadable: bool = False
    base: str = "main"


@dataclass
class Project:
    name: str
    pulls: list = field(default_factory=list)
    stars: int = 120
    languages: dict = field(default_factory=lambda: {"Python": 1000})
    license: str | None = "MIT"
    description: str | None = None
    topics: tuple = ()
    idle_days: int = 3
    kilobytes: int = 100
    flags: tuple = ()
    """Boolean fields that are true, such as isFork."""
    private_to: tuple = ()
    path: Path | None = None
    former_name: str | None = None
    """It still leads here, and the id and the commits are as they were."""

    def is_visible_to(self, token):
        return not self.private_to or token in self.private_to

    @property
    def pushed_at(self):
        return (datetime.now(UTC) - timedelta(days=self.idle_days)).isoformat()


def sample_project(path):
    """The bundled sample history, hosted as acme/timespan. Its pull requests 2 and 4 make tasks."""
    write_sample(path)
    repo, pulls = Repo(path), []
    for known in pull_requests(repo, "acme/timespan", list(scan(repo, "acme/timespan").values())):
        files = tuple(repo.text("diff", "--name-only", known.base_commit, known.merge_commit).splitlines())
        merged_at = known.merged_at.isoformat()
        pulls.append(Pull(known.number, files, known.title, known.body, merged_at=merged_at, merge=known.merge_commit))
    return Project("acme/timespan", pulls, path=path)


class Problem(Exception):
    def __init__(self, kind, message):
        super().__init__(message)
        self.kind = kind


def connection(items, node=lambda item: item, edge=None):
    """A field that pages through `items`, within GitHub's rules for `first` and `last`."""

    def resolve(info, first=None, last=None, after=None, **_):
        wanted = {selection.name.value for selection in info.field_nodes[0].selection_set.selections}
        if wanted & {"nodes", "edges"} and not 1 <= (first or last or 0) <= 100:
            raise Problem("EXCESSIVE_PAGINATION", f"{info.field_name} needs a first or last between 1 and 100.")
        start = max(0, len(items) - last) if last else int(after or 0)
        page = items[start : start + (first or last or 0)]
        return {
            "totalCount": len(items),
            "pageInfo": {"hasNextPage": start + len(page) < len(items), "endCursor": str(start + len(page))},
            "nodes": lambda info: [node(item) for item in page],
            "edges": lambda info: [edge(item) for item in page],
        }

    return resolve


class Viewer:
    """The root of a query, as one token sees it."""

    def __init__(self, projects, token, rate_limit):
        self._projects = {name: project for name, project in projects.items() if project.is_visible_to(token)}
        self._renamed = {p.former_name: p for p in self._projects.values() if p.former_name}
        self.rateLimit = rate_limit

    def repository(self, info, owner, name, **_):
        if project := (self._renamed | self._projects).get(f"{owner}/{name}".lower()):
            return _repository(project)
        raise Problem("NOT_FOUND", f"Could not resolve to a Repository with the name '{owner}/{name}'.")

    def nodes(self, info, ids):
        found = [(self._projects.get(name.lower()), int(number)) for name, number in (i.split("#") for i in ids)]
        return [_pull(p, _numbered(p, number)) if p else Problem("NOT_FOUND", "No such node.") for p, number in found]

    def search(self, info, query, type, **page):
        """Only `language`, `stars` and `sort` act. Like a stale index, it leaves the rest to the caller's checks."""
        terms = dict(term.split(":", 1) for term in query.split())
        assert terms["sort"] == "stars-desc"
        floor, _, ceiling = terms["stars"].removeprefix(">=").partition("..")
        matches = [
            project
            for project in self._projects.values()
            if max(project.languages, key=project.languages.get).lower().replace("++", "pp") == terms["language"]
            and int(floor) <= project.stars <= int(ceiling or project.stars)
        ]
        matches.sort(key=lambda project: -project.stars)
        return connection(matches[:SEARCH_CAP], _repository)(info, **page) | {"repositoryCount": len(matches)}


def _numbered(project, number):
    for pull in project.pulls:
        if pull.number == number:
            return pull
    raise Problem("NOT_FOUND", f"Could not resolve to a PullRequest with the number of {number}.")


def _repository(project):
    def pull_requests(info, states, orderBy=None, **page):
        assert states == ["MERGED"]
        by_update = orderBy and orderBy["field"] == "UPDATED_AT"
        merged = [pull for pull in project.pulls if pull.merged_at]
        merged.sort(key=lambda pull: (pull.merged_at if by_update else "", pull.number), reverse=True)
        return connection(merged, lambda pull: _pull(project, pull))(info, **page)

    sizes = connection(list(project.languages.items()), edge=lambda item: {"node": {"name": item[0]}, "size": item[1]})
    flags = ("isFork", "isMirror", "isTemplate", "isArchived", "isDisabled")
    return {flag: flag in project.flags for flag in flags} | {
        "__typename": "Repository",
        "databaseId": zlib.crc32((project.former_name or project.name).encode()) // 2,
        "nameWithOwner": project.name,
        "description": project.description,
        "stargazerCount": project.stars,
        "diskUsage": project.kilobytes,
        "defaultBranchRef": {"name": "main"},
        "pushedAt": project.pushed_at,
        "licenseInfo": project.license and {"spdxId": project.license},
        "repositoryTopics": connection(project.topics, lambda name: {"topic": {"name": name}}),
        "languages": lambda info, **page: sizes(info, **page) | {"totalSize": sum(project.languages.values())},
        "pullRequests": pull_requests,
        "pullRequest": lambda info, number: _pull(project, _numbered(project, number)),
    }


def _pull(project, pull):
    issues = [{"number": 1000 + n, "title": "A wrong total", "body": body} for n, body in enumerate(pull.issues)]
    return {
        "__typename": "PullRequest",
        "id": f"{project.name}#{pull.number}",
        "number": pull.number,
        "title": pull.title,
        "body": pull.body,
        "mergedAt": pull.merged_at,
        "baseRefName": pull.base,
        "updatedAt": pull.merged_at,
        "author": pull.author and {"__typename": pull.author_kind, "login": pull.author},
        "additions": Problem("SERVICE_UNAVAILABLE", "The count is unavailable.") if pull.unreadable else pull.lines,
        "deletions": 0,
        "changedFiles": len(pull.files),
        "files": connection(pull.files, lambda path: {"path": path}),
        "closingIssuesReferences": connection(issues),
        "commits": lambda info, **page: connection(_branch(project, pull), lambda c: {"commit": c})(info, **page),
        "mergeCommit": lambda info: _merge_commit(project, pull),
    }


def _branch(project, pull):
    return _log(project, "--no-walk=unsorted", *pull.branch) if pull.branch else [_invented(project, pull, "branch")]


def _merge_commit(project, pull):
    if pull.merge is None or pull.merged_at is None:
        return None
    if project.path:
        history = _log(project, pull.merge)
    else:
        base = _invented(project, pull, "base")
        history = [_invented(project, pull, "squash") | {"parent_ids": [base["oid"]]}, base]
    parents = connection(history[0]["parent_ids"], lambda oid: {"oid": oid})
    return history[0] | {"parents": parents, "history": connection(history)}


def _invented(project, pull, role):
    oid = hashlib.sha1(f"{project.former_name or project.name} {pull.number} {role}".encode()).hexdigest()
    return {"oid": oid, "authoredDate": "2025-02-01T00:00:00Z", "messageHeadline": role}


def _log(project, *revisions):
    command = ["git", "-C", project.path, "log", "--format=%H%x09%P%x09%aI%x09%s", *revisions]
    rows = (line.split("\t") for line in subprocess.check_output(command, text=True).splitlines())
    return [{"oid": a, "parent_ids": b.split(), "authoredDate": c, "messageHeadline": d} for a, b, c, d in rows]
