"""Tests that must fail, added to the end of each test file, through each assertion that the file makes."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from legoflow_curator.grader.guards import judge_planted, planted_name
from legoflow_curator.grader.namesakes import STYLE
from legoflow_curator.grader.report import Observation, Report

from .events import PackageRun, function_of

_IMPORT = re.compile(r'(?m)(?:^|[(;]|import)[ \t]*(?!import\b)([\w.]+)?[ \t]*"([^"\n]+)"')
_COMMENT = re.compile(r"(?ms)(?:^|(?<=\s))(?:/\*.*?\*/|//[^\n]*)")
_DECLARATION = re.compile(r"(?m)^(?:func|type|var|const)\b")
_TESTIFY = {
    **dict.fromkeys(("Equal", "EqualValues", "Exactly", "Greater"), "t, 1, 2"),
    **dict.fromkeys(("Nil", "Empty", "Zero"), "t, 1"),
    **dict.fromkeys(("NotNil", "NotEmpty", "Error"), "t, nil"),
    **dict.fromkeys(("Contains", "Regexp"), 't, "a", "b"'),
    **dict.fromkeys(("EqualError", "ErrorContains"), 't, nil, "a"'),
    "NotEqual": "t, 1, 1",
    "NotContains": 't, "a", "a"',
    "True": "t, false",
    "False": "t, true",
    "Len": 't, "a", 2',
    "ElementsMatch": "t, []int{1}, []int{2}",
    "JSONEq": 't, "1", "2"',
    "NoError": "t, &$error{}",
    "ErrorIs": "t, nil, &$error{}",
    "Panics": "t, func() {}",
}
# By import path, a failing use of each function. `@` stands for the file's name for the package, with its dot,
# and `$error` for a type of error.
_LIBRARIES = {
    r"(.*/)?testify/(v\d+/)?(assert|require)": {
        **{name: f"@{name}({arguments})" for name, arguments in _TESTIFY.items()},
        "New": "@New(t).Equal(1, 2)",
    },
    r"(.*/)?testify/suite": {"Run": "s := new(@Suite); s.SetT(t); s.Equal(1, 2)"},
    r"gotest\.tools/(v3/)?assert": {
        **{name: f"@{name}(t, 1, 2)" for name in ("Equal", "DeepEqual")},
        **{name: f"@{name}(t, false)" for name in ("Assert", "Check")},
    },
    r"github\.com/google/go-cmp/cmp": {
        "Equal": "if !@Equal(1, 2) { t.Fail() }",
        "Diff": 'if @Diff(1, 2) != "" { t.Fail() }',
    },
    "reflect": {"DeepEqual": "if !@DeepEqual(1, 2) { t.Fail() }"},
    "bytes": {"Equal": 'if !@Equal(nil, []byte("a")) { t.Fail() }'},
}
_METHODS = {
    **{name: f't.{name}("planted")' for name in ("Error", "Errorf", "Fatal", "Fatalf")},
    "FailNow": "t.FailNow()",
    "Run": 't.Run("a", func(t *@T) { t.Fail() })',
}


@dataclass(frozen=True)
class Planted:
    name: str
    style: str
    file: str
    code: str


def planted_in(path: str, text: str, nonce: str, namesakes: Iterable[str] = ()) -> Iterator[Planted]:
    """They use only what the file itself uses, so they compile wherever it does.

    Each of `namesakes` starts the name of one more.
    """
    text = _COMMENT.sub("", text)
    imports = _imports(text)
    if (testing := imports.get("testing")) is None:
        return
    uses = {"t.Fail": "t.Fail()"}
    uses |= {f"t.{name}": use.replace("@", testing) for name, use in _METHODS.items() if f"t.{name}(" in text}
    for library, prefix in imports.items():
        calls = next((calls for pattern, calls in _LIBRARIES.items() if re.fullmatch(pattern, library)), {})
        # `t` would hide a package of that name.
        for name in (name for name in calls if prefix != "t." and re.search(rf"\b{re.escape(prefix)}{name}\(", text)):
            uses[f"{library.rpartition('/')[2]}.{name}"] = calls[name].replace("@", prefix)
    for style, use in uses.items():
        word = planted_name(nonce, path, style)
        name = f"Test{word.title()}"
        code = f"\nfunc {name}(t *{testing}T) {{ {use.replace('$error', word)} }}\n"
        if "$error" in use:
            code += f'type {word} struct{{}}\nfunc (*{word}) Error() string {{ return "planted" }}\n'
        yield Planted(name, style, path, code)
    for real in namesakes:
        name = ("" if real.startswith("Test") else "Test") + real + planted_name(nonce, path, real).title()
        yield Planted(name, STYLE, path, f"\nfunc {name}(t *{testing}T) {{ t.Fail() }}\n")
    if re.search(r"(?m)^func Fuzz\w*\(\w+ \*[\w.]*\bF\)", text):
        name = f"Fuzz{planted_name(nonce, path).title()}"
        yield Planted(name, "f.Fail", path, f"\nfunc {name}(f *{testing}F) {{ f.Fail() }}\n")


def vetted(run: PackageRun, planted: Sequence[Planted], files: Mapping[str, list[str]]) -> Iterator[Observation]:
    """The results of the project's own tests, and what the planted ones show. `files` has each real test's files."""
    names = {test.name for test in planted}
    real = [result for result in run.results if function_of(result.id) not in names]
    yield from (replace(result, file=files.get(function_of(result.id), [""])[-1]) for result in real)
    # Build constraints may leave a file out with its planted tests, and its twin for this system has the same names.
    passed = {function_of(result.id) for result in real if result.status == "passed"}
    passing = {files[name][0] for name in passed if len(files.get(name, ())) == 1}
    statuses = {test.partition("::")[2]: result.status for test, result in Report.of(run.results).results.items()}
    for test in planted:
        yield from judge_planted(test.style, statuses.get(test.name, "missing"), due=test.file in passing)
    yield from judge_planted("example", run.closing, due=False)


def _imports(text: str) -> dict[str, str]:
    """What stands before the names of each imported package."""
    head = _DECLARATION.split(text, maxsplit=1)[0]
    names = {path: alias or path.rpartition("/")[2] for alias, path in _IMPORT.findall(head)}
    return {path: "" if name == "." else f"{name}." for path, name in names.items() if name != "_"}
