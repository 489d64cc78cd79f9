# shellcheck shell=bash
uv venv --quiet --python /opt/toolchain/bin/python /opt/venv
uv pip install --quiet --no-config --no-cache --no-deps -r requirements.txt
# Every run starts in a fresh container, so leave it the bytecode of what pytest always loads.
python -m pytest --collect-only --quiet -p no:cacheprovider /opt/deps > /dev/null 2>&1 || true
