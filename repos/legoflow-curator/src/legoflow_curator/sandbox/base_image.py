"""The image that every task starts from: found, pulled, or built from Debian's packages where no registry answers."""

import os
import re
import shutil
import ssl
import subprocess
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path

import docker
from docker.errors import BuildError, ImageNotFound
from filelock import FileLock

from legoflow_curator.domain.outcome import Halt, Reason
from legoflow_curator.files import packaged
from legoflow_curator.sandbox.engine import Engine, docker_errors
from legoflow_curator.sandbox.registry import ensure_image

DEFAULT_IMAGE = "debian:bookworm-slim"
SUITE = "bookworm"
LOCAL_LABEL = "legoflow-curator.built-without-registry"

_BUNDLE = "etc/ssl/certs/ca-certificates.crt"
_BUNDLE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT", "NODE_EXTRA_CA_CERTS")
_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----\s+([A-Za-z0-9+/=\s]+?)-----END CERTIFICATE-----")


class MissingBootstrapTool(Halt):
    """No registry gives the base image, and nothing that could build it is installed."""


def ensure_base_image(client: docker.DockerClient, name: str, say: Callable[[str], None], *, pull: bool = True) -> None:
    """Without `pull`, the default image is built at once. No other can be built."""
    with docker_errors():
        if _labels(client, name) is not None:
            return
        with FileLock(Path(tempfile.gettempdir()) / f"legoflow-curator-base-image-{os.getuid()}.lock"):
            if _labels(client, name) is None:
                (_pull_or_build if pull or name != DEFAULT_IMAGE else build_base_image)(client, name, say)


def built_without_registry(client: docker.DockerClient, name: str) -> bool:
    """Whether `name` was built here for want of a registry. Harbor cannot pull its own helper images then either."""
    with docker_errors():
        return LOCAL_LABEL in (_labels(client, name) or {})


def _labels(client: docker.DockerClient, name: str) -> dict[str, str] | None:
    try:
        return dict(client.images.get(name).labels)
    except ImageNotFound:
        return None


def _pull_or_build(client: docker.DockerClient, name: str, say: Callable[[str], None]) -> None:
    say(f"Pulling the base image {name}.")
    try:
        ensure_image(Engine(client), name, os.environ.get("DOCKER_DEFAULT_PLATFORM"))
    except Halt as error:
        if name != DEFAULT_IMAGE:
            remedy = "Or correct machine.base_image in config.yaml, or bring the image with `docker load`."
            raise Halt(error.reason, f"Cannot pull the base image. {error} {remedy}") from error
        say(f"No registry gives it, so it will be built here. {error}")
        build_base_image(client, name, say)


def build_base_image(client: docker.DockerClient, name: str, say: Callable[[str], None]) -> None:
    with tempfile.TemporaryDirectory(prefix="curator-base-") as folder:
        context = Path(folder) / "context"
        shutil.copytree(packaged("sandbox/base_files"), context)
        commands = _bootstrap_commands(context / "rootfs.tar", Path(folder) / "root")
        say(f"Building {name} from Debian's packages. This takes about a minute, once.")
        for command in commands:
            _run(command)
        (context / "certificates").mkdir()
        for number, certificate in enumerate(extra_certificates(context / "rootfs.tar")):
            (context / f"certificates/host-{number}.crt").write_text(certificate)
        try:
            client.images.build(path=str(context), tag=name, labels={LOCAL_LABEL: "1"}, rm=True, forcerm=True)
        except BuildError as error:
            log = "".join(str(chunk.get("stream", "")) for chunk in error.build_log if isinstance(chunk, dict))
            raise Halt(Reason.DOCKER, f"Docker cannot build {name}: {error.msg}. Check the engine.", log) from error


def _bootstrap_commands(archive: Path, root: Path) -> list[list[str]]:
    """What writes a minimal Debian system to `archive`. Each tool knows Debian's own mirror."""
    common = ["--variant=minbase", "--include=ca-certificates"]
    if shutil.which("mmdebstrap"):
        return [["mmdebstrap", *common, f"--dpkgopt={archive.with_name('dpkg.cfg')}", SUITE, str(archive)]]
    if shutil.which("debootstrap") and os.geteuid() == 0:
        left_out = [f"--exclude=./{path}" for path in ("usr/share/doc/*", "usr/share/locale/*", "var/cache/apt/*.deb")]
        pack = ["tar", "--numeric-owner", *left_out, "-C", str(root), "-cf", str(archive), "."]
        return [["debootstrap", *common, SUITE, str(root)], pack]
    raise MissingBootstrapTool(
        Reason.REGISTRY,
        f"Building {DEFAULT_IMAGE} takes mmdebstrap (or debootstrap, as root). "
        "scripts/setup.sh installs it; or bring the image with `docker load`.",
    )


def _run(command: list[str]) -> None:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if done.returncode:
        log = done.stdout + done.stderr
        cause = " ".join([line for line in log.splitlines() if line.startswith("E:")][:2] or log.splitlines()[-1:])
        raise Halt(
            Reason.REGISTRY,
            f"{command[0]} cannot build {DEFAULT_IMAGE}: {cause} "
            "Check that this machine reaches Debian's packages, or bring the image with `docker load`.",
            log,
        )


def extra_certificates(rootfs: Path) -> list[str]:
    """The authorities that the host trusts and the Debian system in `rootfs` does not, such as a proxy's."""
    with tarfile.open(rootfs) as archive:
        bundle = archive.extractfile(f"./{_BUNDLE}")
        stock = _certificates(bundle.read() if bundle else b"")
    paths = [ssl.get_default_verify_paths().cafile, f"/{_BUNDLE}", *map(os.environ.get, _BUNDLE_VARIABLES)]
    host = _certificates(b"\n".join(Path(path).read_bytes() for path in paths if path and os.path.isfile(path)))
    return [text for key, text in host.items() if key not in stock]


def _certificates(bundle: bytes) -> dict[str, str]:
    matches = _CERTIFICATE.finditer(bundle.decode(errors="replace").replace("\r", ""))
    return {"".join(match[1].split()): f"{match[0]}\n" for match in matches}
