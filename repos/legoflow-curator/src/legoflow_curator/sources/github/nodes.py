"""The parts of GitHub's answers, typed. GitHub may put null in place of any node that it cannot give."""

from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    AliasPath,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
)
from pydantic.alias_generators import to_camel

from legoflow_curator.sources.collected import CommitId as ObjectId


def reader[T](shape: type[T], *path: str) -> Callable[[Any], T]:
    """Reads the `shape` at `path` in an answer, and raises ValidationError where something else is there."""
    adapter = TypeAdapter(shape)

    def read(data: Any) -> T:
        for step in path:
            data = data.get(step) if isinstance(data, dict) else None
        return adapter.validate_python(data)

    return read


def _present(connection: object) -> list[Any]:
    if connection is None:
        return []
    if not isinstance(connection, dict) or not isinstance(nodes := connection.get("nodes"), list):
        raise ValueError("it has no list of nodes")
    return [node for node in nodes if node]


# JSON can spell half a surrogate pair, which no file can hold.
type Prose = Annotated[str, AfterValidator(lambda text: text.encode(errors="replace").decode().replace("\r\n", "\n"))]
type Connection[T] = Annotated[tuple[T, ...], BeforeValidator(_present)]


class Node(BaseModel):
    model_config = ConfigDict(frozen=True, alias_generator=to_camel)


class PageInfo(Node):
    has_next_page: bool
    end_cursor: str | None


class Page[T](Node):
    page_info: PageInfo
    nodes: tuple[T, ...]


class Allowance(Node):
    limit: int
    remaining: int


class Hosted(Node):
    """What is asked of a repository even for one pull request."""

    disk_usage: int | None = None
    """In kilobytes."""
    spdx_id: str | None = Field(default=None, validation_alias=AliasPath("licenseInfo", "spdxId"))

    @property
    def license(self) -> str | None:
        return None if self.spdx_id == "NOASSERTION" else self.spdx_id


class Topic(Node):
    name: str = Field(validation_alias=AliasPath("topic", "name"))


class LanguageSize(Node):
    name: str = Field(validation_alias=AliasPath("node", "name"))
    size: int


class Repository(Hosted):
    database_id: int | None = None
    """It outlasts a change of name or owner."""
    name_with_owner: str
    description: str | None
    is_fork: bool
    is_mirror: bool
    is_template: bool
    is_archived: bool
    is_disabled: bool
    stargazer_count: int
    default_branch: str | None = Field(default=None, validation_alias=AliasPath("defaultBranchRef", "name"))
    pushed_at: AwareDatetime | None
    repository_topics: Connection[Topic]
    sizes: tuple[LanguageSize, ...] = Field(default=(), validation_alias=AliasPath("languages", "edges"))
    total_size: int = Field(default=0, validation_alias=AliasPath("languages", "totalSize"))
    merged_count: int = Field(validation_alias=AliasPath("merged", "totalCount"))

    def share(self, language: str) -> float:
        """`language` is in GitHub's spelling."""
        return sum(entry.size for entry in self.sizes if entry.name == language) / max(self.total_size, 1)


class Actor(Node):
    kind: str
    login: str


class ChangedFile(Node):
    path: str


class Merged(Node):
    id: str
    number: int
    merged_at: AwareDatetime


class Listing(Merged):
    """A merged pull request, as far as the filters need it."""

    updated_at: datetime
    base_ref_name: str
    author: Actor | None
    additions: int
    deletions: int
    changed_files: int
    files: Connection[ChangedFile]


class CommitId(Node):
    oid: ObjectId


class Commit(CommitId):
    authored_date: datetime
    message_headline: str

    @property
    def fingerprint(self) -> tuple[datetime, str]:
        """The same for a commit and its rebased copy."""
        return self.authored_date, self.message_headline


class BranchCommit(Node):
    commit: Commit


class MergeCommit(CommitId):
    parents: Connection[CommitId]
    history: Connection[Commit]


class LinkedIssue(Node):
    number: int
    title: Prose
    body: Prose


class Context(Node):
    """All that a task needs to know of a pull request."""

    id: str
    number: int
    title: Prose
    body: Prose
    merged_at: AwareDatetime | None
    closing_issues_references: Connection[LinkedIssue]
    commits: Connection[BranchCommit]
    merge_commit: MergeCommit | None


class Contexts(Node):
    nodes: tuple[Context | None, ...]


class HostedContext(Hosted):
    pull_request: Context


class Limits(Node):
    rate_limit: Allowance | None
    """None on a server that sets no limit."""
