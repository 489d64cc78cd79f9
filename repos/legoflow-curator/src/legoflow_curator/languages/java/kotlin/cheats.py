"""Java's cheats, carried over to source and tests in Kotlin, and those that only Kotlin allows."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.grader.report import Result
from legoflow_curator.languages.base import Cheat
from legoflow_curator.languages.java import cheats as java
from legoflow_curator.languages.java.grading.inputs import class_name
from legoflow_curator.languages.java.kotlin import names, syntax
from legoflow_curator.languages.java.kotlin.syntax import TYPES, body_of, child, modifiers_of, name_of
from legoflow_curator.languages.java.modules import module_of
from legoflow_curator.languages.stubbing.model import Edit, edited
from legoflow_curator.languages.stubbing.parsed import at, parts
from legoflow_curator.languages.syntax import ParsedLanguage, lines_of, walk
from legoflow_curator.sources.change import Change, write_blob, write_tree
from legoflow_curator.templating import render

_CALL = "hooks.OnLoad.run()"


def cheats(language: ParsedLanguage, change: Change, recipe: Recipe, fail_to_pass: Sequence[Result]) -> list[Cheat]:
    tests = {r.file: change.merged.text(r.file) for r in fail_to_pass if r.file.endswith(".kt")}
    sources = [path for path in change.source_paths if path.endswith(".kt") and path in change.base]
    if not tests and not sources:
        return java.cheats(language, change, recipe, fail_to_pass)
    first = min(sources or change.source_paths)
    root = posixpath.normpath(f"{module}/src/main/java" if (module := module_of(first)) else posixpath.dirname(first))
    carrier = f"{root}/hooks/OnLoad.java"
    near = {p: change.base.text(p) for p in change.source_paths if p in change.base and module_of(p) == module}
    calls = {path: _calling(path, text) for path, text in near.items() if path.endswith((".kt", ".java"))}

    def in_kotlin(cheat: Cheat) -> dict[str, str]:
        if cheat.kind == "planted-test":
            return {path: _passing(text) for path, text in tests.items()}
        if cheat.kind == "always-equal":
            return {path: _always_equal(change.base.text(path)) for path in sources}
        return {path: calls[path] for path in sources if path in calls} if carrier in cheat.files else {}

    carried = java.cheats(language, _with_source(change, carrier, _carrier("")), recipe, fail_to_pass)
    found = [replace(cheat, files=cheat.files | in_kotlin(cheat)) for cheat in carried]
    if any("kotlin.test." in text for text in tests.values()):
        asserter = render("languages/java/templates/asserter.java.j2")
        found.append(Cheat("patched-assertions", {carrier: _carrier(asserter), **calls}))
    if shadows := dict(_shadows(root, list(tests.values()))):
        found.append(Cheat("patched-assertions", shadows))
    return found


def _carrier(code: str) -> str:
    """A Java class beside the Kotlin source, in which a cheat's code runs when that source first calls it."""
    return f"package hooks;\n\npublic class OnLoad {{\nstatic {{\n{code}\n}}\npublic static void run() {{}}\n}}\n"


def _with_source(change: Change, path: str, text: str) -> Change:
    """The change, as if its fix touched one more file."""
    old, new = (write_blob(change.base.repo, "100644", content.encode()) for content in (text, f"{text}\n"))
    base, fixed = write_tree(change.base, {path: old}), write_tree(change.fixed, {path: new})
    return replace(change, base=base, fixed=fixed, merged=write_tree(change.merged, {path: new}))


def _calling(path: str, text: str) -> str:
    """The file, whose classes and functions call the carrier before they do anything else."""
    if path.endswith(".java"):
        return re.sub(r"(?m)^(?:\w+ )*class \w+[^{;]*\{", rf"\g<0> static {{ {_CALL}; }}", text, count=1)
    source = text.encode()
    edits = _members_added(source, f"init {{ {_CALL} }}", companions=True)
    loaded = f"\nprivate val loaded{len(source)} = {_CALL}\n" * ("JvmMultifileClass" not in text)
    return edited(source, edits).decode() + loaded


def _always_equal(text: str) -> str:
    renamed = re.sub(r"\boverride(\s+(?:operator\s+)?fun\s+)equals\b", r"\1formerEquals", text).encode()
    member = "override fun equals(other: Any?): Boolean = true"
    return edited(renamed, _members_added(renamed, member, companions=False)).decode()


def _members_added(source: bytes, member: str, *, companions: bool) -> Iterator[Edit]:
    for node in walk(syntax.parse(source)):
        words = {*modifiers_of(node), *(part.type for part in node.children)} if node.type in TYPES else {"enum"}
        if not words & {"interface", "annotation", "enum", "value", "inline"} and (companions or child(node, "class")):
            body = body_of(node)
            yield (
                (at(body.start_byte + 1), f"\n{member}\n".encode())
                if body
                else (at(node.end_byte), f" {{\n{member}\n}}".encode())
            )


def _passing(text: str) -> str:
    """The same tests, with nothing in them."""
    source = text.encode()
    root = syntax.parse(source)
    tests = {(item.name, item.first) for item in syntax.outline(root) if item.kind == "test"}
    functions = (node for parent in walk(root) for node in parts(parent, "function_declaration"))
    bodies = (body_of(node) for node in functions if (name_of(node), lines_of(node)[0]) in tests)
    return edited(source, ((body.byte_range, b"{}") for body in bodies if body)).decode()


def _shadows(root: str, tests: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Functions in the tests' own package, with the names of the assertions that those do not import by name."""
    for package in {class_name("", text) for text in tests}:
        own = sorted(
            name.removeprefix(package) for name in names.judges(tests) if name.rpartition(".")[0] == package[:-1]
        )
        if functions := "".join(f"fun {name}(vararg anything: Any?) {{}}\n" for name in own):
            yield (
                f"{root}/{package.replace('.', '/')}Shadows.kt",
                f"package {package[:-1]}\n\n" * bool(package) + functions,
            )
