"""Finds the artifacts that may come from a repository other than Maven's default, from which every jar is installed.

A build names its repositories, and not which artifact comes from which. So where it names another, only artifacts of
well-known groups are safe: the default repository lets none but a group's owner publish in it.
"""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from legoflow_curator.languages.java.project import Build
from legoflow_curator.languages.origins import host_of, is_public

_WELL_KNOWN = re.compile(
    r"(junit|commons-\w+|joda-time|log4j|javax|jakarta|ch\.qos|net\.(bytebuddy|java\.dev\.jna)|info\.picocli"
    r"|com\.(google|fasterxml|squareup|h2database|github\.(ben-manes|spotbugs))|io\.(netty|grpc|micrometer|projectreactor)"
    r"|org\.(apache|assertj|awaitility|bouncycastle|checkerframework|codehaus|easymock|eclipse|hamcrest|jacoco|jetbrains"
    r"|jspecify|junit|mockito|openjdk|ow2|postgresql|projectlombok|slf4j|springframework|testcontainers|testng|yaml))"
    r"[.:].*"
)
_GRADLE_REPOSITORY = re.compile(
    r"""\b(?:maven|ivy|flatDir)\s*(?:\(\s*(?:url\s*=\s*)?|\{[^{}]*?(?:\{[^{}]*\}[^{}]*?)*?\b(?:url|setUrl|dirs?)\b[\s=(]*)"""
    r"""(?:uri\s*\(\s*)?["']?([^\s"')]+)"""
)
_GRADLE_ARTIFACT = re.compile(
    r"""["']([\w.-]+):([\w.-]+)(?::([^"'\s]*))?["']"""
    r"""|group\s*[:=]\s*["']([\w.-]+)["']\s*,\s*name\s*[:=]\s*["']([\w.-]+)["'](?:.*version\s*[:=]\s*["']([^"']*))?"""
)


@dataclass
class _Declared:
    repositories: list[tuple[str, bool]] = field(default_factory=list)
    """Each address, and whether it serves releases."""
    artifacts: list[tuple[str, str]] = field(default_factory=list)
    """Each `group:name`, and its version."""
    own: set[str] = field(default_factory=set)


def foreign(build: Build, *, generate: bool) -> dict[str, str]:
    """Plugins are installed only with `generate`. Without it the build tool fetches them itself, while freezing."""
    declared = (_maven if build.tool == "maven" else _gradle)(build, generate)
    found = {}
    for address, has_releases in declared.repositories:
        # JCenter has closed, and sends every request on to the default repository.
        if is_public("maven", address) or re.fullmatch(r"jcenter\.bintray\.\w+", host_of(address)):
            continue
        for key, version in declared.artifacts:
            is_release = has_releases and "snapshot" not in address.lower()
            if key not in declared.own and ("SNAPSHOT" in version or (is_release and not _WELL_KNOWN.fullmatch(key))):
                found[key] = address
    return found


def _maven(build: Build, generate: bool) -> _Declared:
    folder = posixpath.normpath(f"{build.root}/.mvn")
    settings = [
        p
        for p in build.tree
        if re.search(r"settings[^/]*\.xml$", p) and (posixpath.dirname(p) or ".") in (folder, build.root)
    ]
    roots = list(_parse(build, [*build.files, *settings]))
    properties = {f"${{{item.tag}}}": item.text or "" for root in roots for item in root.iterfind("properties/*")}
    declared = _Declared()

    def text(element: Element, tag: str) -> str:
        return re.sub(r"\$\{.*?\}", lambda found: properties.get(found[0], found[0]), element.findtext(tag, "")).strip()

    repositories = ["repositories/*", "mirrors/*", *["pluginRepositories/*"] * generate]
    artifacts = ["parent", "dependencies/*", "dependencyManagement/dependencies/*[scope='import']"]
    artifacts += ["build/plugins/*[groupId]"] * generate
    for root in roots:
        own = text(root, "groupId") or text(root, "parent/groupId")
        declared.own.add(f"{own}:{text(root, 'artifactId')}")
        # A POM's profile with no activation is one that only a command line turns on.
        for home in (root, *root.iterfind("profiles/*" if root.tag == "settings" else "profiles/*[activation]")):
            for item in (item for place in repositories for item in home.iterfind(place)):
                declared.repositories.append((text(item, "url"), text(item, "releases/enabled") != "false"))
            for item in (item for place in artifacts for item in home.iterfind(place)):
                group = text(item, "groupId").replace("${project.groupId}", own)
                declared.artifacts.append((f"{group}:{text(item, 'artifactId')}", text(item, "version")))
    return declared


def _parse(build: Build, paths: list[str]) -> Iterator[Element]:
    for path in paths:
        with suppress(ElementTree.ParseError):
            root = ElementTree.fromstring(build.tree.text(path).lstrip())
            for element in root.iter():
                element.tag = element.tag.rpartition("}")[2]
            yield root


def _gradle(build: Build, generate: bool) -> _Declared:
    text = "\n".join(map(build.tree.text, build.related_files))
    text = re.sub(r"(?m)(^|\s)//.*|(?s:(^|\s)/\*.*?\*/)", "", text)
    for block in ("publishing", "uploadArchives", *(() if generate else ("buildscript", "pluginManagement"))):
        text = _without(text, block)
    coordinates = (found[:3] if found[0] else found[3:] for found in _GRADLE_ARTIFACT.findall(text))
    return _Declared(
        [(address, True) for address in _GRADLE_REPOSITORY.findall(text)],
        [(f"{group}:{name}", version) for group, name, version in coordinates],
    )


def _without(text: str, block: str) -> str:
    while start := re.search(rf"\b{block}\s*\{{", text):
        depth, end = 1, start.end()
        while depth and end < len(text):
            depth, end = depth + {"{": 1, "}": -1}.get(text[end], 0), end + 1
        text = text[: start.start()] + text[end:]
    return text
