"""Runs the real command, and kills it just before the Nth system event that matches a pattern.

Usage: python -m tests.support.crash PATTERN N [the command's arguments]
"""

import os
import re
import signal
import sys

from legoflow_curator.cli.app import main

WATCHED = ("os.rename", "os.remove", "os.mkdir", "subprocess.Popen", "http.client.send", "sqlite3.connect")

if __name__ == "__main__":
    pattern, left = re.compile(sys.argv[1]), int(sys.argv[2])

    def hook(event, arguments):
        global left
        if event in WATCHED and pattern.search(f"{event} {str(arguments)[:600]}"):
            left -= 1
            if left == 0:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(hook)
    del sys.argv[1:3]
    main()
