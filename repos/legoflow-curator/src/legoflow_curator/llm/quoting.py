"""Puts other people's text into a prompt: within a size, and marked as data."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from legoflow_curator.config.llm import LlmApi

_CHARACTERS_PER_TOKEN = 3
_MOST_CHARACTERS = 200_000


@dataclass(frozen=True)
class Excerpt:
    title: str
    text: str
    is_diff: bool = False


def prompt_room(settings: LlmApi) -> int:
    """Characters of material that leave half of the context free for the rules and the answer."""
    return min(settings.context_tokens * _CHARACTERS_PER_TOKEN // 2, _MOST_CHARACTERS)


def sendable(text: str) -> str:
    """Git's bytes may have been decoded to lone surrogates, which APIs refuse."""
    return text.encode(errors="replace").decode()


def clip(text: str, limit: int) -> str:
    """Keeps both ends, since a log's cause is at its end and a report's at its start."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[len(text) - half :]}"


def quote(excerpts: Sequence[Excerpt], room: int) -> str:
    """Short excerpts stay whole and long ones share what is left. The fence holds a digest, so none can close it."""
    excerpts = [excerpt for excerpt in excerpts if excerpt.text.strip()]
    share = _share([len(excerpt.text) for excerpt in excerpts], room)
    texts = [(excerpt.title, _shorten(excerpt, share)) for excerpt in excerpts]
    fence = f"data-{hashlib.sha256(ascii(texts).encode()).hexdigest()[:10]}"
    return "\n\n".join(f"<{fence} title={title!r}>\n{text.strip('\n')}\n</{fence}>" for title, text in texts)


def _share(lengths: list[int], room: int) -> int:
    for position, length in enumerate(sorted(lengths)):
        if length > (share := room // (len(lengths) - position)):
            return share
        room -= length
    return max(lengths, default=0)


def _shorten(excerpt: Excerpt, limit: int) -> str:
    text = excerpt.text
    if excerpt.is_diff and len(text) > limit:
        text = "\n".join(line for line in text.split("\n") if not line.startswith(" "))
    return clip(text, limit)
