"""Finds a test's stand-ins for what only the real fix has or calls."""

import re

from legoflow_curator.languages.brought import is_brought, is_name_brought
from legoflow_curator.sources.change import Change

_STATIC = re.compile(r"\bmock(?:k?Static|kObject)\(\s*(?:\w+\.)*?(\w+)(?:\.class|::class|\s*\))")
_CONSTRUCTED = re.compile(r"\b(?:mockConstruction\w*|mockkConstructor|whenNew)\(\s*(?:\w+\.)*?(\w+)(?:\.|::)class")
_INJECTED = re.compile(r'\b(?:setField|setInternalState|write\w*Field|invokeMethod)\(\s*[\w.()]+,\s*"(\w+)"')


def _construction(name: str) -> str:
    """Kotlin has no `new`."""
    return rf"\bnew {name}\b|\b{name}::new|::{name}\b|(?:[=(,{{]|\breturn)\s*{name}\("


def tie(change: Change, path: str, text: str) -> str:
    """A static method or a constructor that the test mocks, or a private member that it sets by name."""
    if path not in change.tests.paths:
        return ""
    for owner in _STATIC.findall(text):
        for method in re.findall(rf"\b{owner}(?:\.|::)(?!class\b)(\w+)", text):
            if is_brought(change, rf"\b{owner}(\.|::){method}\b"):
                return f"{owner}.{method}"
    made = (name for name in _CONSTRUCTED.findall(text) if is_brought(change, _construction(name)))
    injected = (name for name in _INJECTED.findall(text) if is_name_brought(change, name))
    return str(next(made, "") or next(injected, ""))
