"""A task's network policy, as Harbor spells it."""

from collections.abc import MutableMapping
from typing import Any, Literal

SolverNetwork = Literal["closed", "open"]


def set_network(config: MutableMapping[str, Any], policy: SolverNetwork) -> None:
    """Change a parsed task.toml in place. A closed solver reaches only its model, whose host Harbor adds."""
    tables = [(config.setdefault("agent", {}), "allowlist")]
    if "environment" in config.get("verifier", {}):
        tables.append((config["verifier"]["environment"], "no-network"))
    for table, mode in tables:
        table.pop("allowed_hosts", None)
        if policy == "closed":
            table["network_mode"] = mode
        else:
            table.pop("network_mode", None)
