"""Runs the collector in this process, against a loopback GitHub."""

import json

import yaml

from legoflow_curator.collection.collector import Collector
from legoflow_curator.collection.request import Request
from legoflow_curator.config.schema import Config
from legoflow_curator.sources.github.client import Patience
from legoflow_curator.workspace import Workspace

IMPATIENT = Patience(longest_wait=30, attempts=3, first_backoff=0.01)


def settings(filters=None, **collection):
    defaults = {"languages": ["python"], "filters": {"min_merged_prs": 1} | (filters or {})}
    return {"runtime_info": {"input": {"pr_collection": defaults | collection}}}


def write_config(root, **collection):
    (root / "config.yaml").write_text(yaml.safe_dump(settings(**collection)))


def workspace_on(github, root, **collection):
    """It has the server's variables and none of this machine's."""
    return Workspace(root, Config.model_validate(settings(**collection)), dict(github.variables))


def collect(github, root, said=None, refresh=False, **collection):
    request = Request.of(workspace_on(github, root, **collection), {}, refresh=refresh)
    with request.locked():
        return Collector(request, ([] if said is None else said).append, IMPATIENT).run()


def pool(root, language="python"):
    path = root / f"artifacts/collected_prs/{language}_pr_ids.txt"
    return path.read_text().splitlines() if path.exists() else []


def records(root, language="python"):
    return [json.loads(line) for line in (root / f"artifacts/collected_prs/{language}_prs.jsonl").open()]
