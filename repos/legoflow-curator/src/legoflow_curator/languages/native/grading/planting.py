"""Tests that must fail, added to the end of each test file, where they meet the same macros and symbols as its own.

Those of GoogleTest, Catch2 and doctest register themselves, and fail only where a variable asks them to, so that a
makefile's own run of the program stays clean. The others are handed to drivers/native_guard.c, which forks for each.
"""

import re
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from legoflow_curator.grader import paths, tree
from legoflow_curator.grader.guards import planted_name
from legoflow_curator.grader.namesakes import STYLE

from .admission import without_comments

_MARK = re.compile(rb"\n\n/\* planted ([0-9a-f]{16}) \*/\n")
_WORD = re.compile(r"[A-Za-z0-9]+(?:_[A-Za-z0-9]+)*")
_COMPARISONS = {"EQ": "1, 2", "NE": "1, 1", "LT": "2, 1", "LE": "2, 1", "GT": "1, 2", "GE": "1, 2"}
_GOOGLE = _COMPARISONS | {
    "TRUE": "false",
    "FALSE": "true",
    "STREQ": '"a", "b"',
    "DOUBLE_EQ": "1.0, 2.0",
    "NEAR": "1.0, 2.0, 0.5",
    "THAT": "1, ::testing::Eq(2)",
    "THROW": "(void)0, int",
    "NO_THROW": "throw 1",
}
_TITLED = {"": "1 == 2", "_FALSE": "1 == 1", "_EQ": "1, 2", "_THROWS": "(void)0", "_THROWS_AS": "(void)0, int"}
_HAND_OVER = """\
#ifdef __cplusplus
extern "C"
#endif
void curator_plant(const char *, int (*)(void)) __attribute__((weak));
"""
_REGISTER = (
    '__attribute__((constructor)) static void {name}1(void) {{ if (curator_plant) curator_plant("{name}", {name}); }}'
)


@dataclass(frozen=True)
class Family:
    used: str
    """A pattern for the files that use it."""
    condition: str
    """For the preprocessor."""
    test: str
    """The framework knows it as `title`, and the guard library as `name`. One that registers itself is indented, so
    that it does not make a helper look like a file of tests."""
    macros: dict[str, str]
    """Arguments that make each fail. The first is planted even in a file that leaves it to a helper."""
    registers: bool = True
    joint: str = "_"
    """What stands between the words of a title. Empty where tests have no names."""


_FAMILIES = (
    Family(
        r"\b(TYPED_)?TEST(_[FP])?\s*\(",
        "defined(GTEST_TEST) && defined(TEST)",
        '#include <stdlib.h>\n  TEST({title}, {title}) {{ if (::getenv("{switch}")) {{ {call}; }} }}',
        {f"{level}_{name}": arguments for level in ("EXPECT", "ASSERT") for name, arguments in _GOOGLE.items()},
    ),
    Family(
        r"\b(TEST_CASE\w*|TEMPLATE_TEST_CASE|SCENARIO)\s*\(",
        "(defined(DOCTEST_TEST_CASE) || defined(INTERNAL_CATCH_TESTCASE)) && defined(TEST_CASE)",
        '#include <stdlib.h>\n  TEST_CASE("{title}") {{ if (::getenv("{switch}")) {{ {call}; }} }}',
        {f"{level}{name}": arguments for level in ("CHECK", "REQUIRE") for name, arguments in _TITLED.items()},
        joint=" ",
    ),
    Family(
        r"\bcmocka_run_group_tests",
        "defined(cmocka_unit_test)",
        "static void {title}0(void **state) {{ (void)state; {call}; }}\n"
        "static int {name}(void) {{ const struct CMUnitTest all[] = {{cmocka_unit_test({title}0)}};"
        " return cmocka_run_group_tests(all, NULL, NULL); }}\n" + _REGISTER,
        {
            "assert_true": "0",
            "assert_false": "1",
            "assert_int_equal": "1, 2",
            "assert_int_not_equal": "1, 1",
            "assert_string_equal": '"a", "b"',
            "assert_memory_equal": '"a", "b", 1',
            "assert_ptr_equal": "state, NULL",
            "assert_null": "state",
            "assert_non_null": "NULL",
        },
        registers=False,
    ),
    Family(
        "",
        "1",
        "static int {name}(void) {{ volatile int zero = 0; {call}; return zero; }}\n" + _REGISTER,
        {"assert": "zero"},
        registers=False,
        joint="",
    ),
)


@dataclass(frozen=True)
class Planted:
    name: str
    style: str
    file: str
    switch: str
    """The variable that makes it fail. Empty for one that the guard library runs."""
    needed: bool
    """Whether the file itself uses the macro, so that the test cannot be left out for want of it."""


def is_planted(path: str) -> bool:
    file = tree.read(paths.SOURCE / path)
    return bool(file and _MARK.search(file.content))


def plant(path: str, namesakes: Sequence[str] = ()) -> list[Planted]:
    """A file keeps the names that an earlier call of the grader gave it, so that it is not compiled again."""
    file = tree.read(paths.SOURCE / path)
    if not file or file.link:
        return []
    source, *earlier = _MARK.split(file.content)
    content, planted = with_planted(path, source, earlier[0].decode() if earlier else secrets.token_hex(8), namesakes)
    if content != file.content:
        tree.place(paths.SOURCE, path, tree.File(content))
    return planted


def with_planted(path: str, source: bytes, nonce: str, namesakes: Sequence[str] = ()) -> tuple[bytes, list[Planted]]:
    code, switch = without_comments(source).decode(errors="replace"), planted_name(nonce).upper()
    lines = [f"\n\n/* planted {nonce} */", "#ifndef assert\n#include <assert.h>\n#endif", _HAND_OVER]
    planted = []
    for family in (family for family in _FAMILIES if re.search(family.used, code)):
        first, used = next(iter(family.macros)), [m for m in family.macros if re.search(rf"\b{m}\s*\(", code)]
        wanted = [(macro, "") for macro in dict.fromkeys([first, *used])]
        wanted += [(next(iter(used), first), stem) for stem in _stems(namesakes, code, family.joint)]
        for macro, stem in wanted:
            name, needed = planted_name(nonce, macro, stem), macro in used
            call, title = f"{macro}({family.macros[macro]})", stem + name
            test = family.test.format(name=name, title=title, switch=switch, call=call)
            lines += [f"#if {family.condition} && {_condition(macro, needed=needed)}", test, "#endif"]
            known_as, variable = (title, switch) if family.registers else (name, "")
            planted.append(Planted(known_as, STYLE if stem else macro, path, variable, needed))
    return source + "\n".join([*lines, ""]).encode(), planted


def _stems(namesakes: Sequence[str], code: str, joint: str) -> Iterator[str]:
    """How the namesakes' titles start. An id names no file, so a test is at home wherever most of its words are."""
    names = (re.sub(r"/\d+", "", test.partition("::")[2]) for test in namesakes if joint)
    for words in dict.fromkeys(tuple(_WORD.findall(name)) for name in names):
        if 2 * sum(word in code for word in words) > len(words):
            yield joint.join(["case"] * words[0][0].isdigit() + [*words, ""])


def _condition(macro: str, *, needed: bool) -> str:
    if macro == "assert":
        return "1" if needed else "!defined(NDEBUG)"
    # Without exceptions, these do not compile, or end the program.
    return f"defined({macro})" + (" && defined(__cpp_exceptions)" if re.search("THROW|REQUIRE", macro) else "")
