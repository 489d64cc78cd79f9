#!/usr/bin/env python3
"""The plugin's MCP servers. For each role, one tool takes a brief and one hands in an answer. With `repair`, there are
only the repair subagent's two tools, which a user allows apart from the others, since they run commands.

Usage: writer_tools.py DATA [repair]

Claude Code starts it with every conversation, also before Curator is installed, so it needs only python3. Each call
goes to `brief`, `describe` or `recipe`. A role has tools of its own, so no argument can show it another role's brief.
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

LAUNCHER = Path(__file__).resolve().parents[3] / "scripts/plugin.sh"
ROLES = ("writer", "reviewer", "hard-coder", "mender")
WORKSPACE = {"type": "string", "description": "Only if you were given one."}
ANSWER = {
    "task_id": {"type": "string"},
    "claim": {"type": "string", "description": "As it came with the brief."},
    "answer": {"type": "object", "description": "It must fit the brief's schema."},
}
TOOLS = {
    f"{role.replace('-', '_')}_{verb}": (role, verb, description.format(role), arguments)
    for role in ROLES
    for verb, description, arguments in (
        ("brief", "Take the next task's brief. Only for the curator:{} subagent.", {}),
        ("answer", "Hand in the answer to a brief. Only for the curator:{} subagent.", ANSWER),
    )
}
if sys.argv[2:] == ["repair"]:
    TOOLS = {
        verb: (
            "repairer",
            verb,
            f"{description} Only for the curator:repairer subagent.",
            {"task_id": ANSWER["task_id"], **given},
        )
        for verb, description, given in (
            (
                "run",
                "Run a bash script in a new container that holds the repository. An empty one gives the brief.",
                {"command": {"type": "string"}},
            ),
            (
                "try_recipe",
                "Build a recipe and run the changed tests. It is saved if it passes.",
                {"recipe": {"type": "object"}},
            ),
        )
    }
PRINTING = threading.Lock()


def curator(arguments: dict[str, Any], *words: str) -> dict[str, Any]:
    where = [f"--workspace={arguments['workspace']}"] if arguments.get("workspace") else []
    command = [str(LAUNCHER), sys.argv[1], words[0], *where, "--json", *words[1:]]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", check=False)
    if not done.stdout.strip():
        raise ValueError(done.stderr.strip()[-4000:])
    return dict(json.loads(done.stdout))


def call(name: str, arguments: dict[str, Any]) -> str:
    role, verb, _, _ = TOOLS[name]
    if verb == "brief":
        brief = curator(arguments, "brief", f"--role={role}")
        return str(brief["text"]) + (
            f"\ntask_id: {brief['task_id']}\nclaim: {brief['claim']}" if brief["task_id"] else ""
        )
    if (task := str(arguments["task_id"])).startswith("-"):
        raise ValueError("Give the task_id that came with the brief.")
    if verb == "run":
        option = f"--run={arguments['command']}" if arguments["command"] else "--for-agent"
        return str(curator(arguments, "recipe", option, task)["text"])
    if verb == "try_recipe":
        words, answer = ["recipe"], arguments["recipe"]
    else:
        # With no claim, `describe` takes anybody's answer for any task.
        words, answer = ["describe", f"--role={role}", f"--claim={arguments['claim'] or 'none'}"], arguments["answer"]
    with tempfile.NamedTemporaryFile("w", suffix=".json", encoding="utf-8") as file:
        file.write(answer if isinstance(answer, str) else json.dumps(answer))
        file.flush()
        return str(curator(arguments, *words, f"--file={file.name}", task)["text"])


def result(method: str, parameters: dict[str, Any]) -> dict[str, Any] | None:
    """None for a method that this server does not have."""
    if method == "initialize":
        server = {"name": "curator", "version": "1"}
        return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": server}
    if method == "tools/list":
        schemas = {
            name: (text, {"type": "object", "properties": {**given, "workspace": WORKSPACE}, "required": list(given)})
            for name, (_, _, text, given) in TOOLS.items()
        }
        return {
            "tools": [{"name": n, "description": text, "inputSchema": schema} for n, (text, schema) in schemas.items()]
        }
    if method == "tools/call":
        try:
            text, failed = call(parameters["name"], parameters.get("arguments") or {}), False
        except KeyError as error:
            text, failed = f"The call lacks {error}.", True
        except (ValueError, OSError) as error:
            text, failed = str(error), True
        return {"content": [{"type": "text", "text": text}], "isError": failed}
    return {} if method == "ping" else None


def reply(request: dict[str, Any]) -> None:
    found = result(request["method"], request.get("params") or {})
    body = {"error": {"code": -32601, "message": "Method not found"}} if found is None else {"result": found}
    with PRINTING:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **body}), flush=True)


if __name__ == "__main__":
    for message in map(json.loads, filter(bytes.strip, sys.stdin.buffer)):
        if "id" in message and "method" in message:
            threading.Thread(target=reply, args=(message,)).start()
