"""The shape of Kotlin and Groovy text, where no grammar is at hand: inside a task's container."""

import re
from collections.abc import Iterator

Span = tuple[int, int]
_TOKEN = re.compile(r"""//[^\n]*|/\*|`[^`\n]+`|"{3}|'{3}|["'{}]""")
_IN_STRING = {
    '"': re.compile(r'\\.|\$\{|"|$', re.MULTILINE),
    "'": re.compile(r"\\.|'|$", re.MULTILINE),
    '"""': re.compile(r'\$\{|"{3,}|\Z'),
    "'''": re.compile(r"\\.|'{3}|\Z"),
}
_UNFINISHED = re.compile(r"([-+*/,.=&|:]|\belse)(?<!\+\+)(?<!--)(?<!\.\*)\Z")
_CONTINUED = re.compile(r"\s*(\??\.|\?:|&&|\|\||\{|(else|catch|finally)\b)")


def masked(text: str, *, groovy: bool = False) -> str:
    """As long as `text`, with comments blank and strings empty. A name in backticks becomes a plain word."""
    pieces, position = [], 0
    for start, end in _literals(text, 0, groovy=groovy):
        inside = text[start:end]
        if inside[0] == "/":
            blank = re.sub(r"[^\n]", " ", inside)
        elif inside[0] == "`":
            blank = " " + re.sub(r"\W", "_", inside[1:-1]) + " "
        else:
            blank = inside if inside in ("{", "}") else '"' * len(inside)
        pieces += [text[position:start], blank]
        position = end
    return "".join([*pieces, text[position:]])


def _literals(text: str, position: int, *, groovy: bool) -> Iterator[Span]:
    """Comments, strings, quoted names and the braces between them."""
    while token := _TOKEN.search(text, position):
        position = token.end()
        if token[0] == "/*":
            position = _comment_end(text, position, nests=not groovy)
        elif token[0] in _IN_STRING:
            position = _string_end(text, position, token[0], groovy=groovy)
        yield token.start(), position


def _comment_end(text: str, position: int, *, nests: bool) -> int:
    depth = 1
    for mark in re.compile(r"/\*|\*/" if nests else r"\*/").finditer(text, position):
        if not (depth := depth + (1 if mark[0] == "/*" else -1)):
            return mark.end()
    return len(text)


def _string_end(text: str, position: int, quote: str, *, groovy: bool) -> int:
    while (mark := _IN_STRING[quote].search(text, position)) and mark[0][:1] in ("\\", "$"):
        position = mark.end()
        if mark[0] == "${":
            position = _template_end(text, position, groovy=groovy)
    return mark.end() if mark else len(text)


def _template_end(text: str, position: int, *, groovy: bool) -> int:
    depth = 1
    for start, end in _literals(text, position, groovy=groovy):
        if not (depth := depth + {"{": 1, "}": -1}.get(text[start], 0)):
            return end
    return len(text)


def outermost(code: str) -> str:
    """Masked text, without what its brackets hold."""
    pieces, depth = [], 0
    for piece in re.split(r"([(\[{}\])])", code):
        depth = max(depth - (piece in (")", "]", "}")), 0)
        pieces.append("" if depth else piece)
        depth += piece in ("(", "[", "{")
    return "".join(pieces)


def statement_at(code: str, offset: int) -> Span:
    """The innermost statement of masked text that holds `offset`."""
    starts, brackets = [0], ["{"]
    home = 0
    """How many brackets are open around the statement, once `offset` is reached."""
    for mark in re.finditer(r"[(\[{}\])\n;]|\Z", code):
        at, sign = mark.start(), mark[0]
        if not home and at >= offset:
            home = len(brackets) - brackets[::-1].index("{")
        if sign in ("(", "[", "{"):
            starts.append(at + 1)
            brackets.append(sign)
        elif sign in (")", "]", "}", ""):
            if len(brackets) == home or not sign:
                return starts[home - 1], at
            if len(brackets) > 1:
                del starts[-1], brackets[-1]
        elif brackets[-1] == "{" and (sign == ";" or _ends(code, starts[-1], at)):
            if len(brackets) == home:
                return starts[-1], at
            starts[-1] = at + 1
    return offset, offset


def _ends(code: str, start: int, newline: int) -> bool:
    return not (_UNFINISHED.search(code[start:newline].rstrip()[-8:]) or _CONTINUED.match(code, newline))
