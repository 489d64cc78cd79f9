"""A history of any length, written by `git fast-import`."""

import random
import subprocess

from tests.support.history import REPORT

_MODULES, _START, _HOUR = 200, 1_400_000_000, 3600


def write_long_history(path, merges):
    """Pull request N is a merge of two commits, forked up to 30 merges earlier. Three in four are a fix with a test.
    The rest change only the docs, or are a bot's."""
    subprocess.run(["git", "init", "-q", "--bare", "-b", "main", path], check=True)
    with subprocess.Popen(["git", "-C", path, "fast-import", "--quiet"], stdin=subprocess.PIPE, text=True) as git:
        git.stdin.writelines(_commits(merges))
    assert git.returncode == 0
    return path


def _commits(merges):
    chance = random.Random(0)
    start = {name: "" for module in range(_MODULES) for name in _files(module)}
    yield _commit(1, "Start", start | {"pyproject.toml": '[project]\nlicense = "MIT"\n'}, [])
    for number in range(1, merges + 1):
        main, fork = 3 * number - 2, 3 * max(0, number - 1 - chance.randrange(30)) + 1
        source, test = ("README.md", "docs/guide.md") if number % 8 == 0 else _files(number % _MODULES)
        author = "dependabot" if number % 8 == 4 else "ada"
        first, second = {source: f"value = {number}\n"}, {test: f"assert {number}\n"}
        yield _commit(main + 1, f"Fix case {number}\n\n{REPORT}", first, [fork], author)
        yield _commit(main + 2, "Cover the case", second, [main + 1], author)
        message = f"Merge pull request #{number} from fork/case-{number}\n\nFix case {number}"
        yield _commit(main + 3, message, first | second, [main, main + 2])


def _files(module):
    return f"shop/part{module // 20}/cart{module}.py", f"tests/part{module // 20}/test_cart{module}.py"


def _commit(mark, message, files, parents, author="ada"):
    lines = ["commit refs/heads/main", f"mark :{mark}"]
    lines += [f"committer {author} <{author}@example.invalid> {_START + mark * _HOUR} +0000", _data(message)]
    lines += [f"{word} :{parent}" for word, parent in zip(("from", "merge"), parents, strict=False)]
    lines += [f"M 100644 inline {name}\n{_data(text)}" for name, text in files.items()]
    return "\n".join([*lines, ""])


def _data(text):
    return f"data {len(text.encode())}\n{text}"
