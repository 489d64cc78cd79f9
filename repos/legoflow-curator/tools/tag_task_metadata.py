#!/usr/bin/env python3
"""Tags tasks with a model. Any python3 will do: this hands over to `legoflow-curator tag`."""

import os
import sys
from pathlib import Path

if __name__ == "__main__":
    launcher = str(Path(__file__).resolve().parents[3] / "scripts/forward.sh")
    os.execv(launcher, [launcher, "tag", *sys.argv[1:]])
