"""GitHub on loopback. It runs each query against GitHub's published schema, and serves git over HTTP.

with GitHubServer([Project("acme/shop", [Pull(1)])]) as github:
    ...  # GITHUB_API_URL is github.api_url; github.variables holds that and a token
"""

import base64
import json
import math
import os
import subprocess
import tarfile
import tempfile
import threading
import time
from dataclasses import dataclass, field
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import graphql
from filelock import FileLock

from tests.support.github_world import Problem, Viewer

SCHEMA_PACKAGE = "@octokit/graphql-schema@16.0.0"
TOKEN = "ghp_" + "first" * 8
NODE_LIMIT = 500_000


@cache
def schema():
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "curator-tests"
    path = folder / f"github-schema-{SCHEMA_PACKAGE.rpartition('@')[2]}.json"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{path}.lock"), tempfile.TemporaryDirectory(dir=folder) as scratch:
        if not path.exists():
            subprocess.run(["npm", "pack", "--silent", SCHEMA_PACKAGE], cwd=scratch, check=True, capture_output=True)
            with tarfile.open(next(Path(scratch).glob("*.tgz"))) as package:
                package.extract("package/schema.json", scratch, filter="data")
            (Path(scratch) / "package/schema.json").rename(path)
    introspection = json.loads(path.read_bytes())
    return graphql.build_client_schema(introspection.get("data", introspection), assume_valid=True)


@cache
def _checked(text):
    document = graphql.parse(text)
    return document, graphql.validate(schema(), document)


def price(document, variables):
    """(points, nodes), by GitHub's formula: a request for each connection of each parent, a hundred to the point."""
    fragments = {d.name.value: d for d in document.definitions if d.kind == "fragment_definition"}
    requests = nodes = 0

    def walk(parent, times):
        nonlocal requests, nodes
        for selection in parent.selection_set.selections if parent.selection_set else ():
            if selection.kind == "fragment_spread":
                walk(fragments[selection.name.value], times)
                continue
            given = getattr(selection, "arguments", None) or ()
            values = {a.name.value: graphql.value_from_ast_untyped(a.value, variables) for a in given}
            size = values.get("first") or values.get("last") or len(values.get("ids", ()))
            requests, nodes = requests + times * bool(size), nodes + times * size
            walk(selection, times * (size or 1))

    walk(document.definitions[0], 1)
    return max(1, round(requests / 100)), nodes


@dataclass(frozen=True)
class Canned:
    """A reply in place of the real one. A body that is not text is sent as JSON."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Asked:
    operation: str
    variables: dict
    token: str
    at: float


class GitHubServer(ThreadingHTTPServer):
    """`interfere` is a function from an `Asked` to a `Canned` or None. Each token has `allowance` points a `window`."""

    def __init__(self, projects, tokens=(TOKEN,), allowance=5000, window=3600, interfere=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        schema()
        self.projects = {project.name.lower(): project for project in projects}
        self.tokens = list(tokens)
        self.allowance, self.window = allowance, window
        self.interfere = interfere or (lambda asked: None)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.api_url = f"{self.url}/api/v3"
        self.variables = {"GITHUB_API_URL": self.api_url, "GITHUB_TOKENS": ",".join(tokens)}
        self.asked, self.over_limit, self.clones, self.points = [], 0, [], 0
        self.on_git_request = lambda: None
        self._windows = {}
        self._lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answer(self, token, request):
        document, faults = _checked(request["query"])
        variables = request.get("variables") or {}
        asked = Asked(document.definitions[0].name.value, variables, token, time.monotonic())
        self.asked.append(asked)
        if canned := self.interfere(asked):
            return canned
        if token not in self.tokens:
            return Canned(401, {"message": "Bad credentials"})
        if faults:
            return Canned(200, {"errors": [fault.formatted for fault in faults]})
        cost, nodes = price(document, variables)
        if nodes > NODE_LIMIT:
            return Canned(200, {"errors": [{"type": "MAX_NODE_LIMIT_EXCEEDED", "message": f"{nodes} nodes"}]})
        allowed, remaining, reset = self._charge(token, cost)
        headers = {"x-ratelimit-limit": self.allowance, "x-ratelimit-remaining": remaining, "x-ratelimit-reset": reset}
        if not allowed:
            return Canned(200, {"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]}, headers)
        root = Viewer(self.projects, token, {"cost": cost, "limit": self.allowance, "remaining": remaining})
        result = graphql.execute_sync(schema(), document, root, variable_values=variables)
        errors = [
            error.formatted | ({"type": cause.kind} if isinstance(cause := error.original_error, Problem) else {})
            for error in result.errors or ()
        ]
        return Canned(200, {"data": result.data} | ({"errors": errors} if errors else {}), headers)

    def _charge(self, token, cost):
        with self._lock:
            used, reset = self._windows.get(token, (0, 0))
            if time.time() >= reset:
                used, reset = 0, math.ceil(time.time() + self.window)
            allowed = used < self.allowance
            self.over_limit += not allowed
            self.points += cost * allowed
            self._windows[token] = (used + cost * allowed, reset)
            return allowed, max(0, self.allowance - used - cost), reset


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if self.path in ("/graphql", "/api/graphql"):
            token = self.headers.get("authorization", "").removeprefix("Bearer ")
            self._send(self.server.answer(token, json.loads(body)))
        else:
            self._send(self._git(body))

    def do_GET(self):
        self._send(self._git(b""))

    def _git(self, body):
        path, _, query = self.path.partition("?")
        name, _, rest = path.strip("/").partition(".git/")
        login = base64.b64decode(self.headers.get("authorization", "").removeprefix("Basic ")).decode()
        token, project = login.partition(":")[2], self.server.projects.get(name.lower())
        self.server.on_git_request()
        if (token and token not in self.server.tokens) or (project and not token and project.private_to):
            return Canned(401, headers={"www-authenticate": 'Basic realm="GitHub"'})
        if not (project and project.path and project.is_visible_to(token)):
            return Canned(404, "<html>Not found</html>")
        if b"want " in body and b"have " not in body:
            self.server.clones.append(name)
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(project.path),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("git-protocol", ""),
            "PATH_INFO": f"/{rest}",
            "QUERY_STRING": query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("content-type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("content-encoding", ""),
        }
        done = subprocess.run(["git", "http-backend"], input=body, env=variables, capture_output=True, check=False)
        head, _, content = done.stdout.partition(b"\r\n\r\n")
        return Canned(200, content, dict(line.split(": ", 1) for line in head.decode().splitlines()))

    def _send(self, reply):
        body = reply.body if isinstance(reply.body, bytes | str) else json.dumps(reply.body)
        body = body.encode() if isinstance(body, str) else body
        self.send_response(reply.status)
        for name, value in (reply.headers | {"content-length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)
