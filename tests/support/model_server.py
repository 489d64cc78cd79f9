"""A scripted model on loopback. It speaks Anthropic's Messages API and OpenAI's chat completions, streamed or not.

    with ModelServer([Call("Bash", {"command": "ls"}), Say("Done.")]) as server:
        ...  # ANTHROPIC_BASE_URL is server.url; an OpenAI base URL is server.openai_url
    assert "README" in server.requests[-1].tool_results[0]

A script is a list of replies, whose last one repeats, or a function from a `Request` to a reply.
It also serves the Messages API as Bedrock and Vertex frame it.
"""

import base64
import json
import re
import select
import struct
import threading
import uuid
import zlib
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INPUT_TOKENS, OUTPUT_TOKENS = 100, 20
_BEDROCK = re.compile(r"/model/(?P<model>[^/]+)/invoke(?P<stream>-with-response-stream)?")
_VERTEX = re.compile(r"/v1/projects/.+/models/(?P<model>[^/:]+):(?P<stream>stream)?[rR]awPredict")


@dataclass(frozen=True)
class Say:
    text: str


@dataclass(frozen=True)
class Call:
    """A tool call. A list of them is one reply with parallel calls. Arguments given as text are sent as they are."""

    name: str
    arguments: dict | str
    extra: dict | None = None
    """Further fields of the call, in a chat completion."""


@dataclass(frozen=True)
class Answer:
    """A typed answer: through the CLI's tool where that is offered, else as JSON text."""

    value: dict


@dataclass(frozen=True)
class Fail:
    status: int
    message: str = "scripted failure"
    retry_after: str = "0"


@dataclass(frozen=True)
class Raw:
    """These bytes with status 200."""

    body: bytes


@dataclass(frozen=True)
class Cut:
    """Half a reply. With `clean`, the HTTP message ends properly and only its content is short."""

    clean: bool = False


class Drip:
    """A reply of spaces that never ends, as from a server that keeps its connection alive."""


class Hang:
    """No reply until the client goes away."""


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        """Every string in the request."""
        return "\n".join(_strings(self.body))

    @property
    def tools(self):
        return [tool.get("function", tool)["name"] for tool in self.body.get("tools") or []]

    @property
    def turn(self):
        """How many replies this conversation has had."""
        return sum(message["role"] == "assistant" for message in self.body["messages"])

    @property
    def tool_results(self):
        results = []
        for message in self.body["messages"]:
            blocks = message["content"] if isinstance(message.get("content"), list) else []
            found = [message] if message["role"] == "tool" else [b for b in blocks if b["type"] == "tool_result"]
            for content in (item.get("content", "") for item in found):
                results.append(content if isinstance(content, str) else "".join(b.get("text", "") for b in content))
        return results


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.requests = []
        self.unserved = []
        """The headers of each request to another path."""
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.openai_url = f"{self.url}/v1"
        self.hanging = threading.Event()
        self.hung_up = threading.Event()
        self.closing = threading.Event()
        self._lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def reply_to(self, request):
        with self._lock:
            self.requests.append(request)
            count = len(self.requests)
        return self.script(request) if callable(self.script) else self.script[min(count, len(self.script)) - 1]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        path = self.path.partition("?")[0]
        cloud = _BEDROCK.fullmatch(path) or _VERTEX.fullmatch(path)
        if path not in ("/v1/messages", "/v1/chat/completions") and not cloud:
            self.server.unserved.append(dict(self.headers))
            return self._fail(Fail(404, f"no such path: {path}"))
        fields = json.loads(body) | (cloud.groupdict() if cloud else {})
        request = Request(path, {name.lower(): value for name, value in self.headers.items()}, fields)
        match reply := self.server.reply_to(request):
            case Fail():
                return self._fail(reply)
            case Hang():
                return self._hang()
            case Drip():
                return self._drip()
            case Raw():
                return self._send(200, [reply.body])
        return self._reply(request, reply)

    def _reply(self, request, reply):
        dialect = _openai if request.path == "/v1/chat/completions" else _anthropic
        whole, events = dialect(request, _blocks(request, reply))
        stream = request.body.get("stream")
        text = json.dumps(whole).encode()
        parts = events if stream else [text[:20], text[20:]]
        if isinstance(reply, Cut):
            parts = parts[: len(parts) // 2]
        kind = "text/event-stream" if stream else "application/json"
        if stream and _BEDROCK.fullmatch(request.path):
            parts, kind = list(map(_aws_frame, parts)), "application/vnd.amazon.eventstream"
        self._send(200, parts, {"content-type": kind}, finish=not isinstance(reply, Cut) or reply.clean)

    def _fail(self, reply):
        kind = {401: "authentication_error", 429: "rate_limit_error"}.get(reply.status, "api_error")
        body = json.dumps({"type": "error", "error": {"type": kind, "message": reply.message}})
        self._send(reply.status, [body.encode()], {"retry-after": reply.retry_after})

    def _drip(self):
        self._send(200, [], finish=False)
        while not self.server.closing.wait(0.05):
            self.wfile.write(b"1\r\n \r\n")

    def _hang(self):
        self.close_connection = True
        self.server.hanging.set()
        while not self.server.closing.is_set():
            if select.select([self.connection], [], [], 0.1)[0]:
                self.server.hung_up.set()
                return

    def _send(self, status, parts, headers=None, finish=True):
        self.send_response(status)
        standard = {"content-type": "application/json", "transfer-encoding": "chunked", "connection": "close"}
        for name, value in (standard | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        for part in [*parts, b""] if finish else parts:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(part), part))


def _blocks(request, reply):
    if isinstance(reply, Answer):
        offered = "StructuredOutput" in request.tools
        return [Call("StructuredOutput", reply.value) if offered else Say(json.dumps(reply.value))]
    if isinstance(reply, Cut):
        return [Say("This reply stops before its end.")]
    return reply if isinstance(reply, list) else [reply]


def _arguments(call):
    return call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)


def _anthropic(request, blocks):
    stop = "tool_use" if any(isinstance(block, Call) for block in blocks) else "end_turn"
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    head = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": request.body["model"]}
    opening = head | {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
    events, content = [{"type": "message_start", "message": opening}], []
    for index, block in enumerate(blocks):
        if isinstance(block, Call):
            start = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": block.name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": _arguments(block)}
            content.append(start | {"input": block.arguments})
        else:
            start, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": block.text}
            content.append(start | {"text": block.text})
        events += [
            {"type": "content_block_start", "index": index, "content_block": start},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    events += [{"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}, {"type": "message_stop"}]
    whole = head | {"content": content, "stop_reason": stop, "usage": usage}
    return whole, [f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode() for event in events]


def _aws_frame(event):
    """Two lengths, typed headers and a payload, with a checksum after the lengths and another at the end."""
    payload = json.dumps({"bytes": base64.b64encode(event.partition(b"data: ")[2].strip()).decode()}).encode()
    named = {b":event-type": b"chunk", b":content-type": b"application/json", b":message-type": b"event"}
    headers = b"".join(bytes([len(name)]) + name + struct.pack(">BH", 7, len(v)) + v for name, v in named.items())
    frame = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    frame += struct.pack(">I", zlib.crc32(frame)) + headers + payload
    return frame + struct.pack(">I", zlib.crc32(frame))


def _openai(request, blocks):
    text = "".join(block.text for block in blocks if isinstance(block, Say))
    calls = [
        {"id": f"call_{uuid.uuid4().hex}", "type": "function", "function": {"name": c.name, "arguments": _arguments(c)}}
        | (c.extra or {})
        for c in blocks
        if isinstance(c, Call)
    ]
    stop = "tool_calls" if calls else "stop"
    head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": 1, "model": request.body["model"]}
    tokens = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
    usage = {"usage": tokens | {"total_tokens": INPUT_TOKENS + OUTPUT_TOKENS}}
    message = {"role": "assistant", "content": text or None} | ({"tool_calls": calls} if calls else {})
    whole = head | usage | {"object": "chat.completion"}
    whole["choices"] = [{"index": 0, "message": message, "finish_reason": stop}]
    deltas = [{"role": "assistant", "content": ""}, *([{"content": text}] if text else [])]
    deltas += [{"tool_calls": [call | {"index": index}]} for index, call in enumerate(calls)]
    chunks = [{"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
    chunks += [{"choices": [{"index": 0, "delta": {}, "finish_reason": stop}]}, {"choices": []} | usage]
    lines = [json.dumps(head | {"object": "chat.completion.chunk"} | chunk) for chunk in chunks]
    return whole, [f"data: {line}\n\n".encode() for line in [*lines, "[DONE]"]]
