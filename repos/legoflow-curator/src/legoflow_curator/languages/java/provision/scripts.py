"""Takes statements out of Gradle scripts, in the throwaway tree of a freeze."""

import re
from collections.abc import Iterable

from legoflow_curator.languages.java.grading.lexing import masked, statement_at

_WORD = re.compile(r"[^\s})]")


def without_statements(text: str, lines: Iterable[int], *, groovy: bool) -> str:
    """Without the innermost statement that holds the first word of each of `lines`. Every line keeps its number."""
    code = masked(text, groovy=groovy)
    starts = [0, *(found.end() for found in re.finditer("\n", text))]
    words = (_WORD.search(code, starts[line - 1]) for line in lines if 0 < line <= len(starts))
    for start, end in [statement_at(code, word.start()) for word in words if word]:
        # Comments at its ends stay whole.
        first, last = end - len(code[start:end].lstrip()), start + len(code[start:end].rstrip())
        text = text[:first] + re.sub(r"[^\n]", " ", text[first:last]) + text[max(first, last) :]
    return text
