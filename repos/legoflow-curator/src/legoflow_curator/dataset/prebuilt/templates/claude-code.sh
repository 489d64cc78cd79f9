#!/bin/bash
# claude-code.sh FOLDER VERSION: the package holds one program, which needs no Node.
set -euo pipefail
npm install --global --prefix /tmp/npm --no-audit --no-fund "@anthropic-ai/claude-code@$2"
install -D "$(readlink -f /tmp/npm/bin/claude)" "$1/claude"
ln -s "$1/claude" /usr/local/bin/claude
rm -rf /tmp/npm /root/.npm
PATH=/nowhere /usr/local/bin/claude --version
