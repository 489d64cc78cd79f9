"""One conversation through the agent SDK. The model gets the given in-process tools and nothing else."""

import json
import logging
import tempfile
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from claude_agent_sdk import (
    AssistantMessage,
    ClaudeAgentOptions,
    ClaudeSDKClient,
    ResultMessage,
    SdkMcpTool,
    StreamEvent,
    create_sdk_mcp_server,
)

from legoflow_curator.files import packaged
from legoflow_curator.llm.budget import Meter
from legoflow_curator.llm.claude.child import Child, Route
from legoflow_curator.llm.prices import Tokens
from legoflow_curator.llm.question import Question, unavailable
from legoflow_curator.llm.watch import Watch

SERVER = "curator"
_OUT_OF_TURNS = "error_max_turns"
_NO_VALID_ANSWER = "error_max_structured_output_retries"


@dataclass(frozen=True)
class Ending:
    answer: str
    """The typed answer as JSON, or else the model's last words."""
    out_of_turns: bool = False


def converse(
    route: Route, question: Question, meter: Meter, watch: Watch, turns: int, tools: Sequence[SdkMcpTool[Any]] = ()
) -> Ending:
    # The SDK logs what it also raises, and the log would land on the user's terminal.
    logging.getLogger("claude_agent_sdk").setLevel(logging.CRITICAL)
    stderr: deque[str] = deque(maxlen=50)
    tally = _Tally(meter, question.model)
    with tempfile.TemporaryDirectory(prefix="curator-claude-", ignore_cleanup_errors=True) as folder:
        child = Child(route, Path(folder))
        options = _options(child, question, tools, turns, watch.seconds, stderr.append)
        try:
            result = watch.run(_talk(options, question.prompt, tally), child.kill)
        finally:
            child.kill()
            tally.settle()
    if isinstance(result, Exception):
        raise unavailable(route.provider, f"the Claude CLI stopped: {result}", log="\n".join([str(result), *stderr]))
    if result.is_error and result.subtype not in (_OUT_OF_TURNS, _NO_VALID_ANSWER):
        message = result.result or "; ".join(result.errors or [result.subtype])
        raise unavailable(route.provider, message, result.api_error_status, "\n".join([message, *stderr]))
    if result.structured_output is not None:
        return Ending(json.dumps(result.structured_output))
    return Ending(result.result or "; ".join(result.errors or []), result.subtype == _OUT_OF_TURNS)


def _options(
    child: Child,
    question: Question,
    tools: Sequence[SdkMcpTool[Any]],
    turns: int,
    seconds: float,
    stderr: Callable[[str], None],
) -> ClaudeAgentOptions:
    return ClaudeAgentOptions(
        model=question.model,
        system_prompt=question.system,
        output_format={"type": "json_schema", "schema": question.schema},
        max_turns=turns,
        tools=[],
        mcp_servers={SERVER: create_sdk_mcp_server(SERVER, tools=list(tools))} if tools else {},
        allowed_tools=[f"mcp__{SERVER}__{tool.name}" for tool in tools],
        permission_mode="dontAsk",
        strict_mcp_config=True,
        # With any source of settings, hooks would run on the host.
        setting_sources=[],
        # Otherwise `@/some/path` in a pull request's text sends that host file to the model.
        verbatim_prompts=True,
        extra_args={"no-session-persistence": None, "disable-slash-commands": None},
        include_partial_messages=True,
        max_buffer_size=32 * 2**20,
        cli_path=packaged("llm/claude/launch.sh"),
        cwd=child.folder,
        env=child.environment(seconds),
        stderr=stderr,
    )


async def _talk(options: ClaudeAgentOptions, prompt: str, tally: "_Tally") -> ResultMessage | Exception:
    try:
        async with ClaudeSDKClient(options) as client:
            await client.query(prompt)
            async for message in client.receive_response():
                tally.see(message)
                if isinstance(message, ResultMessage):
                    return message
    except Exception as error:  # The SDK reports a dead or confused CLI as a bare Exception too.
        return error
    return EOFError("it gave no result")


class _Tally:
    """Charges each reply as it ends, so that a session which is cut short is still counted."""

    def __init__(self, meter: Meter, model: str) -> None:
        self._meter = meter
        self._asked_for = self._answered_by = model
        self._open: Tokens | None = None
        self._counted = Tokens()
        self._replies: set[str | None] = set()

    def see(self, message: object) -> None:
        match message:
            case StreamEvent(event={"type": "message_start", "message": start}):
                self.settle()
                self._replies.add(start.get("id"))
                self._answered_by = start.get("model") or self._asked_for
                self._open = Tokens.from_anthropic(start.get("usage") or {})
            case StreamEvent(event={"type": "message_delta", "usage": usage}) if self._open and usage:
                self._open += Tokens.from_anthropic(usage).beyond(self._open)
                self.settle()
            case AssistantMessage(error=None, usage=dict(usage)) if message.message_id not in self._replies:
                # After a broken stream the CLI asks again without streaming.
                self._replies.add(message.message_id)
                self._answered_by = message.model
                self._charge(Tokens.from_anthropic(usage), calls=1)
            case ResultMessage(usage=dict(total)):
                self.settle()
                self._charge(Tokens.from_anthropic(total).beyond(self._counted), calls=0)

    def settle(self) -> None:
        if tokens := self._open:
            self._open = None
            self._charge(tokens, calls=1)

    def _charge(self, tokens: Tokens, calls: int) -> None:
        self._counted += tokens
        self._meter.charge(tokens, self._asked_for, self._answered_by, calls=calls)
