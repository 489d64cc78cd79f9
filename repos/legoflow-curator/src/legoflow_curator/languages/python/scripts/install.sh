# shellcheck shell=bash
uv venv --quiet --python /opt/toolchain/bin/python /opt/venv
uv pip install --quiet --no-config --no-cache --no-deps -r requirements.txt
# Tests have no right to write bytecode here, and would compile all that they import in every run.
python -m compileall -qq -j0 -x '/tests?/' /opt/venv/lib || true
# pytest keeps bytecode of its own for plugins. Hypothesis is one that loads late.
echo 'import hypothesis.strategies' > /tmp/test_warm.py
python -m pytest --collect-only --quiet /tmp/test_warm.py --rootdir /tmp --tb=no > /dev/null 2>&1 || true
