"""Flaws in how a task grades."""

import posixpath
import re
from collections.abc import Iterator

from legoflow_curator.audit.findings import Flaw, FoundFlaw
from legoflow_curator.audit.subject import Subject
from legoflow_curator.languages.bash import Command
from legoflow_curator.languages.classify import language_of

_RUNNER = re.compile(
    r"(\S*/)?(pytest|py\.test|tox|nox|ctest|jest|mocha|vitest|ava|tap|karma|rspec|phpunit)( |$)"
    r"|(?!test )[\w./-]*tests?[\w-]*(\.sh|\.py)?( |$)"
    r"|(\S*/)?(python[\d.]*|uvx?|poetry|pipenv|npx|node|bash|sh|bundle) .*\b"
    r"(pytest|unittest|jest|mocha|vitest|ava|tap|rspec|--test|\w*tests?\w*\.(sh|py|js))\b(?!/)"
    r"|(\S*/)?(npm|yarn|pnpm|bun|deno|go|cargo|make|meson|ninja|mvnw?|gradlew?|dotnet|bazel|sbt)"
    r" (.* )?(\S*:)?(test|check|verify|nextest|jest|mocha|vitest)\b"
)
_READS_RESULTS = re.compile(r"(\S*/)?([ef]?grep|rg|jq|awk|xmllint|diff|cmp|python[\d.]*|node|uvx?|perl|ruby)\b")
_WRITES_REWARD = re.compile(r"(echo|printf|tee)\b.*(reward\.(txt|json)|> ?\"?\$\{?\w*(?i:reward))")
_SEARCH = re.compile(r"([ef]?grep|rg) ")
_READ = re.compile(r"\bopen\(|read_?[tT]ext|read_bytes|[rR]ead_?[fF]ile|read_to_string|include_str|readString|\bgrep\b")
_SOLUTION = re.compile(r"(?<![\w./}$)~-])/solution(?![\w.-])")
_INNER = re.compile(r"\$\([^()]*\)|`[^`]*`")
_DOWNLOAD = re.compile(
    r"(\S*/)?((python[\d.]* -m |uv )?pip[\d.]* install|uv (add|sync|tool)|uvx|(poetry|conda|mamba|gem|bundle) install"
    r"|(apt|apt-get|apk|yum|dnf)( -\S+)* (install|update|add)|(npm|pnpm|yarn) (install|ci|i|add)"
    r"|go (get|mod download)|cargo (fetch|install)|git (clone|fetch|pull)"
    r"|(curl|wget) .*https?://(?!localhost|127\.|0\.0\.0\.0|\[::1)[\w-]+\.[\w.-]+)(?![\w-])"
)
_OFFLINE = re.compile(r"--offline|--no-index|--no-build-isolation")


def check_verifier(subject: Subject) -> Iterator[FoundFlaw]:
    commands = subject.verifier_commands
    yield from _exit_code_reward(commands)
    for command in commands:
        if _searches_source(command):
            yield FoundFlaw(Flaw.READS_SOURCE, command.where, command.text)
        # A command inside `$(...)` is judged by itself.
        if _SOLUTION.search(_INNER.sub("", command.text)) and not command.text.startswith(("rm ", "echo ")):
            yield FoundFlaw(Flaw.READS_SOLUTION, command.where, command.text)
        if _DOWNLOAD.match(command.text) and not _OFFLINE.search(command.text):
            yield FoundFlaw(Flaw.DOWNLOADS, command.where, command.text)
    # Our grader names its tests, and those that read the source are not among them.
    if not subject.has_our_grader:
        yield from _check_test_code(subject)


def _exit_code_reward(commands: list[Command]) -> Iterator[FoundFlaw]:
    """The reward follows a test runner, and nothing in between looks at which tests ran."""
    written = max((index for index, command in enumerate(commands) if _WRITES_REWARD.match(command.text)), default=0)
    for command in reversed(commands[:written]):
        if _RUNNER.match(command.text):
            yield FoundFlaw(Flaw.EXIT_CODE_REWARD, command.where, f"Only its exit status counts: {command.text}")
            return
        if _READS_RESULTS.match(command.text):
            return


def _searches_source(command: Command) -> bool:
    if not _SEARCH.match(command.text):
        return False
    arguments = re.findall(r"""'[^']*'|"[^"]*"|[^\s)]+""", re.split(r" \d?>", command.text)[0])[1:]
    # The first is the pattern.
    files = [word.strip("'\"") for word in arguments if not word.startswith("-")][1:]
    return any(
        (language_of(file) or re.search(r"(^|/)(src|lib)/?$", file)) and not file.startswith(("/tests", "/logs"))
        for file in files
    )


def _check_test_code(subject: Subject) -> Iterator[FoundFlaw]:
    sources = [f"{posixpath.basename(path)}{quote}" for path in subject.source_paths for quote in "\"'`"]
    for name in subject.test_code:
        text = subject.text(name)
        if not any(clue in text for clue in ("/solution", "getsource", *sources)):
            continue
        for number, line in enumerate(map(str.strip, text.split("\n")), 1):
            if line.startswith(("#", "//", "*")):
                continue
            if _SOLUTION.search(line) and re.search(r"[\"'`]/solution", line):
                yield FoundFlaw(Flaw.READS_SOLUTION, f"{name}:{number}", line)
            if "getsource(" in line or (_READ.search(line) and any(source in line for source in sources)):
                yield FoundFlaw(Flaw.READS_SOURCE, f"{name}:{number}", line)
