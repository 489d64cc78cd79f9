"""Takes what is meant for a linter's plugin out of pytest's settings. Such plugins are neither installed nor graded."""

import re
from typing import Any

_LINTER = r"(mypy|black|flake8|flakes|ruff|pylint|isort|pep8|pycodestyle|pydocstyle|mccabe)"
_OPTION = re.compile(rf"--{_LINTER}(-[\w-]+)?(=.*)?")
_TAKES_NEXT = re.compile(rf"--{_LINTER}(-\w+)*-(\w*file|base|hook|types|jobs|ignore|patterns)")
_SETTING = re.compile(rf"{_LINTER}[-_].+")


def without_linters(settings: dict[str, Any]) -> dict[str, Any]:
    kept = {key: value for key, value in settings.items() if not _SETTING.fullmatch(key)}
    if isinstance(inner := kept.get("ini_options"), dict):
        kept["ini_options"] = without_linters(inner)
    options = kept.get("addopts", [])
    words = options if isinstance(options, list) else str(options).split()
    pairs = zip(["", *words], words, strict=False)
    rest = [word for last, word in pairs if not (_OPTION.fullmatch(str(word)) or _TAKES_NEXT.fullmatch(str(last)))]
    if rest != words:
        kept["addopts"] = rest if isinstance(options, list) else " ".join(rest)
    return kept
