"""The repair agent's two tools. Both act in a container, and only a recipe that passed here is ever kept."""

import asyncio
import json
import threading
import time
from collections.abc import Callable
from typing import Any

from claude_agent_sdk import SdkMcpTool
from pydantic import BaseModel, Field, ValidationError

from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.llm.budget import Meter
from legoflow_curator.llm.quoting import clip, sendable
from legoflow_curator.llm.typed import list_faults
from legoflow_curator.llm.watch import Watch
from legoflow_curator.probe.repair_site import RepairSite

_RESULT_CHARACTERS = 12_000


class Command(BaseModel):
    command: str = Field(pattern=r"^[^\x00]+$", description="A bash script.")
    timeout: float = Field(default=300, gt=0, description="Seconds.")


class Toolbox:
    def __init__(self, site: RepairSite, meter: Meter, watch: Watch, log: Callable[[str], None]) -> None:
        self.passed: Recipe | None = None
        self.outage: Halt | None = None
        """A registry's trouble in the last attempt. While it lasts, nobody can tell whether a recipe is good."""
        self.uses = 0
        self.seconds = 0.0
        self._site = site
        self._meter = meter
        self._watch = watch
        self._log = log
        self._busy = threading.Lock()

    def tools(self) -> list[SdkMcpTool[Any]]:
        return [
            self._tool("run", "Run a command in the pull request's container.", Command, self._run),
            self._tool("try_recipe", "Build a recipe from nothing, then run the tests with it.", Recipe, self._attempt),
        ]

    def wait(self) -> None:
        """A tool cannot be cancelled, so it may outlast the session."""
        with self._busy:
            return

    def _tool[T: BaseModel](self, name: str, purpose: str, schema: type[T], act: Callable[[T], str]) -> SdkMcpTool[Any]:
        async def handle(arguments: dict[str, Any]) -> dict[str, Any]:
            self._log(f"> {name} {json.dumps(arguments)}")
            try:
                text = await asyncio.to_thread(self._use, act, schema.model_validate(arguments))
            except ValidationError as error:
                text = "\n".join(["The arguments are not valid:", *list_faults(error)])
            return {"content": [{"type": "text", "text": sendable(clip(text, _RESULT_CHARACTERS))}]}

        return SdkMcpTool(name, purpose, schema.model_json_schema(), handle)

    def _use[T](self, act: Callable[[T], str], arguments: T) -> str:
        with self._busy:
            started = time.monotonic()
            try:
                self._watch.check()
                self.uses += 1
                text = act(arguments)
                self._log(text)
                self._meter.admit()
            except Exception as error:  # The SDK would show it to the model and carry on.
                self._watch.abort(error)
            else:
                return text
            finally:
                self.seconds += time.monotonic() - started
        # Any result would make the CLI pay for one more reply, so it is held until the session has ended.
        self._watch.wait_until_over()
        return "The session is over."

    def _run(self, arguments: Command) -> str:
        result = self._site.run(arguments.command, max(1.0, min(arguments.timeout, self._watch.remaining)))
        return f"Exit status {result.code}\n{result.output}"

    def _attempt(self, recipe: Recipe) -> str:
        self.outage = None
        try:
            summary = self._site.attempt(recipe)
        except Halt as halt:
            if halt.reason is Reason.REGISTRY:
                self.outage = halt
            elif halt.is_outage:
                raise
            return f"FAILED ({halt.reason}): {halt.detail}\n{halt.log}"
        self.passed = recipe
        return f"PASSED. {summary}"
