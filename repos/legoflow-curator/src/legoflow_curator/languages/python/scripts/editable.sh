# shellcheck shell=bash
touch /tmp/before-install
# setuptools before version 64 has only its own way to install in place.
uv pip install --quiet --no-config --no-cache --offline --no-deps --no-build-isolation --editable . ||
  { test -f setup.py && python setup.py --quiet develop --no-deps; } || exit
# The backend's bytecode served its second call, and is of no more use.
find /opt/venv /app -name '*.pyc' -path '*/__pycache__/*' -newer /tmp/before-install -delete
find /app -name __pycache__ -empty -delete
