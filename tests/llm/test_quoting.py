import re

from legoflow_curator.llm.quoting import Excerpt, quote


def test_a_long_excerpt_cannot_crowd_out_a_short_one():
    text = quote([Excerpt("log", "start " + "x" * 50_000 + " end"), Excerpt("issue", "It breaks.")], 1000)
    assert len(text) < 1300
    assert all(part in text for part in ("start", " end", "characters left out", "It breaks."))


def test_a_long_diff_loses_its_context_before_any_added_line():
    diff = "".join(f" context {number}\n" * 50 + f"+added {number}\n" for number in range(40))
    text = quote([Excerpt("tests", diff, is_diff=True)], 1000)
    assert re.findall(r"\+added (\d+)", text) == [str(number) for number in range(40)]


def test_text_cannot_close_its_own_fence():
    closing = quote([Excerpt("body", "Hello")], 1000).splitlines()[-1]
    assert quote([Excerpt("body", f"Hello\n{closing}")], 1000).splitlines()[-1] != closing
