#!/bin/bash
# mini-swe-agent.sh FOLDER VERSION: on Debian's Python, which every task has, with the packages that Harbor adds.
set -euo pipefail
/usr/bin/python3 -m venv "$1"
"$1/bin/pip" install --quiet --no-cache-dir "mini-swe-agent==$2" 'litellm[mcp]' orjson fastapi
"$1/bin/pip" uninstall --quiet --yes pip
# With -I the task's PYTHONPATH does not reach the agent, and still reaches the commands that it runs.
printf '#!/bin/sh\nexec %s/bin/python -I %s/bin/mini-swe-agent "$@"\n' "$1" "$1" >/usr/local/bin/mini-swe-agent
chmod 755 /usr/local/bin/mini-swe-agent
mini-swe-agent --help
