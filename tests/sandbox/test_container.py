import subprocess
import sys

import pytest

from legoflow_curator.config.schema import Machine
from legoflow_curator.domain.outcome import Halt
from legoflow_curator.sandbox.container import Container
from legoflow_curator.sandbox.engine import IMAGE_LABEL, Engine
from legoflow_curator.sandbox.images import BuildFailed, build_image
from tests.support.shapes import base_image

pytestmark = pytest.mark.docker


@pytest.fixture(scope="module")
def own_image(tmp_path_factory):
    return base_image(tmp_path_factory.mktemp("image"))


@pytest.fixture(scope="module", params=["ours", "foreign"])
def container(request, own_image):
    with Container(Engine.connect(), own_image if request.param == "ours" else Machine().base_image) as container:
        yield container


def test_a_command_gives_its_status_and_output_as_its_user(container):
    done = container.run(
        'echo "$(id -un) $PWD $WORD"; echo late >&2; exit 3', user="nobody", cwd="/usr", env={"WORD": "$(x)"}
    )
    assert (done.code, sorted(done.output.splitlines())) == (3, ["late", "nobody /usr $(x)"])


def test_there_is_no_network(container):
    assert container.run(["ls", "/sys/class/net"]).output.split() == ["lo"]


def test_a_test_can_serve_itself_on_localhost(own_image):
    program = (
        "import socket; server = socket.create_server(('localhost', 80)); socket.create_connection(('localhost', 80))"
    )
    with Container(Engine.connect(), own_image) as container:
        done = container.run(["/usr/bin/python3", "-c", program], user="solver")
    assert (done.code, done.output) == (0, "")


def test_endless_output_is_cut_and_the_command_ends(container):
    done = container.run("head -c 3000000 /dev/zero | tr '\\0' x; sleep 600", timeout=5)
    assert (done.code, len(done.output)) == (124, 2**20)


def test_files_travel_whole_and_links_never_lead_out_on_the_host(container, tmp_path):
    content = bytes(range(256)) * 9000
    container.write({"/data/deep/a b.bin": content})
    container.run("ln -s /etc/passwd /data/out; ln -s deep /data/in")
    container.download("/data", tmp_path)
    assert (tmp_path / "in/a b.bin").read_bytes() == container.read("/data/deep/a b.bin") == content
    assert not (tmp_path / "out").is_symlink()
    assert container.read("/data/out") is container.read("/nowhere") is None


def test_a_container_that_is_lost_is_dockers_failure_not_the_commands(own_image):
    with Container(Engine.connect(), own_image) as container:
        Engine.connect().remove_container(container.id)
        with pytest.raises(Halt) as halt:
            container.run("true")
    assert halt.value.reason == "docker-unavailable"


def test_a_container_ends_with_the_process_that_owns_it(own_image):
    program = "from legoflow_curator.sandbox.container import *; import sys\n"
    program += "c = Container(Engine.connect(), sys.argv[1]); print(c.id, flush=True); c.run('sleep 600')"
    with subprocess.Popen([sys.executable, "-c", program, own_image], stdout=subprocess.PIPE, text=True) as owner:
        container = owner.stdout.readline().strip()
        events = Engine.connect().client.events(filters={"container": container, "event": "destroy"}, decode=True)
        owner.kill()
    assert next(events)["Action"] == "destroy"


@pytest.mark.parametrize("label", [IMAGE_LABEL, "another.maker"])
def test_a_build_that_fails_or_hangs_is_the_recipes_failure(tmp_path, label):
    for command, timed_out in (("echo broken; exit 1", False), ("sleep 600", True)):
        (tmp_path / "Dockerfile").write_text(f"FROM {Machine().base_image}\nLABEL {label}=1\nRUN {command}\n")
        with pytest.raises(BuildFailed) as failure:
            build_image(Engine.connect(), tmp_path, 3 if timed_out else 600)
        assert failure.value.timed_out is timed_out
