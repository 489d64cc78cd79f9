"""Which edits to a build file register tests, and which of a solver's edits are graded."""

import json
import posixpath
import re
from collections import Counter
from dataclasses import dataclass, replace

from legoflow_curator.grader.classify import Conventions

from .statements import Edit, Statement, apply, edits, is_makefile, parse

_BUILD_FILE = re.compile(r"(.*/)?(CMakeLists\.txt|.*\.cmake(\.in)?|meson\.build|configure\.(ac|in))")
_FILE = re.compile(r"[\w${}()./@+][\w${}()./@+-]*\.(c|cc|cpp|cxx|h|hh|hpp|hxx|ipp|inl|tpp|o|lo)")
_TESTING = re.compile(
    r"(?<![A-Za-z])(?i:(unit|g|c|doc|run)?test|check_(programs|scripts|l)|cmocka|catch2|gmock)|[a-z]Test|^check$"
)
_DECLARES = re.compile(r"(?i)add_executable|add_library|add_test")
_LIST = r"(?!cmake_)\w*(s(ou)?rc|obj|head|hdr|files|libs|ldadd|libadd)\w*"
_PLAIN = r"( (-l\w+|\"?(?!-)[\w${}./:+-]+\"?))*"
# Whole statements, with the files that they list left out, that can add to the product but cannot steer a test.
_HARMLESS = re.compile(
    rf"(?i)(target_(sources|link_libraries|include_directories)|add_(library|subdirectory)|install) \({_PLAIN} \)"
    rf"|(check_(include_files?|symbol_exists|function_exists)) \({_PLAIN} \)"
    r"|include \( check\w+ \)|find_package \( threads( required)? \)"
    rf"|list \( append {_LIST} \)|set \( (?P<list>{_LIST}) \${{(?P=list)}} \)"
    rf"|{_LIST} \+=( files \( \)| \[ \])?|:"
)
_STEERS = re.compile(
    r"(?i)function|macro|return|define|override|subdir_done|execute_process|run_command|add_custom_\w+|shell|eval"
    r"|cmake_language|.*(launcher|emulator|ndebug|-include|-imacros|--wrap|--defsym|-dmain|-dassert|ld_preload).*"
    r"|.*(sanitize|san_options).*"
)


def is_build_file(path: str) -> bool:
    return is_makefile(path) or bool(_BUILD_FILE.fullmatch(path))


@dataclass(frozen=True)
class BuildFile:
    path: str
    conventions: Conventions

    def split(self, before: bytes, after: bytes) -> tuple[bytes, bytes] | None:
        """The file without the edits that register tests, and the part that `graft` reads. None without any."""
        old, new = parse(self.path, before), parse(self.path, after)
        names = _test_targets([*old, *new])
        changes = edits(old, new)
        tests = [edit for edit in changes if not self._lists_files(edit) and _concerns_tests(edit, names)]
        if not tests:
            return None
        versions = {"base": before, "tested": apply(old, tests)}
        part = {"format_version": 1} | {name: text.decode(errors="surrogateescape") for name, text in versions.items()}
        return apply(old, [edit for edit in changes if edit not in tests]), json.dumps(part, indent=2).encode()

    def graft(self, source: bytes, part: bytes) -> bytes:
        versions = json.loads(part)
        base, tested = (
            parse(self.path, versions[name].encode(errors="surrogateescape")) for name in ("base", "tested")
        )
        own, tests = edits(base, parse(self.path, source)), edits(base, tested)
        return apply(base, [*own, *(self._with_files(edit, own) for edit in tests)])

    def _with_files(self, test: Edit, own: list[Edit]) -> Edit:
        """Where the hidden tests and the solver both add to one list of files, keep both."""
        same = [edit for edit in own if edit.old and (edit.at, edit.old) == (test.at, test.old)]
        if not same or len(test.new) != 1:
            return test
        added = [word for word in same[0].after if word not in test.after and self._is_source(word)]
        anchor = next((word for word in test.after if self._is_source(word)), None)
        if not anchor:
            return test
        joint = ", " if self.path.endswith("meson.build") else " "
        text = re.sub(rf"(?<![\w/]){re.escape(anchor)}(?!\w)", lambda _: joint.join([anchor, *added]), test.new[0].bare)
        return replace(test, new=(replace(test.new[0], text=text),))

    def admit(self, submitted: bytes, trusted: bytes, fixed: bytes | None) -> bytes:
        """`trusted` with those of the solver's edits that cannot steer a test. `fixed` is the real fix's version.

        Lists of source files may always change. Other edits need the real fix to have gone beyond such lists too.
        """
        if submitted == fixed:
            return submitted
        old, new = parse(self.path, trusted), parse(self.path, submitted)
        real = edits(old, parse(self.path, fixed)) if fixed is not None else []
        is_open = not all(self._lists_files(edit) for edit in real)
        names = _test_targets([*old, *new])

        def allowed(edit: Edit) -> bool:
            if self._lists_files(edit) or any((edit.before, edit.after) == (e.before, e.after) for e in real):
                return True
            if self.conventions.is_test(self.path) or _concerns_tests(edit, names):
                return False
            if is_open:
                return not any(map(_STEERS.fullmatch, _changed(edit)))
            return all(
                _HARMLESS.fullmatch(" ".join(self._skeleton(s.words))) for s in (*edit.old, *edit.new) if s.words
            )

        changes = edits(old, new)
        # A comment can hide the statements after it, so none of the solver's is kept.
        kept = [replace(e, new=tuple(replace(s, text=s.bare) for s in e.new)) for e in changes if allowed(e)]
        return apply(old, kept)

    def _is_source(self, word: str) -> bool:
        """Does this word of the file name a file of the product?"""
        name = word.strip("\"'")
        if not _FILE.fullmatch(name):
            return False
        rest = re.sub(r"^\$[({]\w+[)}]/", "", name)
        from_root = re.match(r"\$[({]((abs_)?top_|(PROJECT|CMAKE)_SOURCE)", name)
        place = posixpath.normpath(posixpath.join("" if from_root else posixpath.dirname(self.path), rest))
        return not self.conventions.is_test(re.sub(r"\.l?o$", ".c", place))

    def _skeleton(self, words: tuple[str, ...]) -> list[str]:
        return [
            word for word in words if word != "," and not re.fullmatch(r"-l\w+", word) and not self._is_source(word)
        ]

    def _lists_files(self, edit: Edit) -> bool:
        return bool(edit.old and edit.new) and self._skeleton(edit.before) == self._skeleton(edit.after)


def _changed(edit: Edit) -> list[str]:
    before, after = Counter(edit.before), Counter(edit.after)
    return list((before - after) + (after - before))


def _concerns_tests(edit: Edit, names: set[str]) -> bool:
    words = [*_changed(edit), *(word for statement in (*edit.old, *edit.new) for word in statement.head)]
    return any(_TESTING.search(word) or word.removesuffix("_SOURCES").removesuffix("_LDADD") in names for word in words)


def _test_targets(statements: list[Statement]) -> set[str]:
    """The names of test programs that do not say so themselves."""
    names = set()
    for words in (s.words for s in statements if len(s.words) > 2 and any(map(_TESTING.search, s.words))):
        if _DECLARES.fullmatch(words[0]):
            names.add(words[2])
        elif words[0] in ("TESTS", "check_PROGRAMS"):
            names |= {re.sub(r"\W", "_", word) for word in words[2:] if word[0].isalnum()}
        elif words[2] == "executable":
            names.add(words[0])
    return names - {"NAME"}
