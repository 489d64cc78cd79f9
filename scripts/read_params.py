#!/usr/bin/env python3
"""Prints a language's settings for eval. Any python3 will do: this hands over to `legoflow-curator params`."""

import os
import sys
from pathlib import Path

if __name__ == "__main__":
    launcher = str(Path(__file__).resolve().parents[1] / "scripts/forward.sh")
    os.execv(launcher, [launcher, "params", *sys.argv[1:]])
