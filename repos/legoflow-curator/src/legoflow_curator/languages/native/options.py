"""Reads a project's build options, to turn its tests on and all that costs time off."""

import posixpath
import re

from legoflow_curator.languages.ci.choice import chosen_job
from legoflow_curator.languages.classify import language_of
from legoflow_curator.sources.change import Change
from legoflow_curator.sources.git import Tree

_TESTS = re.compile(r"(?i)(.*[_-])?(unit_?|build)?test(s|ing)?")
_EXTRAS = re.compile(
    r"(?i)sanit|(^|[_-])([amt]|ub)san$|werror|as_errors|example|sample|(^|[_-])docs?$|documentation|bench|coverage"
    r"|fuzz|cuda|gpu|perf|stress|valgrind|tidy|(^|[_-])lto$"
)
_SPECIAL_TESTS = re.compile(
    r"(?i)integration|network|online|long|slow|install|package|module|external|system|python|assembly"
)
_NEGATED = re.compile(r"(?i)(^|[_-])(disable|no|skip|without)[_-]")
_NEW_STANDARD = re.compile(r"(?i)__cpp_|cplusplus|c(xx|pp)_?2[03]|<(ranges|span|concepts|expected|format|bit)>")
_UNDEFINED = re.compile(r"(?i)undefined behavio|\bUB(San)?\b|\bsigned.(\w+ )?overflow")


def wanted(name: str) -> bool | None:
    """The value for the switch of this name, or None to leave it alone."""
    if _EXTRAS.search(name):
        return bool(_NEGATED.search(name))
    if _TESTS.fullmatch(name) and not _SPECIAL_TESTS.search(name):
        return not _NEGATED.search(name)
    return None


def cmake_text(tree: Tree, workdir: str) -> str:
    """The top CMake files, where options are declared."""
    files = [p for p in tree if re.fullmatch(r"CMakeLists\.txt|(?i:cmake)/[^/]*\.cmake", posixpath.relpath(p, workdir))]
    return re.sub(r"#.*", "", "\n".join(map(tree.text, files)))


def cmake_options(tree: Tree, workdir: str) -> list[str]:
    values = {"BUILD_TESTING": True} | _cmake_switches(tree, workdir)
    return [f"-D{name}={'ON' if values[name] else 'OFF'}" for name in sorted(values) if values[name] is not None]


def _cmake_switches(tree: Tree, workdir: str) -> dict[str, bool | None]:
    """The project's name, which starts most of them, says nothing of what they do."""
    text = cmake_text(tree, workdir)
    projects = re.findall(r"(?i)\bproject\s*\(\s*\"?(?:lib)?([\w-]+)", text)
    prefix = re.compile(rf"(?i)\A(lib)?({'|'.join(re.sub('[-_]', '_?', name) for name in projects)})_")
    return {name: wanted(prefix.sub("", name)) for name in re.findall(r"(?i)option\s*\(\s*(\w+)\s", text)}


def meson_options(tree: Tree, workdir: str) -> list[str]:
    text = "".join(read(tree, workdir, name) for name in ("meson_options.txt", "meson.options"))
    words = {"boolean": ("false", "true"), "feature": ("disabled", "enabled")}
    declared = re.findall(r"option\s*\(\s*'([\w-]+)'[^)]*?type\s*:\s*'(boolean|feature)'", text)
    return [f"-D{name}={words[kind][value]}" for name, kind in sorted(declared) if (value := wanted(name)) is not None]


def configure_options(tree: Tree, workdir: str) -> list[str]:
    text = read(tree, workdir, "configure.ac") + read(tree, workdir, "configure.in")
    names = sorted(set(re.findall(r"AC_ARG_ENABLE\(\s*\[?([\w-]+)", text)))
    return [f"--{'en' if value else 'dis'}able-{name}" for name in names if (value := wanted(name)) is not None]


def cmake_options_of_ci(change: Change, workdir: str) -> list[str]:
    """The project's own switches that its job sets, and on which Curator has no view."""
    free = {name for name, value in _cmake_switches(change.merged, workdir).items() if value is None}
    given = chosen_job(change).arguments("cmake", r"-D ?(\w+(?::BOOL)?=(?i:on|off|true|false|0|1))(?= |$)")
    return [f"-D{text}" for text in given if re.split("[:=]", text)[0] in free]


def configure_options_of_ci(change: Change) -> list[str]:
    """Those that choose a bundled library over the system's."""
    return chosen_job(change).arguments("configure", r"--with-[\w-]+=(?:builtin|bundled|internal|included)\b")


def read(tree: Tree, workdir: str, name: str) -> str:
    return tree.text(posixpath.normpath(f"{workdir}/{name}"))


def needs_new_standard(change: Change) -> bool:
    """Is a new line of the tests under an `#if` that the compiler's default standard may leave out?"""
    for path in (path for path in change.tests.paths if language_of(path) == "cpp"):
        added = change.tests.added_lines(path)
        conditions: list[str] = []
        for number, line in enumerate(change.merged.text(path).split("\n"), 1):
            if re.match(r"\s*#\s*if", line):
                conditions.append(line)
            elif re.match(r"\s*#\s*endif", line):
                del conditions[-1:]
            elif number in added and any(map(_NEW_STANDARD.search, conditions)):
                return True
    return False


def concerns_undefined_behaviour(change: Change) -> bool:
    """Such a bug may give the right answer by luck, and fail a test only under the sanitizer."""
    texts = [change.pr.title, change.pr.body, *(issue.title for issue in change.pr.issues)]
    return any(map(_UNDEFINED.search, texts))
