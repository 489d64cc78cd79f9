"""What leaves the machine with an image, and what does not. The layers are made here, with no Docker."""

import base64
import hashlib
import io
import tarfile
import tempfile

import pytest

from legoflow_curator.domain.outcome import Halt
from legoflow_curator.sandbox.engine import IMAGE_LABEL
from legoflow_curator.sandbox.layers import SavedImage, new_layer, path_of
from legoflow_curator.sandbox.portable import Porter
from tests.support.history import Link

PRIVATE, RETIRED, PUBLIC = (hashlib.sha512(name).digest() for name in (b"a proxy's", b"an old root", b"a root"))
INDEX = "https://ci:hunter2@packages.corp.invalid/simple"
BUNDLE = "/etc/ssl/certs/ca-certificates.crt"


def pem(*certificates):
    blocks = (base64.encodebytes(each) for each in certificates)
    return b"".join(b"-----BEGIN CERTIFICATE-----\n%s-----END CERTIFICATE-----\n" % block for block in blocks)


BASE = {
    "/usr/local/share/ca-certificates/corp.crt": pem(PRIVATE, RETIRED),
    "/opt/trust/proxy.pem": pem(PRIVATE),
    "/etc/ssl/certs/corp.pem": Link("/usr/local/share/ca-certificates/corp.crt"),
    "/etc/ssl/certs/1a2b3c4d.0": Link("corp.pem"),
    BUNDLE: pem(PUBLIC, PRIVATE, RETIRED),
    "/etc/pip.conf": f"[global]\nindex-url = {INDEX}\n".encode(),
    "/etc/skel/.npmrc": b"//packages.corp.invalid/:_authToken=0123456789abcdef0123\n",
    "/etc/apt/apt.conf.d/50corp": b'Acquire::http::Proxy "http://proxy.corp.invalid";\nAPT::Get::Assume-Yes "1";\n',
    "/etc/profile.d/corp.sh": b"export HTTPS_PROXY=http://proxy.corp.invalid\nexport EDITOR=vi\n",
    "/etc/apt/sources.list": b"deb https://apt:sesame@mirror.invalid/debian bookworm main\n",
}
FIRST = {
    "/usr/share/ca-certificates/mozilla/root.crt": pem(PUBLIC),
    BUNDLE: pem(PUBLIC, PRIVATE, RETIRED),
    "/home/solver/.npmrc": BASE["/etc/skel/.npmrc"],
}
DEPENDENCIES = {
    "/opt/venv/certifi/cacert.pem": pem(PUBLIC, RETIRED),
    "/opt/cache/copied.pem": pem(PUBLIC, PRIVATE, RETIRED),
    "/opt/cache/store.jks": b"\xfe\xed" + PUBLIC + PRIVATE + RETIRED,
    "/root/.cargo/config.toml": b"[net]\noffline = true\n",
}
SOURCE = {"/app/src/tests/authorities.pem": pem(PRIVATE, RETIRED), "/app/src/.npmrc": b"fund=false\n"}
VARIABLES = ["PATH=/bin", f"PIP_INDEX_URL={INDEX}", "NODE_EXTRA_CA_CERTS=/opt/trust/proxy.pem", "GOPROXY=off"]


def layer(files):
    def entries():
        for path, content in files.items():
            member = tarfile.TarInfo(path.lstrip("/"))
            if isinstance(content, Link):
                member.type, member.linkname = tarfile.SYMTYPE, content
            else:
                member.size = len(content)
            yield member, io.BytesIO(content) if member.size else None

    return new_layer(entries(), tempfile.TemporaryFile())


def image(*layers):
    history = [
        {"created_by": "COPY corp /"},
        {"created_by": f"ENV PIP_INDEX_URL={INDEX}", "empty_layer": True},
        {"created_by": f"/bin/sh -c #(nop)  LABEL {IMAGE_LABEL}=1", "empty_layer": True},
        {"created_by": "/bin/sh -c apt-get install"},
        {"created_by": "/bin/sh -c #(nop)  ENV PATH=/bin GOPROXY=off", "empty_layer": True},
        *({"created_by": "/bin/sh -c more"} for _ in layers[2:]),
    ]
    settings = {"Env": VARIABLES, "Labels": {IMAGE_LABEL: "1", "built-by": "ci.corp.invalid"}, "WorkingDir": "/app/src"}
    config = {"os": "linux", "architecture": "amd64", "config": settings, "container_config": settings}
    return SavedImage(config | {"history": history}, tuple(map(layer, layers)))


def contents(one):
    return {path_of(member.name): data.read() if data else member.linkname for member, data in one.entries()}


@pytest.fixture
def porter():
    with Porter() as porter:
        yield porter


def test_no_layer_keeps_the_machines_certificates_or_settings(porter):
    base, first, link, dependencies, source = map(
        contents, porter.portable(image(BASE, FIRST, DEPENDENCIES, SOURCE)).layers
    )
    assert base == {
        BUNDLE: pem(PUBLIC),
        "/etc/apt/apt.conf.d/50corp": b'APT::Get::Assume-Yes "1";\n',
        "/etc/profile.d/corp.sh": b"export EDITOR=vi\n",
        "/etc/apt/sources.list": b"deb https://mirror.invalid/debian bookworm main\n",
    }
    assert first == {"/usr/share/ca-certificates/mozilla/root.crt": pem(PUBLIC), BUNDLE: pem(PUBLIC)}
    assert link == {"/testbed": "/app/src"}
    kept = {path: DEPENDENCIES[path] for path in ("/opt/venv/certifi/cacert.pem", "/root/.cargo/config.toml")}
    assert dependencies == kept | {"/opt/cache/copied.pem": pem(PUBLIC)}
    assert source == SOURCE


def test_nor_do_its_variables_labels_or_history(porter):
    portable = porter.portable(image(BASE, FIRST, SOURCE))
    assert portable.config["config"]["Env"] == ["PATH=/bin", "GOPROXY=off"]
    assert b"corp" not in portable.settings
    assert sum(not step.get("empty_layer") for step in portable.config["history"]) == len(portable.layers)


@pytest.mark.parametrize("leak", [f'{{"url": "{INDEX}/x.whl"}}', "Bearer 0123456789abcdef0123"])
def test_an_image_is_refused_where_a_password_has_spread(porter, leak):
    with pytest.raises(Halt, match=r"/opt/venv/direct_url\.json holds a password") as halt:
        porter.portable(image(BASE, FIRST, {"/opt/venv/direct_url.json": leak.encode()}))
    assert not halt.value.is_error


def test_shared_layers_come_out_the_same_in_every_run_and_clean_ones_untouched(porter):
    first, second = image(BASE, FIRST, DEPENDENCIES, SOURCE), image(BASE, FIRST, DEPENDENCIES, {"/app/src/a": b"1"})
    agent = layer({"/opt/agents/x": b"1"})
    with Porter() as later:
        one, other = porter.portable(first, [agent]).layers, later.portable(second, [agent]).layers
        assert [b"".join(each.chunks()) for each in one[:-1]] == [b"".join(each.chunks()) for each in other[:-1]]
    assert (one[3], one[-1]) == (agent, first.layers[-1])
