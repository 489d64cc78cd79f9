#!/usr/bin/env python3
"""Merges the verified tasks. Any python3 will do: this hands over to `legoflow-curator publish`."""

import os
import sys
from pathlib import Path

if __name__ == "__main__":
    launcher = str(Path(__file__).resolve().parents[1] / "scripts/forward.sh")
    os.execv(launcher, [launcher, "publish", *sys.argv[1:]])
