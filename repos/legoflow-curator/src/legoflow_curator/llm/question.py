"""What both ways of reaching a model are asked, and how they fail."""

from dataclasses import dataclass
from typing import Any

from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.llm.provider import SECTION, Provider


@dataclass(frozen=True)
class Question:
    model: str
    system: str
    prompt: str
    schema: dict[str, Any]
    """The JSON Schema of the answer."""


class Unavailable(Halt):
    """The endpoint gave no answer."""

    cause = ""
    remedy = ""


def unavailable(provider: Provider, message: str, status: int | None = None, log: str = "") -> Unavailable:
    message = provider.redact(message)
    cause = f"The model call failed{f' with HTTP {status}' if status else ''}: {' '.join(message.split())[:400]}"
    cause, remedy = cause.rstrip(".") + ".", _remedy(provider, status)
    halt = Unavailable(Reason.MODEL, f"{cause} {remedy}", provider.redact(log) or message[:20_000])
    halt.cause, halt.remedy = cause, remedy
    return halt


def _remedy(provider: Provider, status: int | None) -> str:
    url = "anthropic_base_url" if provider.native else "api_base_url"
    if provider.cloud and status not in (402, 429):
        return (
            f"Check the shell's credentials and region for {provider.cloud.name}, and that the account may use "
            f"pr_model and task_model of {SECTION}."
        )
    if status in (401, 403):
        return _how_to_give_a_key(provider)
    if status in (402, 429):
        return "Wait, lower n_concurrent, or raise the account's limit."
    if status in (400, 404, 413, 422):
        return f"Check pr_model, task_model, {url}, context_tokens and max_output_tokens in {SECTION}."
    return f"Check that the endpoint ({SECTION}.{url}) is up, or raise request_timeout."


def _how_to_give_a_key(provider: Provider) -> str:
    variable = "ANTHROPIC_API_KEY" if provider.native else "OPENAI_API_KEY"
    remedy = f"Put a valid key in {SECTION}.api_key, or in the workspace's .env as {variable}."
    for name in provider.credentials.withheld:
        how = f"write `api_key: ${{{name}}}`" if name == variable else f"add the line `{name}=${{{name}}}` to .env"
        remedy += f" The shell's {name} was not sent, since the workspace names this endpoint. To send it, {how}."
    return remedy
