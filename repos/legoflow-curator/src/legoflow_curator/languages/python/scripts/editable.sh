# shellcheck shell=bash
export PYTHONDONTWRITEBYTECODE=1
# setuptools before version 64 has only its own way to install in place.
uv pip install --quiet --no-config --no-cache --offline --no-deps --no-build-isolation --editable . ||
  { test -f setup.py && python setup.py --quiet develop --no-deps; }
