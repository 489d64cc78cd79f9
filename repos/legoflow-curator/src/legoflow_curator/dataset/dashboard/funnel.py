"""The ledger's funnel, time and cost, as the site shows them."""

from contextlib import closing
from typing import Any

from legoflow_curator.runs.ledger import Ledger
from legoflow_curator.runs.status import summarize
from legoflow_curator.workspace import Workspace

# `tests` and `installs` are parts of the other stages' time.
_STAGE_SECONDS = (
    "SELECT stage.key, sum(stage.value) FROM prs, json_each(prs.timings) AS stage"
    " WHERE stage.key NOT IN ('tests', 'installs') GROUP BY stage.key ORDER BY 2 DESC"
)


def read_funnel(workspace: Workspace) -> dict[str, Any] | None:
    """Counts and codes only. The sentences in the ledger may name paths of this machine."""
    if not Ledger.exists(workspace.state):
        return None
    with closing(Ledger(workspace.state)) as ledger:
        summary = summarize(ledger.funnel())
        stages = [[stage, seconds] for stage, seconds in ledger.query(_STAGE_SECONDS)]
    return summary | {"stages": stages} if summary["total"] else None
