"""What an image holds of the machine that built it: certificates, registry settings and their passwords.

A task's own files are the same on every machine, so all of that comes in through the base image. It is found there,
and then followed into the layers above.
"""

import base64
import binascii
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.grader import paths
from legoflow_curator.sandbox.layers import Layer, path_of

_LARGEST = 16 * 2**20
_HOME = r"(?:/root|/etc/skel|/home/[^/]+)"
_SETTINGS = re.compile(
    r"/etc/(?:(?:xdg/pip/)?pip\.conf|uv/.+|npmrc|conda/.+|maven/settings\.xml|apt/auth\.conf(?:\.d/.+)?)"
    r"|/usr/(?:local/)?etc/npmrc"
    rf"|{_HOME}/\.(?:(?:npm|yarn|conda|mamba|net|pypi|curl|wget)rc(?:\.yml)?|git-credentials|pip/.+|docker/.+|ssh/.+"
    r"|config/(?:pip|uv|go|rattler|pixi|pnpm|conda)/.+|cargo/(?:config|credentials)(?:\.toml)?"
    r"|m2/settings(?:-security)?\.xml|gradle/(?:gradle\.properties|init\..+))"
)
_VARIABLE = re.compile(
    r"(?i)proxy|cert|_ca_|cainfo|cafile|index|registr|mirror|channel|token|password|secret|auth|netrc|trusted"
    r"|^go(?:private|nosumdb|sumdb|insecure)$"
)
_ASSIGNMENT = re.compile(rb"(?m)^[ \t]*(?:export[ \t]+)?(\w+)=(.*)\n?")
_SHELL = re.compile(rf"/etc/(?:environment|bash\.bashrc|profile\.d/.+)|{_HOME}/\.(?:bashrc|(?:bash_)?profile)")
_SHARED_SETTINGS = re.compile(rf"/etc/(?:gitconfig|apt/apt\.conf(?:\.d/.+)?)|{_HOME}/\.gitconfig")
_SETTING_LINE = re.compile(rb'(?im)^[^#\n]*(?:proxy\b[^\n]*://|sslca|cainfo|extraheader|insteadof|\[url ").*\n?')
_APT_SOURCES = re.compile(r"/etc/apt/sources\.list(?:\.d/.+)?")
_LOGIN = re.compile(rb"(?<=://)[^\s/@:]+:[^\s/@]+@")
_TOKEN = re.compile(rb"(?i)(?:token|password|secret|auth)\w*[\s\"'=:>]+([\w+/.~-]{16,})")
_PEM = re.compile(rb"-----BEGIN CERTIFICATE-----([A-Za-z0-9+/=\s]+)-----END CERTIFICATE-----\r?\n?")
_STOCK = "/usr/share/ca-certificates/mozilla/"
_TRUSTED = ("/etc/", "/usr/local/share/ca-certificates/", "/usr/share/ca-certificates/")
_PROJECT = (f"{paths.APP}/", f"{paths.PRISTINE}/")


def is_machine_variable(name: str, value: str) -> bool:
    return bool(_VARIABLE.search(name)) or "://" in value


@dataclass
class Traces:
    certificates: set[bytes] = field(default_factory=set)
    """The authorities that the base image trusts and Debian does not, as DER."""
    files: set[str] = field(default_factory=set)
    """The paths that hold nothing but such things, and the links to them."""
    secrets: set[bytes] = field(default_factory=set)

    @classmethod
    def survey(cls, base: Sequence[Layer], first_own: Layer, variables: Mapping[str, str]) -> "Traces":
        """`variables` are the machine's. `first_own` is the layer that installs Debian's own authorities."""
        traces, held, links = cls(), dict[str, set[bytes]](), dict[str, str]()
        stock = {each for path, text in _files(first_own, {}) if path.startswith(_STOCK) for each in _authorities(text)}
        traces._note_secrets("\n".join(f"{name}={value}" for name, value in variables.items()).encode())
        named = tuple(value for value in variables.values() if value.startswith("/") and value != "/")
        for path, content in (file for layer in base for file in _files(layer, links)):
            if path.startswith(_STOCK):
                stock |= _authorities(content)
            elif _SETTINGS.fullmatch(path):
                traces.files |= {path, path.replace("/etc/skel/", f"/home/{paths.USER}/")}
                traces._note_secrets(content)
            elif path.startswith((*_TRUSTED, *named)) and (found := _authorities(content)):
                held[path] = found
            elif (kept := _without_settings(path, content)) != content:
                traces._note_secrets(b"\n".join(set(content.splitlines()) - set(kept.splitlines())))
        traces.certificates = {each for found in held.values() for each in found} - stock
        traces.files |= {path for path, found in held.items() if not found & stock}
        traces.files |= _leading_to(traces.files, links)
        return traces

    def edits(self, layer: Layer) -> dict[str, bytes | None]:
        """What takes the traces out of a layer: new contents by path, or None for a path that goes."""
        edits, links = dict[str, bytes | None](), dict[str, str]()
        for path, content in _files(layer, links):
            if (kept := self._cleaned(path, content)) != content:
                edits[path] = kept
            if kept and any(secret in kept for secret in self.secrets):
                remedy = "Keep passwords out of the base image, and make the task again."
                raise Halt(Reason.GATE_FAILED, f"{path} holds a password or token of this machine. {remedy}")
        gone = self.files | {path for path, content in edits.items() if content is None}
        return edits | dict.fromkeys((_leading_to(gone, links) | gone) & links.keys())

    def _cleaned(self, path: str, content: bytes) -> bytes | None:
        if path in self.files:
            return None
        if path.startswith(_PROJECT) or not self.certificates:
            return _without_settings(path, content)
        # A public bundle may share an authority with the machine's. Only a copy of the machine's has them all.
        found = _authorities(content)
        if found >= self.certificates or (found & self.certificates and path.startswith(_TRUSTED)):
            return _PEM.sub(lambda block: b"" if _authorities(block[0]) & self.certificates else block[0], content)
        is_store = all(certificate in content for certificate in self.certificates)
        return None if is_store else _without_settings(path, content)

    def _note_secrets(self, text: bytes) -> None:
        self.secrets.update(_LOGIN.findall(text), (token for token in _TOKEN.findall(text) if token[:1] != b"/"))


def _files(layer: Layer, links: dict[str, str]) -> Iterator[tuple[str, bytes]]:
    """Those that are small enough to be settings. The target of each link is put in `links`."""
    for member, content in layer.entries():
        path = path_of(member.name)
        if member.issym() or member.islnk():
            links[path] = path_of(posixpath.join(posixpath.dirname(path) if member.issym() else "", member.linkname))
        elif content and member.size <= _LARGEST:
            yield path, content.read()


def _leading_to(targets: Iterable[str], links: Mapping[str, str]) -> set[str]:
    found, last = set[str](), set(targets)
    while last := {link for link, target in links.items() if target in last} - found:
        found |= last
    return found


def _authorities(content: bytes) -> set[bytes]:
    found = set()
    for body in _PEM.findall(content):
        with suppress(binascii.Error):
            found.add(base64.b64decode(body))
    return found - {b""}


def _without_settings(path: str, content: bytes) -> bytes:
    """For the files that hold other things too."""

    def assignment(line: re.Match[bytes]) -> bytes:
        return b"" if is_machine_variable(line[1].decode(), line[2].decode(errors="replace")) else line[0]

    if _SHELL.fullmatch(path):
        return _ASSIGNMENT.sub(assignment, content)
    if _SHARED_SETTINGS.fullmatch(path):
        return _SETTING_LINE.sub(b"", content)
    return _LOGIN.sub(b"", content) if _APT_SOURCES.fullmatch(path) else content
