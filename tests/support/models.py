"""Workspaces and briefs for the tests of the model paths."""

import os
from datetime import UTC, datetime

import pytest
import yaml

from legoflow_curator.domain.pull import PullRequest
from legoflow_curator.workspace import Workspace
from tests.support.cli import clean_env
from tests.support.model_server import Answer

KEY = "dummy-key-for-tests"
NATIVE = pytest.param("native", marks=pytest.mark.slow)
MODES = [NATIVE, "openai_proxy"]
LABELS = {"category": "feature", "area": "library", "topic": "text-wrapping", "bug_class": "missing-capability"}
INSTRUCTION = """# Let callers shorten text

Callers who show text in a narrow column have no way to shorten it, so long titles overflow the column.

Add `shorten(text, width)` to `widgets`. It should return text that fits unchanged, and should cut longer text to
`width` characters, so `shorten("abcdef", 3)` returns `"abc"`. A negative width should raise `ValueError` with the
message `width must not be negative`.
"""


def scrub_environment(monkeypatch, home):
    """For tests that reach a model from their own process."""
    clean = clean_env(home)
    for name in list(os.environ):
        monkeypatch.delenv(name)
    for name, value in clean.items():
        monkeypatch.setenv(name, value)


def configure(root, server, mode="openai_proxy", others=None, **llm_api):
    """Write a config.yaml whose model is `server`. `others` are further keys of `runtime_info.input`."""
    settings = {"cc_provider_mode": mode, "api_key": KEY, "retries": 1, "cc_proxy_port": 0}
    if mode == "native":
        settings["anthropic_base_url"] = server.url
    else:
        settings |= {"api_base_url": server.openai_url, "pr_model": "writer", "task_model": "mender"}
    root.mkdir(parents=True, exist_ok=True)
    config = {"runtime_info": {"input": {"llm_api": settings | llm_api} | (others or {})}}
    (root / "config.yaml").write_text(yaml.safe_dump(config))
    return root


def model_workspace(root, server, mode="openai_proxy", **llm_api):
    return Workspace.open(configure(root, server, mode, **llm_api))


def draft(instruction=INSTRUCTION, substantial=True, reason="It adds a function.", **labels):
    return Answer({"reason": reason, "substantial": substantial, "instruction": instruction, "labels": LABELS | labels})


def review(unstated=(), hints=(), untrue=(), **more):
    listed = [{"test": test, "demand": demand, **more} for test, demand in unstated]
    return Answer({"unstated": listed, "hints": list(hints), "untrue": list(untrue)})


def edits(*triples, **more):
    """A hard-coder's answer, or a mender's."""
    listed = [dict(zip(("path", "old", "new"), triple, strict=True)) for triple in triples]
    return Answer({"reason": "As scripted.", "edits": listed, "still_wrong": "Any other.", **more})


def role_of(request):
    marks = {
        "writer": "You turn a merged",
        "reviewer": "You check that a",
        "hard-coder": "a lazy solver",
        "mender": "let a wrong solution through",
    }
    return next((role for role, mark in marks.items() if mark in request.text), None)


def by_role(writer=None, **others):
    """A script. Each role's replies are a list, whose last repeats. A role that has none finds nothing to do."""
    left = {"writer": list(writer or [draft()]), "reviewer": [review()], "hard_coder": [edits()], "mender": [edits()]}
    left |= {role: list(replies) for role, replies in others.items()}

    def reply(request):
        replies = left[role_of(request).replace("-", "_")]
        return replies.pop(0) if len(replies) > 1 else replies[0]

    return reply


def pull_request(number=7, **fields):
    commits = {"base_commit": "a1" * 20, "merge_commit": "b2" * 20, "merged_at": datetime(2024, 6, 3, tzinfo=UTC)}
    return PullRequest(number=number, **{"repository": "acme/widgets", "title": "Add shorten"} | commits | fields)
