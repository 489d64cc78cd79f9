"""For each way in which a test file asserts, a statement that must fail."""

import re
from collections.abc import Container
from typing import TypeVar

_T = TypeVar("_T")

# In these tables, `$a` and `$b` are numbers, and `$a` is the smaller by far.
_QUIET, _THROWING, _KEPT = "function () {}", "function () { throw new Error('$a'); }", "Promise.resolve($a)"
_FUNCTIONS = {
    "equal equals strictEqual is isEqual": "($a, $b)",
    "deepEqual deepEquals deepStrictEqual deepLooseEqual same strictSame sameMembers": "([$a], [$b])",
    "notEqual notStrictEqual not notSame notDeepEqual notDeepStrictEqual": "($a, $a)",
    "ok assert true truthy isTrue isOk": "(false)",
    "notOk false falsy isFalse isNull isUndefined ifError error fail": "('$a')",
    "match regex": "('$a', /$b/)",
    "has hasStrict like partialDeepStrictEqual include": "({ size: $a }, { size: $b })",
    "throws": f"({_QUIET})",
    "doesNotThrow notThrows": f"({_THROWING})",
    "rejects throwsAsync": f"({_KEPT})",
}
"""Those of node:assert, chai's assert, and the `t` of tap, tape and AVA. One that a library lacks fails anyway."""
_SPY = "($mock)"
_MATCHERS = {
    "toBe toEqual toStrictEqual toBeCloseTo toBeGreaterThan toBeGreaterThanOrEqual": "($a).$name($b)",
    "toBeLessThan toBeLessThanOrEqual": "($b).$name($a)",
    "toBeTruthy toBeDefined": "(undefined).$name()",
    "toBeFalsy toBeUndefined toBeNull toBeNaN": "($a).$name()",
    "toContain toContainEqual toHaveLength": "([$a]).$name($b)",
    "toMatch toBeTypeOf": "('$a').$name('$b')",
    "toMatchObject toMatchSnapshot toMatchInlineSnapshot": "({ size: $a }).$name({ size: $b })",
    "toHaveProperty": "({ size: $a }).$name('size', $b)",
    "toBeInstanceOf": "({}).$name(Error)",
    "toThrow toThrowError toThrowErrorMatchingSnapshot toThrowErrorMatchingInlineSnapshot": f"({_QUIET}).$name()",
    "toHaveBeenCalled toBeCalled toHaveBeenCalledOnce": f"{_SPY}.$name()",
    "toHaveBeenCalledWith toBeCalledWith toHaveBeenLastCalledWith toHaveBeenCalledTimes": f"{_SPY}.$name($a)",
    "rejects": f"({_KEPT}).rejects.toBe($a)",
    "resolves": f"({_KEPT}).resolves.toBe($b)",
}
_WORD = "be.$name instanceof Function && $startbe.$name()"
"""chai asserts when such a word is read, and should.js when it is called."""
_CHAINS = {
    "equal eql eq": ("$a", "$name($b)"),
    "include contain containEql": ("[$a]", "$name($b)"),
    "match": ("'$a'", "match(/$b/)"),
    "throw": (_QUIET, "throw()"),
    "property": ("{ size: $a }", "have.property('size', $b)"),
    "length lengthOf": ("[]", "have.$name($a)"),
    "above": ("$a", "be.above($b)"),
    "instanceof instanceOf": ("{}", "be.$name(Error)"),
    "ok true": ("false", _WORD),
    "false null undefined empty": ("'$a'", _WORD),
}
_STARTS = {
    "expect": (r"\.to\b", "expect({}).to."),
    "should": (r"\.should\b", "({}).should."),
    "should()": (r"\bshould\(\w", "should({})."),
}
_LATER = ("rejects", "resolves", "throwsAsync")
_LIBRARY = r"""['"](?:(?:node:)?assert(?:/strict)?|chai|power-assert|uvu/assert)['"]"""
_IMPORT = re.compile(
    rf"(?m)^\s*(?:import|const|let|var)\s([\w\s,:*{{}}]+?)(?:\bfrom\s*|=\s*require\(){_LIBRARY}(?:\)\.(\w+))?"
)


def styles(text: str, *, mock: str, context: bool) -> dict[str, str]:
    """By name. `mock` makes a mock function, and `context` is whether a test's `t` has assertions."""
    members = set(re.findall(r"\.\s*(\w+)", text))
    found = {}
    for name, arguments in _spread(_FUNCTIONS).items():
        if context and name in members:
            found[f"t.{name}"] = f"t.{name}{arguments}"
    for callee, name in _assert_calls(text).items():
        if arguments := _spread(_FUNCTIONS).get(name, ""):
            found[f"assert.{name}"] = callee + arguments
    if re.search(r"\bexpect\(", text):
        found |= _expects("expect", members, mock)
    for library, (sign, start) in _STARTS.items():
        for name, (actual, rest) in _spread(_CHAINS).items() if re.search(sign, text) else ():
            if name in members:
                chain = f"$start{rest}".replace("$start", start.format(actual))
                found[f"{library}.{name}"] = chain.replace("$name", name)
    if mock and not found:
        # A helper asserts for this file, in any of the runner's ways.
        found = _expects("(tool.expect || expect)", _spread(_MATCHERS), mock)
    return {style: f"return {code}" if style.endswith(_LATER) else code for style, code in found.items()}


def throws_at_once(style: str) -> bool:
    """The others fail later, or tell the runner, so their failure cannot be caught."""
    return not (style.endswith((*_LATER, "Snapshot")) or style.startswith("t."))


def _expects(callee: str, names: Container[str], mock: str) -> dict[str, str]:
    matchers = ((name, rest) for name, rest in _spread(_MATCHERS).items() if name in names)
    return {
        f"expect.{name}": callee + rest.replace("$name", name).replace("$mock", mock or "null")
        for name, rest in matchers
    }


def _assert_calls(text: str) -> dict[str, str]:
    """Each callee as the file spells it, with the library's name for it. A function of the project is none."""
    bound = {}
    for clause, member in _IMPORT.findall(text):
        for first, second in re.findall(r"(\w+|\*)(?:\s*(?::|\bas\b)\s*(\w+))?", clause):
            bound[second or first] = member or (first if "{" in clause and first != "strict" else "assert")
    calls = dict(re.findall(rf"(?<![\w.$])(require\({_LIBRARY}\)(?:\.\w+)*?\.(\w+))(?=\()", text))
    for callee in re.findall(r"(?<![\w.$])\w+(?:\.\w+)*(?=\()", text):
        root, *rest = callee.split(".")
        if rest and (root in bound or root == "assert" or callee.startswith("t.assert.")):
            calls[callee] = rest[-1]
        elif root in bound:
            calls[callee] = bound[root]
    return calls


def _spread(table: dict[str, _T]) -> dict[str, _T]:
    return {name: value for names, value in table.items() for name in names.split()}
