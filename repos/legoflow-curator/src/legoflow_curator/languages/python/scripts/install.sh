# shellcheck shell=bash
uv venv --quiet --python /opt/toolchain/bin/python /opt/venv
uv pip install --quiet --no-config --no-cache --no-deps -r requirements.txt
# Every run starts in a fresh container, so leave it the bytecode of what pytest always loads.
# Hypothesis is a plugin that loads late, and pytest rewrites all of it.
echo 'import hypothesis.strategies' > /tmp/test_warm.py
python -m pytest --collect-only --quiet /tmp/test_warm.py --rootdir /tmp --tb=no > /dev/null 2>&1 || true
