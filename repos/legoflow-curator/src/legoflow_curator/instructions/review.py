"""The rules that every instruction passes, whoever wrote it: what it must not say, and what it must."""

import posixpath
import re

from legoflow_curator.domain.brief import Brief, Finding, Material
from legoflow_curator.instructions.tokens import tokens
from legoflow_curator.languages import load_language
from legoflow_curator.languages.classify import language_of

_LEAST_WORDS = 8
_COPIED_LINES, _TELLING_TOKENS = 3, 5
_COMMIT = re.compile(r"(?<![\w\"'#.-])(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}(?![\w\"'-])")
_LINK = re.compile(r"https?://\S+/(pull|pulls|issues|commit|commits|compare|merge_requests|blob)/\S+")
_TALK_OF_HIDDEN_TESTS = re.compile(r"(?i)\b(hidden|regression) tests?\b")
# Before a noun, "test" names something else, such as a web framework's test client.
_TALK_OF_TESTS = re.compile(
    r"(?i)\b((unit|regression|hidden|failing|new|added|existing|updated?|add|adds|the|these) (a )?"
    r"(tests|testcases?|test(?=\s*([^\w\s-]|$)|\s+(is|was|will|would|should|must|now|that|which|for|to|in|and|of|with"
    r"|fail\w*|pass\w*|show\w*|check\w*|expect\w*|assert\w*|cover\w*|verifies|calls|uses|below|above)\b))"
    r"|test (suite|file|case|coverage)s?)\b"
)
_A_TOOL_FOR_TESTS = re.compile(r"(?i)\btest(ing)? (framework|runner|library|tool)\b|\bwrite [\w ,]{0,30}tests\b")
_TALK_OF_THE_PR = re.compile(r"(?i)\b(this|the) (PR|MR|pull request|merge request|commit)\b")
_INNER = re.compile(r"(?i)(?<![a-z])(details?|internal|impl|inl|private|priv|tests?)(?![a-z])")
_CODE = re.compile(r"(?s)(`{3,}).*?\1|`[^`\n]*`")
_SCAFFOLDING = re.compile(
    r"(?i:\bassert\w*|\bexpect\b|\brequire\.|\.should\b|\bmock|monkeypatch|pytest\.)|\b(EXPECT|REQUIRE|CHECK|TEST)\w*\("
    r"|\b(t|jest|vi|sinon)\.\w+\(|^(it|test|describe)\(|\b(def|func|fn|void) [tT]est"
)


def review(instruction: str, material: Material) -> list[Finding]:
    brief = material.brief
    findings = [Finding(kind="leak", detail=detail) for detail in leaks(instruction, material)]
    for name in brief.required_names:
        if not _has_word(instruction, name):
            findings.append(Finding(kind="omission", detail=f"It does not state the new name `{name}`."))
    for message in brief.required_texts:
        if _squeeze(message) not in _squeeze(instruction):
            findings.append(Finding(kind="omission", detail=f"It does not state the exact text: {message}"))
    if len(re.sub(r"\A\s*#.*", "", instruction).split()) < _LEAST_WORDS:
        findings.append(Finding(kind="thin", detail="It is little more than a title. Describe the wanted behaviour."))
    return findings


def leaks(text: str, material: Material) -> list[str]:
    """What `text` gives away. A name or message that the solver needs is never a leak."""
    brief, secrets, code = material.brief, material.secrets, tokens(text)
    for needed in sorted(
        (*brief.required_messages, *brief.required_texts, *(item.module for item in brief.signatures)),
        key=len,
        reverse=True,
    ):
        if needed and not needed.isidentifier():
            text = re.sub(rf"(?<![\w/]){re.escape(needed)}", " ", text)
    prose, without_needed = _CODE.sub(" ", text), tokens(text)
    commits = (brief.pr.merge_commit, brief.pr.base_commit)
    hashes = [*_COMMIT.findall(prose), *(commit[:7] for commit in commits if commit[:7] in text)]
    files = {name for path in (*secrets.source_paths, *secrets.test_paths) for name in _names_of(path, brief)}
    tests = (name for name in secrets.test_names if _is_test_name(name) and _has_word(text, name))
    talk = _TALK_OF_HIDDEN_TESTS if _A_TOOL_FOR_TESTS.search(brief.readme[:600]) else _TALK_OF_TESTS
    return [
        *(f"It holds the commit hash {found}." for found in hashes),
        *(f"It links to the repository's history: {found[0]}" for found in _LINK.finditer(text)),
        *(f"It gives the pull request's number {found}." for found in re.findall(rf"[#!]{brief.pr.number}\b", prose)),
        *(f"It names the file {name}." for name in sorted(files) if name and _has_word(text, name)),
        *(f"It names the test {name}." for name in tests),
        *(f"It holds a line of the fix: {line}" for line in secrets.fix_lines if tokens(line) in without_needed),
        *(
            f"It copies a hidden test. Show what a user would type and see, not: {line}"
            for line in _copied(code, material)
        ),
        *(f"It speaks of the tests: {found[0]!r}." for found in talk.finditer(prose)),
        *(f"It speaks of the pull request: {found[0]!r}." for found in _TALK_OF_THE_PR.finditer(prose)),
    ]


def _copied(code: str, material: Material) -> list[str]:
    """The first line that shows a test's body: one of its assertions or mocks, or several of its lines in a row.

    A reporter's example often becomes the test, and stays what a user typed.
    """
    issues, run = tokens("\n".join(issue.body for issue in material.brief.pr.issues)), 0
    for line in material.secrets.test_lines:
        if (words := tokens(line)).count(" ") <= _TELLING_TOKENS or line.startswith(
            ("#", "//", "*", "import ", "from ")
        ):
            continue
        if words in code and _SCAFFOLDING.search(line):
            return [line]
        run = run + 1 if words in code and words not in issues else 0
        if run >= _COPIED_LINES:
            return [line]
    return []


def _names_of(path: str, brief: Brief) -> set[str]:
    """A file at the root has no path but its name."""
    return {path if "/" in path or "." not in path else "", _file_name(path, brief)}


def _file_name(path: str, brief: Brief) -> str:
    """Empty where users know the name: that of a library called something.js, or of a header that they include."""
    name = posixpath.basename(path)
    # Another maker's task names no language.
    language = language_of(path)
    is_header = language and load_language(language).is_header(path) and not _INNER.search(path)
    is_public = is_header and ("include" in path.split("/") or _has_word(brief.readme, name))
    is_own = name.lower() == brief.pr.repository.rpartition("/")[2].lower()
    return name if "." in name and not (is_public or is_own) else ""


def _is_test_name(name: str) -> bool:
    """A title in plain words describes behaviour, and an instruction may well use the same words."""
    return bool(re.fullmatch(r"\w+", name) and re.search(r"(?i)^test.|.tests?$", name))


def _has_word(text: str, word: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text))


def _squeeze(text: str) -> str:
    return "".join(text.split()).replace("'", '"')
