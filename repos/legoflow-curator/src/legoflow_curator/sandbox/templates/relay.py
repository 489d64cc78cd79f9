"""A container's main process: runs the commands that arrive on standard input, one at a time, and ends when it closes.

A request is a line of JSON and then `size` bytes for the command to read. The answer is a line of JSON and then
`size` bytes of what the command wrote. It runs on Debian's Python.
"""

import contextlib
import json
import os
import pwd
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import IO, Any

_CHUNK = 2**20


def copy(read: Callable[[int], bytes], target: IO[bytes], size: int) -> None:
    while size > 0 and (chunk := read(min(size, _CHUNK))):
        target.write(chunk)
        size -= len(chunk)
    target.flush()


def unnamed_file() -> IO[bytes]:
    return tempfile.TemporaryFile(dir="/var/tmp")


def run(request: dict[str, Any], given: IO[bytes], output: IO[bytes]) -> int:
    name = request["user"].partition(":")[0] or "0"
    try:
        user = pwd.getpwuid(int(name)) if name.isdigit() else pwd.getpwnam(name)
        code = subprocess.call(
            request["arguments"],
            cwd=request["cwd"],
            env={**os.environ, "HOME": user.pw_dir, **request["env"]},
            stdin=given,
            stdout=output,
            stderr=subprocess.DEVNULL if request["binary"] else output,
            user=user.pw_uid,
            group=user.pw_gid,
            extra_groups=[],
            start_new_session=True,
        )
    except (OSError, KeyError) as error:
        output.write(f"{error}\n".encode())
        return 127
    return code if code >= 0 else 128 - code


def serve(requests: SimpleQueue[tuple[dict[str, Any], IO[bytes]]]) -> None:
    while True:
        request, given = requests.get()
        with given, unnamed_file() as output:
            code = run(request, given, output)
            total = output.seek(0, os.SEEK_END)
            size = min(total, request["most"])
            output.seek(total - size)
            sys.stdout.buffer.write(json.dumps({"code": code, "size": size}).encode() + b"\n")
            copy(output.read, sys.stdout.buffer, size)


def main() -> None:
    with contextlib.suppress(OSError), open("/etc/hosts", "a") as hosts:
        if not hosts.tell():
            hosts.write("127.0.0.1\tlocalhost\n::1\tlocalhost ip6-localhost ip6-loopback\n")
    requests: SimpleQueue[tuple[dict[str, Any], IO[bytes]]] = SimpleQueue()
    # This thread keeps reading, so that it sees its owner die even while a command runs.
    threading.Thread(target=guard, args=(requests,), daemon=True).start()
    for line in sys.stdin.buffer:
        request, given = json.loads(line), unnamed_file()
        copy(sys.stdin.buffer.read, given, request["size"])
        given.seek(0)
        requests.put((request, given))
    os._exit(0)


def guard(requests: SimpleQueue[tuple[dict[str, Any], IO[bytes]]]) -> None:
    """An answer that cannot be given must end the container, or its owner would wait for ever."""
    try:
        serve(requests)
    finally:
        os._exit(1)


if __name__ == "__main__":
    main()
