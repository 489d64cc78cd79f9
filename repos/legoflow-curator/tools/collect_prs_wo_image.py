#!/usr/bin/env python3
"""Writes the PR pools. Any python3 will do: this hands over to `legoflow-curator collect`."""

import os
import sys
from pathlib import Path

if __name__ == "__main__":
    launcher = str(Path(__file__).resolve().parents[3] / "scripts/forward.sh")
    os.execv(launcher, [launcher, "collect", *sys.argv[1:]])
